//! The programs that only the benchmarks run.

use std::{fs, process::Command};

use serde_json::{Value, json};

use super::{Peer, run, source};
use crate::{
    plane::{ControlPlane, free_port},
    yaml_documents,
};

/// theatre's workloads manager, and a MutatingWebhookConfiguration with its priority injector.
pub fn theatre(plane: &ControlPlane) -> (Peer, Value) {
    create_crds(plane, "theatre/config/base/crds");
    let manager = Peer::start(&mut command(plane, "theatre-workloads-manager"));
    let text = fs::read_to_string(source("theatre/config/base/webhooks/workloads.yaml")).unwrap();
    let is_mutating = |it: &Value| it["kind"] == "MutatingWebhookConfiguration";
    let mut configuration = yaml_documents(&text).into_iter().find(is_mutating).unwrap();
    let webhooks = configuration["webhooks"].as_array_mut().unwrap();
    webhooks.retain(|it| it["clientConfig"]["service"]["path"] == "/mutate-pods");
    let configuration = manager.serving(configuration, 443);
    (manager, configuration)
}

/// Kyverno's admission controller, which is all of Kyverno that a mutation needs.
pub fn kyverno(plane: &ControlPlane) -> Peer {
    create_crds(plane, "kyverno/config/crds");
    plane.api.create_namespace("kyverno", json!({}));
    let port = free_port();
    let mut command = command(plane, "kyverno");
    for name in ["NAMESPACE", "SERVICEACCOUNT_NAME", "DEPLOYMENT", "POD_NAME"] {
        command.env(format!("KYVERNO_{name}"), "kyverno");
    }
    command.env("INIT_CONFIG", "kyverno").env("METRICS_CONFIG", "kyverno-metrics");
    command.arg("--kubeconfig").arg(&plane.kubeconfig).args([
        &format!("--serverIP=127.0.0.1:{port}"),
        &format!("--webhookServerPort={port}"),
        &format!("--metricsPort={}", free_port()),
        "--controllerRuntimeMetricsAddress=0",
        "--caSecretName=kyverno-svc.kyverno.svc.kyverno-tls-ca",
        "--tlsSecretName=kyverno-svc.kyverno.svc.kyverno-tls-pair",
        "--admissionReports=false",
        "--omitEvents=PolicyApplied,PolicySkipped",
    ]);
    Peer::start(&mut command)
}

/// Kubewarden's controller, which runs wherever our policies do.
pub fn kubewarden_controller(plane: &ControlPlane) -> Peer {
    let chart = source("kubewarden/charts/kubewarden-crds/templates/crds");
    run(plane, "kubectl", &["apply", "--server-side", "--force-conflicts", "-f", &chart]);
    Peer::start(command(plane, "kubewarden-controller").args([
        "--deployments-namespace=kubewarden",
        &format!("--webhook-server-port={}", free_port()),
    ]))
}

fn command(plane: &ControlPlane, program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("KUBECONFIG", &plane.kubeconfig);
    command
}

fn create_crds(plane: &ControlPlane, folder: &str) {
    run(plane, "kubectl", &["create", "--recursive", "-f", &source(folder)]);
    run(plane, "kubectl", &["wait", "--for=condition=Established", "--timeout=2m", "crd", "--all"]);
}
