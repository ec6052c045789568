//! Input that is too large or too broken for a case file, on the real modules.

use podwright_tests::{COMBINED, evaluate, merged, pods};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

const CONSTRAINTS: &str = "multicluster.admiralty.io/proxy-pod-scheduling-constraints";
const REGEXP: &str = "multicluster.admiralty.io/no-prefix-label-regexp";

#[test]
fn a_payload_that_is_no_request_is_denied_with_its_cause() {
    let (module, host) = (evaluate::load("liveness-backup"), evaluate::usual_capabilities());
    let deep = format!(r#"{{"request": {}"#, "[".repeat(100_000));
    let deep_pod =
        format!(r#"{{"request": {{"object": {{"status": {}"#, r#"{"a":"#.repeat(100_000));
    for (payload, cause) in [
        (&b"secret"[..], "the request cannot be read: expected value at line 1 column 1"),
        (b"", "the request cannot be read: EOF while parsing a value at line 1 column 0"),
        (b"\"\xff\"", "the request cannot be read: invalid utf-8 sequence"),
        (deep.as_bytes(), "the request cannot be read: nested past 125 levels"),
        (deep_pod.as_bytes(), "the request cannot be read: nested past 125 levels"),
        (b"{}", "request must be an object"),
        (
            br#"{"request": {"operation": "CREATE", "kind": "secret"}}"#,
            "request.kind must be an object",
        ),
        (
            br#"{"settings": {"sidecars": 1}}"#,
            "the request cannot be read: settings: sidecars: invalid type: integer `1`, expected a boolean",
        ),
    ] {
        let reply = module.instantiate(&host).unwrap().call("validate", payload).unwrap();
        let expected =
            json!({"accepted": false, "code": 400, "message": format!("podwright: {cause}")});
        assert_eq!(serde_json::from_slice::<Value>(&reply).unwrap(), expected);
    }
}

#[test]
fn what_passes_a_limit_is_denied_naming_the_annotation() {
    let (module, host) = (evaluate::load(COMBINED), evaluate::usual_capabilities());
    let settings = json!({"livenessBackup": {}, "proxyPod": {}, "delegatePod": {}});
    let denial = |object| {
        module.validate(&pods::request(object), &settings, &host).status.and_then(|it| it.message)
    };
    let pod = |annotations| {
        merged(
            pods::opted_in(pods::sized(0, 1)),
            &json!({"metadata": {"annotations": annotations}}),
        )
    };
    let chaperon = |manifest: String| {
        merged(
            pods::chaperon(&pod(json!({}))),
            &json!({"metadata": {"annotations": {pods::MANIFEST: manifest}}}),
        )
    };
    let unusable = |policy, key, cause| {
        Some(format!("{policy}: annotation {key} cannot be used: {cause}; mend or remove it"))
    };

    let too_deep = "line 1: nested past 64 levels";
    for nesting in ["[".repeat(100) + &"]".repeat(100), "- ".repeat(50_000)] {
        assert_eq!(
            denial(pod(json!({CONSTRAINTS: nesting}))),
            unusable("proxy-pod", CONSTRAINTS, too_deep)
        );
    }
    // The first three make libyaml-safer panic, and many of the last make it slow.
    for (text, cause) in [
        (
            "nodeSelector: [!a, b]",
            "line 1: found character that cannot start any token, such as a tab or an unquoted @",
        ),
        (
            "a: \"\\",
            "line 2: found unexpected end of stream while scanning a quoted scalar from line 1",
        ),
        ("nodeSelector: |\n  a", "line 1: `nodeSelector` has the wrong type: expected a map"),
        ("%TAG !a! b\n---", "line 1: %TAG is not supported"),
    ] {
        assert_eq!(
            denial(pod(json!({CONSTRAINTS: text}))),
            unusable("proxy-pod", CONSTRAINTS, cause)
        );
    }
    let through_aliases: String = (1..100).map(|n| format!(", &a{n} [*a{}]", n - 1)).collect();
    assert_eq!(
        denial(chaperon(format!("[&a0 []{through_aliases}]"))),
        unusable("delegate-pod", pods::MANIFEST, too_deep)
    );
    let deep_json = format!("{}1{}", r#"{"spec":"#.repeat(130), "}".repeat(130));
    assert_eq!(denial(chaperon(deep_json)), unusable("delegate-pod", pods::MANIFEST, too_deep));
    assert_eq!(
        denial(chaperon("#".repeat(300_000))),
        unusable("delegate-pod", pods::MANIFEST, "it is larger than 256 KiB")
    );
    let aliased = format!("spec: [&a {}{}]", "x".repeat(100_000), ", *a".repeat(3));
    assert_eq!(
        denial(chaperon(aliased)),
        unusable("delegate-pod", pods::MANIFEST, "line 1: its aliases expand too far")
    );
    let labels: Value = (0..400).map(|n| (format!("label-{n}"), "v".repeat(60))).collect();
    let slow_regexp = json!({"metadata": {"labels": labels, "annotations": {REGEXP: "(?:.?){1000}!"}}, "spec": {}});
    assert_eq!(
        denial(chaperon(slow_regexp.to_string())),
        unusable("delegate-pod", REGEXP, "compiled regex exceeded size limit")
    );
    let long_regexp =
        json!({"metadata": {"annotations": {REGEXP: "a|".repeat(50_000)}}, "spec": {}});
    assert_eq!(
        denial(chaperon(long_regexp.to_string())),
        unusable("delegate-pod", REGEXP, "it is longer than 4 KiB")
    );
}

#[test]
fn annotations_may_reach_256_kib_but_not_pass_it() {
    let host = evaluate::usual_capabilities();
    for (module, key) in [("liveness-backup", pods::BACKUP), ("proxy-pod", pods::MANIFEST)] {
        let admit = |padding: usize| {
            // The probe goes into the annotation, and `quoted` is twice as long in JSON as it counts.
            let mut pod = merged(
                pods::opted_in(pods::sized(0, 1)),
                &json!({"metadata": {"annotations": {"quoted": "\"".repeat(40_000)}}}),
            );
            pod["spec"]["containers"][0]["livenessProbe"]["padding"] = "x".repeat(padding).into();
            let response =
                evaluate::natively(module, &pods::request(pod.clone()), &json!({}), &host).0;
            let annotations = response.patched(&pod).unwrap()["metadata"]["annotations"].take();
            let size: usize = annotations
                .as_object()
                .unwrap()
                .iter()
                .map(|(k, v)| k.len() + v.as_str().unwrap().len())
                .sum();
            (size, response.status.and_then(|it| it.message))
        };
        let room = 262_144 - admit(0).0;
        assert_eq!(admit(room), (262_144, None));
        let message = format!(
            "{module}: annotation {key} brings the annotations to 262145 bytes, past Kubernetes' limit of 262144; move large values into a ConfigMap"
        );
        assert_eq!(admit(room + 1).1, Some(message));
    }
}
