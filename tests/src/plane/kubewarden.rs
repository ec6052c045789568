//! The real Kubewarden, from its own three charts, with its controller and policy server as Pods.

use std::{env, path::PathBuf, process::Command};

use serde_json::{Value, json};

use super::{Kubelet, Registry};
use crate::{scenario::peer_source, stdout};

/// Installs it in namespace `kubewarden`, able to pull modules from `registry`.
pub fn install(kubelet: &Kubelet, registry: &Registry) {
    for (image, program) in
        [("controller", "kubewarden-controller"), ("policy-server", "policy-server")]
    {
        let (name, entrypoint) = (format!("images.test/{image}:1"), format!("/{image}"));
        kubelet.runtime.import_program(&name, &locate(program), &entrypoint, "65533:65533");
    }
    kubelet.plane.api.create_namespace("kubewarden", json!({}));
    kubelet.plane.api.create(&registry.secret("kubewarden"));

    let install = |chart: &str, mut values: Value| {
        if chart != "kubewarden-crds" {
            values["global"] = json!({"cattle": {"systemDefaultRegistry": "images.test"}});
        }
        let mut helm = Command::new("helm");
        helm.env("KUBECONFIG", &kubelet.plane.kubeconfig).args(["install", chart]);
        helm.arg(peer_source("kubewarden/charts").unwrap().join(chart));
        stdout(helm.args(["--namespace=kubewarden", "--values=-", "--wait"]), &values.to_string());
    };
    install("kubewarden-crds", json!({}));
    install(
        "kubewarden-controller",
        json!({"image": {"repository": "controller", "tag": "1"}, "auditScanner": {"enable": false}}),
    );
    install(
        "kubewarden-defaults",
        json!({"policyServer": {
            "image": {"repository": "policy-server", "tag": "1"},
            "imagePullSecret": "registry", "insecureSources": [registry.address],
            // It would otherwise call Sigstore.
            "env": [{"name": "KUBEWARDEN_SIGSTORE_TRUST_CONFIG_PATH", "value": "/dev/null"}],
        }}),
    );
}

fn locate(program: &str) -> PathBuf {
    let folders = env::var_os("PATH").unwrap();
    env::split_paths(&folders).map(|folder| folder.join(program)).find(|it| it.is_file()).unwrap()
}
