//! The cluster state that the input describes.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use anyhow::Result;
use podwright::{
    admiralty,
    cluster::{Cluster, Query, ReadError, Select, Snapshot},
    document::{Json, Plan},
    kruise,
    names::api_group,
    yaml::YamlError,
};
use podwright_host::Grant;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::manifest::{Manifest, check_metadata, to_value};

#[derive(Default)]
pub struct Given {
    /// Its PersistentPodStates have no records, so that no read grows with their number.
    snapshot: Snapshot,
    kinds: BTreeSet<String>,
    /// The labels of each Namespace.
    namespaces: BTreeMap<String, Value>,
    /// By namespace and Pod, and then by PersistentPodState.
    records: BTreeMap<[String; 2], Records>,
}

pub type Records = BTreeMap<String, Value>;

impl Given {
    /// Adds the object if a policy reads its kind, and says whether one does.
    pub fn add(&mut self, manifest: &Manifest) -> Result<bool, YamlError> {
        let Manifest { yaml, api_version, kind, .. } = *manifest;
        let namespace = match (api_group(api_version), kind) {
            ("", "Namespace" | "Node")
            | ("scheduling.k8s.io", "PriorityClass")
            | (admiralty::GROUP, "ClusterTarget") => None,
            (admiralty::GROUP, "Target") => Some(manifest.namespace()?),
            (kruise::GROUP, kruise::KIND) => {
                check_schema::<kruise::Spec>(manifest, &["spec"])?;
                check_schema::<kruise::Status>(manifest, &["status"])?;
                Some(manifest.namespace()?)
            }
            _ => return Ok(false),
        };
        check_metadata(yaml)?;
        check_schema::<bool>(manifest, &["globalDefault"])?;
        check_schema::<bool>(manifest, &["spec", "self"])?;

        // As `kubectl apply` would: the live labels and status outlast a manifest that has none.
        let name = manifest.name()?;
        let mut object = self.get(api_version, kind, namespace, name).unwrap_or(json!({}));
        object["spec"] = json!({});
        json_patch::merge(&mut object, &pruned(manifest.to_value()));
        if let Some(namespace) = namespace {
            object["metadata"]["namespace"] = namespace.into();
            let records = object.pointer_mut("/status/podStates").and_then(Value::as_object_mut);
            for (pod, record) in records.map(std::mem::take).unwrap_or_default() {
                let of_pod = self.records.entry([namespace.to_owned(), pod]).or_default();
                of_pod.insert(name.to_owned(), record);
            }
        }
        self.insert(&object).map_err(|error| yaml.error(error.to_string()))?;
        self.kinds.insert(kind.to_owned());
        Ok(true)
    }

