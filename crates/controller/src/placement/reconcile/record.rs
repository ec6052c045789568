//! Works out a workload's records.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
    time::Duration,
};

use futures::{StreamExt, stream};
use podwright::kruise::{Labels, PodState, Status};

use super::Pass;
use crate::{
    placement::{
        memory::{Departure, Memory},
        model::{Node, PersistentPodState, Pod, WireMetadata, WirePod, Workload},
        recording::{Wanted, has_annotations_of, record, wanted},
    },
    runtime::{Error, ObjectKey},
};

const CONCURRENT_READS: usize = 8;

type Departures = BTreeMap<String, Rc<Departure>>;

/// One Pod name, and all that is known under it without a read.
struct Slot<'s> {
    state: &'s PersistentPodState,
    key: ObjectKey,
    cached: Option<Rc<Pod>>,
    departure: Option<&'s Departure>,
    old: Option<&'s PodState>,
}

enum Settled {
    /// The Pod's next record, or that it has none.
    As(Option<PodState>),
    NeedsReads,
}

impl Pass<'_> {
    /// Gives the time after which a write that was put off is due.
    pub(super) async fn record(
        &self,
        states: &[Rc<PersistentPodState>],
    ) -> Result<Option<Duration>, Error> {
        if states.is_empty() {
            return Ok(None);
        }
        let Some(workload) = self.world.workload(self.key) else {
            return self.clear(states).await.map(|()| None);
        };
        if workload.is_terminating || workload.unreadable.is_some() {
            return Ok(None);
        }
        let departures = self.remembered(|it| it.departures.clone());
        let mut result = Ok(None);
        for state in states {
            match self.update(state, &workload, &departures).await {
                Ok(None) => {}
                unfinished => result = result.and(unfinished),
            }
        }
        if let Ok(None) = result {
            let is_recorded = |name: &String, it: &Rc<_>| {
                departures.get(name).is_some_and(|recorded| Rc::ptr_eq(recorded, it))
            };
            self.remembered(|it| it.departures.retain(|name, it| !is_recorded(name, it)));
        }
        result
    }

    pub(super) fn remembered<T>(&self, act: impl FnOnce(&mut Memory) -> T) -> T {
        self.world.memories.with(self.key, act)
    }

    /// Clears the records if the workload was deleted, and none of its Pods is left.
    async fn clear(&self, states: &[Rc<PersistentPodState>]) -> Result<(), Error> {
        if !self.remembered(|it| it.was_deleted)
            || !self.world.pods.of(self.key).is_empty()
            || self.fresh_workload().await?.is_some()
        {
            return Ok(());
        }
        for name in states.iter().flat_map(|state| state.status.pod_states.keys()) {
            if self.fresh_pod(&self.key.object.sibling(name)).await?.is_some() {
                return Ok(());
            }
        }
        for state in states {
            self.write(state, Status { pod_states: BTreeMap::new(), ..state.status }).await?;
        }
        self.world.memories.forget(self.key);
        Ok(())
    }

    async fn update(
        &self,
        state: &PersistentPodState,
        workload: &Workload,
        departures: &Departures,
    ) -> Result<Option<Duration>, Error> {
        let old = &state.status.pod_states;
        let pods = self.world.pods.of(self.key);
        let names =
            pods.iter().map(|(key, _)| &key.name).chain(old.keys()).chain(departures.keys());
        let (mut new, mut unsettled) = (state.status.clone(), Vec::new());
        for name in names.collect::<BTreeSet<_>>() {
            let key = self.key.object.sibling(name);
            let (cached, departure) =
                (self.world.pods.get(&key), departures.get(name).map(Rc::as_ref));
            let slot = Slot { state, key, cached, departure, old: old.get(name) };
            match self.settle_by_caches(&slot, workload) {
                Settled::As(record) => put(&mut new, &slot, record),
                Settled::NeedsReads => unsettled.push(slot),
            }
        }

        let mut result = Ok(None);
        if !unsettled.is_empty() {
            let pause = self.remembered(|it| it.pause(old.len()));
            if !pause.is_zero() {
                return Ok(Some(pause));
            }
            if self.remembered(|it| it.replaced_version.as_ref() == Some(&state.resource_version)) {
                return Err(Error::Behind);
            }
            let workload = &self.fresh_workload().await?.ok_or(Error::Behind)?;
            let reads = unsettled
                .iter()
                .map(async |slot| (slot, self.settle_by_reads(slot, workload).await));
            let mut reads = stream::iter(reads).buffer_unordered(CONCURRENT_READS);
            while let Some((slot, record)) = reads.next().await {
                match record {
                    Ok(record) => put(&mut new, slot, record),
                    // That Pod keeps its old record, and holds up no other.
                    Err(error) => result = Err(error),
                }
            }
        }
        if result.is_ok() {
            new.observed_generation = state.generation;
        }
        self.write(state, new).await?;
        result
    }

    /// The Pod's next record, if the caches can settle it.
    ///
    /// They may fill an object that has never had a status. After that a missing record may have
    /// been removed on purpose, for a reason that the caches do not show yet.
    fn settle_by_caches(&self, slot: &Slot, workload: &Workload) -> Settled {
        let Slot { state, old, .. } = *slot;
        let departed = slot.departure.map(|it| &*it.pod);
        match wanted(state, workload, &slot.key.name, slot.cached.as_deref(), departed) {
            Wanted::Keep => Settled::As(old.cloned()),
            Wanted::Drop if old.is_none() => Settled::As(None),
            Wanted::Drop => Settled::NeedsReads,
            Wanted::Record { pod, node_name, .. } => {
                let none = Labels::new();
                let annotations = old.map_or(&none, |old| &old.annotations);
                let Some(node) = self.world.nodes.get(&ObjectKey::cluster_wide(node_name)) else {
                    return Settled::NeedsReads;
                };
                let new = record(state, node_name, &node, annotations, old);
                let is_settled = old == Some(&new) || state.status == Status::default();
                if is_settled && has_annotations_of(pod, state, annotations) {
                    Settled::As(Some(new))
                } else {
                    Settled::NeedsReads
                }
            }
        }
    }

    async fn settle_by_reads(
        &self,
        slot: &Slot<'_>,
        workload: &Workload,
    ) -> Result<Option<PodState>, Error> {
        let Slot { state, old, departure, .. } = *slot;
        let wire = self.fresh_pod(&slot.key).await?;
        let fresh = wire.as_ref().map(Pod::from);
        let departed = departure.map(|it| &*it.pod);
        let (node_name, departure) =
            match wanted(state, workload, &slot.key.name, fresh.as_ref(), departed) {
                Wanted::Keep => return Ok(old.cloned()),
                Wanted::Drop => return Ok(None),
                Wanted::Record { node_name, has_left, .. } => {
                    (node_name, departure.filter(|_| has_left))
                }
            };
        let annotations = match departure {
            // A watch that is behind may yet tell of a later Pod that was Ready elsewhere.
            Some(_)
                if fresh.as_ref().map(|it| &it.uid) != slot.cached.as_ref().map(|it| &it.uid) =>
            {
                return Err(Error::Behind);
            }
            Some(departure) => departure.annotations.as_ref().or(old.map(|it| &it.annotations)),
            None => wire.as_ref().and_then(|it| it.metadata.annotations.as_ref()),
        };
        let has_moved = old.is_none_or(|old| old.node_name != node_name);
        let cached =
            self.world.nodes.get(&ObjectKey::cluster_wide(node_name)).filter(|_| has_moved);
        let node = match cached {
            Some(node) => Some(node),
            None => {
                self.fresh_node(node_name).await?.map(Rc::new).or_else(|| departure?.node.clone())
            }
        };
        // Should a Node of this name come back, its watch calls for this task again.
        let Some(node) = node else { return Ok(old.cloned()) };
        Ok(Some(record(state, node_name, &node, annotations.unwrap_or(&Labels::new()), old)))
    }

    async fn fresh_pod(&self, key: &ObjectKey) -> Result<Option<WirePod>, Error> {
        self.runtime.api.get(&self.served.pods, key).await
    }

    pub(super) async fn fresh_node(&self, name: &str) -> Result<Option<Node>, Error> {
        let key = ObjectKey::cluster_wide(name);
        let node: Option<WireMetadata> = self.runtime.api.get(&self.served.nodes, &key).await?;
        Ok(node.as_ref().map(Node::from))
    }
}

fn put(status: &mut Status, slot: &Slot, record: Option<PodState>) {
    match record {
        Some(record) => status.pod_states.insert(slot.key.name.clone(), record),
        None => status.pod_states.remove(&slot.key.name),
    };
}
