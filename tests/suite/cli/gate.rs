//! Preview as a gate for CI: exit codes, the report, and warnings of what will go wrong.

use podwright::{
    kruise::{GENERATED, generation::OptIn},
    probe_backup::MAX_UNAVAILABLE,
};
use podwright_tests::{merged, pods, yaml};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use super::{CLUSTER, column, in_a_row, objects, pod, preview, report, workload};

const GENERATE: &str = OptIn::KEYS[0];
const REQUIRED: &str = OptIn::KEYS[1];

/// A denied Pod, one with a warning, a changed one and an unchanged one.
fn one_of_each() -> [Value; 4] {
    let plain = pod("{metadata: {namespace: plain}}");
    let warned = merged(plain.clone(), &json!({"metadata": {"labels": {pods::ELECT: ""}}}));
    [pods::opted_in(pod("{spec: {containers: [1]}}")), warned, pod("{}"), plain]
}

#[test]
fn each_choice_of_fail_on_includes_the_graver_ones() {
    let codes = |choice| one_of_each().map(|pod| preview(&[CLUSTER, choice], pod.to_string()).0);
    assert_eq!(codes("-"), [1, 0, 0, 0]);
    assert_eq!(codes("--fail-on=denied"), [1, 0, 0, 0]);
    assert_eq!(codes("--fail-on=warning"), [1, 1, 0, 0]);
    assert_eq!(codes("--fail-on=changed"), [1, 1, 1, 0]);
}

#[test]
fn changed_leaves_out_only_what_needs_no_attention() {
    let results = column("result", &[CLUSTER, "--changed"], in_a_row(one_of_each()));
    assert_eq!(results, json!(["denied", "unchanged", "changed"]));
    let [_, admitted @ ..] = one_of_each();
    let changed = pod("{spec: {priorityClassName: high}}");
    assert_eq!(objects(&[CLUSTER, "--changed"], in_a_row(admitted)), [changed]);
}

#[test]
fn the_report_says_what_each_policy_did_or_why_not() {
    let pod = pod("{metadata: {namespace: team}}");
    let team = "{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {theatre-priority-injector: low}}}";
    let expected = yaml(
        r#"
        result: changed
        kind: Pod
        namespace: team
        name: p
        file: <stdin>
        line: 3
        policies:
          - {policy: namespace-priority, result: changed, detail: set the priority class to low}
          - {policy: liveness-backup, result: left-alone, detail: annotation apps.kruise.io/using-enhanced-liveness is not "true"}
          - {policy: persistent-pod-state, result: left-alone, detail: no controlling owner; it must be a StatefulSet or in workloads}
          - {policy: proxy-pod, result: not-reached, detail: the namespace is not labelled multicluster-scheduler=enabled}
        warnings: []"#,
    );
    assert_eq!(report(&[], format!("{team}\n---\n{pod}")), [expected]);
}

#[test]
fn a_class_that_is_not_among_the_given_ones_gets_a_warning() {
    let class =
        yaml("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}}");
    let choosing = |class| {
        pod(&format!("{{metadata: {{namespace: plain}}, spec: {{priorityClassName: {class}}}}}"))
    };
    let replaced = pod("{spec: {priorityClassName: old}}");
    let pods =
        [pod("{}"), choosing("lwo"), choosing("low"), choosing("system-node-critical"), replaced];
    let warning = |class| {
        format!(
            "PriorityClass {class} is not among those given; the API server refuses a Pod whose class does not exist"
        )
    };
    assert_eq!(column("warnings", &[CLUSTER], in_a_row(pods.clone())), json!([[], [], [], [], []]));
    assert_eq!(
        column("warnings", &[CLUSTER], in_a_row(pods.into_iter().chain([class]))),
        json!([[warning("high")], [warning("lwo")], [], [], [warning("old"), warning("high")]])
    );
}

