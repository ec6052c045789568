//! Turns a Pod's record into scheduling constraints.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::{
    NodeSelectorRequirement, NodeSelectorTerm, PreferredSchedulingTerm,
};
use serde::de::IgnoredAny;

use super::{NODES, StickyPlacement, lookup::Stored};
use crate::{
    admission::{Context, Denial, Outcome, Request},
    cluster::Select,
    document::{Cursor, FieldError, Json, StringMap},
    kruise::{INJECTED_ANNOTATION, PodState, Spec, WEIGHTS},
    names::printable,
    pod::{Owner, set_annotation},
};

const HOSTNAME: &str = "kubernetes.io/hostname";
const PREFERRED: &[&str] =
    &["affinity", "nodeAffinity", "preferredDuringSchedulingIgnoredDuringExecution"];

impl StickyPlacement {
    pub(super) fn place(
        &self,
        request: &mut Request,
        context: &mut Context,
    ) -> Result<Outcome, Denial> {
        let skip = |reason| Ok(Outcome::Skipped(reason));
        // The owner is the opt-in, so one that cannot be read is none.
        let owner = match Owner::of(&mut request.object.cursor()).unwrap_or_default() {
            Some(owner) if self.supports(owner.group(), &owner.kind) => owner,
            other => {
                return skip(
                    Owner::describe(other.as_ref()) + "; it must be a StatefulSet or in workloads",
                );
            }
        };
        let Some(Stored { metadata, spec, status }) =
            self.state_of(context.cluster, &request.namespace()?, &owner)?
        else {
            return skip("no PersistentPodState targets the owner".to_owned());
        };
        let state = metadata.name;
        let mut pod = request.object.cursor();
        let name = pod.string(&["metadata", "name"])?.unwrap_or_default();
        let Some(record) = status.and_then(|mut status| status.pod_states.remove(&*name)) else {
            return skip(format!("PersistentPodState {state} has no record of Pod {name}"));
        };

        let required = self.required(&spec, &record, context)?;
        let preferred = preferred(&spec, &record);
        if required.is_empty() && preferred.is_empty() {
            return skip(format!(
                "the record in PersistentPodState {state} has nothing to place by"
            ));
        }
        let mut spec = pod.object(&["spec"])?;
        require(&mut spec, required, context)?;
        prefer(&mut spec, &preferred)?;
        let change = format!("placed the Pod by its record in PersistentPodState {state}");
        set_annotation(&mut pod, INJECTED_ANNOTATION, state)?;
        Ok(Outcome::Applied(change))
    }

    fn required(
        &self,
        spec: &Spec,
        record: &PodState,
        context: &mut Context,
    ) -> Result<StringMap<'static>, Denial> {
        let mut required = StringMap::new();
        required.extend(recorded(spec.required_keys(), record).map(|(k, v)| (k.into(), v.into())));
        if self.release_when_node_gone
            && let Some(hostname) = required.get(HOSTNAME)
        {
            // The label need not be the Node's name, so it serves only where no name was recorded.
            let node =
                if record.node_name.is_empty() { hostname } else { record.node_name.as_str() };
            if NODES.get::<IgnoredAny>(context.cluster, None, Select::Fresh(node))?.is_none() {
                context.warn("the recorded Node no longer exists, so the Pod is not pinned to it");
                required.remove(HOSTNAME);
            }
        }
        Ok(required)
    }
}

/// Those of `keys` that have a recorded value, with that value.
fn recorded(keys: &[String], record: &PodState) -> impl Iterator<Item = (String, String)> {
    let labels = &record.node_topology_labels;
    keys.iter().filter_map(|key| Some((key.clone(), labels.get(key)?.clone())))
}

fn preferred(spec: &Spec, record: &PodState) -> Vec<PreferredSchedulingTerm> {
    let items = spec.preferred_persistent_topology.iter();
    let terms = items.filter(|item| WEIGHTS.contains(&item.weight)).filter_map(|item| {
        let expressions: Vec<_> = recorded(&item.preference.node_topology_keys, record)
            .map(|(key, value)| NodeSelectorRequirement {
                key,
                operator: "In".to_owned(),
                values: Some(vec![value]),
            })
            .collect();
        (!expressions.is_empty()).then_some(PreferredSchedulingTerm {
            weight: item.weight,
            preference: NodeSelectorTerm {
                match_expressions: Some(expressions),
                match_fields: None,
            },
        })
    });
    terms.collect()
}

fn require<'a>(
    spec: &mut Cursor<'_, 'a>,
    required: StringMap<'a>,
    context: &mut Context,
) -> Result<(), FieldError> {
    let mut selector = spec.string_map(&["nodeSelector"])?;
    let mut changed = false;
    for (key, value) in required {
        let template = selector.insert(key.clone(), value.clone());
        if template.as_ref().is_some_and(|template| *template != value) {
            context.warn(&format!(
                "the recorded placement overrides nodeSelector {}",
                printable(&key)
            ));
        }
        changed |= template != Some(value);
    }
    if changed { spec.set(&["nodeSelector"], Json::object(selector)) } else { Ok(()) }
}

/// Appends the terms that are not there yet.
fn prefer(spec: &mut Cursor, terms: &[PreferredSchedulingTerm]) -> Result<(), Denial> {
    if terms.is_empty() {
        return Ok(());
    }
    // A `Value` sorts its keys, so equal terms give equal text.
    let identity = |term: &Json| serde_json::to_value(term).unwrap_or_default().to_string();
    let mut present = BTreeSet::new();
    for mut term in spec.items(PREFERRED)? {
        present.extend(term.value(&[])?.map(identity));
    }
    for term in terms {
        let term = Json::from_typed(term)?;
        if present.insert(identity(&term)) {
            spec.push(PREFERRED, term)?;
        }
    }
    Ok(())
}
