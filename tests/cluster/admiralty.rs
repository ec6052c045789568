//! proxy-pod in a source cluster, and delegate-pod in a target cluster.

use podwright::{admiralty::API_VERSION, document::Json, policies::DelegatePod};
use podwright_tests::{
    merged,
    plane::{Api, ControlPlane, Served, eventually},
    pods,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::{install_crd, pod, priority_class};

fn elected(name: &str, spec: Value) -> Value {
    pod(
        "shop",
        name,
        json!({"metadata": {"labels": {"app": "web"}, "annotations": {pods::ELECT: ""}}, "spec": spec}),
    )
}

#[test]
fn an_elected_pod_is_stored_as_a_proxy_with_its_targets_finalizers() {
    let plane = ControlPlane::start();
    let api = &plane.api;
    api.create_namespace("shop", json!({}));
    api.create_namespace("other", json!({}));
    let _served = Served::start(
        api,
        &plane.kubeconfig,
        &[Served::policy("proxy-pod", json!({"clusterTargets": true}))],
    );
    let finalizers =
        || api.dry_run(&elected("web", json!({}))).unwrap()["metadata"]["finalizers"].take();

    // First the group is not served, and then it lacks the two kinds.
    assert_eq!(finalizers(), Value::Null);
    install_crd(api, "admiralty-podchaperon", API_VERSION, "PodChaperon");
    assert_eq!(finalizers(), Value::Null);

    install_crd(api, "admiralty-target", API_VERSION, "Target");
    install_crd(api, "admiralty-clustertarget", API_VERSION, "ClusterTarget");
    for (kind, metadata, spec) in [
        (
            "Target",
            json!({"namespace": "shop", "name": "west"}),
            json!({"kubeconfigSecret": {"name": "west"}}),
        ),
        ("Target", json!({"namespace": "shop", "name": "invalid"}), json!({"self": false})),
        ("Target", json!({"namespace": "other", "name": "north"}), json!({"self": true})),
        ("ClusterTarget", json!({"name": "east"}), json!({"self": true})),
    ] {
        api.create(
            &json!({"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}),
        );
    }
    let expected = json!(["multicluster.admiralty.io/east", "multicluster.admiralty.io/shop-west"]);
    eventually(expected.clone(), finalizers);

    let stored =
        api.get(&api.create(&elected(&"n".repeat(100), json!({"nodeSelector": {"disk": "ssd"}}))));
    let spec = &stored["spec"];
    assert_eq!(
        json!([
            stored["metadata"]["finalizers"],
            stored["metadata"]["labels"],
            spec["schedulerName"],
            spec["nodeSelector"],
            spec["terminationGracePeriodSeconds"]
        ]),
        json!([expected, {"app": "web", "multicluster.admiralty.io/has-finalizer": "true"}, "admiralty-proxy", {"virtual-kubelet.io/provider": "admiralty"}, 0])
    );
}

/// The Pod that Admiralty's chaperon controller makes.
fn pod_of(chaperon: &Value) -> Value {
    let metadata = &chaperon["metadata"];
    let metadata = json!({"generateName": metadata["generateName"], "namespace": "shop", "labels": metadata["labels"], "annotations": metadata["annotations"]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": chaperon["spec"]})
}

/// What stock Admiralty posts for a Pod with `spec`, before any repair.
fn stock_chaperon(source: &Api, name: &str, spec: Value) -> Value {
    // Without a reservation the delegate goes to the default scheduler.
    let pod = merged(
        elected(name, spec),
        &json!({"metadata": {"annotations": {"multicluster.admiralty.io/no-reservation": ""}}}),
    );
    let proxy = Json::from_typed(&source.create(&pod)).unwrap();
    json!(DelegatePod::default().chaperon_for(proxy, "source").unwrap().object)
}

#[test]
fn repaired_delegates_are_accepted_and_keep_apart() {
    let (source, mut target) = (ControlPlane::start(), ControlPlane::start());
    target.start_scheduler();
    for plane in [&source, &target] {
        plane.api.create_namespace("shop", json!({}));
    }
    source.api.create(&priority_class("high", 1000, json!({})));
    target.api.create(&priority_class("high", 7, json!({"preemptionPolicy": "Never"})));
    install_crd(&target.api, "admiralty-podchaperon", API_VERSION, "PodChaperon");
    let _proxying =
        Served::start(&source.api, &source.kubeconfig, &[Served::policy("proxy-pod", json!({}))]);
    let _repairing = Served::start(
        &target.api,
        &target.kubeconfig,
        &[Served::policy("delegate-pod", json!({}))],
    );
    let target = &target.api;

    let stock = stock_chaperon(
        &source.api,
        "classy",
        json!({"priorityClassName": "high", "nodeSelector": {"none": "such"}}),
    );
    assert_eq!(
        target.dry_run(&pod_of(&stock)).unwrap_err(),
        "pods \"classy-\" is forbidden: the string value of PreemptionPolicy (PreemptLowerPriority) must not be provided in pod spec; \
         priority admission controller computed Never from the given PriorityClass name"
    );
    let spec = &target.dry_run(&pod_of(&target.create(&stock))).unwrap()["spec"];
    assert_eq!(json!([spec["priority"], spec["preemptionPolicy"]]), json!([7, "Never"]));

    // Both prefer node a, so only a working anti-affinity parts them.
    target.create_node("a", "a");
    target.create_node("b", "b");
    let nodes_of = |app: &str, repair: &dyn Fn(Value) -> Value| {
        let affinity = json!({"affinity": {
            "nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [
                {"weight": 100, "preference": {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": ["a"]}]}}]},
            "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
                {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "web"}}}]},
        }});
        let delegates = [0, 1].map(|n| {
            target.create(&pod_of(&repair(stock_chaperon(
                &source.api,
                &format!("{app}-{n}"),
                affinity.clone(),
            ))))
        });
        eventually(true, || {
            delegates.iter().all(|it| target.get(it)["spec"]["nodeName"].is_string())
        });
        let mut nodes = delegates
            .each_ref()
            .map(|it| target.get(it)["spec"]["nodeName"].as_str().unwrap().to_owned());
        nodes.sort();
        delegates.iter().for_each(|it| target.delete(it, "Background"));
        nodes
    };
    assert_eq!(nodes_of("stock", &|chaperon| chaperon), ["a", "a"]);
    assert_eq!(nodes_of("repaired", &|chaperon| target.create(&chaperon)), ["a", "b"]);
}
