//! What the chart renders, without a cluster.

use std::{collections::BTreeSet, fs, process::Command};

use podwright::policies::Combined;
use podwright_tests::{
    docs, items, merged,
    plane::chart::{self, of_kind, render},
    policies, read, stdout, yaml, yaml_documents,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::names;

const POLICY: &str = "ClusterAdmissionPolicy";
const NOTE: &str = "a: {b} #c\u{85}\n";
const OPENKRUISE: &str = "--api-versions=apps.kruise.io/v1alpha1/CloneSet";

/// Values that use every option that needs no further CRD.
pub fn hardened() -> Value {
    json!({
        "commonLabels": {"team": "platform"}, "commonAnnotations": {"note": NOTE},
        "namespaceSelector": {"matchLabels": {"wave": "1"}, "matchExpressions": [{"key": "frozen", "operator": "DoesNotExist"}]},
        "networkPolicy": {"enabled": true, "metricsFrom": [{"namespaceSelector": {}}]},
        "guard": {"kubeletCA": "-----BEGIN CERTIFICATE-----\n"},
        "controller": {
            "replicas": 2, "logLevel": "debug", "priorityClassName": "high",
            "affinity": {"nodeAffinity": {}},
            "topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway"}],
            "podLabels": {"tier": "1"}, "podAnnotations": {"scrape": "true"},
        },
    })
}

/// The policies that are on, the checks that the API server makes, and the jobs that run.
fn parts(values: Value, arguments: &[&str]) -> Value {
    let objects = render(&values, arguments);
    let settings =
        of_kind(&objects, POLICY).into_iter().map(|mut it| it["spec"]["settings"].take());
    let keys: BTreeSet<_> =
        settings.flat_map(|it| it.as_object().unwrap().clone()).map(|it| it.0).collect();
    let kinds = ["ValidatingAdmissionPolicy", "Deployment", "CustomResourceDefinition"];
    json!([keys, names(&kinds.map(|kind| of_kind(&objects, kind)).concat())])
}

#[test]
fn each_part_comes_only_where_it_is_needed() {
    let (three, guard) = (
        ["livenessBackup", "namespacePriority", "persistentPodState"],
        "Deployment/podwright-guard",
    );
    let (crd, controller) = (
        "CustomResourceDefinition/persistentpodstates.apps.kruise.io",
        "Deployment/podwright-controller",
    );
    let check = "ValidatingAdmissionPolicy/podwright-recorded-pods";
    let liveness = |settings| json!({"policies": {"livenessBackup": {"settings": settings}}});
    assert_eq!(parts(json!({}), &[]), json!([three, [crd, controller, guard, check]]));
    assert_eq!(parts(json!({}), &[OPENKRUISE]), json!([three[..2], [guard]]));
    assert_eq!(
        parts(json!({"policies": {"persistentPodState": {"enabled": true}}}), &[OPENKRUISE]),
        json!([three, [guard, check]])
    );
    assert_eq!(
        parts(json!({"controller": {"enabled": true, "installCRD": false}}), &[OPENKRUISE]),
        json!([three, [controller, guard, check]])
    );
    assert_eq!(
        parts(liveness(json!({"probes": "Remove"})), &[]),
        json!([three, [crd, controller, check]])
    );
    let monitor = json!({"mode": "monitor", "guard": {"enabled": true}});
    assert_eq!(parts(monitor, &[]), json!([three, [crd, controller]]));
    assert_eq!(
        render(&json!({"enabled": false, "global": {"any": "thing"}}), &[]),
        [] as [Value; 0]
    );
}

#[test]
fn the_policy_server_may_read_just_what_the_enabled_policies_need() {
    let rights = |policies: Value| {
        let roles = of_kind(&render(&json!({"policies": policies}), &[]), "ClusterRole");
        let reads =
            roles.iter().filter(|role| role["metadata"]["name"] == "podwright-policy-reads");
        let rules = reads.flat_map(|role| items(&role["rules"]));
        rules
            .map(|rule| (rule["resources"][0].as_str().unwrap(), rule["verbs"].clone()))
            .collect::<Value>()
    };
    let off = json!({"enabled": false});
    assert_eq!(
        rights(json!({})),
        json!({"namespaces": ["get"], "nodes": ["get"], "persistentpodstates": ["get", "list", "watch"]})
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
        r#"object.metadata.?annotations[?"example.com/" + "elect"].hasValue()"#
    );
}

