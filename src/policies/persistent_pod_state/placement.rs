//! Turns a Pod's record into scheduling constraints.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::{
    NodeSelectorRequirement, NodeSelectorTerm, PreferredSchedulingTerm,
};
use serde::Deserialize;

use super::{NODES, StickyPlacement, lookup::Target};
use crate::{
    admission::{Context, Denial, Outcome, Request, set_annotation},
    cluster::Select,
    document::{Cursor, Json},
    kruise::{
        HOSTNAME, INJECTED_ANNOTATION, Labels, NodeConstraints, PodState, Spec, WEIGHTS, WrongType,
        read_part,
    },
    names::printable,
    pod::Owner,
};

const REQUIRED: &[&str] =
    &["affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"];
const PREFERRED: &[&str] =
    &["affinity", "nodeAffinity", "preferredDuringSchedulingIgnoredDuringExecution"];

#[derive(Deserialize)]
struct Node {
    metadata: NodeMetadata,
}

#[derive(Deserialize)]
struct NodeMetadata {
    labels: Option<Labels>,
}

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
        let namespace = &request.namespace()?;
        let target =
            Target { namespace, group: owner.group(), kind: &owner.kind, name: &owner.name };
        let mut pod = request.object.cursor();
        let name = pod.string(&["metadata", "name"])?.unwrap_or_default();
        let Some(found) = self.find(context.cluster, target, &name, None)? else {
            return skip("no PersistentPodState targets the owner".to_owned());
        };
        let state = found.name;
        let Some(record) = found.record else {
            return skip(format!("PersistentPodState {state} has no record of Pod {name}"));
        };
        let unusable = |error: WrongType| {
            Denial::Invalid(vec![format!("PersistentPodState {state} cannot be used: {error}")])
        };
        let spec = read_part("spec", &found.spec).map_err(unusable)?;
        let record = read_part("the Pod's record", &record).map_err(unusable)?;

        let verb = self.follow(&spec, &record, &mut pod.object(&["spec"])?, context)?;
        let change = format!("{verb} its record in PersistentPodState {state}");
        // Without this the API server takes the Pod for one that missed the policy, and refuses it.
        set_annotation(&mut pod, INJECTED_ANNOTATION, state)?;
        Ok(Outcome::Applied(change))
    }

    /// Edits the Pod's spec, and gives the start of a sentence about what it did with the record.
    fn follow(
        &self,
        spec: &Spec,
        record: &PodState,
        pod_spec: &mut Cursor,
        context: &mut Context,
    ) -> Result<&'static str, Denial> {
        let mut required: Labels = record.values(spec.required_keys()).collect();
        let preferred = preferred(spec, record);
        if required.is_empty() && preferred.is_empty() {
            return Ok("marked the Pod, with nothing to place it by in");
        }
        let own = own_constraints(pod_spec)?;
        let mut node_labels = Labels::new();
        if let Some(node) = spec.pinned_node(record)
            && (self.release_when_node_gone || own.go_beyond(record))
        {
            match NODES.get::<Node>(context.cluster, None, Select::Fresh(node)) {
                Ok(Some(node)) => node_labels = node.metadata.labels.unwrap_or_default(),
                Ok(None) if self.release_when_node_gone => {
                    context.warn("the recorded Node no longer exists, so the policy does not pin the Pod to it");
                    required.remove(HOSTNAME);
                }
                Err(unreadable) if self.release_when_node_gone => return Err(unreadable.into()),
                // Nothing speaks against the pin, so it stands.
                Ok(None) | Err(_) => {}
            }
        }
        if let Some(key) = own.conflict(spec, record, &node_labels) {
            let key = printable(key);
            context.warn(&format!(
                "the Pod's record is ignored: its template rules out the recorded {key}"
            ));
            return Ok("marked the Pod, whose template rules out");
        }
        if required.iter().any(|(key, value)| own.selector.get(key) != Some(value)) {
            required.extend(own.selector);
            pod_spec.set(&["nodeSelector"], Json::object(required))?;
        }
        prefer(pod_spec, &preferred)?;
        Ok("placed the Pod by")
    }
}

fn own_constraints(spec: &mut Cursor) -> Result<NodeConstraints, Denial> {
    let selector = spec.string_map(&["nodeSelector"])?.into_iter();
    let selector = selector.map(|(key, value)| (key.into_owned(), value.into_owned())).collect();
    let affinity = spec.value(REQUIRED)?.map(|it| serde_json::from_str(&it.to_text())).transpose();
    let affinity = affinity.map_err(|_| spec.must_be(REQUIRED, "a node selector"))?;
    Ok(NodeConstraints { selector, affinity: affinity.unwrap_or_default() })
}

fn preferred(spec: &Spec, record: &PodState) -> Vec<PreferredSchedulingTerm> {
    let items = spec.preferred_persistent_topology.iter();
    let terms = items.filter(|item| WEIGHTS.contains(&item.weight)).filter_map(|item| {
        let expressions: Vec<_> = record
            .values(&item.preference.node_topology_keys)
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
