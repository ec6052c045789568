//! What goes into a module, and what the host makes of its reply.

use std::collections::BTreeMap;

use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use json_patch::Patch;
use kubewarden_policy_sdk::response::ValidationResponse;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The payload of `validate`. Like the real host's, it is compact and its keys are sorted.
pub fn payload(request: &Value, settings: &Value) -> Vec<u8> {
    json!({"request": request, "settings": settings}).to_string().into_bytes()
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AdmissionResponse {
    pub uid: String,
    pub allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch_type: Option<String>,
    /// A JSON patch, in base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audit_annotations: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warnings: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Status {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<u16>,
}

impl AdmissionResponse {
    /// A module that fails, or whose reply does not parse, denies the request.
    pub fn from_reply(request: &Value, reply: Result<Vec<u8>>) -> Self {
        let uid = request["uid"].as_str().unwrap_or_default().to_owned();
        let response = reply.and_then(|reply| Self::diff(&request["object"], &reply));
        let response = response.unwrap_or_else(|error| {
            let message = if error.to_string().contains("execution deadline exceeded") {
                "Policy execution interrupted because it exceeded the allowed execution time"
                    .to_owned()
            } else {
                format!("internal server error: {error}")
            };
            Self {
                status: Some(Status { message: Some(message), code: Some(500) }),
                ..Self::default()
            }
        });
        Self { uid, ..response }
    }

    fn diff(object: &Value, reply: &[u8]) -> Result<Self> {
        let reply: ValidationResponse = serde_json::from_slice(reply)?;
        let (message, code) = (reply.message, reply.code);
        Ok(Self {
            allowed: reply.accepted,
            status: (message.is_some() || code.is_some()).then_some(Status { message, code }),
            audit_annotations: reply.audit_annotations.map(BTreeMap::from_iter),
            warnings: reply.warnings,
            ..Self::patching(object, reply.mutated_object.as_ref())
        })
    }

    /// A response that has only the patch from `object` to `mutated`, if they differ.
    pub fn patching(object: &Value, mutated: Option<&Value>) -> Self {
        let patch = mutated.map(|mutated| json_patch::diff(object, mutated));
        let patch = patch.filter(|patch| !patch.is_empty());
        Self {
            patch_type: patch.as_ref().map(|_| "JSONPatch".to_owned()),
            patch: patch.map(|patch| BASE64_STANDARD.encode(patch.to_string())),
            ..Self::default()
        }
    }

    /// `object` with the patch applied.
    pub fn patched(&self, object: &Value) -> Result<Value> {
        let mut object = object.clone();
        if let Some(patch) = &self.patch {
            let patch: Patch = serde_json::from_slice(&BASE64_STANDARD.decode(patch)?)?;
            json_patch::patch(&mut object, &patch)?;
        }
        Ok(object)
    }
}
