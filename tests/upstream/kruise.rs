//! podwright beside OpenKruise's manager, and each half of ours with its other half.

use podwright_tests::{
    merged,
    peers::{Peer, kruise},
    plane::eventually,
    pods::{BACKUP, LIVENESS},
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::cluster::{Cluster, ZONE, named, workload};

const HOST: &str = "kubernetes.io/hostname";
const ADVANCED: &str = "apps.kruise.io/v1beta1";

pub fn cluster() -> Cluster {
    let mut cluster = Cluster::start(json!({}), &["a", "b"]);
    cluster.plane.start_scheduler();
    cluster
}

pub fn install(cluster: &Cluster, arguments: &[&str]) -> Peer {
    kruise::helm(&cluster.plane, "install", arguments);
    kruise::start(&cluster.plane, &[])
}

pub fn state() -> Value {
    named("apps.kruise.io/v1alpha1", "PersistentPodState", "db")
}

pub fn records(cluster: &Cluster) -> Value {
    cluster.plane.api.get(&state())["status"]["podStates"].take()
}

/// Creates StatefulSet `db`, pinned by zone and preferring its Node. Gives the records, once they are right.
#[track_caller]
pub fn run_pinned(cluster: &Cluster, api_version: &str) -> Value {
    let set = workload(
        api_version,
        "StatefulSet",
        "db",
        json!({"metadata": {"annotations": {
            "kruise.io/auto-generate-persistent-pod-state": "true",
            "kruise.io/required-persistent-topology": ZONE, "kruise.io/preferred-persistent-topology": HOST,
        }}}),
    );
    // The API server takes a moment to follow OpenKruise's webhooks to their address.
    eventually(Ok::<_, String>(()), || cluster.plane.api.try_create(&set).map(drop));
    let record = |pod: &Value| {
        let node = &pod["spec"]["nodeName"];
        json!({"nodeName": node, "nodeTopologyLabels": {ZONE: node, HOST: node}})
    };
    let pods = cluster.running(2);
    let expected = json!({"db-0": record(&pods[0]), "db-1": record(&pods[1])});
    eventually(expected.clone(), || records(cluster));
    expected
}

/// Deletes `db-0`, and checks that it comes back pinned, with its preferred term so many `times`.
#[track_caller]
pub fn assert_returns(cluster: &Cluster, times: usize) {
    let (api, old) = (&cluster.plane.api, cluster.running(2).remove(0));
    api.delete(&old, "Background");
    let (new, node) = (cluster.running(2).remove(0), &old["spec"]["nodeName"]);
    let term = json!({"weight": 100, "preference": {"matchExpressions": [{"key": HOST, "operator": "In", "values": [node]}]}});
    assert_eq!(
        json!([new["spec"]["nodeName"], new["spec"]["nodeSelector"], new["spec"]["affinity"]]),
        json!([node, {ZONE: node}, {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": vec![term; times]}}])
    );
}

pub fn with_our_policy() -> Value {
    json!({"policies": {"persistentPodState": {"enabled": true}}})
}

pub fn our_defaults_leave_placement_to_it() {
    let cluster = cluster();
    let api = &cluster.plane.api;
    let _manager = install(&cluster, &[]);
    let ours = cluster.deploy(json!({}));
    assert!(ours.placement_controller.is_none());
    run_pinned(&cluster, ADVANCED);
    assert_returns(&cluster, 1);

    // A kind that only OpenKruise's list names.
    let list = json!({"workloads": [{"group": "apps.kruise.io", "version": "v1alpha1", "kind": "CloneSet"}]});
    api.create(&json!({
        "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "kruise-system", "name": "kruise-configuration"},
        "data": {"PPS_Watch_Custom_Workload_WhiteList": list.to_string()},
    }));
    let custom = merged(
        state(),
        &json!({"metadata": {"name": "web"}, "spec": {
            "targetRef": {"apiVersion": "apps.kruise.io/v1alpha1", "kind": "CloneSet", "name": "web"},
            "requiredPersistentTopology": {"nodeTopologyKeys": [ZONE]},
        }}),
    );
    eventually(Ok::<_, String>(()), || api.dry_run(&custom).map(drop));

    // What the default avoids.
    drop(ours);
    let ours = cluster.deploy(with_our_policy());
    assert_returns(&cluster, 2);
    assert!(api.dry_run(&custom).unwrap_err().contains("persistent-pod-state: "));

    drop(ours);
    let _ours = cluster.deploy(json!({}));
    api.delete(&named(ADVANCED, "StatefulSet", "db"), "Background");
    cluster.running(0);
    a_clone_set_gets_its_class_and_held_probes(&cluster);
}

fn a_clone_set_gets_its_class_and_held_probes(cluster: &Cluster) {
    let api = &cluster.plane.api;
    api.create(&json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "high"}, "value": 1000}));
    api.patch(
        &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}),
        json!({"metadata": {"labels": {"theatre-priority-injector": "high"}}}),
    );
    let template = json!({"metadata": {"annotations": {LIVENESS: "true"}}});
    let set = api.create(&workload(
        "apps.kruise.io/v1alpha1",
        "CloneSet",
        "web",
        json!({"spec": {"template": template}}),
    ));
    let probe = &set["spec"]["template"]["spec"]["containers"][0]["livenessProbe"];
    for pod in cluster.running(2) {
        let backup: Value =
            serde_json::from_str(pod["metadata"]["annotations"][BACKUP].as_str().unwrap()).unwrap();
        assert_eq!(
            json!([
                pod["spec"]["priority"],
                pod["metadata"]["labels"]["podwright.io/liveness"],
                backup
            ]),
            json!([1000, "held", [{"name": "app", "livenessProbe": probe}]])
        );
    }
    // OpenKruise takes the changed Pods as up to date, and does not replace them.
    eventually(json!(2), || api.get(&set)["status"]["updatedReadyReplicas"].take());
}

