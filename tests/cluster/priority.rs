//! namespace-priority and liveness-backup, as single modules.

use podwright_tests::{
    plane::{ControlPlane, Served, eventually},
    pods,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::{pod, priority_class};

fn priority_of(pod: &Value) -> Value {
    ["priorityClassName", "priority", "preemptionPolicy"]
        .iter()
        .map(|key| pod["spec"][key].clone())
        .collect()
}

#[test]
fn the_stored_pod_has_its_namespaces_class_and_that_classs_priority() {
    let plane = ControlPlane::start();
    let api = &plane.api;
    api.create(&priority_class("high", 1000, json!({})));
    api.create(&priority_class("polite", 500, json!({"preemptionPolicy": "Never"})));
    for class in ["high", "polite", ""] {
        api.create_namespace(&format!("for-{class}x"), json!({"theatre-priority-injector": class}));
    }
    api.create_namespace("if-unset", json!({"default-class": "polite"}));
    api.create_namespace("plain", json!({}));
    let mut if_unset = Served::policy(
        "namespace-priority",
        json!({"mode": "IfUnset", "namespaceLabel": "default-class"}),
    );
    if_unset["metadata"]["name"] = "if-unset".into();
    let _served = Served::start(
        api,
        &plane.kubeconfig,
        &[Served::policy("namespace-priority", json!({})), if_unset],
    );
    let stored = |namespace, class: Option<&str>| {
        let created = api.create(&pod(
            namespace,
            &format!("p{}", fastrand::u32(..)),
            json!({"spec": {"priorityClassName": class}}),
        ));
        priority_of(&api.get(&created))
    };
    let (high, polite) =
        (json!(["high", 1000, "PreemptLowerPriority"]), json!(["polite", 500, "Never"]));

    assert_eq!(stored("for-highx", None), high);
    assert_eq!(stored("for-highx", Some("polite")), high);
    assert_eq!(stored("for-politex", None), polite);
    assert_eq!(stored("for-x", Some("high")), json!([null, 0, "PreemptLowerPriority"]));

    api.create(&priority_class("usual", 10, json!({"globalDefault": true})));
    let usual = json!(["usual", 10, "PreemptLowerPriority"]);
    eventually(usual.clone(), || stored("plain", None));
    assert_eq!(stored("for-politex", None), polite);
    assert_eq!(stored("for-x", Some("high")), usual);
    assert_eq!(stored("if-unset", None), polite);
    assert_eq!(stored("if-unset", Some("high")), high);

    // The host has just cached this Namespace without the label.
    assert_eq!(stored("plain", None), usual);
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "plain"}});
    api.patch(&namespace, json!({"metadata": {"labels": {"theatre-priority-injector": "high"}}}));
    assert_eq!(stored("plain", None), high);
}

#[test]
fn the_stored_pod_has_its_probe_in_the_annotation() {
    let plane = ControlPlane::start();
    plane.api.create_namespace("shop", json!({}));
    let policy = Served::policy("liveness-backup", json!({"ownerApiGroups": ["*"]}));
    let _served = Served::start(&plane.api, &plane.kubeconfig, &[policy]);

    let mut plain = plane.api.create(&pod(
        "shop",
        "plain",
        json!({"spec": {"automountServiceAccountToken": false}}),
    ));
    let opt_in = json!({"metadata": {"annotations": {pods::LIVENESS: "true"}}, "spec": {"automountServiceAccountToken": false}});
    let moved = plane.api.create(&pod("shop", "moved", opt_in));
    let probe =
        plain["spec"]["containers"][0].as_object_mut().unwrap().remove("livenessProbe").unwrap();
    assert_eq!(moved["spec"], plain["spec"]);
    let backup: Value =
        serde_json::from_str(moved["metadata"]["annotations"][pods::BACKUP].as_str().unwrap())
            .unwrap();
    assert_eq!(backup, json!([{"name": "app", "livenessProbe": probe}]));
}
