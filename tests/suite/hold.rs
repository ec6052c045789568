//! How long Hold puts off a restart, and that it changes nothing else.

use std::collections::BTreeSet;

use podwright_tests::{corpus, evaluate, merged, pods};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

const BACKUP: &str = "apps.kruise.io/container-probe-context";

fn holdable(pod: Value) -> Value {
    let annotations = json!({"multicluster.admiralty.io/elect": null, "cluster-autoscaler.kubernetes.io/safe-to-evict": "true"});
    merged(
        pods::opted_in(pod),
        &json!({"metadata": {"annotations": annotations}, "spec": {"restartPolicy": "Always"}}),
    )
}

fn hold(pod: &Value, seconds: u64, uid: &str) -> Value {
    let request = merged(pods::request(pod.clone()), &json!({"uid": uid}));
    let settings = json!({"probes": "Hold", "holdSeconds": seconds});
    let (response, _) =
        evaluate::natively("liveness-backup", &request, &settings, &evaluate::usual_capabilities());
    response.patched(pod).unwrap()
}

#[test]
fn the_kubelet_waits_every_whole_number_of_periods_from_hold_seconds_to_twice_that() {
    for (period, seconds, expected) in
        [(10, 60, 6..=12), (7, 20, 3..=5), (1, 1, 1..=2), (50, 20, 1..=1)]
    {
        let probe = json!({"periodSeconds": period, "failureThreshold": 2});
        let pod = holdable(
            json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "web", "livenessProbe": probe}]}}),
        );
        let wait = |request: u32| {
            let held = hold(&pod, seconds, &format!("705ab4f5-6393-11e8-b7cc-{request:012x}"));
            held["spec"]["containers"][0]["livenessProbe"]["failureThreshold"].as_u64().unwrap() - 2
        };
        assert_eq!((0..100).map(wait).collect::<BTreeSet<_>>(), expected.collect());
    }
}

#[test]
fn a_held_pod_is_the_original_again_once_its_backup_is_restored() {
    let recorded = corpus::recorded().into_iter().map(|(_, pod)| pod);
    for pod in recorded.chain([pods::sized(22_000, 3)]).map(holdable) {
        let mut held = hold(&pod, 600, "first");
        assert_eq!(hold(&held, 600, "second"), held);
        let backup = held["metadata"]["annotations"][BACKUP].as_str().unwrap_or("[]");
        for entry in serde_json::from_str::<Vec<Value>>(backup).unwrap() {
            let mut containers = held["spec"]["containers"].as_array_mut().unwrap().iter_mut();
            let probe =
                &mut containers.find(|it| it["name"] == entry["name"]).unwrap()["livenessProbe"];
            let threshold = &entry["livenessProbe"]["failureThreshold"];
            *probe = merged(probe.take(), &json!({"failureThreshold": threshold}));
            assert_eq!(*probe, entry["livenessProbe"]);
        }
        let marks = json!({"metadata": {"annotations": {BACKUP: null}, "labels": {"podwright.io/liveness": null}}});
        assert_eq!(merged(held, &marks), merged(pod, &marks));
    }
}
