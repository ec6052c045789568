//! Finds a workload's PersistentPodState, at a cost that other workloads do not raise.
//!
//! Each distinct list costs the host a watch that never ends, and each get fetches the whole
//! object. So:
//!
//! - A generated object has its workload's name, and is fetched by that name.
//! - One list, across all namespaces, finds the objects that people wrote under other names.
//! - A large workload's object is watched instead, or a burst would fetch it once for each Pod. A
//!   workload is large if the controller has labelled its object so, or if the Pod has a high
//!   ordinal. Two more lists show that the object exists, before a watch is started for it.
//!
//! Objects are read leniently, so that an odd one affects no other workload.

use super::{STATES, StickyPlacement};
use crate::{
    admission::Denial,
    cluster::{Cluster, Resource, Select},
    document::{Cursor, Document, Json, Plan},
    kruise::{LARGE, NOT_GENERATED},
    names::api_group,
    ordinals::ordinal_of,
};

/// The most fetches that a burst of one workload's Pods causes.
const FETCHED_ORDINALS: u64 = 16;

const LEVEL: Plan = Plan::Open(&[]);
const TARGETS: Plan = Plan::Open(&[("items", Plan::Open(&[("metadata", LEVEL)]))]);
const RECORDS: &[(&str, Plan)] = &[("status", Plan::Open(&[("podStates", LEVEL)]))];

/// A workload, as a PersistentPodState targets it.
#[derive(Clone, Copy)]
pub(super) struct Target<'t> {
    pub namespace: &'t str,
    pub group: &'t str,
    pub kind: &'t str,
    pub name: &'t str,
}

/// The parts of a PersistentPodState that bear on one Pod, as JSON text.
pub(super) struct Found {
    pub name: String,
    pub spec: String,
    pub record: Option<String>,
    created: String,
}

impl Target<'_> {
    /// The name of `state`, if it targets this workload and is not being deleted.
    fn served_by(&self, state: &mut Cursor) -> Option<String> {
        let mut field = |path: &[&str]| state.peek(path).unwrap_or_default();
        let serves = field(&["metadata", "namespace"]) == self.namespace
            && field(&["spec", "targetRef", "name"]) == self.name
            && field(&["spec", "targetRef", "kind"]) == self.kind
            && api_group(&field(&["spec", "targetRef", "apiVersion"])) == self.group
            && field(&["metadata", "deletionTimestamp"]).is_empty();
        serves.then(|| field(&["metadata", "name"]).into_owned())
    }
}

impl StickyPlacement {
    /// The oldest PersistentPodState of the workload, among those with a record of `pod_name` if any.
    pub(super) fn find(
        &self,
        cluster: &dyn Cluster,
        target: Target,
        pod_name: &str,
        ignored_name: Option<&str>,
    ) -> Result<Option<Found>, Denial> {
        let (names, is_large) = self.candidates(cluster, target, pod_name)?;
        let mut found = Vec::new();
        for name in names {
            if Some(&*name) != ignored_name {
                let select = if is_large { Select::Watched(&name) } else { Select::Fresh(&name) };
                found.extend(self.read(cluster, target, select, pod_name)?);
            }
        }
        // A record in any of them makes the API server wait for the Pod to be placed, so none may
        // be passed over. Timestamps are in UTC, so they sort as text.
        let rank = |it: &Found| (it.record.is_none(), it.created.clone(), it.name.clone());
        Ok(found.into_iter().min_by_key(rank))
    }

    /// The names under which the workload's object may be, and whether the workload is large.
    fn candidates(
        &self,
        cluster: &dyn Cluster,
        target: Target,
        pod_name: &str,
    ) -> Result<(Vec<String>, bool), Denial> {
        let listed = |labels| self.listed(cluster, target, labels);
        if ordinal_of(pod_name).is_some_and(|ordinal| ordinal >= FETCHED_ORDINALS) {
            return Ok((listed(None)?.unwrap_or_default(), true));
        }
        let Some(mut names) = listed(Some(NOT_GENERATED))? else { return Ok((Vec::new(), false)) };
        if names.is_empty()
            && let Some(large) = listed(Some(LARGE))?.filter(|it| !it.is_empty())
        {
            return Ok((large, true));
        }
        if !names.iter().any(|name| name == target.name) {
            names.push(target.name.to_owned());
        }
        Ok((names, false))
    }

    /// The names of the workload's objects that `labels` select. `None` if the CRD is absent.
    fn listed(
        &self,
        cluster: &dyn Cluster,
        target: Target,
        labels: Option<&'static str>,
    ) -> Result<Option<Vec<String>>, Denial> {
        let select = Select::Targeting { name: target.name, labels };
        let states = self.states(&["spec.targetRef"]);
        let Some(text) = states.text(cluster, Some(target.namespace), select)? else {
            return Ok(None);
        };
        let mut list = Document::new(Json::parse(&text, TARGETS)?);
        let mut list = list.cursor();
        Ok(Some(list.items(&["items"])?.filter_map(|mut it| target.served_by(&mut it)).collect()))
    }

    fn read(
        &self,
        cluster: &dyn Cluster,
        target: Target,
        select: Select,
        pod_name: &str,
    ) -> Result<Option<Found>, Denial> {
        let states = self.states(&["spec", "status.podStates"]);
        let Some(text) = states.text(cluster, Some(target.namespace), select)? else {
            return Ok(None);
        };
        let parts = |state: &mut Cursor| {
            let name = target.served_by(state)?;
            let created = state.peek(&["metadata", "creationTimestamp"]).unwrap_or_default();
            let mut text = |path: &[&str]| state.value(path).ok().flatten().map(Json::to_text);
            let (spec, record) = (text(&["spec"])?, text(&["status", "podStates", pod_name]));
            Some(Found { name, spec, record, created: created.into_owned() })
        };
        if let Select::Watched(_) = select {
            let plan = Plan::Open(&[("items", Plan::Open(RECORDS))]);
            let mut list = Document::new(Json::parse(&text, plan)?);
            return Ok(list.cursor().items(&["items"])?.find_map(|mut state| parts(&mut state)));
        }
        Ok(parts(&mut Document::new(Json::parse(&text, Plan::Open(RECORDS))?).cursor()))
    }

    fn states(&self, fields: &'static [&'static str]) -> Resource<'_> {
        Resource { api_version: &self.api_version, fields, ..STATES }
    }
}
