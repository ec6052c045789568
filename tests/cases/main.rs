//! Each case in this folder, natively and as a test of its own. `e2e.bats` runs the same cases on
//! the Wasm modules.

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use podwright_host::AdmissionResponse;
use podwright_tests::{
    case::{self, Case},
    evaluate::{self, Call},
    modules,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

fn describe(Call { operation, payload, .. }: &Call) -> String {
    let text = |key| payload[key].as_str().unwrap_or_default();
    match operation.as_str() {
        "log" => {
            assert_eq!(text("uid"), podwright_tests::pods::request(Value::Null)["uid"]);
            format!("log {} {}", text("event"), text("class")).trim_end().to_owned()
        }
        "get_resource" if payload["disable_cache"] == true => format!("get fresh {}", text("kind")),
        "get_resource" => format!("get {}", text("kind")),
        list => {
            let is_wide = list == "list_resources_all" && text("kind") == "PersistentPodState";
            let labels = match text("label_selector") {
                "app.kubernetes.io/managed-by!=podwright-controller" => "not generated",
                other => other,
            };
            let words = ["list", if is_wide { "all" } else { "" }, text("kind"), labels];
            let words = words.into_iter().chain([text("field_selector")]);
            words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
        }
    }
}

fn main() -> ExitCode {
    let trial = |case: Case| {
        Trial::test(format!("{}: {}", case.module, case.name), move || {
            check(&case);
            Ok(())
        })
    };
    let trials = modules().flat_map(case::all).map(trial).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// The case gives its whole result, and that result passes unchanged.
fn check(case: &Case) {
    let (settings, refusal) = (case.settings(), &case.expect.invalid_settings);
    let reply =
        (evaluate::operations(&case.module).validate_settings)(settings.to_string().as_bytes());
    let reply: Value = serde_json::from_slice(&reply.unwrap()).unwrap();
    assert_eq!(reply, json!({"valid": refusal.is_none(), "message": refusal}));
    if refusal.is_none() {
        let evaluate = |request: &Value| {
            evaluate::natively(&case.module, request, &settings, &case.capabilities())
        };
        let mut request = case.request();
        let (response, calls) = evaluate(&request);
        case.assert_response(&response);
        assert_eq!(calls.iter().map(describe).collect::<Vec<_>>(), case.expect.calls);

        request["object"] = response.patched(&request["object"]).unwrap();
        let AdmissionResponse { allowed, patch, audit_annotations, .. } = evaluate(&request).0;
        assert_eq!((allowed, patch, audit_annotations), (response.allowed, None, None));
    }
}
