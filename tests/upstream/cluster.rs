//! A cluster with stand-in kubelets, and podwright's chart installed by Helm.

use podwright_tests::{
    items, merged,
    peers::as_deployed,
    plane::{ControlPlane, Process, Served, chart, eventually},
    pods::NAMESPACE,
    program,
};
use serde_json::{Value, json};

pub const ZONE: &str = "topology.kubernetes.io/zone";

pub fn named(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": NAMESPACE, "name": name}})
}

pub fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

/// A workload of two Pods labelled `app=<name>`, after a merge patch.
pub fn workload(api_version: &str, kind: &str, name: &str, patch: Value) -> Value {
    let container =
        json!({"name": "app", "image": "app", "livenessProbe": {"tcpSocket": {"port": 80}}});
    let spec = json!({"spec": {"replicas": 2, "selector": {"matchLabels": {"app": name}}, "template": {
        "metadata": {"labels": {"app": name}}, "spec": {"containers": [container]},
    }}});
    merged(merged(named(api_version, kind, name), &spec), &patch)
}

pub struct Cluster {
    pub plane: ControlPlane,
}

/// What runs for an installed chart.
pub struct Podwright {
    _policies: Served,
    pub placement_controller: Option<Process>,
}

impl Cluster {
    /// It has the test's namespace, with `labels`, and the Nodes that are named, each in a zone of that name.
    pub fn start(labels: Value, nodes: &[&str]) -> Self {
        let mut plane = ControlPlane::start();
        chart::prepare(&plane);
        plane.api.create_namespace(NAMESPACE, labels);
        nodes.iter().for_each(|name| drop(plane.api.create_node(name, name)));
        plane.start_controllers("deployment,replicaset,statefulset,job,garbagecollector");
        Self { plane }
    }

    /// Installs or upgrades the chart. What ran for it before must have been dropped.
    pub fn deploy(&self, values: Value) -> Podwright {
        let (plane, api) = (&self.plane, &self.plane.api);
        let kubeconfig = format!("--kubeconfig={}", plane.kubeconfig.display());
        chart::helm("upgrade", &values, &["--install", &kubeconfig]).unwrap();
        for webhook in self.all("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration") {
            if name_of(&webhook).starts_with("clusterwide-") {
                api.delete(&webhook, "Background");
            }
        }
        let policies = self.all("policies.kubewarden.io/v1", "ClusterAdmissionPolicy");
        let account = plane.kubeconfig_of("kubewarden", "policy-server");
        let mut controller = api.get(&json!({
            "apiVersion": "apps/v1", "kind": "Deployment",
            "metadata": {"namespace": "podwright", "name": "podwright-controller"},
        }));
        Podwright {
            _policies: Served::start(api, &account, &policies),
            placement_controller: controller.is_object().then(|| {
                // Admiralty and OpenKruise want the same port.
                let arguments =
                    &mut controller["spec"]["template"]["spec"]["containers"][0]["args"];
                arguments
                    .as_array_mut()
                    .unwrap()
                    .retain(|it| !it.as_str().unwrap().starts_with("--listen"));
                let mut command = as_deployed(plane, &controller, program("podwright-controller"));
                Process::start(&mut command)
            }),
        }
    }

    /// The objects of a kind, in every namespace.
    pub fn all(&self, api_version: &str, kind: &str) -> Vec<Value> {
        let like = json!({"apiVersion": api_version, "kind": kind});
        self.plane.api.list(&like).into_iter().map(|it| merged(it, &like)).collect()
    }

    /// The Pods of the test's namespace, after doing what their kubelets would: start the new ones,
    /// and finish the deletion of others.
    pub fn pods(&self) -> Vec<Value> {
        let api = &self.plane.api;
        let mut pods = self.all("v1", "Pod");
        pods.retain(|pod| pod["metadata"]["namespace"] == NAMESPACE);
        let on_real_node = |pod: &&Value| {
            pod["spec"]["nodeName"].is_string() && pod["spec"]["schedulerName"] != "admiralty-proxy"
        };
        for pod in pods.iter().filter(on_real_node) {
            let path = format!("/api/v1/namespaces/{NAMESPACE}/pods/{}", name_of(pod));
            let same = json!({"uid": pod["metadata"]["uid"], "resourceVersion": pod["metadata"]["resourceVersion"]});
            // The Pod may have changed since it was listed. The next call tries again.
            if pod["metadata"]["deletionTimestamp"].is_string() {
                let _ = api.send(
                    "DELETE",
                    &path,
                    &json!({"gracePeriodSeconds": 0, "preconditions": same}),
                );
            } else if pod["status"]["phase"] == "Pending" {
                let mut conditions = items(&pod["status"]["conditions"]).to_vec();
                conditions.push(json!({"type": "Ready", "status": "True"}));
                let status = json!({"metadata": same, "status": {"phase": "Running", "conditions": conditions}});
                let _ = api.send("PATCH", &format!("{path}/status"), &status);
            }
        }
        pods
    }

    /// Waits until `count` Pods run, and gives them.
    #[track_caller]
    pub fn running(&self, count: usize) -> Vec<Value> {
        eventually(vec![json!("Running"); count], || {
            self.pods().iter().map(|pod| pod["status"]["phase"].clone()).collect::<Vec<_>>()
        });
        self.pods()
    }
}
