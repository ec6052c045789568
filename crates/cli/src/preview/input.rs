//! Sorts the documents of the input into objects to admit and cluster state.

use std::path::Path;

use anyhow::{Result, ensure};
use podwright::{
    admiralty, kruise,
    names::api_group,
    yaml::{Node, YamlError},
};

use super::{
    files::{STDIN, Source},
    options::Options,
    state::{State, pruned},
    subject::{Manifest, Subject},
    workload,
};

#[derive(Default)]
pub struct Input {
    pub subjects: Vec<Subject>,
    pub state: State,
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
        input.notes.clear();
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
                self.state.add(manifest)?;
                self.subjects.push(Subject::create(manifest, pruned(manifest.to_value()))?);
            }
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
                } else if !self.state.add(manifest)?
                    && node.get(&["spec", "template", "spec", "containers"]).is_some()
                {
                    let Manifest { file, api_version, .. } = manifest;
                    self.notes.push(format!("{file}:{} has a Pod template, but {api_version} {kind} is not a kind that preview knows", node.line));
                }
            }
        }
        Ok(())
    }
}
