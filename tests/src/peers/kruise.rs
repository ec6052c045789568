//! OpenKruise: its chart through Helm, and its manager as a process.

use std::process::Command;

use serde_json::json;

use super::{Peer, as_deployed, run, source};
use crate::plane::{ControlPlane, eventually};

/// Runs `helm <action>` on release `kruise`.
pub fn helm(plane: &ControlPlane, action: &str, arguments: &[&str]) {
    run(plane, "helm", &[&[action, "kruise", &source("kruise-chart")], arguments].concat());
}

/// Starts the manager as the installed chart runs it, with more `arguments`.
pub fn start(plane: &ControlPlane, arguments: &[&str]) -> Peer {
    let deployment = plane.api.get(&json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"namespace": "kruise-system", "name": "kruise-controller-manager"},
    }));
    let mut command = as_deployed(plane, &deployment, Command::new("kruise-manager"));
    // With a host, it aims its own webhooks there in place of its Service.
    command.env("WEBHOOK_HOST", "localhost").env("WEBHOOK_CERT_DIR", "certificates");
    let manager = Peer::start(command.arg("--protection-log-path=log").args(arguments));
    eventually(true, || ureq::get("http://127.0.0.1:8000/readyz").call().is_ok());
    manager
}
