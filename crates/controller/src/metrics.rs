//! What `/metrics` and `/readyz` report.

use std::time::Duration;

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

type Counters<const LABELS: usize> = Family<[(&'static str, String); LABELS], Counter>;

pub struct Metrics {
    registry: Registry,
    ready: Gauge,
    reconciles: Counters<2>,
    duration: Histogram,
    writes: Counters<1>,
    watch_errors: Counters<1>,
}

impl Metrics {
    pub fn new() -> Self {
        let mut it = Self {
            registry: Registry::with_prefix("podwright_controller"),
            ready: Gauge::default(),
            reconciles: Family::default(),
            duration: Histogram::new(exponential_buckets(0.001, 4.0, 8)),
            writes: Family::default(),
            watch_errors: Family::default(),
        };
        it.registry.register("ready", "Whether the caches have synced", it.ready.clone());
        it.registry.register("reconciles", "Reconciles, by task and result", it.reconciles.clone());
        it.registry.register("reconcile_seconds", "How long reconciles take", it.duration.clone());
        it.registry.register("writes", "Writes sent to the API server, by verb", it.writes.clone());
        it.registry.register(
            "watch_errors",
            "Failed lists and watches, by kind",
            it.watch_errors.clone(),
        );
        it
    }

    pub fn is_ready(&self) -> bool {
        self.ready.get() == 1
    }

    pub fn set_ready(&self, ready: bool) {
        self.ready.set(ready.into());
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
        let mut text = String::new();
        // Writing to a `String` cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
