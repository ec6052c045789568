//! Carries out the budget's decisions.
//!
//! While a workload has failing Pods its [`Ledger`] is kept in a Lease, next to the guard's own.
//! Each eviction is entered there first, in a conditional write. So the budget outlives the
//! process, and holds even if two guards believe that it is their turn.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures::{StreamExt, future, stream};
use k8s_openapi::{
    api::{coordination::v1::Lease, core::v1::Pod},
    jiff::Timestamp,
};
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, ListParams, Preconditions},
    runtime::{
        Controller, controller,
        controller::Action,
        reflector::{ObjectRef, Store},
        watcher,
    },
};
use podwright::probe_backup::{HELD, LABEL, MAX_UNAVAILABLE, SAFE_TO_EVICT};
use serde_json::json;
use sha2::{Digest, Sha256};
use tracing::warn;

use super::{
    Guard,
    budget::{Clock, Ledger, Obstacle, Step, decide},
    lock, message,
    model::{Member, Workload},
};
use crate::runtime::{Error, Notice, ObjectKey, in_time};

/// The label of a Lease that keeps a ledger, and the annotation that the ledger is in.
const LEDGER: &str = "podwright.io/ledger";
/// Evidence changes with each reading, and a decision costs no request.
const DECIDE_AGAIN: Duration = Duration::from_millis(400);
const AFTER_REFUSAL: Duration = Duration::from_secs(5);
const CONCURRENCY: u16 = 16;

impl Guard {
    /// Never returns.
    pub async fn replace_pods(self: &Arc<Self>) {
        let ledgers = watcher::Config::default().labels(LEDGER);
        let config = controller::Config::default().concurrency(CONCURRENCY);
        let controller = Controller::new(self.ledgers.clone(), ledgers).with_config(config);
        let store = controller.store();
        let reconcile =
            |lease: Arc<Lease>, guard: Arc<Self>| async move { guard.reconcile(&lease).await };
        let retry = |_, error: &Error, _| {
            Action::requeue(if error.is_conflict() { DECIDE_AGAIN } else { AFTER_REFUSAL })
        };
        let results = controller.run(reconcile, retry, Arc::clone(self)).for_each(|result| {
            match result {
                Err(controller::Error::ReconcilerFailed(error, _)) if !error.is_conflict() => {
                    warn!(%error, "cannot update a ledger; retrying");
                }
                Err(controller::Error::QueueError(error)) => {
                    warn!(kind = "Lease", %error, "watch failed; retrying");
                    self.runtime.health.watch_failed("coordination.k8s.io/v1/Lease");
                }
                _ => {}
            }
            future::ready(())
        });
        tokio::join!(results, self.open_ledgers(&store));
    }

    /// Gives each troubled workload a ledger, and ends the reports of those whose ledger has gone.
    async fn open_ledgers(&self, store: &Store<Lease>) {
        let is_open =
            |name: &str| store.get(&ObjectRef::new(name).within(&self.namespace)).is_some();
        loop {
            let troubled = std::mem::take(&mut self.fleet().troubled);
            let open = async |workload: Workload| {
                let mut lease = Lease::default();
                lease.metadata.name = Some(lease_name(&workload));
                lease.labels_mut().insert(LEDGER.to_owned(), "liveness".to_owned());
                enter(&mut lease, &Ledger { workload, ..Ledger::default() });
                match in_time(self.ledgers.create(&Default::default(), &lease)).await {
                    Err(error) if !error.is_conflict() => warn!(%error, "cannot open a ledger"),
                    _ => {}
                }
            };
            let new = troubled.into_values().filter(|it| !is_open(&lease_name(it)));
            stream::iter(new).for_each_concurrent(usize::from(CONCURRENCY), &open).await;
            let closed: Vec<_> =
                lock(&self.reported).extract_if(|name, _| !is_open(name)).collect();
            for (name, workload) in closed {
                self.metrics.paused.remove(&labels(&workload));
                self.tell(&name, Vec::new()).await;
            }
            tokio::time::sleep(DECIDE_AGAIN / 2).await;
        }
    }

    async fn reconcile(&self, lease: &Lease) -> Result<Action, Error> {
        let stored =
            lease.annotations().get(LEDGER).and_then(|it| serde_json::from_str::<Ledger>(it).ok());
        let (Some(stored), Some(opened)) = (stored, lease.creation_timestamp()) else {
            return self.close(lease).await;
        };
        let (workload, mut ledger) = (&stored.workload, stored.clone());
        let pods = self.fleet().members(workload, Instant::now());
        let clock = Clock { opened: opened.0, started: self.started, now: Timestamp::now() };
        let step = decide(&mut ledger, &pods, &clock);
        let is_current = match &step {
            Step::Close => return self.close(lease).await,
            Step::Release(pod) => self.look_up(workload, &pod.uid, &pod.name).await? == Some(false),
            Step::Forget((uid, name)) => self.look_up(workload, uid, name).await?.is_none(),
            Step::Evict(_) | Step::Wait(_) => true,
        };
        is_current.then_some(()).ok_or(Error::Behind)?;
        // Before an eviction even a write that changes nothing shows that the ledger is current.
        if ledger != stored || matches!(step, Step::Evict(_)) {
            let mut lease = lease.clone();
            enter(&mut lease, &ledger);
            in_time(self.ledgers.replace(&lease.name_any(), &Default::default(), &lease)).await?;
        }
        let (standing, delay) = match step {
            Step::Evict(pod) => match self.evict(workload, pod).await {
                Ok(()) if ledger.retries > 0 => {
                    (Some(explain(Obstacle::ReplacementFails)), DECIDE_AGAIN)
                }
                Ok(()) => (None, DECIDE_AGAIN),
                Err(refusal) => (Some(("EvictionRefused", refusal)), AFTER_REFUSAL),
            },
            Step::Wait(obstacle) => (obstacle.map(explain), DECIDE_AGAIN),
            Step::Release(_) | Step::Forget(_) | Step::Close => {
                return Ok(Action::requeue(DECIDE_AGAIN));
            }
        };
        let is_paused = standing.is_some() && !matches!(step, Step::Wait(Some(Obstacle::Budget)));
        lock(&self.reported).insert(lease.name_any(), workload.clone());
        self.metrics.paused.get_or_create(&labels(workload)).set(is_paused.into());
        let notice = |(reason, text)| Notice { about: workload.reference(), reason, text };
        self.tell(&lease.name_any(), standing.map(notice).into_iter().collect()).await;
        Ok(Action::requeue(delay))
    }

