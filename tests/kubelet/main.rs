//! The tests on a real kubelet, with real containers.

use podwright_tests::{
    plane::{ContainerRuntime, Kubelet, eventually},
    scenarios,
};
use serde_json::{Value, json};

fn main() -> std::process::ExitCode {
    podwright_tests::scenario::run(scenarios!(&[] => a_pod_reaches_the_api_server))
}

fn a_pod_reaches_the_api_server() {
    let kubelet = Kubelet::start();
    let api = &kubelet.plane.api;
    api.create_namespace("shop", json!({}));
    let script = "nc -w 5 $KUBERNETES_SERVICE_HOST $KUBERNETES_SERVICE_PORT </dev/null && ls /var/run/secrets/kubernetes.io/serviceaccount";
    let pod = api.create(&json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "caller", "namespace": "shop"},
        "spec": {"restartPolicy": "Never", "containers": [{"name": "app", "image": ContainerRuntime::BUSYBOX, "command": ["sh", "-c", script]}]},
    }));
    eventually("Succeeded", || api.get(&pod)["status"]["phase"].clone());
    let log = api.text("GET", "/api/v1/namespaces/shop/pods/caller/log", &Value::Null);
    assert_eq!(log.unwrap(), "ca.crt\nnamespace\ntoken\n");
}
