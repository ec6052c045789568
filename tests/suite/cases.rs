//! Every case, natively. `e2e.bats` runs the same ones on the Wasm modules.

use podwright_host::AdmissionResponse;
use podwright_tests::{
    case,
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
            let labels = if text("label_selector").is_empty() { "" } else { "not generated" };
            let words = ["list", if is_wide { "all" } else { "" }, text("kind"), labels];
            let words = words.into_iter().chain([text("field_selector")]);
            words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
        }
    }
}

#[test]
fn every_case_gives_its_whole_result() {
    for case in modules().flat_map(case::all) {
        let reply = (evaluate::operations(&case.module).validate_settings)(
            case.settings().to_string().as_bytes(),
        )
        .unwrap();
        let refusal = &case.expect.invalid_settings;
        let reply: Value = serde_json::from_slice(&reply).unwrap();
        assert_eq!(reply, json!({"valid": refusal.is_none(), "message": refusal}), "{}", case.name);
        if refusal.is_none() {
            let (response, calls) = evaluate::natively(
                &case.module,
                &case.request(),
                &case.settings(),
                &case.capabilities(),
            );
            case.assert_response(&response);
            assert_eq!(
                calls.iter().map(describe).collect::<Vec<_>>(),
                case.expect.calls,
                "{}",
                case.name
            );
        }
    }
}

#[test]
fn every_cases_result_passes_unchanged() {
    for case in modules().flat_map(case::all) {
        let evaluate = |request: &Value| {
            evaluate::natively(&case.module, request, &case.settings(), &case.capabilities()).0
        };
        let mut request = case.request();
        let first = evaluate(&request);
        if first.patch.is_some() {
            request["object"] = first.patched(&request["object"]).unwrap();
            let AdmissionResponse { allowed, patch, audit_annotations, .. } = evaluate(&request);
            assert_eq!((allowed, patch, audit_annotations), (true, None, None), "{}", case.name);
        }
    }
}
