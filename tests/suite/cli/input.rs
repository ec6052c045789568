//! Files and folders as repositories have them.

use std::fs;

use podwright_tests::{read, run, yaml, yaml_documents};
use pretty_assertions::assert_eq;
use serde_json::json;

use super::{column, in_a_row, objects, pod, podwright, preview};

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
        ("a comment glued to the separator", clean.replace("---\n", "---# next\n").into_bytes()),
        (
            "a comment glued to a value",
            clean.replace("\"true\"", "\"true\"# why").replace("}\n", "}# c\n").into_bytes(),
        ),
        ("no line break at the end", format!("{clean}status: |\n  text").into_bytes()),
        ("binary", clean.replace("nginx:1.29", "!!binary bmdpbng6MS4yOQ==").into_bytes()),
        (
            "JSON, and then YAML",
            format!("{}\n---\n{}", documents[0], clean.split_once("---\n").unwrap().1).into_bytes(),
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
            shop.replace("kind: Deployment", "Kind: Deployment").into_bytes(),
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
            "<stdin>:3: this is no Kubernetes object: it is not a map",
        ),
        (&["missing.yaml"], Vec::new(), "missing.yaml: No such file or directory (os error 2)"),
        (&["examples", "--module=LICENSE"], Vec::new(), "LICENSE: it is not a WebAssembly module"),
        (
            &["examples", "--settings=-"],
            b"# c\nnamespacePriority:\n  mode: Always\n  node: 1".to_vec(),
            "<stdin>:4: namespacePriority.node: unknown field `node`, expected one of `namespaceLabel`, `mode`, `keepClasses`",
        ),
        (
            &[],
            b"{apiVersion: v1, kind: NamespaceList, items: [a]}".to_vec(),
            "<stdin>:1: this is no Kubernetes object: it is not a map",
        ),
        (
            &[],
            b"apiVersion: v1\nkind: List\nitems:\n  kind: Pod".to_vec(),
            "<stdin>:4: items must be a list",
        ),
        (&[], b"--- !a\n".to_vec(), "<stdin>:1: only a comment may follow `---` on its line"),
        (
            &[],
            b"a: 1\nb: [!c, d]".to_vec(),
            "<stdin>:2: found character that cannot start any token, such as a tab or an unquoted @",
        ),
        (&[], b"a: 1\nb: \x01".to_vec(), "<stdin>:2: control characters are not allowed"),
        (&[], b"a: *b".to_vec(), "<stdin>:1: an alias has no anchor above it"),
        (
            &[],
            b"  apiVersion: v1\n  kind: Secret\nmetadata: {}".to_vec(),
            "<stdin>:3: the document has ended, so kubectl would drop what follows; mend the indentation, or put `---` before it",
        ),
        (
            &[],
            read("examples/multicluster.yaml")
                .replace("kubeconfigSecret: {name: west}", "self: 'true'")
                .into_bytes(),
            "<stdin>:14: spec.self: invalid type: string \"true\", expected a boolean",
        ),
    ] {
        let (code, _, printed) = preview(arguments, input);
        assert_eq!((code, printed), (2, format!("error: {error}\n")));
    }
}

#[test]
fn bare_keys_and_dashes_are_what_kubectl_sends() {
    let text = "{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {on: a, 1.10: b, 0x10: c, 1e7: d}}, spec: {containers: [{args: [-f, -]}]}}";
    let expected = pod(
        r#"{metadata: {labels: {"true": a, "1.1": b, "16": c, "1e+07": d}}, spec: {containers: [{args: ["-f", "-"]}]}}"#,
    );
    assert_eq!(objects(&["-n=shop"], text), [expected]);
}

