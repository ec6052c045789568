//! Lets `e2e.bats` use the case files.
//!
//! `list` prints each case's module, index and name. `kwctl MODULE INDEX` and
//! `host MODULE INDEX` run one case on the built module, and fail unless all is as expected.
//! `seed FOLDER` writes each case's request and settings, as the fuzzer's first inputs.

use std::{env, fs, process::Command};

use podwright_tests::{
    case::{self, Case},
    evaluate::{self, Call},
    modules, policies, run, wasm,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

fn main() {
    let arguments: Vec<_> = env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["list"] => {
            for module in modules() {
                for (index, case) in case::all(module).iter().enumerate() {
                    println!("{module} {index} {}", case.name);
                }
            }
        }
        ["seed", folder] => {
            for (index, case) in modules().flat_map(case::all).enumerate() {
                let object = case.request()["object"].take();
                for (target, input) in [
                    ("validate", case.request()),
                    ("settings", json!({key_of(&case.module): case.settings()})),
                    ("preview", object),
                ] {
                    fs::create_dir_all(format!("{folder}/{target}")).unwrap();
                    fs::write(format!("{folder}/{target}/case-{index}"), input.to_string())
                        .unwrap();
                }
            }
        }
        [runner @ ("kwctl" | "host"), module, index] => {
            let case = &case::all(module)[index.parse::<usize>().unwrap()];
            if *runner == "kwctl" { in_kwctl(case) } else { in_host(case) }
        }
        _ => panic!("usage: case-tool list | seed FOLDER | kwctl MODULE INDEX | host MODULE INDEX"),
    }
}

fn key_of(module: &str) -> &str {
    policies().find(|(name, _)| *name == module).map_or(module, |(_, key)| key)
}

fn in_host(case: &Case) {
    let (module, host) = (evaluate::load(&case.module), case.capabilities());
    let refusal = module.validate_settings(&case.settings(), &host).err();
    assert_eq!(refusal.map(|it| it.to_string()), case.expect.invalid_settings);
    if case.expect.invalid_settings.is_none() {
        case.assert_response(&module.validate(&case.request(), &case.settings(), &host));
    }
}

fn in_kwctl(case: &Case) {
    let folder = tempfile::tempdir().unwrap();
    let (_, calls) =
        evaluate::natively(&case.module, &case.request(), &case.settings(), &case.capabilities());
    let replay: Value = calls.iter().filter_map(exchange).collect();
    fs::write(folder.path().join("replay.yml"), replay.to_string()).unwrap();
    fs::write(folder.path().join("request.json"), case.request().to_string()).unwrap();

    let mut kwctl = Command::new("kwctl");
    kwctl.current_dir(&folder).env("RUST_BACKTRACE", "0").env("KUBECONFIG", "/dev/null");
    kwctl.args([
        "--no-color",
        "run",
        "--allow-context-aware",
        "--sigstore-trust-config",
        "/dev/null",
    ]);
    kwctl.args([
        "--request-path",
        "request.json",
        "--replay-host-capabilities-interactions",
        "replay.yml",
    ]);
    let output = run(
        kwctl.arg("--settings-json").arg(case.settings().to_string()).arg(wasm(&case.module)),
        b"",
    );
    let log = String::from_utf8_lossy(&output.stderr);
    match &case.expect.invalid_settings {
        Some(message) => {
            let error = log.lines().find(|line| line.starts_with("Error: "));
            assert_eq!(
                error,
                Some(&*format!("Error: Provided settings are not valid: {message}")),
                "{log}"
            );
        }
        None => {
            case.assert_response(
                &serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{log}")),
            );
            assert!(!log.contains("have not been replayed"), "{log}");
        }
    }
}

/// A read in the form of kwctl's recordings.
fn exchange(call: &Call) -> Option<Value> {
    let variant = match call.operation.as_str() {
        "get_resource" => "KubernetesGetResource",
        "list_resources_by_namespace" => "KubernetesListResourceNamespace",
        "list_resources_all" => "KubernetesListResourceAll",
        _ => return None,
    };
    let response = match &call.result {
        Ok(payload) => json!({"type": "Success", "payload": str::from_utf8(payload).unwrap()}),
        Err(text) => {
            json!({"type": "Error", "message": text.trim_start_matches("Callback evaluation failure: ")})
        }
    };
    Some(
        json!({"type": "Exchange", "request": format!("!{variant} {}", call.payload), "response": response}),
    )
}
