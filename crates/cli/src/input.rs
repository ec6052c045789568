//! Sorts the documents of the input into objects to admit and cluster state.

use std::path::Path;

use anyhow::Result;
use podwright::{
    admiralty,
    cluster::Snapshot,
    kruise,
    names::api_group,
    yaml::{Node, YamlError},
};

use crate::{
    args::Options,
    files::{STDIN, Source},
    subject::{Manifest, Subject},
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
            source.for_each(|document| {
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
                self.add_state(manifest)?;
                self.subjects.push(Subject::create(manifest, manifest.to_value())?);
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
        crate::subject::check_metadata(manifest.node)?;
        let object = podwright::document::Json::from_typed(&manifest.to_value());
        let object = object.map_err(|error| manifest.node.error(error.to_string()))?;
        let added = self.cluster.insert(object, manifest.default_namespace);
        added.map_err(|error| manifest.node.error(error.to_string()))
    }
}