#[test]
fn a_namespace_with_no_pod_in_the_input_gets_that_warning_itself() {
    let class = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}}";
    let input = in_a_row([pods::usual("Namespace"), yaml(class)]);
    let detail = "Namespace shop: PriorityClass high is not among those given; the API server refuses a Pod whose class does not exist";
    assert_eq!(
        report(&[], &input),
        [json!({"result": "warning", "file": "<stdin>", "line": 1, "detail": detail})]
    );
    assert_eq!(preview(&["--fail-on=warning"], &input).0, 1);
    // Another team's mistake in the cluster is no reason to fail this pipeline.
    assert_eq!(preview(&["--fail-on=warning", CLUSTER], class).0, 0);
}

#[test]
fn a_pod_that_is_both_held_and_elected_gets_a_warning() {
    let settings = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&settings, "{livenessBackup: {probes: Hold}, proxyPod: {}}").unwrap();
    let pod = pods::opted_in(pod("{spec: {containers: [{name: a, livenessProbe: {}}]}}"));
    assert_eq!(
        column(
            "warnings",
            &[CLUSTER, "--settings", settings.path().to_str().unwrap()],
            pod.to_string()
        ),
        json!([[
            "the guard does not watch a delegate, so its held probes only restart it late; opt in to one of the two"
        ]])
    );
}

#[test]
fn an_opt_in_that_will_be_ignored_gets_a_warning() {
    let (liveness, elect) = (pods::LIVENESS, pods::ELECT);
    let on_template = |metadata| json!({"spec": {"template": {"metadata": metadata}}});
    let on_workload = |annotations| json!({"metadata": {"annotations": annotations}});
    let none = "no PersistentPodState is generated";
    for (kind, patch, warning) in [
        ("Deployment", on_workload(json!({liveness: "true"})), format!("{liveness} is ignored: it is on the Deployment; move it to the Pod template")),
        ("Deployment", on_workload(json!({MAX_UNAVAILABLE: "2"})), format!("{MAX_UNAVAILABLE} is ignored: it is on the Deployment; move it to the Pod template")),
        ("Deployment", on_template(json!({"labels": {elect: ""}})), format!("{elect} is ignored: it is a label; make it an annotation of the Pod")),
        ("Deployment", on_template(json!({"annotations": {liveness: "True"}})), format!("{liveness} is ignored: its value must be \"true\"")),
        ("StatefulSet", on_template(json!({"annotations": {GENERATE: "true"}})), format!("{GENERATE} is ignored: it must be an annotation of the StatefulSet itself")),
        ("StatefulSet", on_workload(json!({REQUIRED: "zone"})), format!("{none}: annotation {GENERATE} is not \"true\"")),
        ("StatefulSet", on_workload(json!({GENERATE: "true", REQUIRED: "my zone"})), format!("{none}: topology key `my zone` is not a valid label key")),
        ("StatefulSet", on_workload(json!({GENERATE: "true", REQUIRED: "rack"})), format!("{none}: db has this workload's name or targets it, and is not what the annotations ask for")),
        ("Deployment", on_workload(json!({GENERATE: "true", REQUIRED: "zone"})), format!("{none}: a Deployment is no StatefulSet, and is not in the setting `workloads`")),
        (
            "StatefulSet",
            json!({"metadata": {"namespace": "kube-system", "annotations": {GENERATE: "true", REQUIRED: "zone"}}}),
            "podwright will pin no Pod: persistent-pod-state does not see this Pod, because namespace kube-system is left out".to_owned(),
        ),
    ] {
        let input = workload(kind, &patch.to_string()).to_string();
        assert_eq!(column("warnings", &[CLUSTER], input), json!([[warning]]));
    }
}

#[test]
fn a_workload_that_opts_in_to_pinning_is_told_what_is_generated() {
    let annotations: Value =
        OptIn::KEYS.into_iter().zip(["true", "zone, rack,", "host", "a"]).collect();
    let set =
        workload("StatefulSet", &json!({"metadata": {"annotations": annotations}}).to_string());
    let expected =
        "generates PersistentPodState db: requires zone, rack; prefers host; records annotation a";
    assert_eq!(column("controller", &[], set.to_string()), json!([expected]));
}

