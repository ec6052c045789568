//! The case files in `tests/cases/`, which serve both `cargo test` and `e2e.bats`.
//!
//! A file is named for its module. Each of its `cases` is a JSON merge patch on its `defaults`.
//! An annotation that is written as a map or a list stands for its JSON text.

use std::{collections::BTreeMap, sync::Arc};

use podwright_host::{AdmissionResponse, Capabilities, Status};
use pretty_assertions::assert_eq;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{evaluate, items, merged, pods, read, yaml};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    #[serde(skip)]
    pub module: String,
    pub name: String,
    pub settings: BTreeMap<String, Value>,
    object: Value,
    /// Members that replace those of a plain CREATE.
    request: BTreeMap<String, Value>,
    cluster: Vec<Value>,
    /// The host's error for each kind that cannot be read.
    unreadable: BTreeMap<String, String>,
    pub expect: Expected,
}

/// The whole result. What is left out must not happen.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Expected {
    /// A merge patch from the object to the result.
    changes: Option<Value>,
    audit: Option<BTreeMap<String, String>>,
    warnings: Option<Vec<String>>,
    denied: Option<(u16, String)>,
    pub invalid_settings: Option<String>,
    /// The host calls, in order.
    pub calls: Vec<String>,
}

pub fn all(module: &str) -> Vec<Case> {
    let file = yaml(&read(&format!("tests/cases/{module}.yaml")));
    let case = |patch: &Value| {
        let mut case = merged(file["defaults"].clone(), patch);
        // Its nulls are the patch's own.
        case["expect"] = patch["expect"].clone();
        let case = serde_json::from_value(case)
            .unwrap_or_else(|error| panic!("{}: {error}", patch["name"]));
        Case { module: module.to_owned(), ..case }
    };
    let cases: Vec<_> = items(&file["cases"]).iter().map(case).collect();
    assert!(!cases.is_empty(), "{module} has no cases");
    cases
}

impl Case {
    pub fn settings(&self) -> Value {
        json!(self.settings)
    }

    pub fn request(&self) -> Value {
        let mut object = self.object.clone();
        for value in annotations(&mut object).map(|(_, value)| value).filter(|it| is_structure(it))
        {
            *value = value.to_string().into();
        }
        merged(pods::request(object), &json!(self.request))
    }

    pub fn capabilities(&self) -> Arc<Capabilities> {
        evaluate::capabilities(&self.module, &self.cluster, self.unreadable.clone())
    }

    pub fn assert_response(&self, response: &AdmissionResponse) {
        let Expected { changes, audit, warnings, denied, .. } = self.expect.clone();
        let request = self.request();
        let expected = AdmissionResponse {
            uid: request["uid"].as_str().unwrap().to_owned(),
            allowed: denied.is_none(),
            patch_type: changes.as_ref().map(|_| "JSONPatch".to_owned()),
            patch: changes.as_ref().and(response.patch.clone()),
            status: denied
                .map(|(code, message)| Status { code: Some(code), message: Some(message) }),
            audit_annotations: audit,
            warnings,
        };
        assert_eq!(*response, expected, "{}: {}", self.module, self.name);

        let changes = changes.unwrap_or(json!({}));
        let mut actual = response.patched(&request["object"]).unwrap();
        for (key, value) in annotations(&mut actual) {
            if is_structure(&changes["metadata"]["annotations"][key]) {
                *value = serde_json::from_str(value.as_str().unwrap()).unwrap();
            }
        }
        assert_eq!(
            actual,
            merged(request["object"].clone(), &changes),
            "{}: {}",
            self.module,
            self.name
        );
    }
}

fn annotations(object: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    object.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut).into_iter().flatten()
}

fn is_structure(value: &Value) -> bool {
    value.is_object() || value.is_array()
}