    /// The error is the text of an Event.
    async fn evict(&self, workload: &Workload, pod: &Member) -> Result<(), String> {
        let Member { name, uid, .. } = pod;
        let key = ObjectKey { namespace: workload.namespace.clone(), name: name.clone() };
        let answer = self.runtime.api.evict(&key, uid).await;
        let result = match answer.as_ref().map_err(|error| error.status().map(|it| it.code)) {
            Ok(()) => "evicted",
            Err(Some(404)) => "gone",
            Err(_) => "refused",
        };
        self.metrics.evictions.get_or_create(&[("result", result)]).inc();
        if let (Err(error), "refused") = (&answer, result) {
            return Err(format!(
                "Pod {name} fails its liveness probe, but its eviction is refused: {}",
                message(error)
            ));
        }
        // The watch may be slow to say so.
        if let Some(pod) = self.fleet().pods.get_mut(uid.as_str()) {
            pod.member.is_terminating = true;
        }
        let text = format!("Evicted Pod {name}, which fails its liveness probe");
        let notice = Notice { about: workload.reference(), reason: "PodEvicted", text };
        if answer.is_ok()
            && let Err(error) = self.runtime.warn(&notice).await
        {
            warn!(%error, "cannot emit an Event");
        }
        Ok(())
    }

    /// Whether one of the workload's held Pods is terminating, by the API server and not the cache.
    /// `None` if it is gone.
    async fn look_up(
        &self,
        workload: &Workload,
        uid: &str,
        name: &str,
    ) -> Result<Option<bool>, Error> {
        let pods = Api::<Pod>::namespaced(self.runtime.api.client.clone(), &workload.namespace);
        let fields = format!("metadata.name={name},status.phase!=Failed,status.phase!=Succeeded");
        let held = ListParams::default().labels(&format!("{LABEL}={HELD}")).fields(&fields);
        let mut found = in_time(pods.list_metadata(&held)).await?.items;
        found.retain(|pod| pod.owner_references().iter().any(|it| it.uid == workload.uid));
        let pod = found.iter().find(|pod| pod.uid().as_deref() == Some(uid));
        Ok(pod.map(|pod| pod.metadata.deletion_timestamp.is_some()))
    }

    async fn close(&self, lease: &Lease) -> Result<Action, Error> {
        let version =
            Preconditions { resource_version: lease.resource_version(), uid: lease.uid() };
        let if_unchanged = DeleteParams::default().preconditions(version);
        in_time(self.ledgers.delete(&lease.name_any(), &if_unchanged)).await?;
        Ok(Action::await_change())
    }
}

fn explain(obstacle: Obstacle) -> (&'static str, String) {
    let paused =
        |cause: &str| ("RestartsPaused", format!("Failing Pods are left running: {cause}"));
    match obstacle {
        Obstacle::Budget => (
            "WaitingForBudget",
            format!(
                "Failing Pods wait their turn: as many as {MAX_UNAVAILABLE} allows are being replaced"
            ),
        ),
        Obstacle::Overdue => paused(
            "a replacement is missing, not held, not Ready or not known to pass its probe; see why the newest Pod is not up",
        ),
        Obstacle::ReplacementFails => paused(
            "a replacement fails its liveness probe too, so restarts are not helping; check what the probe depends on",
        ),
        Obstacle::EarlierPodUnready => paused(
            "a Pod with a lower ordinal is not Ready, so the StatefulSet might not replace them",
        ),
        Obstacle::Forbidden => paused(&format!(
            "their annotation {MAX_UNAVAILABLE} is 0, or {SAFE_TO_EVICT} is \"false\""
        )),
    }
}

fn lease_name(workload: &Workload) -> String {
    format!("podwright-ledger-{:.32x}", Sha256::digest(workload.id()))
}

fn enter(lease: &mut Lease, ledger: &Ledger) {
    lease.annotations_mut().insert(LEDGER.to_owned(), json!(ledger).to_string());
}

fn labels(workload: &Workload) -> [(&'static str, String); 2] {
    // The metrics library writes label values as they are, and an owner's name is free text.
    let name = format!("{}/{}", workload.kind, workload.name).replace(['"', '\\', '\n'], "?");
    [("namespace", workload.namespace.clone()), ("workload", name)]
}