    /// Adds a Namespace without labels, unless it was given.
    pub fn assume_namespace(&mut self, name: &str) -> Result<()> {
        if self.labels_of(name).is_some() {
            return Ok(());
        }
        self.insert(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}))
    }

    pub fn has_any(&self, kind: &str) -> bool {
        self.kinds.contains(kind)
    }

    /// The labels of a Namespace, or `None` if it was not given.
    pub fn labels_of(&self, namespace: &str) -> Option<&Value> {
        self.namespaces.get(namespace)
    }

    pub fn priority_class(&self, name: &str) -> Option<Value> {
        self.get("scheduling.k8s.io/v1", "PriorityClass", None, name)
    }

    pub fn records_of(&self, namespace: &str, pod: &str) -> Option<&Records> {
        self.records.get(&[namespace, pod].map(str::to_owned))
    }

    /// The names of the recorded Pods that start with `prefix`.
    pub fn recorded(&self, namespace: &str, prefix: &str) -> impl Iterator<Item = &str> {
        let from_prefix = self.records.range([namespace, prefix].map(str::to_owned)..);
        from_prefix.map_while(move |([within, pod], _)| {
            (within == namespace && pod.starts_with(prefix)).then_some(pod.as_str())
        })
    }

    pub fn pins_to_a_node(&self) -> bool {
        let mut records = self.records.values().flat_map(Records::values);
        records.any(|it| it["nodeTopologyLabels"][kruise::HOSTNAME].is_string())
    }

    pub fn state(&self, namespace: &str, name: &str) -> Option<Value> {
        self.get(kruise::API_VERSION, kruise::KIND, Some(namespace), name)
    }

    /// The PersistentPodStates that have this name, or target a workload of this name.
    pub fn states_for(&self, namespace: &str, name: &str) -> Vec<Value> {
        let read = |select| self.read(kruise::API_VERSION, kruise::KIND, Some(namespace), select);
        let mut targeting = read(Select::Targeting { name, labels: None }).unwrap_or_default();
        let targeting = targeting["items"].as_array_mut().map(std::mem::take).unwrap_or_default();
        self.state(namespace, name).into_iter().chain(targeting).collect()
    }

    fn get(
        &self,
        api_version: &str,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
    ) -> Option<Value> {
        self.read(api_version, kind, namespace, Select::Fresh(name))
    }

    fn read(
        &self,
        api_version: &str,
        kind: &str,
        namespace: Option<&str>,
        select: Select,
    ) -> Option<Value> {
        let query = Query { api_version, kind, namespace, fields: &[], select };
        serde_json::from_slice(&self.snapshot.read(&query).ok()?).ok()
    }

    fn insert(&mut self, object: &Value) -> Result<()> {
        self.snapshot.insert(Json::parse(&serde_json::to_string(object)?, Plan::Open(&[]))?, "")?;
        let metadata = &object["metadata"];
        if let Some(name) = metadata["name"].as_str().filter(|_| object["kind"] == "Namespace") {
            self.namespaces.insert(name.to_owned(), metadata["labels"].clone());
        }
        Ok(())
    }
}

/// The cluster as one policy sees it, while it admits one Pod.
pub struct View {
    pub given: Arc<Given>,
    pub grants: Arc<[Grant]>,
    pub namespace: String,
    /// The Pod's name, and its record in each PersistentPodState.
    pub records: Option<(String, Records)>,
}

impl Cluster for View {
    fn read(&self, query: &Query) -> Result<Vec<u8>, ReadError> {
        let Query { api_version, kind, .. } = *query;
        Grant::check(&self.grants, api_version, kind).map_err(ReadError::Failed)?;
        let reply = self.given.snapshot.read(query)?;
        let needs_records = kind == kruise::KIND
            && (query.fields.is_empty() || query.fields.iter().any(|it| it.starts_with("status")));
        let Some((pod, records)) = self.records.as_ref().filter(|_| needs_records) else {
            return Ok(reply);
        };
        let failed = |error: serde_json::Error| ReadError::Failed(error.to_string());
        let mut reply: Value = serde_json::from_slice(&reply).map_err(failed)?;
        let put_back = |state: &mut Value| {
            let Value::Object(_) = &state["status"] else { return };
            let name = state["metadata"]["name"].as_str().unwrap_or_default();
            if let Some(record) = records.get(name)
                && state["metadata"]["namespace"] == self.namespace
            {
                state["status"]["podStates"] = json!({pod: record});
            }
        };
        match reply.get_mut("items").and_then(Value::as_array_mut) {
            Some(states) => states.iter_mut().for_each(put_back),
            None => put_back(&mut reply),
        }
        serde_json::to_vec(&reply).map_err(failed)
    }
}

/// What breaks its schema would never be stored, so it must not pass for cluster state.
fn check_schema<T: DeserializeOwned>(manifest: &Manifest, path: &[&str]) -> Result<(), YamlError> {
    let Some(part) = manifest.yaml.get(path) else { return Ok(()) };
    let typed = serde_json::from_value::<T>(pruned(to_value(part)));
    typed.map(drop).map_err(|error| part.error(format!("{}: {error}", path.join("."))))
}

/// The API server drops the nulls of an object that has a schema.
pub fn pruned(mut value: Value) -> Value {
    let prune = |value: &mut Value| *value = pruned(value.take());
    match &mut value {
        Value::Array(items) => items.iter_mut().for_each(prune),
        Value::Object(members) => {
            members.retain(|_, value| !value.is_null());
            members.values_mut().for_each(prune);
        }
        _ => {}
    }
    value
}
