//! Every cache, and the watches that fill them.

use std::{collections::BTreeMap, rc::Rc};

use futures::future::join_all;
use kube::api::GroupVersionKind;

use super::{
    kinds::{self, Kinds},
    memory::Memories,
    model::{GroupKind, Node, PersistentPodState, Pod, WirePod, Workload, WorkloadKey},
    store,
};
use crate::runtime::{Readiness, Runtime, cache::Cache, queue::Queue, watch::Watch};

#[derive(Default)]
pub struct World {
    pub pods: Cache<Pod>,
    pub nodes: Cache<Node>,
    pub states: Cache<PersistentPodState>,
    /// Each kind's version, and its objects.
    pub workloads: BTreeMap<GroupKind, (String, Cache<Workload>)>,
    /// Whether the ConfigMap has been read, so that `workloads` has all the kinds.
    pub knows_custom_kinds: bool,
    pub memories: Memories,
}

impl World {
    pub fn new(kinds: Option<&Kinds>) -> Self {
        let watched = kinds.cloned().unwrap_or_else(kinds::built_in).into_iter();
        Self {
            workloads: watched.map(|(kind, version)| (kind, (version, Cache::default()))).collect(),
            knows_custom_kinds: kinds.is_some(),
            ..Self::default()
        }
    }

    pub fn workload(&self, key: &WorkloadKey) -> Option<Rc<Workload>> {
        self.workloads.get(&key.kind)?.1.get(&key.object)
    }

    /// The PersistentPodStates that target the workload, and are not being deleted.
    pub fn states_of(&self, key: &WorkloadKey) -> Vec<Rc<PersistentPodState>> {
        let states = self.states.of(key).into_iter().map(|(_, state)| state);
        states.filter(|state| !state.is_terminating).collect()
    }

    /// Whether the workload has records, or is about to.
    pub fn is_sticky(&self, key: &WorkloadKey) -> bool {
        !self.states.of(key).is_empty() || self.workload(key).is_some_and(|it| it.opt_in.is_on())
    }

    /// Never returns.
    pub async fn follow(
        &self,
        runtime: &Runtime,
        queue: &Queue<WorkloadKey>,
        readiness: &Readiness,
    ) {
        let on_progress = &|| {
            // Other workload kinds do not count: their CRDs may be absent, which stops nothing else.
            let native = self.workloads.iter().filter(|(kind, _)| kind.group == "apps");
            let mut synced = native.map(|(_, (_, cache))| cache.synced());
            let rest = [self.pods.synced(), self.nodes.synced(), self.states.synced()];
            readiness.set(synced.all(|it| it.is_some()) && rest.iter().all(Option::is_some));
            queue.extend(self.every_task());
        };
        let workloads = self.workloads.iter().map(|(group_kind, (version, cache))| {
            let kind = GroupVersionKind::gvk(&group_kind.group, version, &group_kind.kind);
            Watch { runtime, kind, cache, on_progress }.run(
                |it, _| Some(it.into()),
                |change| queue.extend(self.after_workload(group_kind, change)),
            )
        });
        let core = |kind| GroupVersionKind::gvk("", "v1", kind);
        futures::join!(
            Watch { runtime, kind: core("Pod"), cache: &self.pods, on_progress }.run(
                |it, old| self.kept_of(it, old),
                |change| queue.extend(self.after_pod(change))
            ),
            Watch { runtime, kind: core("Node"), cache: &self.nodes, on_progress }
                .run(|it, _| Some(it.into()), |change| queue.extend(self.after_node(change))),
            Watch { runtime, kind: store::kind(), cache: &self.states, on_progress }
                .run(|it, _| Some(it.into()), |change| queue.extend(self.after_state(change))),
            join_all(workloads),
        );
    }

    /// `None` for a Pod that cannot matter to any record.
    fn kept_of(&self, pod: &WirePod, old: Option<&Pod>) -> Option<Pod> {
        let mut pod = Pod::from(pod);
        // An orphan still counts as its workload's, so that its going is noticed.
        if pod.workload.is_none() {
            pod.workload = old.filter(|old| old.uid == pod.uid)?.workload.clone();
        }
        self.workloads.contains_key(&pod.workload.as_ref()?.kind).then_some(pod)
    }
}
