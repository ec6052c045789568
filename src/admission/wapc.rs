//! The waPC operations of a Kubewarden module, from bytes to bytes.

use kubewarden_policy_sdk::settings::SettingsValidationResponse;
use serde::{Serialize, Serializer};

use super::{Denial, Module, Request, Verdict};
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
        })?)
    });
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
pub fn validate<M: Module>(payload: &[u8], call: HostCall) -> serde_json::Result<Vec<u8>> {
    match read::<M>(payload) {
        Ok((module, mut request)) => {
            let host = Kubewarden(call);
            let verdict = module.evaluate(&mut request, &host, &host);
            let changed = verdict.changes().next().is_some();
            reply(&verdict, changed.then(|| request.object.json()), payload.len())
        }
        Err(denial) => reply(&Verdict::denied("podwright", denial), None, 0),
    }
}

fn read<M: Module>(payload: &[u8]) -> Result<(M, Request<'_>), Denial> {
    const PLAN: Plan = Plan::Open(&[("request", Request::PLAN)]);
    let text = simdutf8::basic::from_utf8(payload).map_err(|e| Denial::Request(e.to_string()))?;
    let mut payload = Document::new(Json::parse(text, PLAN)?);
    let mut payload = payload.cursor();
    let settings = match payload.value(&["settings"])? {
        Some(Json::Raw(settings)) => settings.get(),
        _ => "null",
    };
    let module = M::from_json(settings).map_err(|e| Denial::Request(format!("settings: {e}")))?;
    Ok((module, Request::take(&mut payload)?))
}

/// The SDK's `ValidationResponse`, but written without building a `Value`.
#[derive(Serialize)]
struct Reply<'r> {
    accepted: bool,
    message: Option<String>,
    code: Option<u16>,
    warnings: Option<&'r [String]>,
    audit_annotations: Option<AuditAnnotations<'r>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mutated_object: Option<&'r Json<'r>>,
}

struct AuditAnnotations<'r>(&'r Verdict);

impl Serialize for AuditAnnotations<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.changes().map(|step| (step.policy, &step.summary)))
    }
}

fn reply(verdict: &Verdict, mutated: Option<&Json>, size: usize) -> serde_json::Result<Vec<u8>> {
    let mut text = Vec::with_capacity(mutated.map_or(128, |_| size + 512));
    let reply = Reply {
        accepted: verdict.denial.is_none(),
        message: verdict.message(),
        code: verdict.denial.as_ref().map(|(_, denial)| denial.code()),
        warnings: (!verdict.warnings.is_empty()).then_some(&verdict.warnings),
        audit_annotations: mutated.map(|_| AuditAnnotations(verdict)),
        mutated_object: mutated,
    };
    serde_json::to_writer(&mut text, &reply)?;
    Ok(text)
}
