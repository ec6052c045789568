//! The Helm chart, rendered and installed.

use std::process::Command;

use serde_json::{Value, json};

use super::{ControlPlane, Controller, Served};
use crate::{corpus, items, path, run, yaml_documents};

pub const REGISTRY: &str = "registry.example/podwright";

/// Runs `helm <action>` on release `podwright`. Gives its output, or its error.
pub fn helm(action: &str, values: &Value, arguments: &[&str]) -> Result<String, String> {
    let mut helm = Command::new("helm");
    helm.env("KUBECONFIG", "/dev/null")
        .args([action, "podwright", "--namespace=podwright"])
        .args(arguments);
    if action != "uninstall" {
        helm.arg(path("charts/podwright")).arg("--values=-");
    }
    // A merge would drop the nulls, with which a user removes a default.
    let mut values = values.clone();
    values.as_object_mut().unwrap().entry("registry").or_insert(REGISTRY.into());
    // Helm reads this as YAML, in which a bare U+0085 is a line break.
    let values = values.to_string().replace('\u{85}', r"\u0085");
    let output = run(&mut helm, values.as_bytes());
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

pub fn render(values: &Value, arguments: &[&str]) -> Vec<Value> {
    yaml_documents(&helm("template", values, arguments).unwrap())
}

pub fn of_kind(objects: &[Value], kind: &str) -> Vec<Value> {
    objects.iter().filter(|it| it["kind"] == kind).cloned().collect()
}

/// Values that turn every policy on.
pub fn everything() -> Value {
    json!({"policies": {"proxyPod": {"enabled": true}, "delegatePod": {"enabled": true}}})
}

/// What the chart expects of Kubewarden: its CRD, and its server's account.
pub fn prepare(plane: &ControlPlane) {
    let schemaless =
        || corpus::schemaless_crd("policies.kubewarden.io/v1", "ClusterAdmissionPolicy", "Cluster");
    plane.api.create(&corpus::crd("kubewarden-clusteradmissionpolicy").unwrap_or_else(schemaless));
    for namespace in ["kubewarden", "podwright"] {
        plane.api.create_namespace(namespace, json!({}));
    }
    plane.api.create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "policy-server", "namespace": "kubewarden"}}));
}

/// Creates the chart's objects with strict validation, and gives them.
pub fn create(plane: &ControlPlane, values: &Value) -> Vec<Value> {
    prepare(plane);
    render(values, &[]).iter().map(|object| plane.api.create(object)).collect()
}

/// Serves the policies among `objects`, with the policy server's own rights.
pub fn serve(plane: &ControlPlane, objects: &[Value]) -> Served {
    let kubeconfig = plane.kubeconfig_of("kubewarden", "policy-server");
    Served::start(&plane.api, &kubeconfig, &of_kind(objects, "ClusterAdmissionPolicy"))
}

pub fn install(plane: &ControlPlane, values: &Value) -> Served {
    serve(plane, &create(plane, values))
}

/// The controller as the chart's Deployment runs it, with its own rights.
pub fn controller(plane: &ControlPlane) -> Controller {
    let deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "podwright-controller", "namespace": "podwright"}});
    let container = plane.api.get(&deployment)["spec"]["template"]["spec"]["containers"][0].take();
    let arguments = items(&container["args"]).iter().map(|it| it.as_str().unwrap());
    let arguments: Vec<_> = arguments.filter(|it| !it.starts_with("--listen")).collect();
    Controller::start(&plane.kubeconfig_of("podwright", "podwright-controller"), &arguments)
}
