//! Which workloads a change calls to be reconciled, and what must be remembered of it.

use std::{collections::BTreeSet, rc::Rc};

use super::{
    memory::Departure,
    model::{GroupKind, Node, PersistentPodState, Pod, Workload, WorkloadKey},
    world::World,
};
use crate::runtime::{ObjectKey, watch::Change};

impl World {
    pub fn every_task(&self) -> Vec<WorkloadKey> {
        let mut tasks: Vec<_> = self.states.all().iter().map(|(_, it)| it.target.clone()).collect();
        for (kind, (_, cache)) in &self.workloads {
            let opted_in = cache.all().into_iter().filter(|(_, it)| it.opt_in.is_on());
            tasks.extend(opted_in.map(|(object, _)| WorkloadKey { kind: kind.clone(), object }));
        }
        tasks
    }

    pub fn after_pod(&self, Change { key, old, new, metadata }: Change<Pod>) -> Vec<WorkloadKey> {
        let workloads = old.into_iter().chain(new).filter_map(|pod| pod.workload.clone());
        let mut tasks: Vec<_> = workloads.filter(|it| self.is_sticky(it)).collect();
        tasks.dedup();

        let is_still_there = |new: &Rc<Pod>| new.recordable_node().is_some() || new.is_released;
        if let Some(old) = old
            && let (Some(node), Some(workload)) = (old.recordable_node(), &old.workload)
            && tasks.contains(workload)
            && !new.is_some_and(is_still_there)
        {
            let is_same_pod = new.is_none_or(|new| new.uid == old.uid);
            let metadata = metadata.filter(|_| is_same_pod);
            let departure = Rc::new(Departure {
                pod: Rc::clone(old),
                node: self.nodes.get(&ObjectKey::cluster_wide(node)),
                annotations: metadata.map(|it| it.annotations.clone().unwrap_or_default()),
            });
            self.memories.with(workload, |it| it.departures.insert(key.name.clone(), departure));
        }
        tasks.retain(|workload| {
            let states = self.states_of(workload);
            let persisted = states.iter().flat_map(|state| state.persisted_annotations());
            pod_matters(old.map(Rc::as_ref), new.map(Rc::as_ref), persisted)
        });
        tasks
    }

    pub fn after_workload(
        &self,
        kind: &GroupKind,
        change: Change<Workload>,
    ) -> Option<WorkloadKey> {
        let key = WorkloadKey { kind: kind.clone(), object: change.key.clone() };
        if self.is_sticky(&key) {
            self.memories.with(&key, |it| it.was_deleted = change.new.is_none());
        }
        (change.old != change.new).then_some(key)
    }

    /// Besides its target, a PersistentPodState bears on any workload whose name it takes.
    pub fn after_state(&self, change: Change<PersistentPodState>) -> Vec<WorkloadKey> {
        let kinds = self.workloads.keys().cloned();
        let namesakes = kinds.map(|kind| WorkloadKey { kind, object: change.key.clone() });
        let targets = change.old.into_iter().chain(change.new).map(|it| it.target.clone());
        targets.chain(namesakes.filter(|key| self.workload(key).is_some())).collect()
    }

    /// The workloads with a Pod on the Node, if a recorded label changed, and those with a Pod
    /// that may be waiting for it.
    pub fn after_node(&self, Change { key, old, new, .. }: Change<Node>) -> BTreeSet<WorkloadKey> {
        if old == new {
            return BTreeSet::new();
        }
        let value = |node: Option<&Rc<Node>>, label: &str| node?.labels.get(label).cloned();
        let is_affected = |pod: &Pod, workload: &WorkloadKey| match (new, &pod.node_name) {
            (None, _) => pod.constraints.is_some(),
            (Some(_), node) => {
                let changed = |state: &Rc<PersistentPodState>| {
                    state.spec.topology_keys().any(|it| value(old, it) != value(new, it))
                };
                node.as_ref() == Some(&key.name) && self.states_of(workload).iter().any(changed)
            }
        };
        let pods = self.pods.all();
        let affected = pods.iter().filter_map(|(_, pod)| {
            pod.workload.as_ref().filter(|workload| is_affected(pod, workload)).cloned()
        });
        affected.collect()
    }
}

/// Whether a Pod's change bears on a PersistentPodState that persists these annotations.
fn pod_matters<'k>(
    old: Option<&Pod>,
    new: Option<&Pod>,
    mut persisted: impl Iterator<Item = &'k str>,
) -> bool {
    let (none, Some(new)) = (Pod::default(), new) else { return true };
    let old = old.unwrap_or(&none);
    old.recordable_node() != new.recordable_node()
        || (old.owner_uid != new.owner_uid && new.is_ready)
        || (old.is_unschedulable, &old.constraints) != (new.is_unschedulable, &new.constraints)
        || (new.is_ready && persisted.any(|key| !old.annotations.agree_on(&new.annotations, key)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::placement::model::Digests;

    #[test]
    fn only_changes_to_a_record_or_a_pin_matter() {
        let matters =
            |old: Option<&Pod>, new: Option<&Pod>| pod_matters(old, new, ["kept"].into_iter());
        let pending = Pod { owner_uid: Some("db".into()), ..Pod::default() };
        let scheduled = Pod { node_name: Some("node".into()), ..pending.clone() };
        let ready = Pod { is_ready: true, ..scheduled.clone() };
        let annotated = |key: &str| Pod {
            annotations: Digests::of(&[(key.into(), "1".into())].into()),
            ..ready.clone()
        };
        let orphan = Pod { owner_uid: None, ..ready.clone() };
        let stuck = Pod { is_unschedulable: true, ..pending.clone() };
        for (old, new, expected) in [
            (None, Some(&pending), false),
            (Some(&pending), Some(&scheduled), false),
            (Some(&ready), Some(&ready), false),
            (Some(&ready), Some(&annotated("other")), false),
            (None, Some(&ready), true),
            (Some(&scheduled), Some(&ready), true),
            (Some(&ready), Some(&scheduled), true),
            (Some(&ready), Some(&annotated("kept")), true),
            (Some(&orphan), Some(&ready), true),
            (Some(&pending), Some(&stuck), true),
            (Some(&pending), None, true),
        ] {
            assert_eq!(matters(old, new), expected, "{old:?} to {new:?}");
        }
    }
}
