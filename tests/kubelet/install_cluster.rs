//! A cluster with a private registry, and what an operator does to it.

use std::process::Command;

use podwright_tests::{
    items, path,
    plane::{Api, ContainerRuntime, Kubelet, Registry, eventually, kubewarden},
    program, run, stdout,
};
use serde_json::{Value, json};

use crate::install_traffic::ZONE;

pub struct Cluster {
    pub api: Api,
    pub registry: Registry,
    pub kubelet: Kubelet,
}

impl Cluster {
    /// With the namespaces that the traffic uses.
    pub fn start() -> Self {
        let kubelet = Kubelet::start();
        let (api, registry) = (kubelet.plane.api.clone(), Registry::start(Kubelet::ADDRESS));
        kubelet.runtime.allow_plain_http(&registry.address);
        api.create_namespace(
            "podwright",
            json!({"pod-security.kubernetes.io/enforce": "restricted"}),
        );
        api.create(&registry.secret("podwright"));
        api.create_namespace("plain", json!({}));
        api.create_namespace("shop", json!({"theatre-priority-injector": "high"}));
        api.create(&json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "high"}, "value": 1000}));
        Self { api, registry, kubelet }
    }

    pub fn with_kubewarden() -> Self {
        let cluster = Self::start();
        kubewarden::install(&cluster.kubelet, &cluster.registry);
        cluster
    }

    pub fn helm(&self, action: &str) -> Command {
        let mut helm = Command::new("helm");
        helm.env("KUBECONFIG", &self.kubelet.plane.kubeconfig);
        helm.args([action, "podwright", "--namespace=podwright"]);
        helm
    }

    /// Installs or upgrades to this checkout's chart, with what `make push` wrote and `values`.
    pub fn deploy(&self, action: &str, values: &Value) {
        let mut helm = self.helm(action);
        helm.arg(path("charts/podwright")).arg("--values").arg(self.registry.file("values.yaml"));
        helm.arg("--values=-").args((action == "upgrade").then_some("--reset-then-reuse-values"));
        stdout(&mut helm, &values.to_string());
    }

    /// Runs `podwright status`. A failure gives the exit code and the output.
    pub fn status(&self) -> Result<(), (i32, String)> {
        let mut status = program("podwright");
        let output =
            run(status.arg("status").env("KUBECONFIG", &self.kubelet.plane.kubeconfig), b"");
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        output.status.success().then_some(()).ok_or((output.status.code().unwrap(), text))
    }

    pub fn list(&self, api_version: &str, kind: &str, namespace: Option<&str>) -> Vec<Value> {
        self.api.list(
            &json!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": namespace}}),
        )
    }

    pub fn policies(&self) -> Vec<Value> {
        self.list("policies.kubewarden.io/v1", "ClusterAdmissionPolicy", None)
    }

    /// Waits until our only Pods are a ready controller and guard, from the image that was pushed.
    pub fn await_our_pods(&self, pushed: &Value) {
        let digest = pushed["digests"]["podwright-controller"].as_str().unwrap();
        let image = format!("{}/podwright-controller@{digest}", self.registry.name());
        let summary = |pod: &Value| {
            let status = &pod["status"]["containerStatuses"][0];
            json!([
                pod["spec"]["serviceAccountName"],
                status["imageID"],
                status["ready"],
                status["restartCount"]
            ])
        };
        eventually(
            json!([["podwright-controller", image, true, 0], ["podwright-guard", image, true, 0]]),
            || self.list("v1", "Pod", Some("podwright")).iter().map(summary).collect::<Value>(),
        );
    }

    /// Waits until every policy is active, and the policy server's rollout is over.
    pub fn await_kubewarden(&self) {
        let is_settled = |policy: &Value| {
            let conditions = items(&policy["status"]["conditions"]);
            policy["status"]["policyStatus"] == "active"
                && conditions.iter().all(|it| it["status"] == "True")
        };
        eventually((true, 2), || {
            (
                self.policies().iter().all(is_settled),
                self.list("v1", "Pod", Some("kubewarden")).len(),
            )
        });
    }

    /// Runs StatefulSet `plain/db` until its Pod has a record.
    pub fn record(&self) -> Value {
        let set = self.api.create(&json!({
            "apiVersion": "apps/v1", "kind": "StatefulSet",
            "metadata": {"name": "db", "namespace": "plain", "annotations": {
                "kruise.io/auto-generate-persistent-pod-state": "true", "kruise.io/required-persistent-topology": ZONE,
            }},
            "spec": {"replicas": 0, "selector": {"matchLabels": {"app": "db"}}, "template": {
                "metadata": {"labels": {"app": "db"}},
                "spec": {"terminationGracePeriodSeconds": 0, "containers": [{"name": "db", "image": ContainerRuntime::BUSYBOX}]},
            }},
        }));
        self.api.patch(&set, json!({"spec": {"replicas": 1}}));
        eventually(records(), || self.records());
        set
    }

    pub fn records(&self) -> Value {
        let state = json!({"apiVersion": "apps.kruise.io/v1alpha1", "kind": "PersistentPodState", "metadata": {"name": "db", "namespace": "plain"}});
        self.api.get(&state)["status"]["podStates"].take()
    }
}

/// What [`Cluster::record`] leaves.
pub fn records() -> Value {
    json!({"db-0": {"nodeName": Kubelet::NODE, "nodeTopologyLabels": {ZONE: Kubelet::ZONE}}})
}
