//! Every cache, and the tasks that a change in one leads to.

use std::collections::BTreeMap;

use kube::api::GroupVersionKind;

use crate::{
    cache::{Cache, Cached},
    decide::routing::{self, Job},
    kinds::Kinds,
    model::{GroupKind, Name, Node, Pod, State, Workload, WorkloadKey},
    queue::Task,
};

#[derive(Default)]
pub struct World {
    pub pods: Cache<Pod>,
    pub nodes: Cache<Node>,
    pub states: Cache<State>,
    pub workloads: BTreeMap<GroupKind, (GroupVersionKind, Cache<Workload>)>,
}

impl World {
    pub fn new(kinds: &Kinds) -> Self {
        let watched = |(kind, version): (&GroupKind, &String)| {
            (
                kind.clone(),
                (GroupVersionKind::gvk(&kind.group, version, &kind.kind), Cache::default()),
            )
        };
        Self { workloads: kinds.iter().map(watched).collect(), ..Self::default() }
    }

    /// A workload kind does not count: its CRD may be absent, which stops nothing else.
    pub fn is_ready(&self) -> bool {
        self.pods.synced().and(self.nodes.synced()).and(self.states.synced()).is_some()
    }

    /// Whether `pod` can matter to any record.
    pub fn concerns(&self, pod: &Pod) -> bool {
        pod.placed_by.is_some()
            || pod.workload().is_some_and(|key| self.workloads.contains_key(&key.kind))
    }

    pub fn after_pod(&self, name: &Name, old: Option<&Pod>, new: Option<&Pod>) -> Vec<Task> {
        let Some(pod) = new.or(old) else { return Vec::new() };
        let mut states = pod.workload().map(|key| self.states.of(key)).unwrap_or_default();
        states
            .extend(pod.placed_by.as_ref().and_then(|state| self.states.get(&name.sibling(state))));
        states.retain(|state| routing::pod_matters(old, new, state.persisted_annotations()));
        states.iter().map(|state| (Job::Record, state.target.clone())).collect()
    }

    pub fn after_workload(
        key: &WorkloadKey,
        old: Option<&Workload>,
        new: Option<&Workload>,
    ) -> Vec<Task> {
        routing::workload_jobs(old, new).map(|job| (job, key.clone())).collect()
    }

    /// Besides its own recording, a PersistentPodState bears on generation: for its target, and
    /// for any workload whose name it takes.
    pub fn after_state(&self, name: &Name, old: Option<&State>, new: Option<&State>) -> Vec<Task> {
        let namesakes = self.workloads.iter().filter(|(_, (_, cache))| cache.get(name).is_some());
        let namesakes =
            namesakes.map(|(kind, _)| WorkloadKey { kind: kind.clone(), name: name.clone() });
        let generate = old.into_iter().chain(new).map(|it| it.target.clone()).chain(namesakes);
        let record = new.map(|state| (Job::Record, state.target.clone()));
        generate.map(|key| (Job::Generate, key)).chain(record).collect()
    }

    pub fn after_list(&self) -> Vec<Task> {
        let mut tasks: Vec<_> =
            self.states.all().iter().map(|(_, it)| (Job::Record, it.target.clone())).collect();
        for (kind, (_, cache)) in &self.workloads {
            let keys =
                cache.all().into_iter().map(|(name, _)| WorkloadKey { kind: kind.clone(), name });
            tasks.extend(keys.map(|key| (Job::Generate, key)));
        }
        tasks
    }
}
