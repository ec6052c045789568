//! What to do about the PersistentPodState that a workload's annotations ask for.

use podwright::kruise::{Spec, TargetRef, generation::Refusal};

use super::model::{PersistentPodState, Workload, WorkloadKey};

#[derive(Debug, PartialEq)]
pub enum Action<'s> {
    Nothing,
    Create(Spec),
    /// Give it this spec, and adopt it if it is an orphan.
    Update(&'s PersistentPodState, Spec),
    Delete(&'s PersistentPodState),
    /// The user must act: an Event's reason and text.
    Refuse(&'static str, String),
}

/// The PersistentPodStates that bear on a workload.
pub struct Existing<'s> {
    pub same_name: Option<&'s PersistentPodState>,
    pub same_target: Option<&'s PersistentPodState>,
}

pub fn action<'s>(
    key: &WorkloadKey,
    api_version: &str,
    workload: &Workload,
    existing: &Existing<'s>,
) -> Action<'s> {
    let generated = existing.same_name.filter(|it| it.is_generated && it.target == *key);
    // One that an earlier workload of this name controls is the garbage collector's to delete.
    let is_leaving = |it: &PersistentPodState| {
        it.is_terminating || it.controller().is_some_and(|owner| owner.uid != workload.uid)
    };
    if workload.is_terminating || generated.is_some_and(is_leaving) {
        return Action::Nothing;
    }
    let mut spec = match (workload.opt_in.spec(), &workload.unreadable, generated) {
        (Ok(None), _, None) if existing.same_target.is_none() => return Action::Nothing,
        (_, Some(error), _) => {
            return Action::Refuse("Unreadable", format!("nothing is recorded for it: {error}"));
        }
        (Ok(Some(spec)), ..) => spec,
        // This workload never opted in, so it has not opted out: its manifest may lack annotations.
        (Ok(None) | Err(Refusal::NoTopology), _, Some(state)) if state.controller().is_none() => {
            let name = &state.key.name;
            return Action::Refuse(
                "NotAdopted",
                format!(
                    "PersistentPodState {name} was restored or orphaned, and still pins this workload's Pods; opt the workload in again, or delete that object"
                ),
            );
        }
        (Ok(None) | Err(Refusal::NoTopology), _, Some(state)) => return Action::Delete(state),
        (Ok(None), ..) => return Action::Nothing,
        (Err(refusal), ..) => {
            let reason =
                if refusal == Refusal::NoTopology { "NoTopology" } else { "InvalidTopology" };
            return Action::Refuse(reason, refusal.to_string());
        }
    };
    match (generated, existing.same_name.or(existing.same_target)) {
        (Some(state), _) if state.unreadable.is_some() => Action::Nothing,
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
                other.key.name
            ),
        ),
        (None, None) => {
            let (kind, name) = (key.kind.kind.clone(), key.object.name.clone());
            spec.target_ref = TargetRef { api_version: api_version.to_owned(), kind, name };
            Action::Create(spec)
        }
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
    use podwright::kruise::generation::OptIn;
    use serde_json::json;

    use super::{Action::*, *};
    use crate::{placement::model::GroupKind, runtime::ObjectKey};

    fn key() -> WorkloadKey {
        let kind = GroupKind { group: "apps".into(), kind: "StatefulSet".into() };
        WorkloadKey { kind, object: ObjectKey { namespace: "data".into(), name: "db".into() } }
    }

    fn workload(generate: &str, required: &str) -> Workload {
        let mut values = [generate, required, "host", "ip,"].into_iter();
        let opt_in = OptIn::read(|_| values.next().map(str::to_owned));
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

    fn generated(owner_uid: &str) -> PersistentPodState {
        let owners = vec![OwnerReference {
            controller: Some(true),
            uid: owner_uid.into(),
            ..Default::default()
        }];
        PersistentPodState {
            key: key().object,
            is_generated: true,
            owners,
            target: key(),
            spec: spec(),
            ..PersistentPodState::default()
        }
    }

    fn decide<'s>(workload: &Workload, state: Option<&'s PersistentPodState>) -> Action<'s> {
        let same_name = state.filter(|it| it.key == key().object);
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
        let (orphan, opted_in) = (
            PersistentPodState { owners: Vec::new(), ..generated("") },
            workload("true", "zone,rack"),
        );
        assert_eq!(decide(&opted_in, Some(&orphan)), Update(&orphan, spec()));
        assert_eq!(refusal(decide(&workload("", ""), Some(&orphan))), Some("NotAdopted"));
        assert_eq!(decide(&opted_in, Some(&generated("older db"))), Nothing);
        assert_eq!(decide(&Workload { is_terminating: true, ..opted_in }, Some(&orphan)), Nothing);
    }

    #[test]
    fn someone_elses_state_is_never_touched() {
        let same_name = PersistentPodState { is_generated: false, ..generated("db") };
        let same_target =
            PersistentPodState { key: key().object.sibling("copy"), ..generated("db") };
        for state in [same_name, same_target] {
            assert_eq!(
                refusal(decide(&workload("true", "zone"), Some(&state))),
                Some("NotGenerated")
            );
            assert_eq!(decide(&workload("", ""), Some(&state)), Nothing);
        }
    }
}
