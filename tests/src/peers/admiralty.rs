//! Admiralty: the objects of its chart, and the chart's Deployments as processes.

use std::{fs, process::Command};

use serde_json::{Value, json};

use super::{Peer, as_deployed, run, source};
use crate::{
    merged,
    plane::{ControlPlane, chart::of_kind},
    yaml_documents,
};

const NAMESPACE: &str = "admiralty";

/// Moves a command to a network of its own, where 127.0.0.1 still leads to the test's loopback.
const APART: &str = r#"
    join='echo 1 >/proc/sys/net/ipv4/conf/$0/route_localnet; busybox ip address add $1/30 dev $0; busybox ip link set $0 up'
    busybox ip link add type veth
    busybox ip link set veth0 netns $PPID
    nsenter --target $PPID --net sh -ec "$join" veth0 192.0.2.1
    sh -ec "$join" veth1 192.0.2.2
    busybox ip route add 127.0.0.1 via 192.0.2.1
    exec "$0" "$@""#;

/// The chart's objects in one cluster.
pub struct Admiralty<'p> {
    plane: &'p ControlPlane,
    objects: Vec<Value>,
}

impl<'p> Admiralty<'p> {
    /// Creates the CRDs and the account.
    pub fn install(plane: &'p ControlPlane) -> Self {
        let chart = source("admiralty/charts/multicluster-scheduler");
        let text = run(
            plane,
            "helm",
            &["template", "multicluster", &chart, "--no-hooks", "-n", NAMESPACE],
        );
        let mut objects = yaml_documents(&text);
        plane.api.create_namespace(NAMESPACE, json!({}));
        for object in &mut objects {
            let kind = object["kind"].as_str().unwrap_or_default().to_owned();
            if matches!(&*kind, "ServiceAccount" | "Deployment") {
                object["metadata"]["namespace"] = NAMESPACE.into();
            }
            if matches!(&*kind, "CustomResourceDefinition" | "ServiceAccount") {
                plane.api.create(object);
            }
        }
        Self { plane, objects }
    }

    /// The controllers and the webhook server. They load the Targets now.
    pub fn start_agent(&self) -> Peer {
        Peer::start(&mut self.command("controller-manager", Command::new("admiralty-agent")))
    }

    /// A second cluster's agent. Its ports cannot be set, and the first agent has them.
    pub fn start_second_agent(&self) -> Peer {
        let mut apart = Command::new("unshare");
        apart.args(["--net", "sh", "-ec", APART, "admiralty-agent"]);
        Peer::start(&mut self.command("controller-manager", apart))
    }

    /// Starts the `proxy` or the `candidate` scheduler.
    pub fn start_scheduler(&self, role: &str) -> Peer {
        let name = format!("{role}-scheduler");
        let text = &of_kind(&self.objects, "ConfigMap")[0]["data"][format!("{name}-config")];
        let connection = json!({"clientConnection": {"kubeconfig": self.plane.kubeconfig}});
        let file = self.plane.kubeconfig.with_file_name(&name);
        fs::write(&file, merged(crate::yaml(text.as_str().unwrap()), &connection).to_string())
            .unwrap();
        let mut command = self.command(&name, Command::new("admiralty-scheduler"));
        Peer::start(command.arg("--secure-port=0").arg("--config").arg(file))
    }

    /// The stock MutatingWebhookConfiguration, served by `agent`.
    pub fn webhook(&self, agent: &Peer) -> Value {
        agent.serving(of_kind(&self.objects, "MutatingWebhookConfiguration").remove(0), 9443)
    }

    fn command(&self, name: &str, program: Command) -> Command {
        let deployments = of_kind(&self.objects, "Deployment");
        let is_named = |it: &&Value| it["metadata"]["name"].as_str().unwrap().ends_with(name);
        let mut command =
            as_deployed(self.plane, deployments.iter().find(is_named).unwrap(), program);
        // The chart's roles are aggregated, which takes a controller that few tests run.
        command.env("KUBECONFIG", &self.plane.kubeconfig);
        command.env("VKUBELET_POD_IP", "127.0.0.1").env("CLUSTER_NAME", "source");
        command
    }
}
