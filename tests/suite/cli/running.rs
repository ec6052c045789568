//! Pods that were read from a cluster.

use podwright_tests::{merged, pods, yaml};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use super::{CLUSTER, column, in_a_row, objects, pod};

fn on(node: &str, pod: Value) -> Value {
    merged(pod, &json!({"spec": {"nodeName": node}, "status": {"phase": "Running"}}))
}

#[test]
fn a_proxy_that_was_placed_is_unchanged_whatever_the_cluster_added() {
    let mut proxy = objects(&[CLUSTER], pods::opted_in(pods::sized(0, 1)).to_string()).remove(0);
    let toleration = yaml("{key: node.kubernetes.io/not-ready, operator: Exists}");
    proxy["spec"]["tolerations"].as_array_mut().unwrap().push(toleration);
    proxy["metadata"]["finalizers"].as_array_mut().unwrap().push("example.com/more".into());
    let proxy = on("a-1", proxy);

    let without_targets = in_a_row([pods::usual("Namespace"), proxy.clone()]);
    for (arguments, input) in [(&[CLUSTER][..], proxy.to_string()), (&[], without_targets)] {
        assert_eq!(column("result", arguments, &input), json!(["unchanged"]));
        assert_eq!(column("warnings", arguments, &input), json!([[]]));
    }
    let without_finalizers = merged(proxy, &json!({"metadata": {"finalizers": null}}));
    assert_eq!(column("result", &[CLUSTER], without_finalizers.to_string()), json!(["changed"]));
}

#[test]
fn a_pod_is_in_its_place_while_it_runs_on_its_recorded_node() {
    let pod = pods::opted_in(pod("{spec: {priorityClassName: high}}"));
    let pod = merged(pod, &json!({"metadata": {"annotations": null}}));
    let input = in_a_row([on("a-1", pod.clone()), on("b-1", pod)]);
    assert_eq!(column("result", &[CLUSTER], input), json!(["unchanged", "changed"]));
}

#[test]
fn the_default_class_counts_as_none() {
    let input = in_a_row([
        yaml(
            "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {theatre-priority-injector: ''}}}",
        ),
        yaml(
            "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, globalDefault: true}",
        ),
        on("a-1", pod("{spec: {priorityClassName: usual, priority: 10}}")),
        on("a-1", pod("{spec: {priorityClassName: system-node-critical}}")),
    ]);
    assert_eq!(column("result", &[], input), json!(["unchanged", "changed"]));
}