#[test]
fn turning_a_policy_off_leaves_each_namespace_its_webhook() {
    let coverage = |values: &Value| {
        let policies = of_kind(&render(values, &[]), POLICY).into_iter();
        policies
            .map(|it| json!([it["metadata"]["name"], it["spec"]["namespaceSelector"]]))
            .collect::<Value>()
    };
    let fewer = json!({"policies": {"namespacePriority": {"enabled": false}}});
    assert_eq!(coverage(&fewer), coverage(&json!({"policies": {"proxyPod": {"enabled": true}}})));
}

#[test]
fn common_values_reach_every_object_and_the_extra_selector_every_rule() {
    let on = json!({"enabled": true});
    let more =
        json!({"fullnameOverride": "pw", "podMonitor": on, "alerts": on, "recordingRules": on});
    for object in render(&merged(merged(hardened(), &chart::everything()), &more), &[]) {
        let (metadata, spec) = (&object["metadata"], &object["spec"]);
        assert_eq!(
            [&metadata["labels"]["team"], &metadata["annotations"]["note"]],
            ["platform", NOTE],
            "{object}"
        );
        let name = metadata["name"].as_str().unwrap();
        assert!(name.starts_with("pw") || object["kind"] == "CustomResourceDefinition", "{name}");
        let selector = match object["kind"].as_str().unwrap() {
            POLICY => &spec["namespaceSelector"],
            "ValidatingAdmissionPolicy" => &spec["matchConstraints"]["namespaceSelector"],
            _ => continue,
        };
        assert_eq!(
            items(&selector["matchExpressions"]).last_chunk().unwrap(),
            &[
                json!({"key": "wave", "operator": "In", "values": ["1"]}),
                json!({"key": "frozen", "operator": "DoesNotExist"})
            ]
        );
    }
}

#[test]
fn the_pods_take_their_options_and_everything_is_pinned_by_digest() {
    let [module, image] = ["a", "b"].map(|digit| format!("sha256:{}", digit.repeat(64)));
    let values = merged(
        hardened(),
        &json!({"digests": {"podwright": module, "podwright-controller": image}}),
    );
    let objects = render(&values, &[]);
    for policy in of_kind(&objects, POLICY) {
        assert_eq!(
            policy["spec"]["module"],
            format!("registry://{}/podwright@{module}", chart::REGISTRY)
        );
    }
    let deployment = of_kind(&objects, "Deployment").remove(0);
    let options = &values["controller"];
    let mut pod = deployment["spec"]["template"].clone();
    let container = pod["spec"]["containers"][0].take();
    assert_eq!(
        pod,
        json!({
            "metadata": {
                "labels": merged(deployment["metadata"]["labels"].clone(), &json!({"tier": "1"})),
                "annotations": {"note": NOTE, "scrape": "true"},
            },
            "spec": {
                "serviceAccountName": "podwright-controller", "containers": [null], "priorityClassName": "high",
                "affinity": options["affinity"], "topologySpreadConstraints": options["topologySpreadConstraints"],
                "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
            },
        })
    );
    assert_eq!(
        json!([container["image"], container["args"]]),
        json!([
            format!("{}/podwright-controller@{image}", chart::REGISTRY),
            [
                "--jobs=placement",
                "--listen=:8080",
                "--log=debug",
                "--config-map=podwright/podwright-controller"
            ],
        ])
    );
    assert_eq!(
        names(&of_kind(&objects, "PodDisruptionBudget")),
        ["PodDisruptionBudget/podwright-controller", "PodDisruptionBudget/podwright-guard"]
    );
}

