//! etcd and kube-apiserver, and on request the scheduler and the controller manager.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Api, Authority, Controller, Process, eventually, free_port};
use crate::{corpus, pods};

/// The address of the Service `kubernetes`, which Pods are told to call.
pub(super) const SERVICE_ADDRESS: &str = "10.96.0.1";

pub struct ControlPlane {
    pub api: Api,
    pub kubeconfig: PathBuf,
    pub authority: Authority,
    components: Vec<Process>,
    api_server: Option<Process>,
    api_server_command: Command,
    port: u16,
    _etcd: Process,
    folder: TempDir,
}

impl ControlPlane {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// One whose API server gets more `arguments`.
    pub fn start_with(arguments: &[&str]) -> Self {
        Self::start_at("127.0.0.1", free_port(), arguments)
    }

    /// One that Pods can reach, and that calls webhooks in Pods. It listens on every address, so
    /// it is only for a network namespace of the test's own.
    pub(super) fn for_pods() -> Self {
        let arguments = [
            "--enable-aggregator-routing",
            "--kubelet-preferred-address-types=InternalIP",
            "--kubelet-client-certificate=tls.crt",
            "--kubelet-client-key=tls.key",
        ];
        Self::start_at("0.0.0.0", 443, &arguments)
    }

    fn start_at(address: &str, port: u16, arguments: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let token = format!("{:032x}", fastrand::u128(..));
        let [client, peer] = [(); 2].map(|()| format!("http://127.0.0.1:{}", free_port()));
        let etcd = Process::start(Command::new("etcd").current_dir(&folder).args([
            format!("--listen-client-urls={client}"),
            format!("--advertise-client-urls={client}"),
            format!("--listen-peer-urls={peer}"),
        ]));
        fs::write(folder.path().join("tokens.csv"), format!("{token},admin,1,system:masters\n"))
            .unwrap();
        let key = rcgen::KeyPair::generate().unwrap();
        fs::write(folder.path().join("accounts.key"), key.serialize_pem()).unwrap();
        fs::write(folder.path().join("accounts.pub"), key.public_key_pem()).unwrap();
        let authority = Authority::new("cluster");
        let names = ["127.0.0.1", SERVICE_ADDRESS, "kubernetes.default.svc"];
        let identity = authority.issue(&names, "system:masters");
        fs::write(folder.path().join("ca.crt"), authority.pem()).unwrap();
        fs::write(folder.path().join("tls.crt"), identity.certificate).unwrap();
        fs::write(folder.path().join("tls.key"), identity.key).unwrap();

        let mut api_server_command = Command::new("kube-apiserver");
        api_server_command
            .current_dir(&folder)
            .args([format!("--etcd-servers={client}"), format!("--secure-port={port}")])
            .arg(format!("--bind-address={address}"))
            .args(arguments)
            .args([
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                "--service-cluster-ip-range=10.96.0.0/24",
                "--tls-cert-file=tls.crt",
                "--tls-private-key-file=tls.key",
                "--token-auth-file=tokens.csv",
                "--authorization-mode=RBAC",
                "--service-account-issuer=https://127.0.0.1",
                "--service-account-key-file=accounts.pub",
                "--service-account-signing-key-file=accounts.key",
            ]);
        let api_server = Some(Process::start(&mut api_server_command));
        let kubeconfig = write_kubeconfig(folder.path(), "admin", port, &token);
        let api = Api::connect(&kubeconfig);
        let plane = Self {
            api,
            kubeconfig,
            authority,
            components: Vec::new(),
            api_server,
            api_server_command,
            port,
            _etcd: etcd,
            folder,
        };
        plane.wait_until_ready();
        plane
    }

    /// One that holds [`pods::cluster`], and what those objects need.
    pub fn with_usual_objects() -> Self {
        let plane = Self::start();
        let api = &plane.api;
        api.create(&Controller::crd());
        api.create(&corpus::schemaless_crd(
            podwright::admiralty::API_VERSION,
            "Target",
            "Namespaced",
        ));
        api.create(&json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "high"}, "value": 1000}));
        for object in pods::cluster() {
            match (object["kind"].as_str(), &object["metadata"]) {
                (Some("Namespace"), metadata) => api.create_namespace(
                    metadata["name"].as_str().unwrap(),
                    metadata["labels"].clone(),
                ),
                _ => drop(api.create(&object)),
            }
        }
        let state = pods::usual("PersistentPodState");
        api.patch_status(&state, state["status"].clone());
        plane
    }

    pub fn api_server(&self) -> &Process {
        self.api_server.as_ref().unwrap()
    }

    /// Kills the API server, and starts it again.
    pub fn restart_api_server(&mut self) {
        self.api_server = None;
        self.api_server = Some(Process::start(&mut self.api_server_command));
        self.wait_until_ready();
    }

    pub fn start_scheduler(&mut self) {
        self.start_component("kube-scheduler", &[]);
    }

    pub fn start_controller_manager(&mut self) {
        self.start_controllers("statefulset,garbagecollector");
    }

    /// The controller manager, with this list for its `--controllers`.
    pub fn start_controllers(&mut self, list: &str) {
        let authority = format!("--root-ca-file={}", self.folder.path().join("ca.crt").display());
        let arguments = [&format!("--controllers={list}"), &authority, "--kube-api-qps=500"];
        self.start_component("kube-controller-manager", &arguments);
    }

    /// A kubeconfig with a service account's rights.
    pub fn kubeconfig_of(&self, namespace: &str, account: &str) -> PathBuf {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token");
        let answer = self.api.send("POST", &path, &json!({"spec": {}})).unwrap();
        write_kubeconfig(
            self.folder.path(),
            account,
            self.port,
            answer["status"]["token"].as_str().unwrap(),
        )
    }

    pub fn start_component(&mut self, program: &str, arguments: &[&str]) {
        let mut command = Command::new(program);
        command
            .args(["--secure-port=0", "--leader-elect=false", "--kubeconfig"])
            .arg(&self.kubeconfig);
        self.components.push(Process::start(command.args(arguments)));
    }

    fn wait_until_ready(&self) {
        eventually(Ok::<_, String>("ok".to_owned()), || {
            self.api.text("GET", "/readyz", &Value::Null)
        });
    }
}

fn write_kubeconfig(folder: &Path, user: &str, port: u16, token: &str) -> PathBuf {
    let authority = BASE64_STANDARD.encode(fs::read(folder.join("ca.crt")).unwrap());
    let config = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "test",
        "clusters": [{"name": "test", "cluster": {"server": format!("https://127.0.0.1:{port}"), "certificate-authority-data": authority}}],
        "users": [{"name": user, "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": user}}],
    });
    let path = folder.join(format!("{user}.kubeconfig"));
    fs::write(&path, config.to_string()).unwrap();
    path
}
