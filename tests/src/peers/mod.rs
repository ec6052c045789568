//! The projects that podwright works with or replaces, run as their own manifests say.
//!
//! Their programs come from PATH, and their manifests from the folder that `PODWRIGHT_PEERS` names.
//! They listen on fixed ports of every address, so they run only inside a [`scenario`].

pub mod admiralty;
pub mod kruise;
pub mod others;

use std::{fs, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    items,
    plane::{ControlPlane, Process},
    scenario, stdout,
};

/// Runs `kubectl` or `helm` against `plane`, and gives its output.
pub fn run(plane: &ControlPlane, program: &str, arguments: &[&str]) -> String {
    stdout(Command::new(program).env("KUBECONFIG", &plane.kubeconfig).args(arguments), "")
}

/// A path below `PODWRIGHT_PEERS`.
pub fn source(relative: &str) -> String {
    scenario::peer_source(relative).expect("listed in the scenario's needs").display().to_string()
}

/// `program` with the arguments, plain variables and account of a Deployment's first container.
pub fn as_deployed(plane: &ControlPlane, deployment: &Value, mut program: Command) -> Command {
    let pod = &deployment["spec"]["template"]["spec"];
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let namespace = text(&deployment["metadata"]["namespace"]);
    program.env("KUBECONFIG", plane.kubeconfig_of(&namespace, &text(&pod["serviceAccountName"])));
    program.args(items(&pod["containers"][0]["args"]).iter().map(text));
    for variable in items(&pod["containers"][0]["env"]) {
        if let Some(value) = variable["value"].as_str() {
            program.env(text(&variable["name"]), value);
        }
    }
    program.env("POD_NAMESPACE", namespace).env("POD_NAME", "test");
    program
}

/// A running program, with a serving certificate where controller-runtime looks for one.
pub struct Peer {
    pub process: Process,
    certificate: String,
    _folder: TempDir,
}

impl Peer {
    pub fn start(command: &mut Command) -> Self {
        assert!(scenario::inside().is_some(), "a peer needs a network namespace of its own");
        let folder = tempfile::tempdir().unwrap();
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let serving = folder.path().join("k8s-webhook-server/serving-certs");
        fs::create_dir_all(&serving).unwrap();
        fs::write(serving.join("tls.crt"), identity.cert.pem()).unwrap();
        fs::write(serving.join("tls.key"), identity.signing_key.serialize_pem()).unwrap();
        let process = Process::start(command.current_dir(&folder).env("TMPDIR", folder.path()));
        Self { process, certificate: identity.cert.pem(), _folder: folder }
    }

    /// `configuration` with each of its webhooks aimed at this program, in place of a Service.
    pub fn serving(&self, mut configuration: Value, port: u16) -> Value {
        for webhook in configuration["webhooks"].as_array_mut().unwrap() {
            let path = webhook["clientConfig"]["service"]["path"].as_str().unwrap();
            webhook["clientConfig"] = json!({
                "url": format!("https://127.0.0.1:{port}{path}"),
                "caBundle": BASE64_STANDARD.encode(&self.certificate),
            });
        }
        configuration
    }
}
