//! A running `podwright-controller`.

use std::path::Path;

use serde_json::Value;

use super::{Process, eventually, free_port};
use crate::{program, stdout, yaml};

pub struct Controller {
    pub process: Process,
    port: u16,
}

impl Controller {
    pub fn crd() -> Value {
        yaml(&stdout(program("podwright-controller").arg("crd"), ""))
    }

    pub fn start(kubeconfig: &Path, arguments: &[&str]) -> Self {
        let (port, mut command) = (free_port(), program("podwright-controller"));
        command
            .env("KUBECONFIG", kubeconfig)
            .env_remove("RUST_LOG")
            .arg(format!("--listen=127.0.0.1:{port}"));
        Self { process: Process::start(command.args(arguments)), port }
    }

    pub fn when_ready(self) -> Self {
        eventually(true, || self.get("/readyz").is_some());
        self
    }

    /// The body, if the status is 200.
    pub fn get(&self, path: &str) -> Option<String> {
        ureq::get(format!("http://127.0.0.1:{}{path}", self.port))
            .call()
            .ok()?
            .body_mut()
            .read_to_string()
            .ok()
    }

    /// How many writes it has sent.
    pub fn writes(&self) -> u64 {
        let metrics = self.get("/metrics").unwrap();
        let samples =
            metrics.lines().filter(|line| line.starts_with("podwright_controller_writes_total"));
        samples.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
    }
}
