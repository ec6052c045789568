//! The steps of `docs/migration.md`, with the records compared before and after.

use std::process::Command;

use podwright_tests::{
    peers,
    plane::{chart, eventually},
    program, stdout,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::{
    cluster::{Cluster, ZONE, named},
    kruise::{assert_returns, cluster, install, records, run_pinned, state, with_our_policy},
};

const CRD: &str = "crd/persistentpodstates.apps.kruise.io";

fn kubectl(cluster: &Cluster, line: &str) {
    peers::run(&cluster.plane, "kubectl", &line.split(' ').collect::<Vec<_>>());
}

/// The chart's hook is a Job, which no kubelet here would run.
fn uninstall_openkruise(cluster: &Cluster) {
    peers::run(&cluster.plane, "helm", &["uninstall", "kruise", "--no-hooks"]);
}

fn podwright(cluster: &Cluster) -> Command {
    let mut command = program("podwright");
    command.env("KUBECONFIG", &cluster.plane.kubeconfig);
    command
}

pub fn openkruise_installed_second_takes_over_the_records() {
    let cluster = cluster();
    let ours = cluster.deploy(json!({}));
    let before = run_pinned(&cluster, "apps/v1");
    let uid = || cluster.plane.api.get(&state())["metadata"]["uid"].take();
    let same = uid();

    let _manager = install(&cluster, &["--take-ownership", "--force-conflicts"]);
    // Helm has dropped the annotation that keeps the CRD.
    let kubeconfig = format!("--kubeconfig={}", cluster.plane.kubeconfig.display());
    let refusal = chart::helm("upgrade", &json!({}), &[&kubeconfig]).unwrap_err();
    assert_eq!(
        refusal.trim_end().split_once("first run: ").unwrap().1,
        format!("kubectl annotate --overwrite {CRD} helm.sh/resource-policy=keep")
    );
    kubectl(&cluster, &format!("annotate --overwrite {CRD} helm.sh/resource-policy=keep"));
    drop(ours);
    let ours = cluster.deploy(json!({}));
    assert!(ours.placement_controller.is_none());
    assert_eq!((uid(), records(&cluster)), (same, before));
    assert_returns(&cluster, 1);
}

pub fn leaving_openkruise_keeps_the_records() {
    let cluster = cluster();
    let api = &cluster.plane.api;
    let manager = install(&cluster, &[]);
    let before = run_pinned(&cluster, "apps/v1");
    let uid = || api.get(&state())["metadata"]["uid"].take();
    let same = uid();

    let ours = cluster.deploy(with_our_policy());
    kubectl(&cluster, &format!("annotate {CRD} helm.sh/resource-policy=keep"));
    // Here the manager has aimed its webhooks at a URL, which Helm cannot merge with their Service.
    drop(manager);
    kubectl(
        &cluster,
        "delete mutatingwebhookconfiguration/kruise-mutating-webhook-configuration validatingwebhookconfiguration/kruise-validating-webhook-configuration",
    );
    peers::kruise::helm(
        &cluster.plane,
        "upgrade",
        &["--reuse-values", "--set=crds.managed=false", "--force-conflicts"],
    );
    uninstall_openkruise(&cluster);
    // Pods are placed all through, even while no controller records.
    assert_returns(&cluster, 1);

    kubectl(
        &cluster,
        &format!(
            "annotate --overwrite {CRD} meta.helm.sh/release-name=podwright meta.helm.sh/release-namespace=podwright"
        ),
    );
    kubectl(
        &cluster,
        "label persistentpodstate --namespace=shop db app.kubernetes.io/managed-by=podwright-controller",
    );
    drop(ours);
    let _ours = cluster.deploy(with_our_policy());
    assert_eq!((uid(), records(&cluster)), (same, before));
    assert_returns(&cluster, 1);

    // Our controller now follows the workload's annotations.
    let annotations = json!({"kruise.io/preferred-persistent-topology": null});
    api.patch(
        &named("apps/v1", "StatefulSet", "db"),
        json!({"metadata": {"annotations": annotations}}),
    );
    let node = cluster.running(2)[0]["spec"]["nodeName"].clone();
    eventually(json!({ZONE: node}), || records(&cluster)["db-0"]["nodeTopologyLabels"].take());
}

pub fn saved_records_outlive_a_plain_uninstall() {
    let cluster = cluster();
    let api = &cluster.plane.api;
    let manager = install(&cluster, &[]);
    let before = run_pinned(&cluster, "apps/v1");
    let saved = stdout(podwright(&cluster).args(["pins", "save"]), "");

    // The annotation alone does not keep the CRD.
    kubectl(&cluster, &format!("annotate {CRD} helm.sh/resource-policy=keep"));
    uninstall_openkruise(&cluster);
    drop(manager);
    eventually(1, || cluster.all("apiextensions.k8s.io/v1", "CustomResourceDefinition").len());
    assert_eq!(records(&cluster), Value::Null);

    // With no Pod to record, only the saved file knows the places.
    let set = named("apps/v1", "StatefulSet", "db");
    let spec = api.get(&set);
    api.delete(&set, "Background");
    cluster.running(0);
    let _ours = cluster.deploy(json!({}));
    stdout(podwright(&cluster).args(["pins", "restore", "-"]), &saved);
    assert_eq!(records(&cluster), before);
    api.create(&podwright_tests::merged(
        spec,
        &json!({"metadata": {"uid": null, "resourceVersion": null}}),
    ));
    for pod in cluster.running(2) {
        let record = &before[crate::cluster::name_of(&pod)];
        assert_eq!(pod["spec"]["nodeSelector"], json!({ZONE: record["nodeName"]}));
    }
}
