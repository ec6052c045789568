//! What a Pod's record should be.

use podwright::kruise::{Labels, PodState, Status};
use serde_json::{Map, Value};

use super::model::{Digests, Node, PersistentPodState, Pod, Workload};

#[derive(Debug, PartialEq)]
pub enum Wanted<'p> {
    Keep,
    Drop,
    /// Record that the Pod is on this Node, or was until it left.
    Record {
        pod: &'p Pod,
        node_name: &'p str,
        has_left: bool,
    },
}

/// `pod` is the Pod of this name, and `departed` one that was Ready but may have no record yet.
pub fn wanted<'p>(
    state: &PersistentPodState,
    workload: &Workload,
    pod_name: &str,
    pod: Option<&'p Pod>,
    departed: Option<&'p Pod>,
) -> Wanted<'p> {
    let record = |pod: Option<&'p Pod>, has_left| {
        let pod = pod.filter(|it| it.owner_uid.as_ref() == Some(&workload.uid))?;
        Some(Wanted::Record { pod, node_name: pod.recordable_node()?, has_left })
    };
    let is_scaled_away = workload.ordinals.as_ref().is_some_and(|it| it.excludes(pod_name));
    match pod {
        None if is_scaled_away && state.spec.drops_when_scaled() => Wanted::Drop,
        Some(pod) if pod.is_released => Wanted::Keep,
        _ => record(pod, false).or_else(|| record(departed, true)).unwrap_or(Wanted::Keep),
    }
}

/// A Node can lack a label for a while, as when it registers again. So while the Pod stays on
/// that Node, the `old` value of a missing label stands.
pub fn record(
    state: &PersistentPodState,
    node_name: &str,
    node: &Node,
    annotations: &Labels,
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
pub fn has_annotations_of(pod: &Pod, state: &PersistentPodState, recorded: &Labels) -> bool {
    let recorded = Digests::of(recorded);
    state.persisted_annotations().all(|key| pod.annotations.agree_on(&recorded, key))
}

/// What to try when `attempt` is too large to replace `stored`. `None` if nothing is left to try.
///
/// New records give way first, half at a time. Then the Pods that have not moved keep their old
/// records. Last, the records of moved Pods go, lest those Pods be sent back to a place that they left.
pub fn smaller(stored: &Status, attempt: &Status) -> Option<Status> {
    let (old, mut next) = (&stored.pod_states, attempt.clone());
    let added = Vec::from_iter(attempt.pod_states.keys().filter(|name| !old.contains_key(*name)));
    for name in &added[added.len() / 2..] {
        next.pod_states.remove(*name);
    }
    if next == *attempt {
        for (record, old) in
            next.pod_states.iter_mut().filter_map(|(name, it)| Some((it, old.get(name)?)))
        {
            let mut labels = old.node_topology_labels.iter();
            if labels.all(|(key, value)| {
                record.node_topology_labels.get(key).is_none_or(|it| it == value)
            }) && record.node_name == old.node_name
            {
                record.clone_from(old);
            }
        }
    }
    if next == *attempt {
        next.pod_states.retain(|name, record| old.get(name) == Some(record));
    }
    (next != *attempt).then_some(next)
}

/// The merge patch from `old` to `new`. Unlike a replacement, it keeps fields that we do not know.
pub(super) fn status_patch(old: &Status, new: &Status) -> Value {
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

    fn state(spec: Value) -> PersistentPodState {
        PersistentPodState {
            spec: serde_json::from_value(spec).unwrap(),
            ..PersistentPodState::default()
        }
    }

    fn strings(value: Value) -> Labels {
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
        let pod = Pod {
            is_ready: true,
            node_name: Some("a".into()),
            owner_uid: Some("db".into()),
            ..Pod::default()
        };
        let (state, workload) = (PersistentPodState::default(), workload(json!(6)));
        let decide = |pod, departed| wanted(&state, &workload, "db-5", pod, departed);
        assert_eq!(decide(Some(&pod), None), Record { pod: &pod, node_name: "a", has_left: false });
        assert_eq!(decide(None, Some(&pod)), Record { pod: &pod, node_name: "a", has_left: true });
        let others = [
            Pod { is_ready: false, ..pod.clone() },
            Pod { node_name: None, ..pod.clone() },
            Pod { owner_uid: Some("older db".into()), ..pod.clone() },
            Pod { is_released: true, ..pod.clone() },
        ];
        for other in &others {
            assert_eq!(decide(Some(other), None), Keep);
        }
        assert_eq!(decide(others.last(), Some(&pod)), Keep);
    }

    #[test]
    fn a_gone_pods_record_is_dropped_only_when_scaled_away() {
        for (retention, replicas, name, expected) in [
            (json!(null), json!(1), "db-1", Drop),
            (json!("WhenScaled"), json!(1), "db-1", Drop),
            (json!(null), json!(1), "db-0", Keep),
            (json!(null), json!(null), "db-1", Keep),
            (json!("WhenDeleted"), json!(1), "db-1", Keep),
            (json!("whenDeleted"), json!(1), "db-1", Keep),
        ] {
            let state = state(json!({"persistentPodStateRetentionPolicy": retention}));
            assert_eq!(wanted(&state, &workload(replicas), name, None, None), expected);
        }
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
        let bare = Node { labels: Labels::new() };
        let labels =
            |node| record(&state, node, &bare, &Labels::new(), Some(&old)).node_topology_labels;
        assert_eq!(labels("a"), strings(json!({"zone": "z"})));
        assert_eq!(labels("b"), Labels::new());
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
