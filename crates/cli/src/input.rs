//! Sorts the documents of the input into objects to admit and cluster state.

use std::path::Path;

use anyhow::{Result, ensure};
use podwright::{
    admiralty,
    cluster::Snapshot,
    document::Json,
    kruise,
    names::api_group,
    yaml::{Node, YamlError},
};
use serde_json::Value;

use crate::{
    args::Options,
    files::{STDIN, Source},
    subject::{Manifest, Subject, check_metadata, to_value},
    workload,
};

#[derive(Default)]
pub struct Input {
    pub subjects: Vec<Subject>,
    pub cluster: Snapshot,
    pub notes: Vec<String>,
}

impl Input {
    pub fn read(options: &Options) -> Result<Self> {
        let mut input = Self::default();
        for path in &options.cluster {
            input.read_path(path, &options.namespace)?;
        }
        // What is already in the cluster is not admitted again.
        input.subjects.clear();
        let stdin = [STDIN.into()];
        for path in if options.paths.is_empty() { &stdin } else { &options.paths[..] } {
            input.read_path(path, &options.namespace)?;
        }
        Ok(input)
    }

    fn read_path(&mut self, path: &Path, namespace: &str) -> Result<()> {
        for source in Source::all_in(path)? {
            let file = source.name();
            let mut is_empty = true;
            source.for_each(|document| {
                is_empty = false;
                let is_foreign =
                    ["apiVersion", "kind"].iter().all(|key| document.get(&[key]).is_none());
                if is_foreign && source.was_found {
                    self.notes.push(format!(
                        "{file}:{} is no Kubernetes object, and was skipped",
                        document.line
                    ));
                    return Ok(());
                }
                self.add(&Manifest::new(document, None, &file, namespace)?)
            })?;
            // What a command that failed leaves in a pipe must not pass for a clean result.
            ensure!(!is_empty || source.was_found, "{file}: it is empty");
        }
        Ok(())
    }

    fn add(&mut self, manifest: &Manifest) -> Result<(), YamlError> {
        let Manifest { node, kind, .. } = *manifest;
        match (api_group(manifest.api_version), kind) {
            ("admission.k8s.io", "AdmissionReview") => {
                self.subjects.push(Subject::from_review(manifest)?)
            }
            (admiralty::GROUP, "PodChaperon") => {
                self.subjects.push(Subject::create(manifest, manifest.to_value())?)
            }
            (kruise::GROUP, kruise::KIND) => {
                check_schema::<kruise::Spec>(node, "spec")?;
                check_schema::<kruise::Status>(node, "status")?;
                self.add_state(manifest)?;
                self.subjects.push(Subject::create(manifest, pruned(manifest.to_value()))?);
            }
            ("", "Namespace" | "Node")
            | ("scheduling.k8s.io", "PriorityClass")
            | (admiralty::GROUP, "Target" | "ClusterTarget") => self.add_state(manifest)?,
            _ if kind.ends_with("List") => {
                for item in node.get(&["items"]).and_then(Node::items).unwrap_or_default() {
                    self.add(&Manifest::new(
                        item,
                        Some(manifest),
                        manifest.file,
                        manifest.default_namespace,
                    )?)?;
                }
            }
            _ => {
                if let Some(pod) = workload::pod_of(manifest)? {
                    self.subjects.push(Subject::create(manifest, pod)?);
                }
            }
        }
        Ok(())
    }

    fn add_state(&mut self, manifest: &Manifest) -> Result<(), YamlError> {
        check_metadata(manifest.node)?;
        let object = Json::from_typed(&pruned(manifest.to_value()));
        let object = object.map_err(|error| manifest.node.error(error.to_string()))?;
        let added = self.cluster.insert(object, manifest.default_namespace);
        added.map_err(|error| manifest.node.error(error.to_string()))
    }
}

/// What breaks the CRD's schema would never be stored, so it must not pass for cluster state.
fn check_schema<T: serde::de::DeserializeOwned>(object: &Node, key: &str) -> Result<(), YamlError> {
    let Some(part) = object.get(&[key]) else { return Ok(()) };
    let typed = serde_json::from_value::<T>(pruned(to_value(part)));
    typed.map(drop).map_err(|error| part.error(format!("{key}: {error}")))
}

/// The API server drops the nulls of an object that has a schema.
fn pruned(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(pruned).collect(),
        Value::Object(members) => members
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, pruned(value)))
            .collect(),
        other => other,
    }
}
