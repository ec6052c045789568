//! The documented install: `make push` to a private registry, then Helm. Kubewarden's controller,
//! its policy server, our controller and the guard all run as Pods.

use std::{path::Path, process::Command};

use podwright_tests::{
    corpus, merged,
    plane::{Api, chart, eventually},
    pods,
    scenario::peer_source,
    stdout,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::{
    app::{self, App},
    install_cluster::{Cluster, records},
    install_traffic::{HANDLED, Outcome::*, Sample::*, Traffic, UNSERVED},
};

fn private_registry() -> Value {
    json!({"controller": {"imagePullSecrets": [{"name": "registry"}]}})
}

/// This needs no Kubewarden, so the image is tested wherever the kubelet is.
pub fn the_pushed_image_runs_the_controller_and_the_guard() {
    let cluster = Cluster::start();
    let pushed = cluster.registry.push();
    cluster.api.create(&corpus::schemaless_crd(
        "policies.kubewarden.io/v1",
        "ClusterAdmissionPolicy",
        "Cluster",
    ));
    cluster.deploy("install", &private_registry());
    cluster.await_our_pods(&pushed);
    cluster.record();
}

pub fn each_policy_works_under_kubewarden_until_the_uninstall() {
    let cluster = Cluster::with_kubewarden();
    let (api, pushed) = (&cluster.api, cluster.registry.push());
    for kind in ["Target", "PodChaperon"] {
        api.create(&corpus::schemaless_crd(podwright::admiralty::API_VERSION, kind, "Namespaced"));
    }
    assert_eq!(cluster.status().unwrap_err().0, 1);
    cluster.deploy("install", &merged(private_registry(), &chart::everything()));
    cluster.await_our_pods(&pushed);
    cluster.await_kubewarden();
    eventually(Ok(()), || cluster.status());

    // Kubewarden's validating webhook is in force, so it has passed the chart's policies.
    let policy = "/apis/policies.kubewarden.io/v1/clusteradmissionpolicies/podwright";
    assert_eq!(
        api.send("PATCH", policy, &json!({"spec": {"mode": "monitor"}})).unwrap_err(),
        "admission webhook \"vclusteradmissionpolicy.kb.io\" denied the request: \
         ClusterAdmissionPolicy.policies.kubewarden.io \"podwright\" is invalid: spec.mode: Forbidden: \
         field cannot transition from protect to monitor. Recreate instead."
    );

    let web = App::of(api, "web", 1, app::server(json!({})));
    let [hung] = web.when_up().try_into().unwrap();
    app::signal(&hung, "STOP");
    eventually(false, || web.pods().iter().any(|pod| app::uid(pod) == app::uid(&hung)));
    web.when_up();
    assert_admiralty_objects_are_changed(api);

    let traffic = Traffic::start(api, &cluster.record());
    traffic.until(&HANDLED);
    traffic.assert_only(&[&HANDLED]);

    let server = json!({"apiVersion": "policies.kubewarden.io/v1", "kind": "PolicyServer", "metadata": {"name": "default"}});
    api.patch(&server, json!({"spec": {"replicas": 0}}));
    traffic.until(&UNSERVED);
    assert_eq!(cluster.status().unwrap_err().0, 1);
    api.patch(&server, json!({"spec": {"replicas": 1}}));
    traffic.until(&HANDLED);
    traffic.assert_only(&[&HANDLED, &UNSERVED]);

    cluster.deploy("upgrade", &json!({"combined": false}));
    cluster.await_kubewarden();
    traffic.until(&HANDLED);
    eventually(Ok(()), || cluster.status());
    // The old webhooks go before the new ones come, and only a webhook holds back a Pod for its class.
    traffic.assert_only(&[&HANDLED, &UNSERVED, &[(InPriorityNamespace, AsWritten)]]);

    cluster.deploy("upgrade", &json!({"guard": {"enabled": false}}));
    eventually(Err(1), || cluster.status().map_err(|(code, _)| code));

    let untouched = HANDLED.map(|(sample, _)| (sample, AsWritten));
    stdout(&mut cluster.helm("uninstall"), "");
    traffic.until(&untouched);
    // Helm takes the policy server's rights a moment before the policies, whose reads then fail.
    traffic.assert_only(&[&HANDLED, &UNSERVED, &untouched, &[(StatefulBystander, Refused)]]);
    eventually(json!([[], [], []]), || {
        let webhooks =
            cluster.list("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", None);
        let ours = webhooks.iter().map(app::name).filter(|it| it.contains("podwright"));
        json!([
            Vec::from_iter(ours),
            cluster.policies(),
            cluster.list("v1", "Pod", Some("podwright"))
        ])
    });
    assert_eq!(cluster.records(), records());
}

fn assert_admiralty_objects_are_changed(api: &Api) {
    api.create_namespace("batch", json!({"multicluster-scheduler": "enabled"}));
    api.create(&merged(pods::usual("Target"), &json!({"metadata": {"namespace": "batch"}})));
    let containers = json!([{"name": "app", "image": "app"}]);
    let proxy = api.create(&json!({
        "apiVersion": "v1", "kind": "Pod", "spec": {"containers": containers},
        "metadata": {"name": "elected", "namespace": "batch", "annotations": {pods::ELECT: ""}},
    }));
    assert_eq!(
        json!([proxy["spec"]["schedulerName"], proxy["metadata"]["finalizers"]]),
        json!(["admiralty-proxy", ["multicluster.admiralty.io/batch-west"]])
    );
    let chaperon = pods::chaperon(&json!({"spec": {"containers": containers, "priority": 5}}));
    let chaperon = api.create(&merged(chaperon, &json!({"metadata": {"namespace": "batch"}})));
    assert_eq!(chaperon["spec"], json!({"containers": containers}));
}

pub fn no_pod_comes_out_wrong_during_an_upgrade_from_the_released_chart() {
    let cluster = Cluster::with_kubewarden();
    install_released(&cluster, &peer_source("podwright-released").unwrap());
    cluster.await_kubewarden();
    let traffic = Traffic::start(&cluster.api, &cluster.record());
    let before =
        HANDLED.map(|(sample, it)| (sample, if it == ProbeHeld { ProbeRemoved } else { it }));
    traffic.until(&before);

    let pushed = cluster.registry.push();
    cluster.deploy("upgrade", &json!({"controller": {"image": ""}}));
    cluster.await_our_pods(&pushed);
    traffic.until(&HANDLED);
    cluster.await_kubewarden();
    eventually(Ok(()), || cluster.status());
    // The released webhooks fail closed, and the old policy server may stop in the middle of a call.
    let cut_off = [(StatefulBystander, Refused), (OptedInToLiveness, Refused)];
    traffic.assert_only(&[&before, &HANDLED, &UNSERVED, &cut_off]);
    assert_eq!(cluster.records(), records());
}

/// `checkout` is the last release, after `make build`.
fn install_released(cluster: &Cluster, checkout: &Path) {
    let (registry, image) = (&cluster.registry, "images.test/released-controller:1");
    let mut push = Command::new(checkout.join("scripts/push.sh"));
    push.current_dir(checkout).args([&registry.name(), "v0.1.0", "podwright"]);
    stdout(registry.logged_in(&mut push), "");
    let controller = checkout.join("dist/bin/podwright-controller");
    cluster.kubelet.runtime.import_program(image, &controller, "/podwright-controller", "65532");
    let values = merged(
        private_registry(),
        &json!({"registry": registry.name(), "controller": {"image": image}}),
    );
    let mut helm = cluster.helm("install");
    stdout(helm.arg(checkout.join("charts/podwright")).arg("--values=-"), &values.to_string());
}
