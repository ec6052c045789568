//! A blocking client for plain JSON objects.

use std::{
    fmt::Debug,
    path::Path,
    sync::LazyLock,
    thread::sleep,
    time::{Duration, Instant},
};

use axum::http::Request;
use kube::{Client, Config, config::Kubeconfig};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::items;

pub(super) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

pub fn plural(kind: &str) -> String {
    match kind.to_lowercase() {
        kind if kind.ends_with('s') => kind + "es",
        kind => kind.strip_suffix('y').map_or(format!("{kind}s"), |stem| format!("{stem}ies")),
    }
}

/// Waits until `observe` gives `expected`.
#[track_caller]
pub fn eventually<T: PartialEq<U> + Debug, U: Debug>(expected: U, mut observe: impl FnMut() -> T) {
    let start = Instant::now();
    loop {
        let seen = observe();
        if seen == expected {
            return;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "still {seen:?}, not {expected:?}");
        sleep(Duration::from_millis(100));
    }
}

/// Objects are named by a value with their `apiVersion`, `kind` and `metadata`.
#[derive(Clone)]
pub struct Api(pub Client);

impl Api {
    pub fn connect(kubeconfig: &Path) -> Self {
        RUNTIME.block_on(async {
            let file = Kubeconfig::read_from(kubeconfig).unwrap();
            let mut config =
                Config::from_custom_kubeconfig(file, &Default::default()).await.unwrap();
            config.default_retry = false;
            Self(config.try_into().unwrap())
        })
    }

    /// The body of the answer, or the message of the refusal.
    pub fn text(&self, method: &str, path: &str, body: &Value) -> Result<String, String> {
        let content_type =
            if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header("content-type", content_type)
            .body(body);
        RUNTIME.block_on(self.0.request_text(request.unwrap())).map_err(|error| match error {
            kube::Error::Api(status) => status.message,
            other => other.to_string(),
        })
    }

    pub fn send(&self, method: &str, path: &str, body: &Value) -> Result<Value, String> {
        self.text(method, path, body).map(|text| serde_json::from_str(&text).unwrap())
    }

    pub fn try_create(&self, object: &Value) -> Result<Value, String> {
        self.send("POST", &format!("{}?fieldValidation=Strict", collection(object)), object)
    }

    pub fn dry_run(&self, object: &Value) -> Result<Value, String> {
        self.send(
            "POST",
            &format!("{}?fieldValidation=Strict&dryRun=All", collection(object)),
            object,
        )
    }

    #[track_caller]
    pub fn create(&self, object: &Value) -> Value {
        let created = self.try_create(object).unwrap();
        if object["kind"] == "CustomResourceDefinition" {
            let spec = &object["spec"];
            let discovery = format!(
                "/apis/{}/{}",
                spec["group"].as_str().unwrap(),
                spec["versions"][0]["name"].as_str().unwrap()
            );
            let is_listed = |list: Value| {
                items(&list["resources"]).iter().any(|it| it["kind"] == spec["names"]["kind"])
            };
            eventually(true, || self.send("GET", &discovery, &Value::Null).is_ok_and(is_listed));
        }
        created
    }

    /// `null` if it cannot be read.
    pub fn get(&self, object: &Value) -> Value {
        self.send("GET", &url(object), &Value::Null).unwrap_or_default()
    }

    /// All of this object's kind and namespace.
    #[track_caller]
    pub fn list(&self, like: &Value) -> Vec<Value> {
        items(&self.send("GET", &collection(like), &Value::Null).unwrap()["items"]).to_vec()
    }

    #[track_caller]
    pub fn patch(&self, object: &Value, patch: Value) -> Value {
        self.send("PATCH", &url(object), &patch).unwrap()
    }

    #[track_caller]
    pub fn patch_status(&self, object: &Value, status: Value) {
        self.send("PATCH", &format!("{}/status", url(object)), &json!({"status": status})).unwrap();
    }

    /// At once, since no kubelet would finish a graceful deletion.
    #[track_caller]
    pub fn delete(&self, object: &Value, propagation: &str) {
        self.send(
            "DELETE",
            &url(object),
            &json!({"gracePeriodSeconds": 0, "propagationPolicy": propagation}),
        )
        .unwrap();
    }

    /// What a kubelet reports of a Pod that is up.
    #[track_caller]
    pub fn mark_ready(&self, pod: &Value) {
        self.patch_status(
            pod,
            json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}),
        );
    }

    pub fn create_namespace(&self, name: &str, labels: Value) {
        self.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}));
        // The controller manager, if it runs, may have been quicker.
        let _ = self.try_create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": name}}));
    }

    /// A Node that the scheduler will use.
    pub fn create_node(&self, name: &str, zone: &str) -> Value {
        let room = json!({"cpu": "64", "memory": "256Gi", "pods": "1000"});
        let node = self.create(&json!({
            "apiVersion": "v1", "kind": "Node",
            "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": zone}},
            "status": {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]},
        }));
        self.patch(&node, json!({"spec": {"taints": null}}))
    }

    /// The sum of the API server's samples of `metric` that have all of `labels`.
    pub fn metric(&self, metric: &str, labels: &[&str]) -> u64 {
        let text = self.text("GET", "/metrics", &Value::Null).unwrap();
        let samples = text.lines().filter(|line| {
            line.starts_with(&format!("{metric}{{")) && labels.iter().all(|it| line.contains(it))
        });
        samples.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
    }
}

fn collection(object: &Value) -> String {
    let api_version = object["apiVersion"].as_str().unwrap();
    let root = if api_version == "v1" { "api" } else { "apis" };
    let namespace = object["metadata"]["namespace"].as_str().map(|it| format!("namespaces/{it}/"));
    format!(
        "/{root}/{api_version}/{}{}",
        namespace.unwrap_or_default(),
        plural(object["kind"].as_str().unwrap())
    )
}

fn url(object: &Value) -> String {
    format!("{}/{}", collection(object), object["metadata"]["name"].as_str().unwrap())
}
