//! The guard: replaces Pods whose held liveness probes fail, within a budget.
//!
//! `observe` fills the `fleet` from watches and from the `kubelets`, whose `counters` show which
//! containers fail. The `budget` picks the Pod to replace, and `eviction` does it. All decisions
//! are in `counters`, `fleet` and `budget`, which do no I/O.

mod budget;
mod counters;
mod eviction;
mod fleet;
mod kubelets;
mod model;
mod observe;

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard},
};

use k8s_openapi::{api::coordination::v1::Lease, jiff::Timestamp};
use kube::Api;
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};
use serde::{Deserialize, Serialize};
use tokio::sync::Barrier;

use self::{fleet::Fleet, kubelets::Kubelets, model::Workload};
use crate::runtime::{Error, Notice, Notices, ObjectKey, Runtime, lease::Candidate, lock};

/// The guard's flags.
#[derive(clap::Args)]
#[group(id = "liveness")]
pub struct Options {
    /// The Lease that lets one guard work at a time. The budgets are kept in its namespace
    /// [default: podwright-guard, in the namespace of the Pod or of the kubeconfig's context]
    #[arg(long, value_name = "NAMESPACE/NAME")]
    lease: Option<ObjectKey>,
    /// Show kubelets a token of this ServiceAccount, and not the guard's own credentials
    #[arg(long, value_name = "NAMESPACE/NAME")]
    kubelet_account: Option<ObjectKey>,
    /// Also trust kubelet certificates that a CA in this PEM file signed
    #[arg(long, value_name = "FILE")]
    kubelet_ca: Option<PathBuf>,
    /// Do not verify the kubelets' certificates
    #[arg(long)]
    kubelet_insecure_tls: bool,
    /// The backupAnnotation of liveness-backup
    #[arg(long, value_name = "KEY", default_value = podwright::probe_backup::ANNOTATION, value_parser = key)]
    backup_annotation: String,
}

fn key(text: &str) -> Result<String, &'static str> {
    podwright::names::is_key(text).then(|| text.to_owned()).ok_or("expected an annotation key")
}

/// How far the guard reaches. It is JSON in an annotation of the guard's Lease.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct KubeletReport {
    /// How many kubelets gave a reading when last asked.
    pub read: usize,
    /// How many did not.
    pub unreadable: usize,
    /// One of those Nodes, with the cause and the remedy.
    pub example: Option<String>,
}

impl KubeletReport {
    /// The annotation's key.
    pub const ANNOTATION: &str = "podwright.io/kubelets";
}

#[derive(Clone, Default)]
struct Metrics {
    evictions: Family<[(&'static str, &'static str); 1], Counter>,
    readings: Family<[(&'static str, &'static str); 1], Counter>,
    paused: Family<[(&'static str, String); 2], Gauge>,
    unreadable: Gauge,
    held: Gauge,
}

/// One turn with the Lease. Each starts from nothing, so that none acts on old knowledge.
struct Guard {
    runtime: Runtime,
    metrics: Metrics,
    namespace: String,
    ledgers: Api<Lease>,
    started: Timestamp,
    fleet: Mutex<Fleet>,
    /// By the name of a Node, or of a ledger's Lease.
    notices: Notices<String>,
    /// The workloads that have a gauge, by the name of their ledger's Lease.
    reported: Mutex<HashMap<String, Workload>>,
}

/// Returns only on an error.
pub async fn run(runtime: &Runtime, options: &Options) -> anyhow::Result<()> {
    let (api, health, metrics) = (&runtime.api, &runtime.health, Metrics::default());
    health.register("evictions", "Evictions of failing Pods, by result", &metrics.evictions);
    health.register("kubelet_readings", "Readings of kubelets, by result", &metrics.readings);
    health.register("restarts_paused", "Whether failing Pods are left running", &metrics.paused);
    health.register("unreadable_kubelets", "Kubelets that cannot be read", &metrics.unreadable);
    health.register("held_pods", "Held Pods that the guard watches", &metrics.held);
    let (readiness, kubelets) = (health.job("liveness"), Kubelets::new(api, options)?);
    let default = ObjectKey {
        namespace: api.config.default_namespace.clone(),
        name: "podwright-guard".to_owned(),
    };
    let lease = options.lease.clone().unwrap_or(default);
    let candidate = Candidate::new(api, lease.clone());
    loop {
        candidate.acquire(&readiness).await;
        readiness.set(false);
        let guard = Arc::new(Guard {
            runtime: runtime.clone(),
            metrics: metrics.clone(),
            namespace: lease.namespace.clone(),
            ledgers: Api::namespaced(api.client.clone(), &lease.namespace),
            started: Timestamp::now(),
            fleet: Mutex::default(),
            notices: Notices::default(),
            reported: Mutex::default(),
        });
        // The two watches, the first token, and the work that waits for them.
        let start = Barrier::new(4);
        let tokens = kubelets.renew_tokens(api, options.kubelet_account.as_ref(), &start);
        let work = async {
            start.wait().await;
            readiness.set(true);
            tokio::join!(guard.read_kubelets(&kubelets), guard.replace_pods());
        };
        tokio::select! {
            biased;
            () = candidate.keep(|| [(KubeletReport::ANNOTATION.to_owned(), guard.report())].into()) => {}
            _ = async { tokio::join!(guard.watch(&options.backup_annotation, &start), tokens, work) } => {}
        }
        metrics.paused.clear();
        metrics.unreadable.set(0);
        metrics.held.set(0);
    }
}

impl Guard {
    fn fleet(&self) -> MutexGuard<'_, Fleet> {
        lock(&self.fleet)
    }

    /// Sets the gauges, and gives the [`KubeletReport`].
    fn report(&self) -> String {
        let report = self.fleet().report();
        self.metrics.unreadable.set(report.unreadable as i64);
        self.metrics.held.set(self.fleet().pods.len() as i64);
        serde_json::json!(report).to_string()
    }

    async fn tell(&self, subject: &String, notices: Vec<Notice>) {
        if let Err(error) = self.notices.set(&self.runtime, subject, notices).await {
            tracing::warn!(%error, "cannot emit an Event");
        }
    }
}

/// The API server's own words, without kube's dump of the whole status.
fn message(error: &Error) -> String {
    let Some(status) = error.status() else { return error.to_string() };
    let causes = status.details.iter().flat_map(|it| &it.causes);
    causes.fold(status.message.clone(), |text, cause| format!("{text} {}", cause.message))
}