pub fn our_policy_places_by_its_records() {
    let cluster = cluster();
    let _manager = install(&cluster, &["--set=featureGates=PodWebhook=false"]);
    let ours = cluster.deploy(with_our_policy());
    assert!(ours.placement_controller.is_none());
    run_pinned(&cluster, ADVANCED);
    assert_returns(&cluster, 1);
}

pub fn its_webhook_places_by_our_records() {
    let cluster = cluster();
    let api = &cluster.plane.api;
    kruise::helm(&cluster.plane, "install", &[]);
    // Its recording has no switch, so it loses the right to write PersistentPodStates.
    let role = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "kruise-manager-role"}});
    let mut rules = api.get(&role)["rules"].take();
    for rule in rules.as_array_mut().unwrap() {
        if let Some(resources) = rule["resources"].as_array_mut() {
            let ours = resources
                .iter_mut()
                .filter(|it| it.as_str().unwrap().starts_with("persistentpodstates"));
            ours.for_each(|resource| *resource = "none".into());
        }
    }
    let reading = json!({"apiGroups": ["apps.kruise.io"], "resources": ["persistentpodstates"], "verbs": ["get", "list", "watch"]});
    rules.as_array_mut().unwrap().push(reading);
    api.patch(&role, json!({"rules": rules}));
    let manager = kruise::start(&cluster.plane, &[]);

    let _ours = cluster.deploy(json!({"controller": {"enabled": true}, "policies": {"persistentPodState": {"enabled": false}}}));
    run_pinned(&cluster, ADVANCED);
    assert_eq!(
        api.get(&state())["metadata"]["labels"],
        json!({"app.kubernetes.io/managed-by": "podwright-controller"})
    );
    eventually(true, || {
        manager.process.log().contains("cannot update resource \\\"persistentpodstates/status")
    });
    assert_returns(&cluster, 1);
}
