//! Answers a module's host calls, with policy-server's error texts.

use podwright::cluster::{Cluster, Query, ReadError, Select};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A kind that a module may read: an entry of `contextAwareResources`.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub api_version: String,
    pub kind: String,
}

impl Grant {
    /// Refuses a read that none of `grants` allows.
    pub fn check(grants: &[Self], api_version: &str, kind: &str) -> Result<(), String> {
        if !grants.iter().any(|it| it.api_version == api_version && it.kind == kind) {
            return Err(format!(
                "Policy has not been granted access to Kubernetes {api_version}/{kind} resources. \
                 The violation has been reported."
            ));
        }
        Ok(())
    }
}

/// What a module can reach.
pub struct Capabilities {
    pub grants: Vec<Grant>,
    pub cluster: std::sync::Arc<dyn Cluster + Send + Sync>,
}

/// The SDK's three requests for a read, in one.
#[derive(Deserialize)]
struct Read {
    api_version: String,
    kind: String,
    name: Option<String>,
    namespace: Option<String>,
    #[serde(default)]
    disable_cache: bool,
    field_masks: Option<Vec<String>>,
    label_selector: Option<String>,
    field_selector: Option<String>,
}

impl Capabilities {
    pub fn call(
        &self,
        namespace: &str,
        operation: &str,
        payload: &[u8],
    ) -> Result<Vec<u8>, String> {
        match (namespace, operation) {
            ("tracing", "log") => Ok(Vec::new()),
            (
                "kubernetes",
                "get_resource" | "list_resources_by_namespace" | "list_resources_all",
            ) => self.read(&serde_json::from_slice(payload).map_err(|error| error.to_string())?),
            ("tracing" | "kubernetes", _) => Err(format!("unknown operation: {operation}")),
            _ => Err(format!("unknown namespace: {namespace}")),
        }
    }

    fn read(&self, read: &Read) -> Result<Vec<u8>, String> {
        let Read { api_version, kind, .. } = read;
        Grant::check(&self.grants, api_version, kind)?;
        let unsupported = || "podwright's host does not support this selector".to_owned();
        let watched = read.field_selector.as_ref().map(|it| it.strip_prefix("metadata.name="));
        let namespace = read.namespace.as_deref();
        let fields: &Vec<_> = &read.field_masks.iter().flatten().map(String::as_str).collect();
        let select = match &read.name {
            Some(name) if read.disable_cache => Select::Fresh(name),
            Some(name) => Select::Cached(name),
            None => match watched {
                Some(name) => Select::Watched(name.ok_or_else(unsupported)?),
                None => Select::All,
            },
        };
        let query = Query { api_version, kind, namespace, fields, select };
        let json = self.cluster.read(&query).map_err(|error| {
            let name = read.name.as_deref().unwrap_or_default();
            let cause = match error {
                ReadError::NotFound => format!("Cannot find {api_version}/{kind} named '{name}' inside of namespace '{namespace:?}'"),
                ReadError::KindAbsent => format!("Cannot find resource {api_version}/{kind}"),
                ReadError::Failed(cause) => cause,
            };
            format!("Callback evaluation failure: {cause}")
        })?;
        masked(&json, &query, read.label_selector.as_deref()).map_err(|error| error.to_string())
    }
}

/// `selector` is a `KEY` that each item of a list must have as a label, or `KEY!=VALUE`.
fn masked(json: &[u8], query: &Query, selector: Option<&str>) -> serde_json::Result<Vec<u8>> {
    let mut reply: Value = serde_json::from_slice(json)?;
    let objects = match query.select {
        Select::Cached(_) | Select::Fresh(_) => &mut reply,
        _ => &mut reply["items"],
    };
    if let (Value::Array(items), Some(selector)) = (&mut *objects, selector) {
        items.retain(|item| match selector.split_once("!=") {
            Some((key, value)) => item["metadata"]["labels"][key] != value,
            None => item["metadata"]["labels"][selector].is_string(),
        });
    }
    if !query.fields.is_empty() {
        prune(objects, &[query.fields, &["apiVersion", "kind", "metadata"]].concat());
    }
    serde_json::to_vec(&reply)
}

/// Keeps what the dotted `paths` lead to. A list passes them on to its items.
fn prune(value: &mut Value, paths: &[&str]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| prune(item, paths)),
        Value::Object(members) => members.retain(|key, member| {
            let below = paths.iter().filter_map(|path| path.strip_prefix(key)?.strip_prefix('.'));
            let below: Vec<_> = below.collect();
            if !below.is_empty() {
                prune(member, &below);
            }
            !below.is_empty() || paths.contains(&key.as_str())
        }),
        _ => {}
    }
}
