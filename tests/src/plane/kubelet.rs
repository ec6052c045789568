//! A whole cluster of one Node, with a real kubelet and real containers.
//!
//! There is no kube-proxy and no DNS. Pods reach each other by address and the API server as
//! usual, and the API server reaches webhooks behind a Service.

use std::{fs, process::Command};

use serde_json::{Value, json};

use super::{
    ContainerRuntime, ControlPlane, Process, control_plane::SERVICE_ADDRESS, eventually,
    kubelet_runtime::BRIDGE,
};
use crate::{items, stdout};

const FOLDER: &str = "/var/lib/kubelet";
const CONTROLLERS: &str = "deployment,replicaset,statefulset,daemonset,job,disruption,namespace,\
    garbagecollector,serviceaccount,root-ca-cert-publisher,endpoint,endpointslice,\
    clusterrole-aggregation";

pub struct Kubelet {
    process: Option<Process>,
    command: Command,
    pub runtime: ContainerRuntime,
    pub plane: ControlPlane,
}

impl Kubelet {
    pub const NODE: &str = "real";
    pub const ZONE: &str = "zone-real";
    /// The Node's address, at which Pods reach the test's own servers.
    pub const ADDRESS: &str = "10.88.0.1";

    /// Only for a [scenario](crate::scenario): it mounts over `/run`, `/var/lib` and `/var/log`.
    pub fn start() -> Self {
        assert_eq!(std::process::id(), 1, "a kubelet needs a scenario's namespaces");
        prepare_namespaces();
        let runtime = ContainerRuntime::start("10.88.0.0/16");
        let mut plane = ControlPlane::for_pods();
        plane.start_scheduler();
        plane.start_controllers(CONTROLLERS);

        let identity = plane.authority.issue(&[Self::ADDRESS, Self::NODE], "system:nodes");
        fs::create_dir(FOLDER).unwrap();
        for (file, text) in [
            ("ca.crt", plane.authority.pem()),
            ("tls.crt", identity.certificate),
            ("tls.key", identity.key),
            ("config.json", config().to_string()),
        ] {
            fs::write(format!("{FOLDER}/{file}"), text).unwrap();
        }
        let mut command = Command::new("kubelet");
        command.arg("--kubeconfig").arg(&plane.kubeconfig).args([
            format!("--config={FOLDER}/config.json"),
            format!("--hostname-override={}", Self::NODE),
            format!("--node-ip={}", Self::ADDRESS),
            format!("--node-labels=topology.kubernetes.io/zone={}", Self::ZONE),
        ]);
        let kubelet = Self { process: Some(Process::start(&mut command)), command, runtime, plane };

        let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": Self::NODE}});
        let is_ready = |it: &Value| it["type"] == "Ready" && it["status"] == "True";
        let api = &kubelet.plane.api;
        eventually(true, || items(&api.get(&node)["status"]["conditions"]).iter().any(is_ready));
        // The controller that would lift the taint is left out: it would also fail made-up Nodes.
        api.patch(&node, json!({"spec": {"taints": null}}));
        kubelet
    }

    /// Kills the kubelet, and starts it again. The containers go on.
    pub fn restart(&mut self) {
        self.process = None;
        self.process = Some(Process::start(&mut self.command));
    }
}

fn config() -> Value {
    json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
        "address": Kubelet::ADDRESS, "tlsCertFile": "tls.crt", "tlsPrivateKeyFile": "tls.key",
        "authentication": {"x509": {"clientCAFile": "ca.crt"}},
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "volumePluginDir": "volume-plugins", "resolvConf": "", "healthzPort": 0, "maxPods": 250,
        // The machine's cgroups, swap, firewall and disks are not this kubelet's to manage.
        "cgroupsPerQOS": false, "enforceNodeAllocatable": [], "failSwapOn": false, "oomScoreAdj": 0,
        "makeIPTablesUtilChains": false, "localStorageCapacityIsolation": false,
        "evictionHard": {"memory.available": "1Mi"}, "imageGCHighThresholdPercent": 100,
    })
}

fn prepare_namespaces() {
    let busybox = |line: String| stdout(Command::new("busybox").args(line.split(' ')), "");
    for folder in ["/run", "/var/lib", "/var/log"] {
        busybox(format!("mount -t tmpfs tmpfs {folder}"));
    }
    busybox("mount --make-rshared /".to_owned());
    // The kubelet insists on these values. With files in their place, the machine keeps its own.
    for (sysctl, value) in [
        ("vm/overcommit_memory", 1),
        ("vm/panic_on_oom", 0),
        ("kernel/panic", 10),
        ("kernel/panic_on_oops", 1),
        ("kernel/keys/root_maxkeys", 1_000_000),
        ("kernel/keys/root_maxbytes", 25_000_000),
    ] {
        let file = format!("/run/{}", sysctl.replace('/', "."));
        fs::write(&file, format!("{value}\n")).unwrap();
        busybox(format!("mount --bind {file} /proc/sys/{sysctl}"));
    }
    // Without an address of its own, a bridge takes that of a Pod, and changes it as Pods go.
    busybox(format!("ip link add {BRIDGE} type bridge"));
    busybox(format!("ip link set {BRIDGE} address 02:00:00:00:00:01 up"));
    busybox(format!("ip address add {}/16 dev {BRIDGE}", Kubelet::ADDRESS));
    busybox(format!("ip address add {SERVICE_ADDRESS}/32 dev lo"));
}
