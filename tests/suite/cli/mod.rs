//! `podwright preview`, as a user runs it.

mod deployed;
mod gate;
mod input;
mod running;

use std::{
    fs,
    process::{Command, Stdio},
};

use podwright_tests::{
    corpus, evaluate, merged, path, pods, program, read, run, wasm, yaml, yaml_documents,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

/// Namespace `shop` has every label, a Target, and a record of Pod `db-0`.
const CLUSTER: &str = "--cluster=tests/src/cluster.yaml";
const NO_DEFAULTS: &str =
    "note: the API server's defaults are not applied, so real Pods have more fields\n";
const NO_POLICIES: &str = "note: no ClusterAdmissionPolicy runs podwright's modules, so every policy ran with its module's defaults, \
    which are not the chart's; add the rendered chart\n";

pub fn podwright() -> Command {
    let mut command = program("podwright");
    command.current_dir(path("")).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    command
}

/// The exit code, standard output and standard error.
fn preview(arguments: &[&str], input: impl AsRef<[u8]>) -> (i32, String, String) {
    let output = run(podwright().arg("preview").args(arguments), input.as_ref());
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn objects(arguments: &[&str], input: impl AsRef<[u8]>) -> Vec<Value> {
    let (code, out, error) = preview(&[arguments, &["--output=json"]].concat(), input);
    assert_eq!(code, 0, "{error}");
    serde_json::Deserializer::from_str(&out).into_iter().map(Result::unwrap).collect()
}

/// The lines of `--output report`.
fn report(arguments: &[&str], input: impl AsRef<[u8]>) -> Vec<Value> {
    let (_, out, _) = preview(&[arguments, &["--output=report"]].concat(), input);
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// One member of each line of the report.
fn column(key: &str, arguments: &[&str], input: impl AsRef<[u8]>) -> Value {
    report(arguments, input).iter().map(|line| line[key].clone()).collect()
}

/// A Pod, after a merge patch.
fn pod(patch: &str) -> Value {
    let pod =
        "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: shop}, spec: {containers: []}}";
    merged(yaml(pod), &yaml(patch))
}

fn workload(kind: &str, patch: &str) -> Value {
    let workload = "{apiVersion: apps/v1, metadata: {name: db, namespace: shop}, spec: {template: {spec: {containers: []}}}}";
    merged(merged(yaml(workload), &json!({"kind": kind})), &yaml(patch))
}

fn in_a_row(objects: impl IntoIterator<Item = Value>) -> String {
    objects.into_iter().map(|object| format!("{object:#}\n")).collect()
}

#[test]
fn each_workload_becomes_its_first_pod() {
    let (workloads, pods): (Vec<_>, Vec<_>) =
        podwright_tests::items(&yaml(include_str!("workloads.yaml"))["cases"])
            .iter()
            .map(|it| (it["workload"].clone(), it["pod"].clone()))
            .unzip();
    let common = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "team"}, "spec": {"containers": []}});
    let other = json!({"apiVersion": "v1", "kind": "Service", "items": 1});
    let expected: Vec<_> = pods.iter().map(|pod| merged(common.clone(), pod)).collect();
    assert_eq!(objects(&["-n", "team"], in_a_row(workloads.into_iter().chain([other]))), expected);
}

#[test]
fn the_library_and_the_real_module_agree() {
    let pods = corpus::pods()
        .into_iter()
        .map(|pod| merged(pods::opted_in(pod), &json!({"metadata": {"namespace": "shop"}})));
    let broken = merged(pods::opted_in(pods::sized(0, 1)), &json!({"spec": {"containers": [{}]}}));
    let input = in_a_row(pods::cluster().into_iter().chain(pods).chain([broken]));
    let module = format!("--module={}", wasm("podwright").display());
    for output in ["--output=diff", "--output=yaml", "--output=response"] {
        let from_library = preview(&["examples", "-", "--delegate", output], &input);
        assert_eq!(from_library.0, 1);
        assert_eq!(
            preview(&["examples", "-", "--delegate", output, &module], &input),
            from_library
        );
    }
}

