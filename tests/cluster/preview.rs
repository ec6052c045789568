//! `podwright preview`, given the rendered chart, against the API server that runs that chart.

use std::process::Command;

use podwright::admiralty::API_VERSION;
use podwright_tests::{
    merged,
    plane::{Api, ControlPlane, chart, eventually},
    pods, program, stdout, yaml,
};
use pretty_assertions::assert_eq;
use serde_json::{Deserializer, Value, json};

use crate::{install_crd, pod, priority_class};

const NAMESPACES: &str = "
    shop: {theatre-priority-injector: high, multicluster-scheduler: enabled, wave: one}
    priority: {theatre-priority-injector: high, tier: low}
    electing: {multicluster-scheduler: enabled, wave: one}
    plain: {}";

fn preview(arguments: &[&str], input: &str) -> Vec<Value> {
    let printed = stdout(program("podwright").arg("preview").args(arguments), input);
    Deserializer::from_str(&printed).into_iter().map(Result::unwrap).collect()
}

fn pods_in(namespace: &str) -> [Value; 4] {
    let plain =
        |name| pod(namespace, name, json!({"spec": {"automountServiceAccountToken": false}}));
    let owner =
        yaml("{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: '1', controller: true}");
    let probed =
        json!({"metadata": {"annotations": {pods::LIVENESS: "true"}, "ownerReferences": [owner]}});
    [
        plain("plain"),
        merged(plain("choosing"), &json!({"spec": {"priorityClassName": "low"}})),
        merged(plain("probed"), &probed),
        pods::opted_in(plain("")),
    ]
}

/// The Pod that the API server would store, less what differs from one request to the next.
fn stored(api: &Api, pod: &Value) -> Value {
    let own = json!({"metadata": {"uid": null, "creationTimestamp": null, "managedFields": null, "generation": null}, "status": null});
    merged(api.dry_run(pod).unwrap(), &own)
}

/// The request's uid picks a held probe's threshold.
fn comparable(mut pod: Value) -> Value {
    if let Some(threshold) = pod.pointer_mut("/spec/containers/0/livenessProbe/failureThreshold") {
        *threshold = (*threshold != 3).into();
    }
    if let Some(manifest) =
        pod["metadata"].get_mut("annotations").and_then(|it| it.get_mut(pods::MANIFEST))
    {
        *manifest = comparable(yaml(manifest.as_str().unwrap()));
    }
    pod
}

/// Also checks how many Pods the policies change, so that agreeing on nothing cannot pass.
fn agree(values: &str, changes: usize) {
    let (plane, values) = (ControlPlane::start(), yaml(values));
    let api = &plane.api;
    let mut inputs = Vec::new();
    for (name, labels) in yaml(NAMESPACES).as_object().unwrap() {
        api.create_namespace(name, labels.clone());
        inputs.extend(pods_in(name));
    }
    api.create(&priority_class("high", 1000, json!({})));
    api.create(&priority_class("low", 10, json!({})));
    install_crd(api, "admiralty-target", API_VERSION, "Target");
    let [target, state] = ["Target", "PersistentPodState"].map(pods::usual);
    api.create(&target);
    let kubectl = |kinds: &str| {
        let mut kubectl = Command::new("kubectl");
        kubectl.env("KUBECONFIG", &plane.kubeconfig).args(["get", kinds, "-A", "-o=json"]);
        stdout(kubectl.arg("--cache-dir").arg(plane.kubeconfig.with_file_name("cache")), "")
    };

    // No webhook is registered yet, so the API server only fills in its defaults.
    eventually(true, || inputs.iter().all(|pod| api.dry_run(pod).is_ok()));
    let inputs: Vec<_> = inputs.iter().map(|pod| stored(api, pod)).collect();
    let given = [
        chart::helm("template", &values, &[]).unwrap(),
        kubectl("namespaces,priorityclasses,targets"),
        state.to_string(),
    ];
    let manifests = json!({"apiVersion": "v1", "kind": "List", "items": inputs}).to_string();
    let text = [&given[..], &[manifests]].concat().join("\n---\n");
    let mut shown = preview(&["--output=json"], &text);
    let predicted: Vec<_> = shown
        .split_off(shown.len() - inputs.len())
        .iter()
        .map(|it| comparable(stored(api, it)))
        .collect();
    let early = api.create(&pod("shop", "early", json!({})));

    let _served = chart::install(&plane, &values);
    eventually(true, || api.try_create(&state).is_ok());
    api.patch_status(&state, state["status"].clone());
    let real = || {
        Vec::from_iter(
            inputs.iter().map(|pod| api.dry_run(pod).map(|_| comparable(stored(api, pod)))),
        )
    };
    let expected: Vec<_> = predicted.iter().cloned().map(Ok).collect();
    eventually(expected, real);
    let differing =
        inputs.iter().zip(&predicted).filter(|(input, it)| comparable((*input).clone()) != **it);
    assert_eq!(differing.count(), changes);

    // Of the running Pods, only the one from before the chart is not as the policies want it.
    for input in &inputs {
        api.create(&merged(input.clone(), &json!({"spec": {"nodeName": "a-1"}})));
    }
    let is_wrong = stored(api, &pod("shop", "late", json!({})))["spec"]["priority"]
        != early["spec"]["priority"];
    let usual = "clusteradmissionpolicies,namespaces,priorityclasses,pods";
    for kinds in [usual, &format!("{usual},targets,persistentpodstates")] {
        let report = preview(&["--output=report"], &kubectl(kinds));
        let changed = report.iter().filter(|line| line["result"] != "unchanged");
        assert_eq!(
            Vec::from_iter(changed.map(|line| &line["name"])),
            Vec::from_iter(is_wrong.then_some("early"))
        );
        assert!(!json!(report).to_string().contains("not evaluated"), "{report:#?}");
    }
}

#[test]
fn with_the_defaults() {
    agree("{}", 12);
}

#[test]
fn with_excluded_namespaces_and_proxies() {
    agree(
        "{excludedNamespaces: [priority], policies: {proxyPod: {enabled: true}, delegatePod: {enabled: true}}}",
        8,
    );
}

#[test]
fn with_single_modules_and_other_settings() {
    let priority = "namespacePriority: {settings: {namespaceLabel: tier, mode: IfUnset}}";
    agree(
        &format!("{{combined: false, policies: {{{priority}, proxyPod: {{enabled: true}}}}}}"),
        9,
    );
}

#[test]
fn with_a_namespace_selector() {
    agree("{namespaceSelector: {matchLabels: {wave: one}}}", 6);
}

#[test]
fn in_monitor_mode() {
    agree("{mode: monitor}", 0);
}
