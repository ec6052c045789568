//! The built modules as files, and the host that runs them.

use std::{collections::BTreeSet, fs, sync::Arc};

use podwright_host::{AdmissionResponse, Capabilities, LoadedModule, Status};
use podwright_tests::{COMBINED, corpus, evaluate, modules, pods, policies, wasm};
use pretty_assertions::assert_eq;
use serde_json::json;
use wasmparser::{Parser, Payload};

#[test]
fn each_module_is_within_its_size() {
    for module in modules() {
        let limit = match module {
            "namespace-priority" | "liveness-backup" => 400_000,
            COMBINED => 1_000_000,
            _ => 900_000,
        };
        let size = fs::metadata(wasm(module)).unwrap().len();
        assert!(size <= limit, "{module} has {size} bytes");
    }
}

/// A libc symbol that the linker misses turns into an import.
#[test]
fn modules_import_only_from_wapc_and_wasi() {
    for module in modules() {
        let (bytes, mut sources) = (fs::read(wasm(module)).unwrap(), BTreeSet::new());
        for payload in Parser::new(0).parse_all(&bytes) {
            if let Payload::ImportSection(imports) = payload.unwrap() {
                sources.extend(imports.into_imports().map(|import| import.unwrap().module));
            }
        }
        assert_eq!(sources, BTreeSet::from(["wapc", "wasi_snapshot_preview1"]), "{module}");
    }
}

#[test]
fn each_module_answers_as_its_native_build_does() {
    let (host, pods) = (evaluate::usual_capabilities(), corpus::pods());
    for name in modules() {
        let module = evaluate::load(name);
        assert_eq!(
            (module.title.as_deref(), &module.grants),
            (Some(name), &evaluate::grants(name))
        );
        assert_eq!(
            module.instantiate(&host).unwrap().call("protocol_version", b"").unwrap(),
            br#""v1""#
        );
        let settings = if name == COMBINED {
            policies().map(|(_, key)| (key, json!({}))).collect()
        } else {
            json!({})
        };
        for pod in &pods {
            for request in [pods::chaperon(pod), pods::opted_in(pod.clone())].map(pods::request) {
                assert_eq!(
                    module.validate(&request, &settings, &host),
                    evaluate::natively(name, &request, &settings, &host).0
                );
            }
        }
    }
}

#[test]
fn the_host_refuses_a_read_that_was_not_granted() {
    let host = Arc::new(Capabilities {
        grants: Vec::new(),
        cluster: evaluate::usual_capabilities().cluster.clone(),
    });
    let response = evaluate::load("namespace-priority").validate(
        &pods::request(pods::sized(0, 1)),
        &json!({}),
        &host,
    );
    assert_eq!(
        response.status.unwrap().message.unwrap(),
        "namespace-priority: cannot read Namespace: Policy has not been granted access to Kubernetes v1/Namespace resources. \
         The violation has been reported; check the policy's contextAwareResources and the policy server's rights"
    );
}

#[test]
fn a_module_that_fails_or_runs_too_long_denies_with_500() {
    for (body, message) in [
        (
            "i32.const 0",
            "internal server error: Guest call failure: No error message set for call failure",
        ),
        (
            "(loop br 0) unreachable",
            "Policy execution interrupted because it exceeded the allowed execution time",
        ),
    ] {
        let text = format!(
            r#"(module (memory (export "memory") 1) (@custom "io.kubewarden.metadata" "{{}}")
                 (func (export "__guest_call") (param i32 i32) (result i32) {body}))"#
        );
        let module = LoadedModule::load(&wat::parse_str(text).unwrap()).unwrap();
        let response =
            module.validate(&json!({"uid": "1"}), &json!({}), &evaluate::usual_capabilities());
        let status = Some(Status { message: Some(message.to_owned()), code: Some(500) });
        assert_eq!(
            response,
            AdmissionResponse { uid: "1".to_owned(), status, ..Default::default() }
        );
    }
}

#[test]
fn the_host_refuses_a_module_without_metadata() {
    let error = LoadedModule::load(b"\0asm\x01\0\0\0").err().unwrap();
    assert_eq!(
        error.to_string(),
        "it has no io.kubewarden.metadata section, so policy-server would refuse it"
    );
}