#[test]
fn a_review_and_a_single_module_give_the_admission_response() {
    let (settings, request) = (json!({"mode": "IfUnset"}), pods::request(pods::sized(0, 1)));
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, settings.to_string()).unwrap();
    let arguments = [
        "--module=dist/namespace-priority.wasm",
        CLUSTER,
        "--settings",
        file.path().to_str().unwrap(),
    ];
    let review = pods::review(&request).to_string();
    let expected = evaluate::natively(
        "namespace-priority",
        &request,
        &settings,
        &evaluate::usual_capabilities(),
    )
    .0;
    assert_eq!(
        expected,
        serde_json::from_str(&preview(&[&arguments[..], &["-o", "response"]].concat(), &review).1)
            .unwrap()
    );
    assert_eq!(
        yaml(&preview(&[&arguments[..], &["-o", "patch"]].concat(), &review).1),
        json!([
            {"op": "add", "path": "/spec/priorityClassName", "value": "high"},
            {"op": "remove", "path": "/spec/preemptionPolicy"},
            {"op": "remove", "path": "/spec/priority"},
        ])
    );
}

#[test]
fn explain_gives_each_reason_and_what_was_assumed() {
    let pod = merged(
        pods::sized(0, 1),
        &json!({"metadata": {"annotations": {pods::LIVENESS: "true", pods::ELECT: ""}}}),
    );
    let expected = format!(
        "\
Pod shop/web-7d9f8b6c5- (<stdin>:1): unchanged
  liveness-backup: left alone: owner is apps/ReplicaSet; ownerApiGroups is [apps.kruise.io]
  persistent-pod-state: left alone: owner is apps/ReplicaSet; it must be a StatefulSet or in workloads
  namespace-priority: left alone: the namespace has no label theatre-priority-injector
  proxy-pod: left alone: the namespace is not labelled multicluster-scheduler=enabled
  warning: liveness probes stay as written: the Pod's controlling owner is not in ownerApiGroups
  warning: multicluster.admiralty.io/elect is ignored: proxy-pod does not see this Pod, because the namespace is not labelled multicluster-scheduler=enabled
note: no Namespace object for shop: assumed no labels, which turns namespace-priority and proxy-pod off; give it with --cluster
{NO_POLICIES}{NO_DEFAULTS}0 changed, 1 unchanged, 0 denied
"
    );
    assert_eq!(preview(&["--explain"], pod.to_string()), (0, expected, String::new()));
}

#[test]
fn kube_system_is_left_alone_and_an_annotation_without_a_value_opts_in() {
    let example = read("examples/multicluster.yaml");
    assert_eq!(objects(&[], example.replace("elect: \"\"", "elect:")), objects(&[], &example));
    assert_eq!(
        objects(&[], example.replace("batch", "kube-system"))[0]["spec"]["schedulerName"],
        Value::Null
    );
}

#[test]
fn a_manifest_keeps_the_labels_and_records_of_its_live_copy() {
    for (example, live_part) in
        [("examples/shop.yaml", "/metadata/labels"), ("examples/sticky.yaml", "/status")]
    {
        let mut manifests = yaml_documents(&read(example));
        manifests
            .iter_mut()
            .filter_map(|it| it.pointer_mut(live_part))
            .for_each(|it| *it = Value::Null);
        assert_eq!(
            objects(&["--cluster", example], in_a_row(manifests))[0],
            objects(&[example], "")[0]
        );
    }
}

#[test]
fn what_was_assumed_or_skipped_is_noted() {
    let settings = tempfile::NamedTempFile::new().unwrap();
    fs::write(&settings, "{proxyPod: {}, persistentPodState: {releaseWhenNodeGone: true}}")
        .unwrap();
    let [namespace, _, deployment] =
        yaml_documents(&read("examples/multicluster.yaml")).try_into().unwrap();
    let misspelt = merged(deployment, &json!({"apiVersion": "app/v1"}));
    let pod = merged(pods::sized(0, 1), &json!({"metadata": {"namespace": "batch"}}));
    let expected = format!(
        "\
Pod batch/web-7d9f8b6c5- (<stdin>:3): unchanged
  proxy-pod: left alone: no annotation multicluster.admiralty.io/elect
  persistent-pod-state: left alone: owner is apps/ReplicaSet; it must be a StatefulSet or in workloads
  namespace-priority: left alone: the settings have no map for it
  liveness-backup: left alone: the settings have no map for it
note: skipped <stdin>:2: it has a Pod template, but preview does not know app/v1 Deployment
note: no Node was given, so every recorded Node counts as deleted
note: no Target was given, so proxies get no finalizer for one
{NO_DEFAULTS}0 changed, 1 unchanged, 0 denied, 1 skipped
"
    );
    let arguments = ["--explain", "--settings", settings.path().to_str().unwrap()];
    assert_eq!(
        preview(&arguments, format!("{namespace}\n{misspelt}\n{pod}")),
        (0, expected, String::new())
    );
}