#[test]
fn a_change_of_the_opt_in_says_what_becomes_of_the_generated_state() {
    let generated = json!({
        "metadata": {"labels": {GENERATED.0: GENERATED.1}, "ownerReferences": [{"name": "db", "controller": true}]},
        "spec": {"preferredPersistentTopology": null},
    });
    let told = |annotations: Value| {
        let set = json!({"apiVersion": "apps.kruise.io/v1beta1", "metadata": {"annotations": annotations}});
        let state = merged(pods::usual("PersistentPodState"), &generated);
        let line =
            report(&[], in_a_row([workload("StatefulSet", &set.to_string()), state])).remove(0);
        json!([line["controller"], line["warnings"]])
    };
    assert_eq!(
        told(json!({GENERATE: "true", REQUIRED: "zone"})),
        json!(["PersistentPodState db exists already: requires zone", []])
    );
    assert_eq!(
        told(json!({GENERATE: "true", REQUIRED: "rack"})),
        json!([
            "changes PersistentPodState db, whose old spec placed the Pods shown here: requires rack",
            []
        ])
    );
    let loss = "the workload no longer opts in, so the controller will delete PersistentPodState db with its records";
    assert_eq!(told(json!({})), json!([null, [loss]]));
}

#[test]
fn a_state_that_the_cluster_has_is_admitted_as_an_update() {
    let state = |patch| merged(pods::usual("PersistentPodState"), &yaml(patch));
    let retargeted = state("{spec: {targetRef: {name: other}}}").to_string();
    assert_eq!(column("result", &[], &retargeted), json!(["unchanged"]));
    assert_eq!(
        column("denial", &[CLUSTER], &retargeted),
        json!(["persistent-pod-state: spec.targetRef cannot be changed"])
    );

    let twins = |stored| {
        in_a_row(["{}", "{metadata: {name: twin}}"].map(|it| merged(state(it), &yaml(stored))))
    };
    assert_eq!(column("result", &[], twins("{}")), json!(["denied", "denied"]));
    assert_eq!(
        column("result", &[], twins("{metadata: {resourceVersion: '7'}}")),
        json!(["unchanged", "unchanged"])
    );
}

#[test]
fn a_stateful_set_shows_each_ordinal_whose_result_differs() {
    let zones = [("db-0", "a"), ("db-1", "b"), ("db-20", "a"), ("db-7", "c"), ("db-x-0", "d")];
    let records: Value = zones
        .map(|(pod, zone)| (pod, json!({"nodeTopologyLabels": {"zone": zone}})))
        .into_iter()
        .collect();
    let state = merged(pods::usual("PersistentPodState"), &json!({"status": null}));
    let state = merged(state, &json!({"status": {"podStates": records}}));
    // A proxy's manifest differs for each ordinal, which is no difference in the result.
    let set = |replicas: u32| {
        let template = json!({"metadata": {"annotations": {pods::ELECT: ""}}});
        let spec = json!({"replicas": replicas, "reserveOrdinals": [7], "template": template});
        let patch = json!({"apiVersion": "apps.kruise.io/v1beta1", "spec": spec});
        in_a_row([
            workload("StatefulSet", &patch.to_string()),
            state.clone(),
            pods::usual("Namespace"),
        ])
    };
    let groups = "[{names: [db-0, db-20], more: 0}, {names: [db-1], more: 0}, {names: [db-2], more: 1999999996}, null]";
    assert_eq!(column("pods", &[], set(2_000_000_000)), yaml(groups));
    assert_eq!(column("pods", &[], set(1)), json!([null, null]));
    let place = |pod: &Value| json!([pod["metadata"]["name"], pod["spec"]["nodeSelector"]["zone"]]);
    let places: Value = objects(&[], set(3))[..3].iter().map(place).collect();
    assert_eq!(places, json!([["db-0", "a"], ["db-1", "b"], ["db-2", null]]));
}
