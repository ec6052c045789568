//! What `/metrics` and `/readyz` report.

use std::{sync::Mutex, time::Duration};

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Metric, Registry},
};
use tracing::warn;

use super::{ApiServer, lock};

/// How often the API server is asked for a sign of life, and how long it may take.
const HEARTBEAT: Duration = Duration::from_secs(10);

type Labelled<const LABELS: usize, M> = Family<[(&'static str, String); LABELS], M>;

pub struct Health {
    registry: Mutex<Registry>,
    jobs: Mutex<Vec<(&'static str, Readiness)>>,
    ready: Gauge,
    job_ready: Labelled<1, Gauge>,
    api_answers: Gauge,
    reconciles: Labelled<2, Counter>,
    duration: Histogram,
    writes: Labelled<1, Counter>,
    watch_errors: Labelled<1, Counter>,
}

/// Whether one job's caches have synced.
#[derive(Clone, Default)]
pub struct Readiness(Gauge);

impl Readiness {
    pub fn set(&self, is_ready: bool) {
        self.0.set(is_ready.into());
    }
}

impl Default for Health {
    fn default() -> Self {
        let it = Self {
            registry: Registry::with_prefix("podwright_controller").into(),
            jobs: Mutex::default(),
            ready: Gauge::default(),
            job_ready: Family::default(),
            api_answers: Gauge::default(),
            reconciles: Family::default(),
            duration: Histogram::new(exponential_buckets(0.001, 4.0, 8)),
            writes: Family::default(),
            watch_errors: Family::default(),
        };
        it.register("ready", "Whether every job is ready", &it.ready);
        it.register(
            "job_ready",
            "Whether a job has synced, and the API server answers",
            &it.job_ready,
        );
        it.register("reconciles", "Reconciles, by task and result", &it.reconciles);
        it.register("reconcile_seconds", "How long reconciles take", &it.duration);
        it.register("writes", "Writes sent to the API server, by verb", &it.writes);
        it.register("watch_errors", "Failed lists and watches, by kind", &it.watch_errors);
        it
    }
}

impl Health {
    /// Adds a metric, whose name then starts with `podwright_controller_`.
    pub fn register(&self, name: &str, help: &str, metric: &(impl Metric + Clone)) {
        lock(&self.registry).register(name, help, metric.clone());
    }

    /// Adds a job, which is not ready until it says so.
    pub fn job(&self, name: &'static str) -> Readiness {
        let readiness = Readiness::default();
        lock(&self.jobs).push((name, readiness.clone()));
        readiness
    }

    /// A watch on a frozen API server is just silent, so this keeps asking. Never returns.
    pub async fn follow(&self, api: &ApiServer) {
        loop {
            let answer = tokio::time::timeout(HEARTBEAT, api.client.apiserver_version()).await;
            let answers = matches!(answer, Ok(Ok(_)));
            if self.api_answers.set(answers.into()) == 1 && !answers {
                warn!("the API server does not answer");
            }
            tokio::time::sleep(if answers { HEARTBEAT } else { HEARTBEAT / 10 }).await;
        }
    }

    /// Why the process is not ready, if it is not.
    pub fn obstacle(&self) -> Option<String> {
        if self.api_answers.get() == 0 {
            return Some("the API server does not answer".to_owned());
        }
        let jobs = lock(&self.jobs);
        let (name, _) = jobs.iter().find(|(_, readiness)| readiness.0.get() == 0)?;
        Some(format!("the caches of job {name} have not synced"))
    }

    pub fn reconciled(&self, task: &str, result: &str, duration: Duration) {
        self.reconciles.get_or_create(&[("task", task.into()), ("result", result.into())]).inc();
        self.duration.observe(duration.as_secs_f64());
    }

    pub fn wrote(&self, verb: &str) {
        self.writes.get_or_create(&[("verb", verb.into())]).inc();
    }

    pub fn watch_failed(&self, kind: &str) {
        self.watch_errors.get_or_create(&[("kind", kind.into())]).inc();
    }

    pub fn to_text(&self) -> String {
        self.ready.set(self.obstacle().is_none().into());
        for (name, Readiness(synced)) in lock(&self.jobs).iter() {
            let is_ready = synced.get().min(self.api_answers.get());
            self.job_ready.get_or_create(&[("name", (*name).into())]).set(is_ready);
        }
        let mut text = String::new();
        // Writing to a `String` cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &lock(&self.registry));
        text
    }
}
