//! What a Pod's record should be.

use podwright::kruise::{PodState, Status};
use serde_json::{Map, Value};

use crate::model::{Digests, Node, Pod, State, Strings, Workload};

#[derive(Debug, PartialEq)]
pub enum Wanted<'p> {
    Keep,
    Drop,
    /// Record that the Pod is on this Node.
    Record(&'p str),
}

pub fn wanted<'p>(
    state: &State,
    workload: &Workload,
    pod_name: &str,
    pod: Option<&'p Pod>,
) -> Wanted<'p> {
    match pod {
        Some(Pod { is_ready: true, node_name: Some(node), owner: Some((_, uid)), .. })
            if *uid == workload.uid =>
        {
            Wanted::Record(node)
        }
        Some(_) => Wanted::Keep,
        None if state.spec.persistent_pod_state_retention_policy.as_deref()
            == Some("WhenDeleted") =>
        {
            Wanted::Keep
        }
        None if workload.ordinals.as_ref().is_some_and(|it| it.excludes(pod_name)) => Wanted::Drop,
        None => Wanted::Keep,
    }
}

/// A Node can lack a label for a while, as when it registers again. So while the Pod stays on
/// that Node, the `old` value of a missing label stands.
pub fn record(
    state: &State,
    node_name: &str,
    node: &Node,
    annotations: &Strings,
    old: Option<&PodState>,
) -> PodState {
    let old = old.filter(|old| old.node_name == node_name);
    let label = |key: &String| {
        Some((
            key.clone(),
            node.labels.get(key).or_else(|| old?.node_topology_labels.get(key))?.clone(),
        ))
    };
    let annotation = |key: &str| Some((key.to_owned(), annotations.get(key)?.clone()));
    PodState {
        node_name: node_name.to_owned(),
        node_topology_labels: state.spec.topology_keys().filter_map(label).collect(),
        annotations: state.persisted_annotations().filter_map(annotation).collect(),
    }
}

/// Whether `recorded` has the Pod's value for each persisted annotation.
pub fn has_annotations_of(pod: &Pod, state: &State, recorded: &Strings) -> bool {
    let recorded = Digests::of(recorded);
    state.persisted_annotations().all(|key| pod.annotations.agree_on(&recorded, key))
}

/// The merge patch from `old` to `new`. Unlike a replacement, it keeps fields that we do not know.
pub fn status_patch(old: &Status, new: &Status) -> Value {
    fn diff(old: &Value, new: &Value) -> Value {
        let (Some(old), Some(new)) = (old.as_object(), new.as_object()) else {
            return new.clone();
        };
        let removed =
            old.keys().filter(|key| !new.contains_key(*key)).map(|key| (key.clone(), Value::Null));
        let changed = new.iter().filter(|(key, value)| old.get(*key) != Some(value));
        let changed = changed
            .map(|(key, value)| (key.clone(), diff(old.get(key).unwrap_or(&Value::Null), value)));
        removed.chain(changed).collect::<Map<_, _>>().into()
    }
    let mut patch = diff(&serde_json::json!(old), &serde_json::json!(new));
    // The CRD requires it, and the stored object may have no status yet.
    patch["observedGeneration"] = new.observed_generation.into();
    patch
}

#[cfg(test)]
mod tests {
    use podwright::ordinals::Ordinals;
    use serde_json::json;

    use super::{Wanted::*, *};

    fn state(spec: Value) -> State {
        State { spec: serde_json::from_value(spec).unwrap(), ..State::default() }
    }

    fn strings(value: Value) -> Strings {
        serde_json::from_value(value).unwrap()
    }

    fn workload(replicas: Value) -> Workload {
        Workload {
            uid: "db".into(),
            ordinals: Ordinals::new(&replicas, &Value::Null, &Value::Null),
            ..Workload::default()
        }
    }

    #[test]
    fn only_a_ready_placed_pod_of_this_very_workload_is_recorded() {
        let owner = |uid: &str| Some((Default::default(), uid.into()));
        let pod = Pod {
            is_ready: true,
            node_name: Some("a".into()),
            owner: owner("db"),
            ..Pod::default()
        };
        let (state, workload) = (State::default(), workload(json!(1)));
        assert_eq!(wanted(&state, &workload, "db-5", Some(&pod)), Record("a"));
        for other in [
            Pod { is_ready: false, ..pod.clone() },
            Pod { node_name: None, ..pod.clone() },
            Pod { owner: owner("older db"), ..pod.clone() },
        ] {
            assert_eq!(wanted(&state, &workload, "db-5", Some(&other)), Keep);
        }
    }

    #[test]
    fn a_gone_pods_record_is_dropped_only_when_scaled_away() {
        let when_deleted = state(json!({"persistentPodStateRetentionPolicy": "WhenDeleted"}));
        assert_eq!(wanted(&State::default(), &workload(json!(1)), "db-1", None), Drop);
        assert_eq!(wanted(&State::default(), &workload(json!(1)), "db-0", None), Keep);
        assert_eq!(wanted(&State::default(), &workload(json!(null)), "db-1", None), Keep);
        assert_eq!(wanted(&when_deleted, &workload(json!(1)), "db-1", None), Keep);
    }

    #[test]
    fn a_record_holds_just_the_listed_keys() {
        let state = state(json!({
            "requiredPersistentTopology": {"nodeTopologyKeys": ["zone", "absent"]},
            "preferredPersistentTopology": [{"weight": 1, "preference": {"keys": ["host"]}}],
            "persistentPodAnnotations": [{"key": "ip"}],
        }));
        let node = Node { labels: strings(json!({"zone": "z", "host": "h", "os": "linux"})) };
        assert_eq!(
            json!(record(&state, "a", &node, &strings(json!({"ip": "1", "other": "2"})), None)),
            json!({"nodeName": "a", "nodeTopologyLabels": {"zone": "z", "host": "h"}, "annotations": {"ip": "1"}})
        );
    }

    #[test]
    fn a_label_that_the_same_node_lost_keeps_its_value() {
        let state = state(json!({"requiredPersistentTopology": {"nodeTopologyKeys": ["zone"]}}));
        let old = PodState {
            node_name: "a".into(),
            node_topology_labels: strings(json!({"zone": "z", "unlisted": "x"})),
            ..PodState::default()
        };
        let bare = Node { labels: Strings::new() };
        let labels =
            |node| record(&state, node, &bare, &Strings::new(), Some(&old)).node_topology_labels;
        assert_eq!(labels("a"), strings(json!({"zone": "z"})));
        assert_eq!(labels("b"), Strings::new());
    }

    #[test]
    fn the_patch_names_only_what_changed() {
        let status = |states| {
            serde_json::from_value(json!({"observedGeneration": 1, "podStates": states})).unwrap()
        };
        let old = status(
            json!({"same": {"nodeName": "a"}, "gone": {}, "moved": {"nodeName": "a", "annotations": {"x": "1", "y": "1"}}}),
        );
        let new = status(
            json!({"same": {"nodeName": "a"}, "moved": {"nodeName": "b", "annotations": {"x": "1"}}}),
        );
        assert_eq!(
            status_patch(&old, &new),
            json!({"observedGeneration": 1, "podStates": {"gone": null, "moved": {"nodeName": "b", "annotations": {"y": null}}}})
        );
    }
}
