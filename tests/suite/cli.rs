//! `podwright preview`, as a user runs it.

use std::{
    fs,
    process::{Command, Stdio},
};

use podwright_tests::{
    corpus, evaluate, merged, path, pods, program, read, run, wasm, yaml, yaml_documents,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

const NO_DEFAULTS: &str =
    "note: the API server's defaults are not applied, so real Pods have more fields\n";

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
fn files_as_people_save_them_give_the_same_result() {
    let clean = read("examples/shop.yaml");
    let documents = yaml_documents(&clean);
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let anchored = clean
        .replace("matchLabels: {app: web}", "matchLabels: &labels {app: web}")
        .replace("labels: {app: web}", "labels: {<<: *labels}");
    let expected = objects(&[], &clean);
    for (form, input) in [
        ("CRLF", clean.replace('\n', "\r\n").into_bytes()),
        ("BOM", format!("\u{feff}{clean}").into_bytes()),
        ("joined files", clean.replace("---\n", "---\n\u{feff}").into_bytes()),
        ("UTF-16", utf16),
        (
            "comments and empty documents",
            format!("# é\n---\n---\n# Source: x\n{}\n---\n...\n", clean.replace('\n', " # c\n"))
                .into_bytes(),
        ),
        ("anchors", anchored.into_bytes()),
        ("octal", clean.replace("port: 80", "port: 0120").into_bytes()),
        ("JSON in a row", in_a_row(documents.clone()).replace("  ", "\t").into_bytes()),
        (
            "List",
            json!({"apiVersion": "v1", "kind": "List", "items": documents})
                .to_string()
                .into_bytes(),
        ),
    ] {
        assert_eq!(objects(&["-"], input), expected, "{form}");
    }
}

#[test]
fn a_folder_is_read_in_order_without_hidden_or_foreign_files() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("b")).unwrap();
    for (name, text) in [
        ("b/sticky.yml", read("examples/sticky.yaml")),
        ("a.YAML", read("examples/shop.yaml")),
        (".hidden.yaml", "[".into()),
        ("notes.txt", "[".into()),
        ("values.yaml", "a: 1".into()),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    assert_eq!(
        objects(&[folder.path().to_str().unwrap()], ""),
        objects(&["examples/shop.yaml", "examples/sticky.yaml"], "")
    );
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
        "--cluster=tests/src/cluster.yaml",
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
note: no Namespace object for shop: assumed no labels, which turns namespace-priority and proxy-pod off; give it with --cluster
{NO_DEFAULTS}0 changed, 1 unchanged, 0 denied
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
note: <stdin>:2 has a Pod template, but app/v1 Deployment is not a kind that preview knows
note: no Node was given, so every recorded Node counts as deleted
note: no Target was given, so proxies get no finalizer for one
{NO_DEFAULTS}0 changed, 1 unchanged, 0 denied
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
         {NO_DEFAULTS}0 changed, 0 unchanged, 1 denied\n"
    );
    assert_eq!(
        preview(&["--cluster=tests/src/cluster.yaml"], pod.to_string()),
        (1, expected.clone(), String::new())
    );
    assert_eq!(
        preview(&["--cluster=tests/src/cluster.yaml", "-o", "yaml"], pod.to_string()),
        (1, String::new(), expected)
    );
}

#[test]
fn bad_input_exits_2_naming_the_file_line_and_cause() {
    let shop = read("examples/shop.yaml");
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    for (arguments, input, error) in [
        (
            &[][..],
            shop.replace("\"true\"", "true").into_bytes(),
            "<stdin>:21: metadata.annotations.apps.kruise.io/using-enhanced-liveness must be a string; put it in quotes",
        ),
        (
            &[],
            shop.replace("containers:", "container:").into_bytes(),
            "<stdin>:23: spec.template.spec.containers is missing",
        ),
        (
            &[],
            shop.replace("nginx:1.29", "{{ .Values.image }}").into_bytes(),
            "<stdin>:25: a key must be a string; is this an unrendered template?",
        ),
        (
            &[],
            shop.replace("kind: CloneSet", "Kind: CloneSet").into_bytes(),
            "<stdin>:8: this is no Kubernetes object: it has no kind",
        ),
        (&[], b"# Error: chart not found\n".to_vec(), "<stdin>: it is empty"),
        (
            &[],
            read("examples/sticky.yaml").replace("Generation: 1", "Generation: one").into_bytes(),
            "<stdin>:37: status: invalid type: string \"one\", expected i64",
        ),
        (
            &["examples", "--settings=-"],
            b"namespacePriority:\n  mode:".to_vec(),
            "<stdin>:2: namespacePriority.mode: unknown variant ``, expected `Always` or `IfUnset`",
        ),
        (&[], b"a: 1\nb: \xe9\n".to_vec(), "<stdin>:2: the text is not UTF-8; save it as UTF-8"),
        (&[], deep.into_bytes(), "<stdin>:1: nested past 64 levels"),
        (
            &[],
            b"{\"apiVersion\": \"v1\", \"kind\": \"Secret\"}\n\n[]".to_vec(),
            "<stdin>:3: this is no Kubernetes object: it has no kind",
        ),
        (&["missing.yaml"], Vec::new(), "missing.yaml: No such file or directory (os error 2)"),
        (&["examples", "--module=LICENSE"], Vec::new(), "LICENSE: it is not a WebAssembly module"),
        (
            &["examples", "--settings=-"],
            b"# c\nlivenessBackup:\n  sidecars: true\n  sidecar: 1".to_vec(),
            "<stdin>:4: livenessBackup.sidecar: unknown field `sidecar`, expected one of `enableAnnotation`, `backupAnnotation`, `ownerApiGroups`, `sidecars`",
        ),
        (
            &["charts"],
            Vec::new(),
            "charts/podwright/Chart.yaml: this is a Helm chart; pipe in the output of `helm template`",
        ),
        (
            &[],
            read("examples/multicluster.yaml")
                .replace("kubeconfigSecret: {name: west}", "self: 'true'")
                .into_bytes(),
            "<stdin>:14: spec.self: invalid type: string \"true\", expected a boolean",
        ),
    ] {
        assert_eq!(preview(arguments, input), (2, String::new(), format!("error: {error}\n")));
    }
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
