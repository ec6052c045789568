//! What the chart does to a real API server.

use podwright_tests::{
    merged,
    plane::{
        ControlPlane,
        chart::{self, of_kind, render},
        eventually,
    },
    pods,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::{install_crd, names, pod, priority_class};

const POLICY: &str = "ClusterAdmissionPolicy";

fn opted_in(namespace: &str) -> Value {
    pods::opted_in(pod(namespace, "", json!({})))
}

#[test]
fn a_pod_makes_one_call_at_most_and_none_unless_a_policy_concerns_it() {
    let plane = ControlPlane::start();
    let api = &plane.api;
    let (priority, electing) = (
        json!({"theatre-priority-injector": "high"}),
        json!({"multicluster-scheduler": "enabled"}),
    );
    let both = merged(priority.clone(), &electing);
    for (name, labels) in [
        ("shop", &both),
        ("priority", &priority),
        ("electing", &electing),
        ("plain", &json!({"multicluster-scheduler": "no"})),
    ] {
        api.create_namespace(name, labels.clone());
    }
    api.patch(
        &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "kube-system"}}),
        json!({"metadata": {"labels": both}}),
    );
    api.create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": "kube-system"}}));
    api.create(&priority_class("high", 1000, json!({})));
    install_crd(api, "admiralty-target", podwright::admiralty::API_VERSION, "Target");
    install_crd(api, "admiralty-podchaperon", podwright::admiralty::API_VERSION, "PodChaperon");
    let _served = chart::install(&plane, &chart::everything());
    let [target, state] = ["Target", "PersistentPodState"].map(pods::usual);
    api.create(&target);
    api.create(&state);
    api.patch_status(&state, state["status"].clone());
    eventually(json!("a"), || {
        api.dry_run(&opted_in("shop")).unwrap()["spec"]["nodeSelector"]["zone"].take()
    });

    let calls =
        || api.metric("apiserver_admission_webhook_request_total", &["clusterwide-podwright"]);
    let outcome = |object: &Value| {
        let before = calls();
        let stored = api.dry_run(object).unwrap();
        let (metadata, spec) = (&stored["metadata"], &stored["spec"]);
        let applied = [
            ("priority", spec["priority"] == 1000),
            ("liveness", metadata["annotations"][pods::BACKUP].is_string()),
            ("proxy", metadata["annotations"][pods::MANIFEST].is_string()),
            ("target", metadata["finalizers"] == json!(["multicluster.admiralty.io/shop-west"])),
            ("zone", spec["nodeSelector"]["zone"] == "a"),
        ];
        (
            calls() - before,
            applied.iter().filter(|(_, yes)| *yes).map(|(name, _)| *name).collect::<Vec<_>>(),
        )
    };
    assert_eq!(
        outcome(&opted_in("shop")),
        (1, vec!["priority", "liveness", "proxy", "target", "zone"])
    );
    assert_eq!(outcome(&opted_in("priority")), (1, vec!["priority", "liveness"]));
    assert_eq!(outcome(&opted_in("electing")), (1, vec!["liveness", "proxy"]));
    assert_eq!(outcome(&opted_in("plain")), (1, vec!["liveness"]));
    assert_eq!(outcome(&pod("priority", "bare", json!({}))), (1, vec!["priority"]));
    let chaperon = json!({"metadata": {"namespace": "plain"}, "spec": {"priority": 1000}});
    assert_eq!(outcome(&merged(pods::chaperon(&pods::sized(0, 1)), &chaperon)), (1, vec![]));

    let owner = |kind, controller| json!({"apiVersion": "apps/v1", "kind": kind, "name": "web", "uid": kind, "controller": controller});
    let ordinary = json!({"metadata": {"annotations": {"note": "x", pods::LIVENESS: "false"}, "ownerReferences": [owner("ReplicaSet", true), owner("StatefulSet", false)]}});
    let unconcerned = [
        pod("plain", "bare", json!({})),
        pod("electing", "bare", json!({})),
        pod("electing", "ordinary", ordinary),
        pod("plain", "elected", json!({"metadata": {"annotations": {pods::ELECT: ""}}})),
        opted_in("kube-system"),
        opted_in("kubewarden"),
        opted_in("podwright"),
    ];
    for object in &unconcerned {
        assert_eq!(outcome(object), (0, vec![]), "{object}");
    }
}

#[test]
fn helm_installs_every_variant_and_an_uninstall_keeps_the_records() {
    let plane = ControlPlane::start();
    let api = &plane.api;
    chart::prepare(&plane);
    api.create_namespace("shop", json!({}));
    let kubeconfig = format!("--kubeconfig={}", plane.kubeconfig.display());
    chart::helm("install", &json!({}), &[&kubeconfig]).unwrap();
    let state = pods::usual("PersistentPodState");
    eventually(true, || api.try_create(&state).is_ok());
    api.patch_status(&state, state["status"].clone());

    let settings = json!({"policies": {
        "namespacePriority": {"settings": {"mode": "IfUnset"}}, "proxyPod": {"settings": {"clusterTargets": true}},
        "persistentPodState": {"settings": {"releaseWhenNodeGone": true, "workloads": [{"group": "", "version": "v1", "kind": "ReplicationController", "resource": "replicationcontrollers"}]}},
    }});
    let installed =
        || api.list(&json!({"apiVersion": "policies.kubewarden.io/v1", "kind": POLICY}));
    for variant in [settings, json!({"combined": false, "mode": "monitor"})] {
        let values = merged(chart::everything(), &variant);
        chart::helm("upgrade", &values, &[&kubeconfig]).unwrap();
        let rendered = of_kind(&render(&values, &[]), POLICY);
        assert_eq!(names(&installed()), names(&rendered));
        for policy in rendered {
            api.dry_run(&merged(policy, &json!({"metadata": {"name": "strictly"}}))).unwrap();
        }
    }

    // Every option for the Pods, which the API server checks strictly.
    chart::helm("upgrade", &crate::rendering::hardened(), &[&kubeconfig]).unwrap();

    chart::helm("uninstall", &json!({}), &[&kubeconfig]).unwrap();
    assert_eq!(installed(), [] as [Value; 0]);
    assert_eq!(api.get(&state)["status"], state["status"]);
    chart::helm("install", &json!({}), &[&kubeconfig]).unwrap();
}

#[test]
fn a_tenant_may_edit_persistent_pod_states_but_not_their_records() {
    let mut plane = ControlPlane::start();
    plane.start_component("kube-controller-manager", &["--controllers=clusterrole-aggregation"]);
    let api = &plane.api;
    chart::create(&plane, &json!({}));
    api.create_namespace("shop", json!({}));
    for role in ["view", "edit"] {
        api.create(&json!({
            "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding",
            "metadata": {"name": role, "namespace": "shop"},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role},
            "subjects": [{"kind": "User", "name": role}],
        }));
    }
    let may = |user, (verb, subresource)| {
        let what = json!({"namespace": "shop", "group": "apps.kruise.io", "resource": "persistentpodstates", "subresource": subresource, "verb": verb});
        let review = json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": {"user": user, "resourceAttributes": what}});
        api.create(&review)["status"]["allowed"] == true
    };
    let acts = [("list", ""), ("patch", ""), ("patch", "status"), ("update", "status")];
    eventually([[true, false, false, false], [true, true, false, false]], || {
        ["view", "edit"].map(|user| acts.map(|act| may(user, act)))
    });
}
