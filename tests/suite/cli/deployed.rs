//! ClusterAdmissionPolicies in the input decide which policies reach an object.

use podwright_tests::{merged, modules, pods, read, wasm, yaml, yaml_documents};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use super::{CLUSTER, column, in_a_row, objects, pod, preview, report, workload};

/// A policy for namespace-priority, after a merge patch of its spec.
fn policy(name: &str, patch: &str) -> Value {
    let spec = "
        module: registry://registry.example:5000/team/namespace-priority:v0.1.0
        mutating: true
        rules: [{apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
        contextAwareResources: [{apiVersion: v1, kind: Namespace}]";
    json!({
        "apiVersion": "policies.kubewarden.io/v1", "kind": "ClusterAdmissionPolicy",
        "metadata": {"name": name}, "spec": merged(yaml(spec), &yaml(patch)),
    })
}

/// The report's line for a Pod in `shop`.
fn line(patch: &str) -> Value {
    let input = in_a_row([policy("a", patch), pod("{metadata: {labels: {app: web}}}")]);
    report(&[CLUSTER], input).remove(0)
}

fn step(line: &Value, policy: &str) -> Value {
    let step =
        line["policies"].as_array().unwrap().iter().find(|it| it["policy"] == policy).unwrap();
    json!([step["result"], step["detail"]])
}

#[test]
fn our_modules_are_known_by_the_last_part_of_the_reference() {
    let off = json!(["not-reached", "no ClusterAdmissionPolicy runs it"]);
    for (reference, is_ours) in [
        ("registry://host/path/namespace-priority:v0.1.0", true),
        ("registry://host:5000/namespace-priority@sha256:12", true),
        ("host/namespace-priority:v1@sha256:12", true),
        ("file:///modules/namespace-priority.wasm", true),
        ("https://host/namespace-priority.wasm?at=a/b", true),
        ("registry://host/namespace-priority/other:v1", false),
    ] {
        let line = line(&json!({"module": reference}).to_string());
        assert_eq!(step(&line, "liveness-backup") == off, is_ours, "{reference}");
    }
}

#[test]
fn rules_and_selectors_decide_what_is_reached() {
    let changed = json!(["changed", "set the priority class to high"]);
    let missed = |reason| json!(["not-reached", reason]);
    for (patch, expected) in [
        (
            "{rules: [{apiGroups: ['*'], apiVersions: ['*'], resources: ['*/*'], operations: ['*']}]}",
            changed.clone(),
        ),
        (
            "{rules: [{apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [UPDATE]}]}",
            missed("no rule of a covers this request"),
        ),
        (
            "{namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [shop]}]}}",
            missed("namespace shop is left out"),
        ),
        (
            "{namespaceSelector: {matchExpressions: [{key: multicluster-scheduler, operator: DoesNotExist}]}}",
            missed("the namespace has label multicluster-scheduler"),
        ),
        ("{namespaceSelector: {matchLabels: {team: a}}}", changed.clone()),
        (
            "{namespaceSelector: {matchLabels: {team: a}}, allowInsideAdmissionControllerNamespace: true}",
            missed("the namespace is not labelled team=a"),
        ),
        ("{objectSelector: {matchLabels: {app: web}}}", changed),
        (
            "{objectSelector: {matchExpressions: [{key: app, operator: NotIn, values: [web]}]}}",
            missed("the object is labelled app=web"),
        ),
        (
            "{settings: {namespaceLabel: tier}}",
            json!(["left-alone", "the namespace has no label tier"]),
        ),
        ("{mode: monitor}", json!(["monitored", "set the priority class to high"])),
    ] {
        assert_eq!(step(&line(patch), "namespace-priority"), expected, "{patch}");
    }
}

#[test]
fn a_policy_without_its_rights_denies_unless_it_only_monitors() {
    let result = |patch| line(patch)["result"].take();
    assert_eq!(result("{contextAwareResources: []}"), "denied");
    assert_eq!(result("{mutating: false}"), "denied");
    assert_eq!(result("{contextAwareResources: [], mode: monitor}"), "unchanged");
    assert_eq!(result("{mode: monitor}"), "unchanged");
}

#[test]
fn policies_run_in_the_order_of_their_names() {
    let namespace = yaml(
        "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {a: first, b: last}}}",
    );
    let [a, b] =
        ["a", "b"].map(|it| policy(it, &format!("{{settings: {{namespaceLabel: {it}}}}}")));
    let input = in_a_row([namespace, b, a, pod("{}")]);
    assert_eq!(objects(&[], input), [pod("{spec: {priorityClassName: last}}")]);
}

#[test]
fn a_selector_can_tell_ordinals_apart() {
    let first = policy("a", "{objectSelector: {matchLabels: {apps.kubernetes.io/pod-index: '1'}}}");
    let input = in_a_row([first, workload("StatefulSet", "{spec: {replicas: 3}}")]);
    let groups = yaml("[{names: [db-0, db-2], more: 0}, {names: [db-1], more: 0}]");
    assert_eq!(column("pods", &[CLUSTER], input), groups);
}

#[test]
fn a_condition_that_is_not_the_charts_is_reported_where_it_could_matter() {
    let patch = "{matchConditions: [{name: mine, expression: 'object.metadata.name == \"true\"'}]}";
    let input = in_a_row([policy("a", patch), pod("{}"), pod("{metadata: {namespace: plain}}")]);
    let warning =
        "matchCondition mine of a was not evaluated; this result holds only if it is true";
    assert_eq!(column("warnings", &[CLUSTER], input), json!([[warning], []]));
}

#[test]
fn the_conditions_of_each_shipped_manifest_are_understood_with_and_without_a_module() {
    let pod = pods::opted_in(pods::sized(0, 1));
    let held = merged(pod.clone(), &json!({"metadata": {"annotations": {pods::ELECT: null}}}));
    let input =
        in_a_row([pod.clone(), held, pods::chaperon(&pod), pods::usual("PersistentPodState")]);
    let module = format!("--module={}", wasm("podwright").display());
    for name in modules() {
        let manifest = format!("--cluster=deploy/{name}.yaml");
        let (code, out, error) = preview(&[CLUSTER, &manifest], &input);
        assert_eq!((code, out.matches("not evaluated").count(), &*error), (0, 0, ""), "{out}");
        assert!(out.contains(": changed"), "{out}");
        if name == "podwright" || name == "namespace-priority" {
            assert_eq!(preview(&[CLUSTER, &manifest, &module], &input), (code, out, error));
        }
    }
}

#[test]
fn what_preview_does_not_follow_is_noted() {
    let notes = |arguments: &[&str], policies: Vec<Value>| {
        let (_, out, _) = preview(arguments, in_a_row(policies));
        Vec::from_iter(out.lines().filter_map(|line| Some(line.strip_prefix("note: ")?.to_owned())))
    };
    let policies = vec![
        merged(policy("c", "{}"), &json!({"kind": "AdmissionPolicy"})),
        policy("a", "{namespaceSelector: {matchLabels: {team: a}}}"),
        policy("b", "{module: other}"),
    ];
    assert_eq!(
        notes(&[], policies.clone()),
        [
            "skipped <stdin>:1: AdmissionPolicy c: preview does not run this kind, so its changes are not shown",
            "the policies are those of these ClusterAdmissionPolicies: a",
            "ClusterAdmissionPolicy a: Kubewarden 1.36 ignores namespaceSelector.matchLabels, and so does preview; use matchExpressions",
            "ClusterAdmissionPolicy b: its module is not podwright's, so its changes are not shown",
        ]
    );
    let on_a_node =
        yaml("{status: {podStates: {db-0: {nodeTopologyLabels: {kubernetes.io/hostname: a}}}}}");
    assert_eq!(
        notes(
            &["-", "tests/src/cluster.yaml"],
            vec![merged(
                pods::usual("PersistentPodState"),
                &merged(on_a_node, &json!({"metadata": {"namespace": "plain"}}))
            )]
        ),
        [
            "no ClusterAdmissionPolicy runs podwright's modules, so every policy ran with its module's defaults, which are not the chart's; add the rendered chart",
            "no Node was given, so no template was compared with the labels of a recorded Node",
            "the API server's defaults are not applied, so real Pods have more fields",
        ]
    );
    let settings = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&settings, "livenessBackup: {}").unwrap();
    assert_eq!(
        notes(&["--settings", settings.path().to_str().unwrap()], policies),
        [
            "the ClusterAdmissionPolicies in the input are ignored, because of --settings or --module"
        ]
    );
}

#[test]
fn a_policy_that_cannot_be_read_gives_no_results() {
    let documents = yaml_documents(&read("examples/shop.yaml"));
    let input = in_a_row([policy("a", "{mode: watch}")].into_iter().chain(documents));
    let error = "error: <stdin>:1: ClusterAdmissionPolicy a: spec: unknown variant `watch`, expected `protect` or `monitor`\n";
    assert_eq!(preview(&[], input), (2, String::new(), error.to_owned()));
}