#[test]
fn the_manuals_values_render() {
    let examples: Vec<_> =
        docs::pages().iter().flat_map(|page| docs::blocks(page, "yaml values")).collect();
    assert!(!examples.is_empty());
    for values in examples {
        assert_ne!(render(&yaml(&values), &[]), render(&json!({}), &[]), "{values}");
    }
}

/// The JSON pointer of each value below `at`, down to the policies' settings.
fn pointers(values: &Value, at: &str) -> Vec<String> {
    let members = values.as_object().into_iter().flatten().filter(|_| !at.ends_with("/settings"));
    let with_those_below = |(key, value): (&String, &Value)| {
        let pointer = format!("{at}/{key}");
        pointers(value, &pointer).into_iter().chain([pointer])
    };
    members.flat_map(with_those_below).collect()
}

#[test]
fn a_key_with_no_value_is_as_good_as_empty_or_is_refused_by_name() {
    let (defaults, usual) = (yaml(&read("charts/podwright/values.yaml")), render(&json!({}), &[]));
    for pointer in pointers(&defaults, "") {
        let values = pointer.rsplit('/').take_while(|key| !key.is_empty());
        let values = values.fold(Value::Null, |inner, key| json!({key: inner}));
        let is_empty = [json!({}), json!([])].contains(defaults.pointer(&pointer).unwrap());
        match chart::helm("template", &values, &[]) {
            Ok(text) if is_empty => assert_eq!(yaml_documents(&text), usual, "{pointer}"),
            // These are passed on as they are, so any part of them can be removed.
            Ok(text) if yaml_documents(&text) != usual => {
                let optional = ["/resources", "/securityContext", "/podSecurityContext"];
                assert!(optional.iter().any(|it| pointer.contains(it)), "{pointer}");
            }
            Ok(_) => {}
            Err(error) => {
                let key = pointer.rsplit('/').next().unwrap();
                assert!(error.contains(key) && !error.contains("executing"), "{pointer}: {error}");
            }
        }
    }
}

#[test]
fn wrong_values_are_refused() {
    for values in [
        json!({"registry": ""}),
        json!({"registry": "https://registry.example"}),
        json!({"mode": "audit"}),
        json!({"digests": {"podwright": "v1"}}),
        json!({"controller": {"replica": 2}}),
        json!({"controller": {"imagePullSecrets": ["registry"]}}),
        json!({"namespaceSelector": {"wave": "1"}}),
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
    let values = yaml(&read("charts/podwright/values.yaml"));
    let holding = json!({"probes": "Hold", "ownerApiGroups": ["apps", "apps.kruise.io"]});
    let shipped = merged(json!(Combined::all()), &json!({"livenessBackup": holding}));
    for (_, key) in policies() {
        assert_eq!(
            merged(json!(Combined::all())[key].take(), &values["policies"][key]["settings"]),
            shipped[key]
        );
    }
    let chart = yaml(&read("charts/podwright/Chart.yaml"));
    assert_eq!([&chart["version"], &chart["appVersion"]], [env!("CARGO_PKG_VERSION"); 2]);
}

/// Runs promtool's `test` on the one PrometheusRule that `values` render.
fn test_rules(values: Value, test: &str) {
    let [rule] = of_kind(&render(&values, &[]), "PrometheusRule").try_into().unwrap();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("rules.yaml"), rule["spec"].to_string()).unwrap();
    fs::write(folder.path().join("test.yaml"), test).unwrap();
    stdout(Command::new("promtool").current_dir(&folder).args(["test", "rules", "test.yaml"]), "");
}

#[test]
fn the_recording_rules_give_theatres_counters() {
    for (combined, policy) in
        [(true, "podwright-priority-proxy"), (false, "podwright-1-namespace-priority")]
    {
        let test = include_str!("recording-rules.yaml").replace("POLICY", policy);
        test_rules(json!({"combined": combined, "recordingRules": {"enabled": true}}), &test);
    }
}

#[test]
fn the_alerts_fire_when_a_trouble_lasts() {
    test_rules(json!({"alerts": {"enabled": true}}), include_str!("alerts.yaml"));
}
