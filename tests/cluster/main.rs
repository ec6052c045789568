//! The tests on a real control plane, and those that need its tools: `make cluster-tests`.

mod admiralty;
mod chart;
mod faults;
mod guard;
mod kubectl;
mod lost_pins;
mod placement;
mod preview;
mod priority;
mod publishing;
mod rendering;
mod sticky;
mod waiting;

use podwright_tests::{corpus, merged, plane::Api};
use serde_json::{Value, json};

/// Each object's kind and name, sorted.
fn names(objects: &[Value]) -> Vec<String> {
    let name = |it: &Value| {
        format!("{}/{}", it["kind"].as_str().unwrap(), it["metadata"]["name"].as_str().unwrap())
    };
    let mut names: Vec<_> = objects.iter().map(name).collect();
    names.sort();
    names
}

/// A plain Pod, after a merge patch.
fn pod(namespace: &str, name: &str, patch: Value) -> Value {
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": namespace},
        "spec": {"containers": [{"name": "app", "image": "app", "livenessProbe": {"tcpSocket": {"port": 80}}}]},
    });
    merged(pod, &patch)
}

fn priority_class(name: &str, value: i32, patch: Value) -> Value {
    merged(
        json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": value}),
        &patch,
    )
}

/// Upstream's CRD if the test data is there, else a schemaless one.
fn install_crd(api: &Api, file: &str, api_version: &str, kind: &str) -> Value {
    let scope = if kind.starts_with("Cluster") { "Cluster" } else { "Namespaced" };
    api.create(
        &corpus::crd(file).unwrap_or_else(|| corpus::schemaless_crd(api_version, kind, scope)),
    )
}
