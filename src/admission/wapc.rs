//! The waPC operations of a Kubewarden module, from bytes to bytes.

use kubewarden_policy_sdk::settings::SettingsValidationResponse;

use super::{Denial, Module, Request, Verdict, probe};
use crate::{
    cluster::{HostCall, Kubewarden},
    document::{Document, Json, Plan},
};

/// Makes a `cdylib` the Kubewarden module for a [`Module`].
#[macro_export]
macro_rules! export {
    ($module:ty) => {
        // The name cannot clash: a module holds one `export!`.
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        pub extern "C" fn wapc_init() {
            $crate::admission::wapc::register::<$module>();
        }
    };
}

#[cfg(target_family = "wasm")]
#[doc(hidden)]
pub fn register<M: Module>() {
    use wapc_guest::{host_call, register_function};

    register_function("protocol_version", kubewarden_policy_sdk::protocol_version_guest);
    register_function("validate_settings", |payload| Ok(validate_settings::<M>(payload)?));
    register_function("validate", |payload| {
        Ok(validate::<M>(payload, &|namespace, operation, payload| {
            host_call("kubewarden", namespace, operation, payload).map_err(|e| e.to_string())
        }))
    });
}

/// A module's two operations, for tests that run it natively.
#[derive(Clone, Copy)]
pub struct Operations {
    /// See [`validate`].
    pub validate: fn(&[u8], HostCall) -> Vec<u8>,
    /// See [`validate_settings`].
    pub validate_settings: fn(&[u8]) -> serde_json::Result<Vec<u8>>,
}

impl Operations {
    /// Those of `M`.
    pub const fn of<M: Module>() -> Self {
        Self { validate: validate::<M>, validate_settings: validate_settings::<M> }
    }
}

/// Answers `validate_settings`.
pub fn validate_settings<M: Module>(payload: &[u8]) -> serde_json::Result<Vec<u8>> {
    let message = match simdutf8::basic::from_utf8(payload) {
        Ok(text) => M::from_json(text).err().map(|error| error.to_string()),
        Err(error) => Some(error.to_string()),
    };
    let valid = message.is_none();
    serde_json::to_vec(&SettingsValidationResponse { valid, message })
}

/// Answers `validate`.
pub fn validate<M: Module>(payload: &[u8], call: HostCall) -> Vec<u8> {
    evaluate::<M>(payload, &Kubewarden(call))
        .unwrap_or_else(|denial| reply(&Verdict::denied("podwright", denial), Json::NULL))
}

fn evaluate<M: Module>(payload: &[u8], host: &Kubewarden) -> Result<Vec<u8>, Denial> {
    const PLAN: Plan = Plan::Open(&[("request", Request::PLAN)]);
    let text = simdutf8::basic::from_utf8(payload).map_err(|e| Denial::Request(e.to_string()))?;
    let mut payload = Document::new(Json::parse(text, PLAN)?);
    let mut payload = payload.cursor();
    let settings = payload.remove(&["settings"])?.unwrap_or_default();
    let settings = settings.spelling().unwrap_or("null");
    let module = M::from_json(settings).map_err(|e| Denial::Request(format!("settings: {e}")))?;
    let mut request = Request::take(&mut payload)?;
    let is_probe = request.is_probe();
    let mut verdict = module.evaluate(&mut request, host, host);
    if is_probe {
        verdict.warn(&probe::answer(settings));
    }
    Ok(reply(&verdict, request.object.into_json()))
}

/// The SDK's `ValidationResponse`, but written without building a `Value`.
fn reply(verdict: &Verdict, object: Json) -> Vec<u8> {
    let mut reply = Vec::with_capacity(4);
    reply.push(("accepted", verdict.denial.is_none().into()));
    if let (Some(message), Some((_, denial))) = (verdict.message(), &verdict.denial) {
        reply.extend([("message", message.into()), ("code", i64::from(denial.code()).into())]);
    }
    if !verdict.warnings.is_empty() {
        reply.push(("warnings", Json::array(verdict.warnings.iter().map(String::as_str))));
    }
    if verdict.changes().next().is_some() {
        let audit =
            Json::object(verdict.changes().map(|step| (step.policy, step.summary.as_str())));
        reply.extend([("audit_annotations", audit), ("mutated_object", object)]);
    }
    Json::object::<_, Json>(reply).to_bytes()
}
