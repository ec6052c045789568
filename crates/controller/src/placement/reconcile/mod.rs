//! Carries out what one workload needs.
//!
//! The caches decide whether anything needs doing. Whatever would overwrite or remove something
//! is decided again on fresh reads, and every write names the version that it was decided on.
//! So a stale cache, or a second controller, can delay a record but not lose one.

mod generate;
mod record;
mod report;
mod write;

use std::{cell::RefCell, time::Duration};

use k8s_openapi::api::core::v1::ObjectReference;
use kube::{
    Api,
    api::{ApiResource, DynamicObject},
};
use podwright::kruise;
pub use report::Gauges;
use tokio::time::Instant;
use tracing::{debug, warn};

use super::{
    Options,
    model::{PersistentPodState, Workload, WorkloadKey},
    world::World,
};
use crate::runtime::{Error, Notice, Notices, Runtime, queue::Again};

pub struct Reconciler<'r> {
    runtime: &'r Runtime,
    options: &'r Options,
    world: &'r World,
    gauges: &'r Gauges,
    notices: Notices<WorkloadKey>,
}

/// One run for one workload, once every cache that it needs has synced.
struct Pass<'p> {
    runtime: &'p Runtime,
    world: &'p World,
    key: &'p WorkloadKey,
    served: Served,
    /// What a user must act on. No borrow outlives a statement.
    notices: RefCell<Vec<Notice>>,
}

struct Served {
    workloads: ApiResource,
    states: ApiResource,
    pods: ApiResource,
    nodes: ApiResource,
}

impl<'r> Reconciler<'r> {
    pub fn new(
        runtime: &'r Runtime,
        options: &'r Options,
        world: &'r World,
        gauges: &'r Gauges,
    ) -> Self {
        gauges.clear();
        Self { runtime, options, world, gauges, notices: Notices::default() }
    }

    pub async fn run(&self, key: &WorkloadKey) -> Again {
        let (start, mut notices) = (Instant::now(), self.faults_of_states(key));
        let result = self.reconcile(key, &mut notices).await;
        let repeat = (!notices.is_empty()).then_some(Notices::<WorkloadKey>::REPEAT_AFTER);
        let emitted = self.notices.set(self.runtime, key, notices).await;
        if !self.world.is_sticky(key) {
            self.world.memories.forget(key);
        }
        let (kind, workload) = (&key.kind.kind, &key.object);
        let (outcome, again) = match result.and_then(|pause| emitted.map(|()| pause)) {
            Ok(pause) => ("success", pause.or(repeat).map_or(Again::Never, Again::After)),
            Err(error) if error.is_conflict() => {
                debug!(kind, %workload, "conflict; retrying");
                ("conflict", Again::WithBackOff)
            }
            Err(error) => {
                warn!(kind, %workload, %error, "failed; retrying");
                ("error", Again::WithBackOff)
            }
        };
        self.runtime.health.reconciled("placement", outcome, start.elapsed());
        again
    }

    /// Gives the time after which work that was put off is due.
    async fn reconcile(
        &self,
        key: &WorkloadKey,
        notices: &mut Vec<Notice>,
    ) -> Result<Option<Duration>, Error> {
        // Without a pass, the task comes again when the caches have synced.
        let Some(pass) = self.pass(key) else { return Ok(None) };
        let mut states = self.world.states_of(key);
        states.retain(|state| state.unreadable.is_none());
        // A failure of one step holds up no other.
        let mut result = pass.generate().await;
        let recorded = pass.record(&states).await;
        for state in &states {
            result = result.and(pass.mark_if_large(state).await);
        }
        let troubles = pass.report(&states);
        self.gauges.set(key, &troubles);
        if self.options.release_when_node_gone {
            result = result.and(pass.release(&troubles).await);
        }
        notices.extend(pass.notices.take());
        result.and(recorded)
    }

    fn pass<'p>(&'p self, key: &'p WorkloadKey) -> Option<Pass<'p>> {
        let Self { runtime, world, .. } = *self;
        let served = Served {
            workloads: world.workloads.get(&key.kind)?.1.synced()?,
            states: world.states.synced()?,
            pods: world.pods.synced()?,
            nodes: world.nodes.synced()?,
        };
        Some(Pass { runtime, world, key, served, notices: RefCell::default() })
    }

    fn faults_of_states(&self, key: &WorkloadKey) -> Vec<Notice> {
        let Some(resource) = self.world.states.synced() else { return Vec::new() };
        let notice = |state: &PersistentPodState| {
            let (reason, text) = self.fault_of(state)?;
            Some(Notice { about: state.key.reference(&resource, &state.uid), reason, text })
        };
        self.world.states_of(key).iter().filter_map(|state| notice(state)).collect()
    }

    fn fault_of(&self, state: &PersistentPodState) -> Option<(&'static str, String)> {
        let kind = &state.target.kind;
        let until = |it| format!("nothing is recorded until {}/{} {it}", kind.group, kind.kind);
        let mut faults = state.spec.faults();
        if state.is_generated && state.key != state.target.object {
            faults.push(kruise::MISLABELLED.to_owned());
        }
        Some(match (&state.unreadable, self.world.workloads.get(kind)) {
            (Some(error), _) => ("Unreadable", format!("nothing is recorded here: {error}")),
            (_, None) if self.world.knows_custom_kinds => {
                ("KindNotWatched", until("is among the controller's custom kinds"))
            }
            (_, Some((_, cache))) if cache.is_refused() => (
                "KindUnavailable",
                until("is served at the configured version, and the controller may list it"),
            ),
            _ if !faults.is_empty() => ("InvalidSpec", faults.join("; ")),
            _ => return None,
        })
    }
}

impl Pass<'_> {
    /// `None` if the workload is confirmed gone.
    async fn fresh_workload(&self) -> Result<Option<Workload>, Error> {
        let workload = self.runtime.api.get(&self.served.workloads, &self.key.object).await?;
        Ok(workload.as_ref().map(Workload::from))
    }

    /// The API for one write to a PersistentPodState.
    fn states(&self, verb: &str) -> Api<DynamicObject> {
        self.runtime.health.wrote(verb);
        self.runtime.api.of(&self.served.states, &self.key.object.namespace)
    }

    fn notify(&self, about: ObjectReference, reason: &'static str, text: String) {
        self.notices.borrow_mut().push(Notice { about, reason, text });
    }

    fn notify_state(&self, state: &PersistentPodState, reason: &'static str, text: String) {
        self.notify(state.key.reference(&self.served.states, &state.uid), reason, text);
    }
}
