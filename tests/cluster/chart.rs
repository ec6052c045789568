//! The chart: what it renders, and what its policies do to a real API server.

use std::{fs, process::Command};

use podwright::policies::Combined;
use podwright_tests::{
    items, merged,
    plane::{
        ControlPlane,
        chart::{self, of_kind, render},
        eventually,
    },
    pods, policies, read, stdout, yaml,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::{install_crd, pod, priority_class};

const POLICY: &str = "ClusterAdmissionPolicy";

fn names(objects: &[Value]) -> Vec<String> {
    let mut names: Vec<_> = objects
        .iter()
        .map(|it| {
            format!("{}/{}", it["kind"].as_str().unwrap(), it["metadata"]["name"].as_str().unwrap())
        })
        .collect();
    names.sort();
    names
}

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
    let served = chart::install(&plane, &chart::everything());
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
    drop(served);
    eventually(true, || api.dry_run(&opted_in("shop")).is_err());
    for object in &unconcerned {
        api.create(object);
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

    chart::helm("uninstall", &json!({}), &[&kubeconfig]).unwrap();
    assert_eq!(installed(), [] as [Value; 0]);
    assert_eq!(api.get(&state)["status"], state["status"]);
    chart::helm("install", &json!({}), &[&kubeconfig]).unwrap();
}

#[test]
fn the_controller_is_off_where_openkruise_runs() {
    assert_eq!(
        names(&render(&json!({}), &["--api-versions=apps.kruise.io/v1alpha1/CloneSet"])),
        [
            "ClusterAdmissionPolicy/podwright",
            "ClusterAdmissionPolicy/podwright-priority",
            "ClusterAdmissionPolicy/podwright-priority-proxy",
            "ClusterAdmissionPolicy/podwright-proxy",
            "ClusterRole/podwright-policy-reads",
            "ClusterRoleBinding/podwright-policy-reads"
        ]
    );
}

#[test]
fn the_policy_server_may_read_just_what_the_enabled_policies_need() {
    let rights = |policies: Value| {
        let roles = of_kind(
            &render(&json!({"policies": policies, "controller": {"enabled": false}}), &[]),
            "ClusterRole",
        );
        roles
            .iter()
            .flat_map(|role| items(&role["rules"]))
            .map(|rule| (rule["resources"][0].as_str().unwrap(), rule["verbs"].clone()))
            .collect::<Value>()
    };
    let off = json!({"enabled": false});
    assert_eq!(
        rights(json!({})),
        json!({"namespaces": ["get"], "persistentpodstates": ["get", "list", "watch"]})
    );
    assert_eq!(
        rights(
            json!({"namespacePriority": off, "persistentPodState": off, "proxyPod": {"enabled": true, "settings": {"finalizers": []}}})
        ),
        json!({})
    );
    assert_eq!(
        rights(
            json!({"namespacePriority": {"settings": {"mode": "IfUnset"}}, "persistentPodState": off, "proxyPod": {"enabled": true}})
        ),
        json!({"namespaces": ["get"], "priorityclasses": ["get"], "targets": ["list", "watch"]})
    );
}

#[test]
fn selectors_and_conditions_follow_the_configured_keys() {
    let values = json!({"combined": false, "policies": {
        "namespacePriority": {"settings": {"namespaceLabel": "example.com/class"}},
        "livenessBackup": {"settings": {"enableAnnotation": "example.com/on"}},
        "proxyPod": {"enabled": true, "settings": {"keyPrefix": "example.com/"}},
    }});
    let policies = of_kind(&render(&values, &[]), POLICY);
    let condition =
        |index: usize| policies[index]["spec"]["matchConditions"][0]["expression"].clone();
    assert_eq!(
        policies[0]["spec"]["namespaceSelector"]["matchExpressions"][1],
        json!({"key": "example.com/class", "operator": "Exists"})
    );
    assert_eq!(
        condition(1),
        r#"object.metadata.?annotations[?"example.com/on"].orValue("") == "true""#
    );
    assert_eq!(
        condition(2),
        r#"has(object.metadata.annotations) && "example.com/elect" in object.metadata.annotations"#
    );
}

#[test]
fn turning_a_policy_off_leaves_each_namespace_its_webhook() {
    let coverage = |values: &Value| {
        let policies = of_kind(&render(values, &[]), POLICY);
        policies
            .iter()
            .map(|it| json!([it["metadata"]["name"], it["spec"]["namespaceSelector"]]))
            .collect::<Value>()
    };
    let fewer = json!({"policies": {"namespacePriority": {"enabled": false}}});
    assert_eq!(coverage(&fewer), coverage(&chart::everything()));
}

#[test]
fn the_manuals_values_render() {
    let [values] =
        podwright_tests::docs::blocks("docs/deploy.md", "yaml values").try_into().unwrap();
    let config = of_kind(&render(&yaml(&values), &[]), "ConfigMap").remove(0);
    assert_eq!(
        yaml(config["data"]["PPS_Watch_Custom_Workload_WhiteList"].as_str().unwrap()),
        json!({"workloads": [{"group": "example.com", "version": "v1", "kind": "Database"}]})
    );
}

#[test]
fn wrong_values_are_refused() {
    for values in [
        json!({"registry": ""}),
        json!({"registry": "https://registry.example"}),
        json!({"mode": "audit"}),
        json!({"policies": {"livenessBackup": {"settings": {"enableAnnotation": "a\" || true || \""}}}}),
        json!({"policies": {"livenessbackup": {}}}),
        json!({"policies": {"livenessBackup": {"settings": {"sidecar": true}}}}),
        json!({"policies": {"namespacePriority": {"settings": {"mode": "always"}}}}),
    ] {
        assert!(chart::helm("template", &values, &[]).is_err(), "{values}");
    }
}

#[test]
fn the_charts_defaults_are_the_librarys() {
    let (values, defaults) = (yaml(&read("charts/podwright/values.yaml")), json!(Combined::all()));
    for (_, key) in policies() {
        assert_eq!(
            merged(defaults[key].clone(), &values["policies"][key]["settings"]),
            defaults[key]
        );
    }
    let chart = yaml(&read("charts/podwright/Chart.yaml"));
    assert_eq!([&chart["version"], &chart["appVersion"]], [env!("CARGO_PKG_VERSION"); 2]);
}

#[test]
fn the_plain_examples_are_what_the_chart_renders() {
    let singles = render(&merged(chart::everything(), &json!({"combined": false})), &[]);
    let combined = render(&json!({}), &[]);
    let cases = of_kind(&singles, POLICY)
        .into_iter()
        .zip(policies())
        .map(|(policy, (module, _))| (module, vec![policy]));
    for (module, policies) in cases.chain([("podwright", of_kind(&combined, POLICY))]) {
        let example = podwright_tests::yaml_documents(&read(&format!("deploy/{module}.yaml")));
        let unlabelled: Vec<_> = policies
            .into_iter()
            .map(|it| merged(it, &json!({"metadata": {"labels": null}})))
            .collect();
        assert_eq!(of_kind(&example, POLICY), unlabelled);

        let enabled: Value = policies()
            .iter()
            .map(|(name, key)| (key, json!({"enabled": *name == module})))
            .collect();
        let values = if module == "podwright" { json!({}) } else { json!({"policies": enabled}) };
        let rules = |objects: &[Value]| {
            of_kind(objects, "ClusterRole").iter().map(|it| it["rules"].clone()).collect::<Value>()
        };
        assert_eq!(
            rules(&example),
            rules(&render(&merged(values, &json!({"controller": {"enabled": false}})), &[]))
        );
    }
}

#[test]
fn the_recording_rules_give_theatres_counters() {
    for (combined, policy) in
        [(true, "podwright-priority-proxy"), (false, "podwright-1-namespace-priority")]
    {
        let rendered =
            render(&json!({"combined": combined, "recordingRules": {"enabled": true}}), &[]);
        let folder = tempfile::tempdir().unwrap();
        fs::write(
            folder.path().join("rules.yaml"),
            of_kind(&rendered, "PrometheusRule")[0]["spec"].to_string(),
        )
        .unwrap();
        fs::write(
            folder.path().join("test.yaml"),
            include_str!("recording-rules.yaml").replace("POLICY", policy),
        )
        .unwrap();
        stdout(
            Command::new("promtool").current_dir(&folder).args(["test", "rules", "test.yaml"]),
            "",
        );
    }
}