#[test]
fn a_denial_exits_1_and_control_characters_are_escaped() {
    let pod = merged(
        pods::opted_in(pods::sized(0, 1)),
        &json!({"metadata": {"name": "a\u{1b}[2J\u{9b}\u{202e}\n"}, "spec": {"containers": [1]}}),
    );
    let expected = format!(
        "Pod shop/a\\u001b[2J\\u009b\\u202e\\u000a (<stdin>:1): denied\n  denied: liveness-backup: spec.containers[0] must be an object\n\
         {NO_POLICIES}{NO_DEFAULTS}0 changed, 0 unchanged, 1 denied\n"
    );
    assert_eq!(preview(&[CLUSTER], pod.to_string()), (1, expected.clone(), String::new()));
    assert_eq!(preview(&[CLUSTER, "-o", "yaml"], pod.to_string()), (1, String::new(), expected));
}

#[test]
fn colour_is_for_terminals_and_yields_to_no_color() {
    let has_colour = |variables: &[&str]| {
        run(
            podwright().args(["preview", "examples"]).envs(variables.iter().map(|it| (it, "1"))),
            b"",
        )
        .stdout
        .contains(&0x1b)
    };
    assert_eq!(
        [&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(has_colour),
        [false, true, false]
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    for arguments in [&["preview", "examples"][..], &["completions", "bash"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            podwright().args(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn a_module_may_read_the_version_that_its_settings_name() {
    let own = json!({"apiVersion": "apps.kruise.io/v1beta1"});
    for (module, settings) in
        [("podwright", json!({"persistentPodState": own})), ("persistent-pod-state", own.clone())]
    {
        let module = format!("--module={}", wasm(module).display());
        let arguments = ["examples/sticky.yaml", "--settings=-", &module];
        assert_eq!(
            objects(&arguments, settings.to_string()),
            objects(&["examples/sticky.yaml"], "")
        );
    }
}

#[test]
fn a_mirror_pod_is_left_alone() {
    let mirror = pod("{metadata: {annotations: {kubernetes.io/config.mirror: a}}}");
    let results = column("result", &[CLUSTER], in_a_row([mirror, pod("{}")]));
    assert_eq!(results, json!(["unchanged", "changed"]));
}

#[test]
fn a_delegate_gets_no_gate_and_a_jobs_labels_no_warning() {
    let template = json!({"metadata": {"annotations": {pods::ELECT: ""}}, "spec": {"schedulingGates": [{"name": "a"}]}});
    let job = workload(
        "Job",
        &json!({"apiVersion": "batch/v1", "spec": {"template": template}}).to_string(),
    );
    let (arguments, job) = ([CLUSTER, "--delegate"], job.to_string());
    let gates: Value =
        objects(&arguments, &job).iter().map(|it| it["spec"]["schedulingGates"].clone()).collect();
    assert_eq!(gates, json!([[{"name": "a"}], null]));
    assert_eq!(column("warnings", &arguments, &job), json!([[], []]));
}

#[test]
fn a_template_that_rules_out_the_record_wins() {
    let mut documents = yaml_documents(&read("examples/sticky.yaml"));
    let term = yaml(
        "{matchExpressions: [{key: topology.kubernetes.io/zone, operator: NotIn, values: [eu-west-1a]}]}",
    );
    documents[1]["spec"]["template"]["spec"]["affinity"] = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}});
    let input = in_a_row(documents);
    assert_eq!(objects(&[], &input)[0]["spec"]["nodeSelector"], Value::Null);
    let warning = "the Pod's record is ignored: its template rules out the recorded topology.kubernetes.io/zone";
    assert_eq!(column("warnings", &[], &input), json!([[warning], []]));
}
