//! The tests on a real control plane, and those that need its tools: `make cluster-tests`.

mod admiralty;
mod chart;
mod faults;
mod guard;
mod kubectl;
mod lost_pins;
mod pins;
mod placement;
mod preview;
mod priority;
mod publishing;
mod rendering;
mod spellings;
mod status;
mod sticky;
mod waiting;

use std::path::Path;

use podwright_tests::{corpus, merged, plane::Api, program, run};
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

/// Runs `podwright` on a cluster, and gives its exit code, standard output and standard error.
fn podwright(kubeconfig: &Path, arguments: &str, input: &str) -> (i32, String, String) {
    let mut command = program("podwright");
    command
        .env("KUBECONFIG", "/dev/null")
        .args(arguments.split(' '))
        .arg("--kubeconfig")
        .arg(kubeconfig);
    let output = run(&mut command, input.as_bytes());
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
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
