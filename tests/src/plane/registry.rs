//! A real registry, without TLS, and `make push` into it.

use std::{fs, net::TcpStream, path::PathBuf, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Process, eventually, free_port};
use crate::{path, program, stdout, yaml};

const LOGIN: &str = "tester:open-sesame";
/// That login, for `htpasswd`.
const HASHED: &str = "tester:$2b$04$aBUBk4rx14.DD1pqXVJSMuaAJcG5U3dCoJFd3TTbWzcZw7QKgupcu";

/// It serves only those who log in.
pub struct Registry {
    pub address: String,
    _process: Process,
    folder: TempDir,
}

impl Registry {
    pub fn start(host: &str) -> Self {
        let (folder, address) = (tempfile::tempdir().unwrap(), format!("{host}:{}", free_port()));
        let config = json!({
            "version": "0.1", "http": {"addr": address},
            "storage": {"filesystem": {"rootdirectory": folder.path().join("blobs")}},
            "auth": {"htpasswd": {"realm": "test", "path": "htpasswd"}},
        });
        let login = json!({"auths": {&address: {"auth": BASE64_STANDARD.encode(LOGIN)}}});
        for (file, text) in [
            ("registry.yml", config.to_string()),
            ("htpasswd", HASHED.to_owned()),
            ("config.json", login.to_string()),
        ] {
            fs::write(folder.path().join(file), text).unwrap();
        }
        let mut command = Command::new("docker-registry");
        let _process = Process::start(command.current_dir(&folder).args(["serve", "registry.yml"]));
        eventually(true, || TcpStream::connect(&address).is_ok());
        Self { address, _process, folder }
    }

    /// What to give as `REGISTRY`.
    pub fn name(&self) -> String {
        format!("{}/team", self.address)
    }

    /// A file in the registry's folder, which holds the results of [`Self::make`].
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `command` as after a `docker login`.
    pub fn logged_in<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command.env("DOCKER_CONFIG", self.folder.path()).env("ORAS_FLAGS", "--plain-http")
    }

    /// Runs make for this registry. Other tests are using what is built, so nothing is built again.
    pub fn make(&self, arguments: &[&str]) {
        let built = ["modules", "static-controller", "xtask", "full-cli"];
        let programs = PathBuf::from(program("podwright").get_program());
        let mut make = Command::new("make");
        make.current_dir(path("")).env_remove("MAKEFLAGS").env_remove("SOURCE_URL");
        make.env("CARGO_TARGET_DIR", programs.ancestors().nth(2).unwrap());
        make.args(built.map(|target| format!("--assume-old={target}"))).arg("PROFILE=dev");
        make.arg(format!("REGISTRY={}", self.name()))
            .arg(format!("OUT={}", self.file("").display()));
        stdout(self.logged_in(make.args(arguments)), "");
    }

    /// Runs `make push`, and gives the chart's values that it wrote.
    pub fn push(&self) -> Value {
        self.make(&["push"]);
        yaml(&fs::read_to_string(self.file("values.yaml")).unwrap())
    }

    /// The manifest or blob at a path such as `podwright/manifests/v1`.
    pub fn fetch(&self, path: &str) -> Vec<u8> {
        let types =
            "application/vnd.oci.image.manifest.v1+json,application/vnd.oci.image.index.v1+json";
        let request = ureq::get(format!("http://{}/v2/team/{path}", self.address))
            .header("authorization", format!("Basic {}", BASE64_STANDARD.encode(LOGIN)))
            .header("accept", types);
        request.call().unwrap().body_mut().with_config().read_to_vec().unwrap()
    }

    /// The login, as the Secret `registry` in `namespace`.
    pub fn secret(&self, namespace: &str) -> Value {
        json!({
            "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "registry", "namespace": namespace},
            "type": "kubernetes.io/dockerconfigjson",
            "stringData": {".dockerconfigjson": fs::read_to_string(self.file("config.json")).unwrap()},
        })
    }
}
