//! `podwright status`. The test plays Kubewarden's controller, and the kubelets of our own Pods.

use podwright_tests::{
    docs, merged,
    plane::{ControlPlane, chart, eventually},
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::{podwright, priority_class};

const ROLLOUT: &str = "see the rollout and the log of the policy server's Deployment";

fn named(api_version: &str, kind: &str, namespace: Option<&str>, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": namespace, "name": name}})
}

/// The exit code, and each line that failed.
fn failures(plane: &ControlPlane, flags: &str) -> (i32, Vec<String>) {
    let (code, out, _) = podwright(&plane.kubeconfig, &format!("status{flags}"), "");
    let lines = out.lines().filter_map(|line| line.strip_prefix("FAIL"));
    (code, Vec::from_iter(lines.map(|line| Vec::from_iter(line.split_whitespace()).join(" "))))
}

#[test]
fn status_fails_while_the_policies_can_change_no_pod() {
    let plane = ControlPlane::start();
    let values = json!({"mode": "monitor", "controller": {"enabled": false}, "policies": {"persistentPodState": {"enabled": false}}});
    let _served = chart::install(&plane, &values);
    let mut server = chart::of_kind(&chart::render(&json!({}), &[]), "Deployment").remove(0);
    server["metadata"] = json!({"namespace": "kubewarden", "name": "policy-server-default"});
    server["spec"]["template"]["spec"]["serviceAccountName"] = "policy-server".into();
    plane.api.create(&server);
    plane.api.create_namespace("shop", json!({}));
    for (flags, cause) in [
        (
            " -n shop",
            "the policies only monitor them, so no Pod is changed; when you are ready, set the chart's mode to protect",
        ),
        (
            " -n kube-system",
            "no policy selects any that was tried; check their labels, and the chart's namespaceSelector and excludedNamespaces",
        ),
    ] {
        eventually((1, vec![format!("namespaces {cause}")]), || failures(&plane, flags));
    }
}

#[test]
fn status_tells_what_is_in_force_and_how_to_mend_the_rest() {
    let plane = ControlPlane::start();
    let api = &plane.api;
    let objects = chart::create(&plane, &json!({}));
    api.create_namespace("shop", json!({"theatre-priority-injector": "high"}));
    // No policy acts here, so this class need not exist.
    let stale = json!({"metadata": {"labels": {"theatre-priority-injector": "gone"}}});
    api.patch(&named("v1", "Namespace", None, "kube-system"), stale);
    api.create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": "default"}}));
    let status = |flags: &str| podwright(&plane.kubeconfig, &format!("status{flags}"), "");
    let failures = || failures(&plane, "");
    let fails_with = |lines: &[&str]| {
        eventually((1, Vec::from_iter(lines.iter().map(ToString::to_string))), failures)
    };

    fails_with(&[
        "rights PolicyServer default has no Deployment; install Kubewarden's default one, or set the chart's kubewarden.policyServer",
        "classes namespace shop names PriorityClass high, which does not exist; create it, or mend the label",
        "controller no Pod is ready; see: kubectl logs -n podwright deployment/podwright-controller",
        "guard no Pod is ready; see: kubectl logs -n podwright deployment/podwright-guard",
    ]);
    api.create(&priority_class("high", 1, json!({})));
    for name in ["podwright-controller", "podwright-guard"] {
        api.patch_status(
            &named("apps/v1", "Deployment", Some("podwright"), name),
            json!({"replicas": 1, "readyReplicas": 1}),
        );
    }
    let mut server = chart::of_kind(&objects, "Deployment").remove(0);
    server["metadata"] = json!({"namespace": "kubewarden", "name": "policy-server-default"});
    api.create(&merged(
        server.clone(),
        &json!({"spec": {"template": {"spec": {"serviceAccountName": "other"}}}}),
    ));
    fails_with(&[
        "rights account kubewarden/other may not get namespaces, get nodes, get persistentpodstates, list persistentpodstates, \
         watch persistentpodstates; set the chart's kubewarden.namespace and kubewarden.serviceAccount to it",
        "kubelets no guard holds Lease podwright/podwright-guard; see: kubectl logs -n podwright deployment/podwright-guard",
    ]);

    api.patch(
        &server,
        json!({"spec": {"template": {"spec": {"serviceAccountName": "policy-server"}}}}),
    );
    let report = |it: Value| json!({"metadata": {"annotations": {"podwright.io/kubelets": it.to_string()}}, "spec": {"renewTime": "2999-01-01T00:00:00.000000Z"}});
    let lease = named("coordination.k8s.io/v1", "Lease", Some("podwright"), "podwright-guard");
    api.create(&merged(
        lease.clone(),
        &report(json!({"read": 2, "unreadable": 1, "example": "Node a: the cause; the remedy"})),
    ));
    let silent = format!(
        "it did not answer a dry run, so it is not active or its server is down; {ROLLOUT}"
    );
    fails_with(&[
        &format!("policy podwright {silent}"),
        &format!("policy podwright-priority {silent}"),
        "kubelets the guard cannot read 1 kubelet(s), such as that of Node a: the cause; the remedy",
    ]);

    api.patch(&lease, report(json!({"read": 3, "unreadable": 0})));
    let _served = chart::serve(&plane, &objects);
    let [example] = docs::blocks("docs/troubleshooting.md", "console cluster").try_into().unwrap();
    assert_eq!(
        status(""),
        (0, example.strip_prefix("$ podwright status\n").unwrap().to_owned(), String::new())
    );
    assert_eq!(
        status(" -n absent"),
        (1, String::new(), "error: namespace absent does not exist\n".to_owned())
    );
    assert_eq!(api.list(&json!({"apiVersion": "v1", "kind": "Pod"})), [] as [Value; 0]);

    // As in an upgrade, the object has new settings while the old server still answers.
    let policy = named("policies.kubewarden.io/v1", "ClusterAdmissionPolicy", None, "podwright");
    api.patch(&policy, json!({"spec": {"settings": {"livenessBackup": {"sidecars": true}}}}));
    fails_with(&[&format!(
        "policy podwright its present settings are not in force yet; wait, or {ROLLOUT}"
    )]);
    api.patch(&policy, json!({"spec": {"settings": {"livenessBackup": {"sidecars": null}}}}));

    for kind in ["CustomResourceDefinition", "ValidatingAdmissionPolicyBinding"] {
        api.delete(&chart::of_kind(&objects, kind)[0], "Background");
    }
    fails_with(&[
        "CRD the cluster has no PersistentPodState CRD; podwright's chart installs it with the controller",
        "outages no ValidatingAdmissionPolicy makes recorded Pods wait for the policy server; apply the chart again",
    ]);
}
