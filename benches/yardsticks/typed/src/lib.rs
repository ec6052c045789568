//! The liveness backup as the SDK's policies are usually written: a round trip through `Pod`.
#![cfg(target_family = "wasm")]

use k8s_openapi::api::core::v1::Pod;
use kubewarden_policy_sdk::{
    accept_request, mutate_request, protocol_version_guest,
    request::ValidationRequest,
    settings::Validatable,
    validate_settings,
    wapc_guest::{CallResult, register_function},
};
use serde_json::json;

#[derive(Default, serde::Deserialize)]
struct Settings {}

impl Validatable for Settings {
    fn validate(&self) -> Result<(), String> {
        Ok(())
    }
}

// The name cannot clash: it is the module's one entry point.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
pub extern "C" fn wapc_init() {
    register_function("validate", validate);
    register_function("validate_settings", validate_settings::<Settings>);
    register_function("protocol_version", protocol_version_guest);
}

fn validate(payload: &[u8]) -> CallResult {
    let request = ValidationRequest::<Settings>::new(payload)?.request;
    let mut pod: Pod = serde_json::from_value(request.object)?;
    let annotations = pod.metadata.annotations.get_or_insert_default();
    if annotations.get("apps.kruise.io/using-enhanced-liveness").is_none_or(|it| it != "true") {
        return accept_request();
    }
    let mut backup = Vec::new();
    for container in pod.spec.iter_mut().flat_map(|spec| &mut spec.containers) {
        if let Some(probe) = container.liveness_probe.take() {
            backup.push(json!({"name": container.name, "livenessProbe": probe}));
        }
    }
    let key = "apps.kruise.io/container-probe-context".to_owned();
    annotations.insert(key, serde_json::to_string(&backup)?);
    mutate_request(serde_json::to_value(pod)?)
}
