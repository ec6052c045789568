//! The guard and its kubelets, which are stand-ins here. `tests/kubelet/` has the real one.

use std::{collections::BTreeMap, fs};

use podwright_tests::{
    plane::{Api, Authority, ControlPlane, Controller, Fault, StandIn, eventually, guard},
    program, run,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

fn plane() -> ControlPlane {
    let plane = ControlPlane::start();
    plane.api.create_namespace("shop", json!({}));
    guard::grant(&plane);
    plane
}

fn failing_pod(api: &Api, kubelet: &StandIn, name: &str, owner: &str) -> Value {
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "shop", "name": name}, "spec": {"containers": [{"name": "app", "image": "app"}]}});
    let pod = kubelet.run(api, &pod, owner, 1);
    kubelet.fail(&pod);
    pod
}

fn evicted(api: &Api) -> Vec<String> {
    let pods =
        api.list(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "shop"}}));
    let going = pods.iter().filter(|pod| pod["metadata"]["deletionTimestamp"].is_string());
    going.map(|pod| pod["metadata"]["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_bad_kubelet_causes_no_eviction_holds_up_no_other_and_is_reported_with_the_remedy() {
    let (plane, stranger) = (plane(), Authority::new("stranger"));
    let api = &plane.api;
    let kubelets = BTreeMap::from(
        [
            ("down", Fault::Down),
            ("forbids", Fault::Status(403)),
            ("garbage", Fault::Garbage),
            ("good", Fault::None),
            ("refuses", Fault::Status(401)),
            ("slow", Fault::Slow),
            ("unverified", Fault::None),
            ("virtual", Fault::None),
        ]
        .map(|(name, fault)| {
            let authority = if name == "unverified" { &stranger } else { &plane.authority };
            let kubelet = StandIn::start(api, name, authority, fault);
            failing_pod(api, &kubelet, name, name);
            (name, kubelet)
        }),
    );
    api.patch(
        &kubelets["virtual"].node,
        json!({"metadata": {"labels": {"virtual-kubelet.io/provider": "admiralty"}}}),
    );
    let guard = guard::start(&plane, &[]);

    let expected = [
        ("down", "no connection (Connection refused (os error 111)); check that the kubelet runs, and that the guard may reach its port"),
        ("forbids", "it forbids the reading (403); let the guard's kubelet account get nodes/metrics"),
        ("garbage", "its answer (status 200) is not probe metrics; check that the Node's address leads to its kubelet"),
        ("refuses", "it refuses the token (401); turn on the kubelet's authentication.webhook"),
        ("slow", "no answer in 4s; check the Node's load, and that the guard may reach the kubelet's port"),
        ("unverified", "its certificate cannot be verified (invalid peer certificate: UnknownIssuer); set serverTLSBootstrap on the kubelet, or give its CA with --kubelet-ca (guard.kubeletCA), or use --kubelet-insecure-tls (guard.kubeletInsecureTLS)"),
    ].map(|(name, cause)| {
        let text = format!("cannot read the kubelet at 127.0.0.1:{}: {cause}", kubelets[name].port);
        [name.to_owned(), "KubeletUnreadable".to_owned(), text]
    });
    eventually(
        json!({"read": 1, "unreadable": 6, "example": format!("Node down: {}", expected[0][2])}),
        || guard::report(api),
    );
    eventually(["good"], || evicted(api));
    // By the end of a second such eviction, the other Pods have long been failing.
    failing_pod(api, &kubelets["good"], "later", "later");
    eventually(["good", "later"], || evicted(api));
    let mut events = guard::events(api, "default");
    events.sort();
    assert_eq!(events, expected);
    assert_eq!(guard::samples(&guard, "unreadable_kubelets"), ["6"]);

    assert_eq!(["unverified", "virtual"].map(|name| kubelets[name].tokens().len()), [0, 0]);
    let [token] = Vec::from_iter(kubelets["good"].tokens()).try_into().unwrap();
    let review = api.send(
        "POST",
        "/apis/authentication.k8s.io/v1/tokenreviews",
        &json!({"spec": {"token": token}}),
    );
    assert_eq!(
        review.unwrap()["status"]["user"]["username"],
        "system:serviceaccount:podwright:podwright-kubelet-reader"
    );
}

#[test]
fn a_kubelet_is_trusted_by_a_given_ca_or_on_request_and_is_read_before_any_pod_is_held() {
    let (plane, stranger) = (plane(), Authority::new("stranger"));
    let (api, file) = (&plane.api, tempfile::NamedTempFile::new().unwrap());
    fs::write(&file, stranger.pem()).unwrap();
    let _kubelet = StandIn::start(api, "node", &stranger, Fault::None);
    for flag in
        [format!("--kubelet-ca={}", file.path().display()), "--kubelet-insecure-tls".to_owned()]
    {
        let guard = guard::start(&plane, &[&flag]);
        eventually(json!({"read": 1, "unreadable": 0, "example": null}), || guard::report(api));
        drop(guard);
        api.send(
            "DELETE",
            "/apis/coordination.k8s.io/v1/namespaces/podwright/leases/podwright-guard",
            &Value::Null,
        )
        .unwrap();
    }

    let mut guard = program("podwright-controller");
    guard.env("KUBECONFIG", &plane.kubeconfig).env("RUST_BACKTRACE", "0");
    let output = run(guard.args(["--jobs=liveness", "--kubelet-ca=/dev/null"]), b"");
    let error = String::from_utf8(output.stderr).unwrap();
    assert_eq!(
        (output.status.code(), &*error),
        (Some(1), "Error: --kubelet-ca /dev/null holds no PEM certificate\n")
    );
}

#[test]
fn without_the_chart_the_guard_shows_kubelets_its_own_token() {
    let plane = ControlPlane::start();
    let api = &plane.api;
    api.create_namespace("shop", json!({}));
    let kubelet = StandIn::start(api, "node", &plane.authority, Fault::None);
    failing_pod(api, &kubelet, "a", "web");
    let _guard = Controller::start(&plane.kubeconfig, &["--jobs=liveness"]);
    eventually(["a"], || evicted(api));
    let config: Value = serde_json::from_slice(&fs::read(&plane.kubeconfig).unwrap()).unwrap();
    assert_eq!(json!(kubelet.tokens()), json!([config["users"][0]["user"]["token"]]));
}

#[test]
fn a_replacement_that_is_never_created_keeps_the_budget_spent_for_the_next_guard() {
    let plane = plane();
    let (api, kubelet) =
        (&plane.api, StandIn::start(&plane.api, "node", &plane.authority, Fault::None));
    let [first, ..] = ["a", "b", "c"].map(|name| failing_pod(api, &kubelet, name, "web"));
    let waits =
        || guard::events(api, "shop").iter().filter(|it| it[1] == "WaitingForBudget").count();
    let leader = guard::start(&plane, &[]);
    let standby = guard::start(&plane, &[]);
    eventually(1, waits);
    let [name] = evicted(api).try_into().unwrap();
    api.delete(&podwright_tests::merged(first, &json!({"metadata": {"name": name}})), "Background");
    assert_eq!(guard::samples(&standby, "kubelet_readings_total"), [""; 0]);

    drop(leader);
    eventually(2, waits);
    assert_eq!(evicted(api), [""; 0]);
}

#[test]
fn a_pod_that_is_marked_unsafe_to_evict_after_it_was_held_is_left_running() {
    let plane = plane();
    let (api, kubelet) =
        (&plane.api, StandIn::start(&plane.api, "node", &plane.authority, Fault::None));
    let pod = failing_pod(api, &kubelet, "a", "web\"1");
    api.patch(&pod, json!({"metadata": {"annotations": {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}}}));
    let guard = guard::start(&plane, &[]);
    eventually([r#"{namespace="shop",workload="ReplicaSet/web?1"} 1"#], || {
        guard::samples(&guard, "restarts_paused")
    });
    assert_eq!(evicted(api), [""; 0]);

    api.delete(&pod, "Background");
    eventually([""; 0], || guard::samples(&guard, "restarts_paused"));
}
