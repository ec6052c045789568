//! containerd and runc, with images that are imported since nothing can be pulled.

use std::{
    env, fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Process, eventually};
use crate::{path, run, stdout};

pub(super) const BRIDGE: &str = "pods";
const FOLDER: &str = "/var/lib/runtime";

pub struct ContainerRuntime {
    _containerd: Process,
}

impl ContainerRuntime {
    /// An image that is always there, with each of busybox's programs in `/bin`.
    pub const BUSYBOX: &str = "images.test/busybox:1";

    /// Gives Pods addresses in `subnet`, behind the bridge that must already be there.
    pub(super) fn start(subnet: &str) -> Self {
        let (image, plugins) = (Self::BUSYBOX, tool("cni/usr/lib/cni"));
        let config = format!(
            r#"version = 2
            disabled_plugins = ["io.containerd.internal.v1.opt"]
            [plugins."io.containerd.grpc.v1.cri"]
            sandbox_image = "{image}"
            restrict_oom_score_adj = true
            disable_hugetlb_controller = true
            disable_apparmor = true
            containerd.snapshotter = "native"
            registry.config_path = "{FOLDER}/registries"
            cni = {{ bin_dir = {plugins:?}, conf_dir = "{FOLDER}" }}"#
        );
        let network = json!({"cniVersion": "0.4.0", "name": "pods", "plugins": [{
            "type": "bridge", "bridge": BRIDGE, "isDefaultGateway": true,
            "ipam": {"type": "host-local", "subnet": subnet},
        }]});
        fs::create_dir(FOLDER).unwrap();
        fs::write(format!("{FOLDER}/config.toml"), config).unwrap();
        fs::write(format!("{FOLDER}/pods.conflist"), network.to_string()).unwrap();
        let runtime = Self {
            _containerd: Process::start(
                command("containerd").arg(format!("--config={FOLDER}/config.toml")),
            ),
        };
        eventually(true, || run(ctr().arg("version"), b"").status.success());
        runtime.import_busybox();
        runtime
    }

    /// Lets Pods' images come from the registry at `address`, which has no TLS.
    pub fn allow_plain_http(&self, address: &str) {
        let folder = format!("{FOLDER}/registries/{address}");
        fs::create_dir_all(&folder).unwrap();
        fs::write(format!("{folder}/hosts.toml"), format!("[host.\"http://{address}\"]")).unwrap();
    }

    /// Imports an image that runs `program`, with the shared libraries that it needs, as `user`.
    pub fn import_program(&self, name: &str, program: &Path, entrypoint: &str, user: &str) {
        let root = tempfile::tempdir().unwrap();
        let copy = |from: &Path, to: &str| {
            let to = root.path().join(&to[1..]);
            fs::create_dir_all(to.parent().unwrap()).unwrap();
            fs::copy(from, to).unwrap();
        };
        copy(program, entrypoint);
        let linked = String::from_utf8(run(Command::new("ldd").arg(program), b"").stdout).unwrap();
        let libraries = linked.split_whitespace().filter(|it| it.starts_with('/'));
        for file in libraries.chain(["/etc/ssl/certs/ca-certificates.crt"]) {
            copy(file.as_ref(), file);
        }
        self.import_tree(name, root.path(), json!({"Entrypoint": [entrypoint], "User": user}));
    }

    /// Imports an OCI or Docker archive, under the names in it.
    pub fn import_archive(&self, archive: &Path) {
        stdout(ctr().args(["images", "import", "--snapshotter=native"]).arg(archive), "");
    }

    /// Imports the files below `root` as image `name`, such as `images.test/app:1`. `config` is
    /// the image's, with members such as `Entrypoint` and `User`.
    pub fn import_tree(&self, name: &str, root: &Path, config: Value) {
        let folder = tempfile::tempdir().unwrap();
        let file = |name: &str| folder.path().join(name);
        let pack = |archive: &Path, from: &Path, members: &[&str]| {
            stdout(
                Command::new("tar").arg("-cf").arg(archive).arg("-C").arg(from).args(members),
                "",
            )
        };
        pack(&file("layer.tar"), root, &["--mode=a+rX", "."]);
        let digest = format!("sha256:{:x}", Sha256::digest(fs::read(file("layer.tar")).unwrap()));
        let architecture = env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
        let config = json!({
            "os": "linux", "architecture": architecture, "config": config,
            "rootfs": {"type": "layers", "diff_ids": [digest]},
        });
        let manifest =
            json!([{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]);
        fs::write(file("config.json"), config.to_string()).unwrap();
        fs::write(file("manifest.json"), manifest.to_string()).unwrap();
        pack(&file("image.tar"), folder.path(), &["manifest.json", "config.json", "layer.tar"]);
        self.import_archive(&file("image.tar"));
    }

    fn import_busybox(&self) {
        let (root, busybox) = (tempfile::tempdir().unwrap(), tool("busybox/bin/busybox"));
        let bin = root.path().join("bin");
        fs::create_dir(&bin).unwrap();
        fs::copy(&busybox, bin.join("busybox")).unwrap();
        let programs = stdout(Command::new(busybox).arg("--list"), "");
        for program in programs.lines().filter(|it| *it != "busybox") {
            symlink("busybox", bin.join(program)).unwrap();
        }
        // It is also each Pod's sandbox, which only has to stay.
        let config = json!({"Env": ["PATH=/bin"], "Cmd": ["sleep", "1000000"]});
        self.import_tree(Self::BUSYBOX, root.path(), config);
    }
}

/// Containers that die with the namespace would leave their cgroups on the machine.
impl Drop for ContainerRuntime {
    fn drop(&mut self) {
        let tasks = run(ctr().args(["tasks", "list", "--quiet"]), b"").stdout;
        let tasks = String::from_utf8_lossy(&tasks);
        run(ctr().args(["tasks", "delete", "--force"]).args(tasks.lines()), b"");
    }
}

/// A path among the tools that `make cluster-tests` installs.
fn tool(relative: &str) -> PathBuf {
    env::var_os("TOOLS").map_or_else(|| path(".tools"), PathBuf::from).join(relative)
}

fn command(program: &str) -> Command {
    let folders = [tool("containerd/usr/bin"), tool("runc/usr/sbin")];
    let mut command = Command::new(folders[0].join(program));
    command.env("PATH", env::join_paths(folders).unwrap());
    command
}

fn ctr() -> Command {
    let mut command = command("ctr");
    command.arg("--namespace=k8s.io");
    command
}
