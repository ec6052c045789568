//! Which Pods wait while no policy answers.

use podwright_tests::{
    merged,
    plane::{Api, ControlPlane, Served, chart, eventually},
    pods, read, yaml_documents,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::pod;

const REMEDY: &str =
    "The policy server is down, or podwright's policy is not active yet; run `podwright status`";

fn of_set(namespace: &str, name: &str, patch: Value) -> Value {
    let set = name.rsplit_once('-').unwrap().0;
    let owner = json!({"apiVersion": "apps.kruise.io/v1beta1", "kind": "StatefulSet", "name": set, "uid": "1", "controller": true});
    let metadata = json!({"metadata": {"labels": {"statefulset.kubernetes.io/pod-name": name}, "ownerReferences": [owner]}});
    pod(namespace, name, merged(metadata, &patch))
}

/// Namespace `plain` has the record of `db-0`, and `electing` may elect Pods.
fn cluster() -> ControlPlane {
    let plane = ControlPlane::with_usual_objects();
    plane.api.create_namespace("electing", json!({"multicluster-scheduler": "enabled"}));
    let state =
        merged(pods::usual("PersistentPodState"), &json!({"metadata": {"namespace": "plain"}}));
    plane.api.patch_status(&plane.api.create(&state), state["status"].clone());
    plane
}

fn recorded() -> Value {
    of_set("plain", "db-0", json!({}))
}

fn elected(namespace: &str) -> Value {
    pod(namespace, "elected", json!({"metadata": {"annotations": {pods::ELECT: ""}}}))
}

fn assert_only_recorded_and_elected_pods_wait(api: &Api) {
    let refusal = |pod: &str, check: &str, why: &str| {
        Err::<Value, _>(format!(
            "pods \"{pod}\" is forbidden: ValidatingAdmissionPolicy 'podwright-{check}-pods' with binding \
             'podwright-{check}-pods' denied request: {why} {REMEDY}"
        ))
    };
    eventually(
        refusal(
            "db-0",
            "recorded",
            "podwright has a record of where this Pod must run, but has not placed the Pod.",
        ),
        || api.dry_run(&recorded()),
    );
    eventually(
        refusal(
            "elected",
            "elected",
            "This Pod is elected to run in another cluster, but podwright has not made it a proxy.",
        ),
        || api.dry_run(&elected("electing")),
    );
    let other_kind = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db", "uid": "1", "controller": true});
    for bystander in [
        of_set("plain", "db-1", json!({})),
        of_set("plain", "registry-0", json!({})),
        of_set("electing", "db-0", json!({})),
        of_set("plain", "db-0", json!({"metadata": {"ownerReferences": [other_kind]}})),
        of_set("plain", "web-0", json!({"metadata": {"annotations": {pods::LIVENESS: "true"}}})),
        elected("plain"),
        pod("electing", "bare", json!({})),
    ] {
        let admitted = api.dry_run(&bystander).unwrap();
        assert_eq!(admitted["metadata"]["annotations"], bystander["metadata"]["annotations"]);
    }
}

fn assert_both_are_handled(api: &Api) {
    assert_eq!(api.dry_run(&recorded()).unwrap()["spec"]["nodeSelector"], json!({"zone": "a"}));
    assert_eq!(
        api.dry_run(&elected("electing")).unwrap()["spec"]["schedulerName"],
        "admiralty-proxy"
    );
}

fn assert_who_waits_for_a_server_that_is_down(api: &Api, served: Served) {
    assert_both_are_handled(api);
    let with_class = pod("shop", "bare", json!({}));
    assert_eq!(api.dry_run(&with_class).unwrap()["spec"]["priority"], 1000);
    drop(served);
    assert_only_recorded_and_elected_pods_wait(api);
    let refusal = api.dry_run(&with_class).unwrap_err();
    assert!(
        refusal.starts_with(
            "Internal error occurred: failed calling webhook \"clusterwide-podwright-"
        ),
        "{refusal}"
    );
}

#[test]
fn no_pod_gets_out_unplaced_through_an_install_a_change_of_combined_or_an_outage() {
    let plane = cluster();
    let api = &plane.api;
    let values = merged(chart::everything(), &json!({"controller": {"installCRD": false}}));
    let objects = chart::create(&plane, &values);
    assert_only_recorded_and_elected_pods_wait(api);

    let single = chart::render(&merged(values, &json!({"combined": false})), &[]);
    let served = chart::serve(&plane, &single);
    assert_both_are_handled(api);
    served.withdraw(api);
    assert_only_recorded_and_elected_pods_wait(api);

    assert_who_waits_for_a_server_that_is_down(api, chart::serve(&plane, &objects));
}

#[test]
fn the_plain_manifests_make_the_same_pods_wait() {
    let plane = cluster();
    chart::prepare(&plane);
    let manifests =
        podwright_tests::policies().map(|(name, _)| read(&format!("deploy/{name}.yaml")));
    let objects: Vec<_> =
        manifests.flat_map(|text| yaml_documents(&text)).map(|it| plane.api.create(&it)).collect();
    assert_who_waits_for_a_server_that_is_down(&plane.api, chart::serve(&plane, &objects));
}

#[test]
fn a_recorded_pod_of_a_custom_kind_waits_too() {
    let plane = cluster();
    let api = &plane.api;
    let kind = json!({"group": "", "version": "v1", "kind": "ReplicationController", "resource": "replicationcontrollers"});
    let values = json!({"controller": {"installCRD": false}, "policies": {"persistentPodState": {"settings": {"workloads": [kind]}}}});
    let target = json!({"apiVersion": "v1", "kind": "ReplicationController", "name": "old"});
    let state = merged(
        pods::usual("PersistentPodState"),
        &json!({"metadata": {"namespace": "plain", "name": "old"}, "spec": {"targetRef": target}}),
    );
    api.patch_status(&api.create(&state), state["status"].clone());
    let owner = merged(target, &json!({"uid": "1", "controller": true}));
    let custom = pod("plain", "db-0", json!({"metadata": {"ownerReferences": [owner]}}));

    let objects = chart::create(&plane, &values);
    eventually(true, || api.dry_run(&custom).is_err_and(|refusal| refusal.ends_with(REMEDY)));
    api.dry_run(&pod("plain", "db-0", json!({}))).unwrap();
    let _served = chart::serve(&plane, &objects);
    assert_eq!(api.dry_run(&custom).unwrap()["spec"]["nodeSelector"], json!({"zone": "a"}));
}
