//! What to do about the PersistentPodState that a workload's annotations ask for.

use std::collections::BTreeSet;

use podwright::kruise::{AnnotationKey, Preference, Spec, TargetRef, Topology};

use crate::model::{OptIn, State, Workload, WorkloadKey};

#[derive(Debug, PartialEq)]
pub enum Action<'s> {
    Nothing,
    Create(Spec),
    /// Give it this spec, and adopt it if it is an orphan.
    Update(&'s State, Spec),
    Delete(&'s State),
    /// The user must act: an Event's reason and text.
    Refuse(&'static str, String),
}

/// The PersistentPodStates that bear on a workload.
pub struct Existing<'s> {
    pub same_name: Option<&'s State>,
    pub same_target: Option<&'s State>,
}

pub fn action<'s>(
    key: &WorkloadKey,
    api_version: &str,
    workload: &Workload,
    existing: &Existing<'s>,
) -> Action<'s> {
    let generated = existing.same_name.filter(|it| it.is_generated && it.target == *key);
    // One that an earlier workload of this name controls is the garbage collector's to delete.
    let is_leaving = |it: &State| {
        it.is_terminating || it.controller().is_some_and(|owner| owner.uid != workload.uid)
    };
    if workload.is_terminating || generated.is_some_and(is_leaving) {
        return Action::Nothing;
    }
    let Some(mut spec) = spec_for(&workload.opt_in) else {
        return match generated {
            Some(state) => Action::Delete(state),
            None if workload.opt_in.generate == "true" => Action::Refuse(
                "NoTopology",
                "set annotation kruise.io/required-persistent-topology or kruise.io/preferred-persistent-topology".to_owned(),
            ),
            None => Action::Nothing,
        };
    };
    let faults = spec.topology_faults();
    if !faults.is_empty() {
        return Action::Refuse("InvalidTopology", faults.join("; "));
    }
    match (generated, existing.same_name.or(existing.same_target)) {
        (Some(state), _) => {
            spec.target_ref = state.spec.target_ref.clone();
            spec.persistent_pod_state_retention_policy =
                state.spec.persistent_pod_state_retention_policy.clone();
            if spec == state.spec && state.controller().is_some() {
                Action::Nothing
            } else {
                Action::Update(state, spec)
            }
        }
        (None, Some(other)) => Action::Refuse(
            "NotGenerated",
            format!(
                "PersistentPodState {} has this workload's name or targets it, but was not generated for it; the annotations are ignored until it is deleted",
                other.name.name
            ),
        ),
        (None, None) => {
            let (kind, name) = (key.kind.kind.clone(), key.name.name.clone());
            spec.target_ref = TargetRef { api_version: api_version.to_owned(), kind, name };
            Action::Create(spec)
        }
    }
}

/// The spec that the annotations ask for, less its target. `None` if they do not opt in.
fn spec_for(opt_in: &OptIn) -> Option<Spec> {
    let topology = |list| {
        Some(items(list))
            .filter(|keys| !keys.is_empty())
            .map(|node_topology_keys| Topology { node_topology_keys })
    };
    let (required, preferred) = (topology(&opt_in.required), topology(&opt_in.preferred));
    (opt_in.generate == "true" && (required.is_some() || preferred.is_some())).then(|| Spec {
        required_persistent_topology: required,
        preferred_persistent_topology: Vec::from_iter(
            preferred.map(|preference| Preference { weight: 100, preference }),
        ),
        persistent_pod_annotations: items(&opt_in.annotations)
            .into_iter()
            .map(|key| AnnotationKey { key })
            .collect(),
        ..Spec::default()
    })
}

fn items(comma_list: &str) -> Vec<String> {
    let mut seen = BTreeSet::from([""]);
    comma_list
        .split(',')
        .map(str::trim)
        .filter(|item| seen.insert(item))
        .map(str::to_owned)
        .collect()
}

#[cfg(test)]
mod tests {
    use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
    use serde_json::json;

    use super::{Action::*, *};
    use crate::model::{GroupKind, Name};

    fn key() -> WorkloadKey {
        let kind = GroupKind { group: "apps".into(), kind: "StatefulSet".into() };
        WorkloadKey { kind, name: Name { namespace: "data".into(), name: "db".into() } }
    }

    fn workload(generate: &str, required: &str) -> Workload {
        let opt_in = OptIn {
            generate: generate.into(),
            required: required.into(),
            preferred: "host".into(),
            annotations: "ip,".into(),
        };
        Workload { uid: "db".into(), opt_in, ..Workload::default() }
    }

    fn spec() -> Spec {
        let spec = json!({
            "targetRef": {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db"},
            "requiredPersistentTopology": {"nodeTopologyKeys": ["zone", "rack"]},
            "preferredPersistentTopology": [{"weight": 100, "preference": {"nodeTopologyKeys": ["host"]}}],
            "persistentPodAnnotations": [{"key": "ip"}],
        });
        serde_json::from_value(spec).unwrap()
    }

    fn generated(owner_uid: &str) -> State {
        let owners = vec![OwnerReference {
            controller: Some(true),
            uid: owner_uid.into(),
            ..Default::default()
        }];
        State {
            name: key().name,
            is_generated: true,
            owners,
            target: key(),
            spec: spec(),
            ..State::default()
        }
    }

    fn decide<'s>(workload: &Workload, state: Option<&'s State>) -> Action<'s> {
        let same_name = state.filter(|it| it.name == key().name);
        action(&key(), "apps/v1", workload, &Existing { same_name, same_target: state })
    }

    fn refusal(action: Action) -> Option<&'static str> {
        if let Refuse(reason, _) = action { Some(reason) } else { None }
    }

    #[test]
    fn the_lists_are_trimmed_into_a_spec() {
        assert_eq!(decide(&workload("true", " zone, ,rack,zone"), None), Create(spec()));
        assert_eq!(decide(&workload("True", "zone"), None), Nothing);
        assert_eq!(refusal(decide(&workload("true", "not a key"), None)), Some("InvalidTopology"));
    }

    #[test]
    fn a_generated_state_follows_the_annotations_and_keeps_its_retention_policy() {
        let mut state = generated("db");
        state.spec.persistent_pod_state_retention_policy = Some("WhenDeleted".into());
        assert_eq!(decide(&workload("true", "zone,rack"), Some(&state)), Nothing);
        let without_required = Spec { required_persistent_topology: None, ..state.spec.clone() };
        assert_eq!(decide(&workload("true", ""), Some(&state)), Update(&state, without_required));
        assert_eq!(decide(&workload("", "zone"), Some(&state)), Delete(&state));
    }

    #[test]
    fn an_orphan_is_adopted_but_an_earlier_workloads_state_is_not() {
        let (orphan, opted_in) =
            (State { owners: Vec::new(), ..generated("") }, workload("true", "zone,rack"));
        assert_eq!(decide(&opted_in, Some(&orphan)), Update(&orphan, spec()));
        assert_eq!(decide(&opted_in, Some(&generated("older db"))), Nothing);
        assert_eq!(decide(&Workload { is_terminating: true, ..opted_in }, Some(&orphan)), Nothing);
    }

    #[test]
    fn someone_elses_state_is_never_touched() {
        let same_name = State { is_generated: false, ..generated("db") };
        let same_target = State { name: key().name.sibling("copy"), ..generated("db") };
        for state in [same_name, same_target] {
            assert_eq!(
                refusal(decide(&workload("true", "zone"), Some(&state))),
                Some("NotGenerated")
            );
            assert_eq!(decide(&workload("", ""), Some(&state)), Nothing);
        }
    }
}
