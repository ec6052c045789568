//! Our YAML against that of `kubectl --local`, whose reader and writer are also Admiralty's.

use std::process::Command;

use podwright_tests::{corpus, evaluate, merged, pods, program, stdout, yaml};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

const TRICKY: [&str; 47] = [
    "x\u{2028}y",
    "x\u{2029}\u{2029}y\u{2028}",
    "x\u{2028}y\n  z\u{2028}\nw\n",
    "yes",
    "on",
    "y",
    "N",
    "tRue",
    "nULL",
    "~",
    "",
    "1e3",
    "012",
    "0644",
    "0o14",
    "0x1F",
    "0b11",
    "1_000",
    "12e4567",
    "1.10",
    ".5",
    "+1",
    ".inf",
    ".NaN",
    "inf",
    "1:30",
    "2001-01-01",
    "<<",
    "=",
    "- a",
    "a: b",
    "a #b",
    " a ",
    "a\nb\n",
    "a\r\n\tb",
    "\0\u{1}\u{1b}[31m\u{7f}",
    "a\u{85}b",
    "a \u{2028} b\u{2029}",
    "\u{9f}\u{a0}",
    "\u{feff}a\u{feff}",
    "\u{fffe}\u{ffff}",
    "😀",
    "\\/ \\u0041 \\",
    "'\"",
    "---",
    "%a",
    "\u{202e}a",
];

fn kubectl(input: &str, format: &str) -> String {
    stdout(&mut command(format), input)
}

pub fn command(format: &str) -> Command {
    let mut kubectl = Command::new("kubectl");
    kubectl.env("KUBECONFIG", "/dev/null").args([
        "label",
        "--local",
        "--filename=-",
        "absent-",
        "--show-managed-fields",
        "--output",
        format,
    ]);
    kubectl
}

/// The comment keeps kubectl from taking its JSON reader.
fn read_as_yaml(text: &str) -> Value {
    serde_json::from_str(&kubectl(&format!("# YAML\n{text}"), "json")).unwrap()
}

fn tricky_pod() -> Value {
    let keys: Value = TRICKY.iter().filter(|key| **key != "<<").map(|key| (*key, "")).collect();
    merged(pods::sized(0, 1), &json!({"spec": {"values": &TRICKY[..], "keys": keys}}))
}

fn pods() -> impl Iterator<Item = Value> {
    // kubectl writes an empty map of labels where it finds none.
    corpus::pods()
        .into_iter()
        .chain([tricky_pod()])
        .map(|pod| merged(pods::opted_in(pod), &json!({"metadata": {"labels": {"app": "web"}}})))
}

#[test]
fn admiraltys_reader_takes_the_manifest_as_it_is_meant() {
    let (module, host) = (evaluate::load("proxy-pod"), evaluate::usual_capabilities());
    for pod in pods() {
        let proxy =
            module.validate(&pods::request(pod.clone()), &json!({}), &host).patched(&pod).unwrap();
        let source = merged(
            pod,
            &json!({"metadata": {"namespace": "shop", "managedFields": null}, "spec": {"schedulingGates": null}, "status": null}),
        );
        assert_eq!(
            read_as_yaml(proxy["metadata"]["annotations"][pods::MANIFEST].as_str().unwrap()),
            source
        );
    }
}

#[test]
fn we_read_what_the_stock_webhooks_writer_writes() {
    for mut pod in pods() {
        // That writer cannot write these itself: it reads its own JSON as YAML first.
        if let Some(Value::Array(values)) = pod["spec"].get_mut("values") {
            values.retain(|it| {
                !it.as_str()
                    .unwrap()
                    .contains(|c| matches!(c, '\u{7f}'..='\u{9f}' | '\u{feff}'..='\u{ffff}'))
            });
            pod["spec"]["keys"] = json!({});
        }
        let written = kubectl(&pod.to_string(), "yaml");
        assert_eq!(yaml(&written), read_as_yaml(&written));
    }
}

#[test]
fn we_read_bare_scalars_and_merge_keys_as_kubectl_does() {
    let text = "\
apiVersion: v1
kind: Pod
metadata: {name: a, labels: {a: b}}
spec:
  bare: [yes, on, y, N, Off, tRue, nULL, Null, ~, 1e3, 1E-2, 012, 0644, 08, 0o14, 0x1F, 0X1f, -0x1, 0b11, 1_000, 12e4567, 1.10, 1., .5, ._5, .5_, .5_0,
    +1, -0, -1, +, ., inf, -inf, nan, 1:30, 2001-01-01, 1.2.3, 0x, 0x+1, 100m, 9223372036854775807, !!str 1, !!int '2', 0.0, 1_0.5]
  base: &base {a: 1, b: 1}
  more: &more {b: 2, c: 2}
  above: {a: 0, <<: *base}
  below: {<<: *base, a: 0}
  both: {<<: [*base, *more]}
  repeated: {a: 1, a: 2}
";
    let ours = podwright::yaml::Yaml::parse(text, podwright::yaml::RepeatedKeys::LastWins).unwrap();
    assert_eq!(json!(ours.to_json()), read_as_yaml(text));
}

#[test]
fn kubectl_reads_previews_yaml_as_it_is_meant() {
    for key in TRICKY {
        let pod = merged(tricky_pod(), &json!({"spec": {"keys": null, key: {"a": "b"}}}));
        let mut preview = program("podwright");
        let printed = stdout(preview.args(["preview", "--output=yaml"]), &pod.to_string());
        assert_eq!(read_as_yaml(&printed), pod);
    }
}