/// The exit code, and the report's results with their places.
fn in_repository(arguments: &[&str]) -> (i32, Vec<String>) {
    let (folder, pod) = (tempfile::tempdir().unwrap(), pod("{}").to_string());
    for (name, text) in [
        ("a.yaml", format!("{pod}\n---\na: [\n---\n{pod}")),
        ("b/empty.yaml", "---\n# nothing was rendered\n".to_owned()),
        ("b/pod.json", pod.clone()),
        (
            "b/united.yaml",
            "{apiVersion: a/v1, kind: United, spec: {a: [{template: {spec: {containers: []}}}]}}"
                .to_owned(),
        ),
        ("c/pod.yaml.j2", pod.clone()),
        ("my base/kustomization.yaml", "namespace: team".to_owned()),
        ("my base/pod.yaml", pod.clone()),
        ("vendor/demo/Chart.yaml", "apiVersion: v2".to_owned()),
        ("vendor/demo/templates/pod.yaml", "{{ .Values }}".to_owned()),
    ] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let output =
        run(podwright().current_dir(&folder).args(["preview", "-o=report"]).args(arguments), b"");
    let lines = str::from_utf8(&output.stdout).unwrap().lines().map(|line| {
        let line = yaml(line);
        let parts = ["result", "file", "line", "detail"].map(|key| &line[key]);
        let parts = parts.iter().filter(|it| !it.is_null());
        Vec::from_iter(parts.map(|it| it.as_str().map_or(it.to_string(), str::to_owned))).join(" ")
    });
    (output.status.code().unwrap(), lines.collect())
}

#[test]
fn one_odd_file_hides_no_other_and_nothing_is_skipped_in_silence() {
    let (code, lines) = in_repository(&["."]);
    let expected = [
        "unchanged ./a.yaml 1",
        "unchanged ./a.yaml 5",
        "unchanged ./b/pod.json 1",
        "skipped ./my base it is a kustomization; preview the output of: kubectl kustomize './my base'",
        "skipped ./vendor/demo it is a Helm chart; preview the output of: helm template ./vendor/demo",
        "skipped ./b/united.yaml 1 it has a Pod template, but preview does not know a/v1 United",
        "unreadable ./a.yaml 4 did not find expected node content",
    ];
    assert_eq!((code, lines), (2, expected.map(str::to_owned).into()));
}

#[test]
fn what_is_skipped_fails_a_strict_gate_unless_it_is_excluded() {
    let strict = "--fail-on=warning";
    assert_eq!(in_repository(&[".", "--exclude=a.yaml"]).0, 0);
    assert_eq!(in_repository(&[".", "--exclude=a.yaml", strict]).0, 1);
    for vendor in
        ["--exclude=vendor", "--exclude=./vendor/", "--exclude=vendor/**", "--exclude=**/demo"]
    {
        let arguments =
            [".", strict, vendor, "--exclude=my *", "--exclude=a.yaml", "--exclude=b/u*.yaml"];
        assert_eq!(
            in_repository(&arguments),
            (0, vec!["unchanged ./b/pod.json 1".to_owned()]),
            "{vendor}"
        );
    }
}

#[test]
fn a_named_folder_of_which_nothing_is_checked_fails_whatever_else_was_read() {
    let (code, lines) =
        in_repository(&["b/pod.json", "c", "my base/kustomization.yaml", "my base/pod.yaml"]);
    let expected = [
        "unchanged b/pod.json 1",
        "skipped my base it is a kustomization; preview the output of: kubectl kustomize 'my base'",
        "unreadable c no object was found",
        "unreadable my base/kustomization.yaml no object was found",
    ];
    assert_eq!((code, lines), (2, expected.map(str::to_owned).into()));
}

#[test]
fn an_empty_file_is_passed_over_but_an_empty_pipe_or_input_is_not() {
    let code = |arguments: &[&str]| in_repository(arguments).0;
    assert_eq!(code(&["b/empty.yaml", "b/pod.json"]), 0);
    assert_eq!(code(&["-", "b/pod.json"]), 2);
    assert_eq!(code(&["--cluster=b/empty.yaml", "b/pod.json"]), 2);
    assert_eq!(code(&["b/empty.yaml"]), 2);
    assert_eq!(code(&["my base"]), 2);
    assert_eq!(code(&["my base/kustomization.yaml"]), 2);
}

#[test]
fn each_item_of_a_list_has_its_own_line_and_its_own_fault() {
    let items = [pod("{}"), pod("{spec: null}"), pod("{}")].map(|it| it.to_string());
    let (json, yaml) = (items.join(",\n"), items.join("\n- "));
    for list in [
        format!("{{\"items\": [\n{json}\n], \"apiVersion\": \"v1\", \"kind\": \"List\"}}"),
        format!("items:\n- {yaml}\napiVersion: v1\nkind: List"),
    ] {
        assert_eq!(column("line", &[], &list), json!([2, 4, 3]));
        assert_eq!(column("result", &[], &list), json!(["unchanged", "unchanged", "unreadable"]));
    }
}
