//! The cluster state that the input describes.

use std::collections::BTreeSet;

use anyhow::Result;
use podwright::{
    admiralty,
    cluster::{Cluster, Query, Select, Snapshot},
    document::{Json, Plan},
    kruise,
    names::api_group,
    yaml::YamlError,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::subject::{Manifest, check_metadata, to_value};

#[derive(Default)]
pub struct State {
    pub snapshot: Snapshot,
    kinds: BTreeSet<String>,
}

impl State {
    /// Adds the object if a policy reads its kind, and says whether one does.
    pub fn add(&mut self, manifest: &Manifest) -> Result<bool, YamlError> {
        let namespace = match (api_group(manifest.api_version), manifest.kind) {
            ("", "Namespace" | "Node")
            | ("scheduling.k8s.io", "PriorityClass")
            | (admiralty::GROUP, "ClusterTarget") => None,
            (admiralty::GROUP, "Target") => Some(manifest.namespace(&["metadata", "namespace"])?),
            (kruise::GROUP, kruise::KIND) => {
                check_schema::<kruise::Spec>(manifest, &["spec"])?;
                check_schema::<kruise::Status>(manifest, &["status"])?;
                Some(manifest.namespace(&["metadata", "namespace"])?)
            }
            _ => return Ok(false),
        };
        check_metadata(manifest.node)?;
        check_schema::<bool>(manifest, &["globalDefault"])?;
        check_schema::<bool>(manifest, &["spec", "self"])?;

        // As `kubectl apply` would: the live labels and status outlast a manifest that has none.
        let new = pruned(manifest.to_value());
        let mut object = self
            .get(manifest.api_version, manifest.kind, namespace.as_deref(), manifest.name()?)
            .unwrap_or(json!({}));
        object["spec"] = json!({});
        json_patch::merge(&mut object, &new);
        self.kinds.insert(manifest.kind.to_owned());
        let added = self.insert(&object, manifest.default_namespace);
        added.map(|()| true).map_err(|error| manifest.node.error(error.to_string()))
    }

    pub fn has_any(&self, kind: &str) -> bool {
        self.kinds.contains(kind)
    }

    /// The labels of a Namespace, or `None` if it was not given.
    pub fn labels_of(&self, namespace: &str) -> Option<Value> {
        Some(self.get("v1", "Namespace", None, namespace)?["metadata"]["labels"].clone())
    }

    /// Adds a Namespace that has no labels.
    pub fn assume(&mut self, namespace: &str) -> Result<()> {
        self.insert(
            &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}),
            "",
        )
    }

    fn get(
        &self,
        api_version: &str,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
    ) -> Option<Value> {
        let query =
            Query { api_version, kind, namespace, fields: &[], select: Select::Fresh(name) };
        serde_json::from_slice(&self.snapshot.read(&query).ok()?).ok()
    }

    fn insert(&mut self, object: &Value, default_namespace: &str) -> Result<()> {
        Ok(self
            .snapshot
            .insert(Json::parse(&object.to_string(), Plan::Closed)?, default_namespace)?)
    }
}

/// What breaks its schema would never be stored, so it must not pass for cluster state.
fn check_schema<T: DeserializeOwned>(manifest: &Manifest, path: &[&str]) -> Result<(), YamlError> {
    let Some(part) = manifest.node.get(path) else { return Ok(()) };
    let typed = serde_json::from_value::<T>(pruned(to_value(part)));
    typed.map(drop).map_err(|error| part.error(format!("{}: {error}", path.join("."))))
}

/// The API server drops the nulls of an object that has a schema.
pub fn pruned(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(pruned).collect(),
        Value::Object(members) => {
            let present = members.into_iter().filter(|(_, value)| !value.is_null());
            present.map(|(key, value)| (key, pruned(value))).collect()
        }
        other => other,
    }
}
