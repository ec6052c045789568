//! An object from the input, and the admission request that it leads to.

use podwright::pod::MIRROR;
use serde_json::{Value, json};

use super::workload::Workload;

/// One thing to admit.
pub struct Subject {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub file: String,
    pub line: usize,
    pub origin: Origin,
    pub request: Envelope,
    /// As JSON text, which takes far less memory than a `Value`.
    pub object: String,
}

pub enum Origin {
    /// The object stands in the input, and the API server has yet to fill in its defaults.
    Manifest,
    /// The object is the first Pod of this workload.
    Template(Box<Workload>),
    /// The object is a Pod that was read from a cluster.
    Running,
    Review,
}

/// An AdmissionRequest without its object.
pub struct Envelope {
    /// JSON text.
    members: String,
    pub uid: String,
    pub operation: String,
    pub group: String,
    pub version: String,
    pub resource: String,
}

impl Subject {
    pub fn workload(&self) -> Option<&Workload> {
        match &self.origin {
            Origin::Template(workload) => Some(workload),
            _ => None,
        }
    }
}

impl Envelope {
    /// For the CREATE of an object that has a type and a namespace.
    pub fn create(object: &Value) -> Self {
        let api_version = object["apiVersion"].as_str().unwrap_or_default();
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let mut request = json!({
            "uid": "preview",
            "operation": "CREATE",
            "kind": {"group": group, "version": version, "kind": object["kind"]},
            "namespace": object["metadata"]["namespace"],
        });
        // Only a kubelet has reason to create a mirror Pod.
        if object["metadata"]["annotations"][MIRROR].is_string() {
            request["userInfo"] = json!({"username": "system:node:preview"});
        }
        Self::of(&request)
    }

    /// `request` is a map with an operation and a kind.
    pub fn of(request: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let kind = &request["kind"];
        Self {
            members: serde_json::to_string(request).unwrap_or_default(),
            uid: text(&request["uid"]),
            operation: text(&request["operation"]),
            group: text(&kind["group"]),
            version: text(&kind["version"]),
            // This holds for each kind that concerns a policy.
            resource: text(&kind["kind"]).to_lowercase() + "s",
        }
    }

    /// The same request, as an UPDATE of `old`.
    pub fn as_update_of(&self, old: &Value) -> Self {
        let mut request: Value = serde_json::from_str(&self.members).unwrap_or_default();
        (request["operation"], request["oldObject"]) = ("UPDATE".into(), old.clone());
        Self::of(&request)
    }

    pub fn is_for_pod(&self) -> bool {
        self.group.is_empty() && self.resource == "pods"
    }

    /// The whole request, as JSON text.
    pub fn around(&self, object: &str) -> String {
        [self.members.strip_suffix('}').unwrap_or_default(), r#","object":"#, object, "}"].concat()
    }
}
