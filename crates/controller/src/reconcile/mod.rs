//! Carries out tasks.
//!
//! The caches decide whether anything needs doing. Whatever would overwrite or remove something
//! is decided again on fresh reads, and every write names the version that it was decided on.
//! So a stale cache, or a second controller, can delay a record but not lose one.

mod generate;
mod record;

use std::{cell::RefCell, collections::HashMap, time::Instant};

use k8s_openapi::api::core::v1::ObjectReference;
use kube::{
    Api,
    api::{ApiResource, DynamicObject},
};
use tracing::{debug, warn};

use crate::{
    api::{Cluster, Error},
    cache::Cache,
    decide::routing::Job,
    metrics::Metrics,
    model::{Name, Workload, WorkloadKey},
    queue::Task,
    world::World,
};

pub struct Reconciler<'r> {
    cluster: &'r Cluster,
    world: &'r World,
    metrics: &'r Metrics,
    /// The last Event of each task that still has cause for one, so that it is not repeated.
    notices: RefCell<HashMap<Task, Notice>>,
}

/// Something that a user must act on.
#[derive(PartialEq)]
struct Notice {
    about: ObjectReference,
    reason: &'static str,
    text: String,
}

/// One task's workload, once every cache that it needs has synced.
struct Scope<'s> {
    cluster: &'s Cluster,
    world: &'s World,
    metrics: &'s Metrics,
    key: &'s WorkloadKey,
    workloads: &'s Cache<Workload>,
    served: Served,
}

struct Served {
    workloads: ApiResource,
    states: ApiResource,
    pods: ApiResource,
    nodes: ApiResource,
}

impl<'r> Reconciler<'r> {
    pub fn new(cluster: &'r Cluster, world: &'r World, metrics: &'r Metrics) -> Self {
        Self { cluster, world, metrics, notices: RefCell::default() }
    }

    /// Says whether the task is done.
    pub async fn run(&self, task @ (job, key): &Task) -> bool {
        let start = Instant::now();
        let result = self.reconcile(task).await;
        let job = match job {
            Job::Generate => "generate",
            Job::Record => "record",
        };
        let outcome = match &result {
            Ok(()) => "success",
            Err(error) if error.is_conflict() => {
                debug!(task = job, kind = key.kind.kind, workload = %key.name, "conflict; retrying");
                "conflict"
            }
            Err(error) => {
                warn!(task = job, kind = key.kind.kind, workload = %key.name, %error, "failed; retrying");
                "error"
            }
        };
        self.metrics.reconciled(job, outcome, start.elapsed());
        result.is_ok()
    }

    async fn reconcile(&self, task @ (job, key): &Task) -> Result<(), Error> {
        let (notice, result) = match (job, self.scope(key)) {
            (Job::Generate, Some(scope)) => scope.generate().await,
            (Job::Record, Some(scope)) => (None, scope.record().await),
            (Job::Record, None) => (self.unwatched_kind(key), Ok(())),
            // The task comes again when the cache has synced.
            (Job::Generate, None) => (None, Ok(())),
        };
        self.notify(task, notice).await?;
        result
    }

    fn scope<'s>(&'s self, key: &'s WorkloadKey) -> Option<Scope<'s>> {
        let Self { cluster, world, metrics, .. } = *self;
        let (_, workloads) = world.workloads.get(&key.kind)?;
        let served = Served {
            workloads: workloads.synced()?,
            states: world.states.synced()?,
            pods: world.pods.synced()?,
            nodes: world.nodes.synced()?,
        };
        Some(Scope { cluster, world, metrics, key, workloads, served })
    }

    fn unwatched_kind(&self, key: &WorkloadKey) -> Option<Notice> {
        let (reason, until) = match self.world.workloads.get(&key.kind) {
            None => ("KindNotWatched", "is among the controller's custom kinds"),
            Some((_, cache)) if cache.is_refused() => (
                "KindUnavailable",
                "is served at the configured version, and the controller may list it",
            ),
            Some(_) => return None,
        };
        let state = self.world.states.of(key).pop()?;
        Some(Notice {
            about: reference(&self.world.states.synced()?, &state.name, &state.uid),
            reason,
            text: format!("nothing is recorded until {}/{} {until}", key.kind.group, key.kind.kind),
        })
    }

    async fn notify(&self, task: &Task, notice: Option<Notice>) -> Result<(), Error> {
        let last = self.notices.borrow_mut().remove(task);
        let Some(notice) = notice else { return Ok(()) };
        if last.as_ref() != Some(&notice) {
            warn!(workload = %task.1.name, reason = notice.reason, detail = notice.text, "action needed");
            self.metrics.wrote("event");
            self.cluster.warn(&notice.about, notice.reason, &notice.text).await?;
        }
        self.notices.borrow_mut().insert(task.clone(), notice);
        Ok(())
    }
}

impl Scope<'_> {
    /// `None` if the workload is confirmed gone or terminating.
    async fn fresh_workload(&self) -> Result<Option<Workload>, Error> {
        let workload = self.cluster.get(&self.served.workloads, &self.key.name).await?;
        Ok(workload.map(Workload::from).filter(|it| !it.is_terminating))
    }

    /// The API for one write to a PersistentPodState.
    fn write(&self, verb: &str) -> Api<DynamicObject> {
        self.metrics.wrote(verb);
        self.cluster.api(&self.served.states, &self.key.name.namespace)
    }
}

fn reference(resource: &ApiResource, name: &Name, uid: &str) -> ObjectReference {
    ObjectReference {
        api_version: Some(resource.api_version.clone()),
        kind: Some(resource.kind.clone()),
        namespace: Some(name.namespace.clone()),
        name: Some(name.name.clone()),
        uid: Some(uid.to_owned()),
        ..ObjectReference::default()
    }
}
