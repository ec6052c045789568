//! Sorts the documents of the input into objects to admit, cluster state and deployed policies.

mod source;
mod template;
mod walk;

use std::path::Path;

use podwright::{
    admiralty, kruise,
    names::api_group,
    yaml::{Documents, Yaml, YamlError},
};
use serde_json::{Value, json};

use self::source::STDIN;
pub use self::source::Source;
use super::{
    Options,
    given::{Given, pruned},
    manifest::{Manifest, to_value},
    remark::{Remark, Remarks},
    subject::{Origin, Subject},
    webhook::{self, Deployed},
};

const NO_OBJECT: &str = "no object was found";

#[derive(Default)]
pub struct Input {
    pub subjects: Vec<Subject>,
    pub given: Given,
    pub deployed: Deployed,
    pub remarks: Remarks,
    /// The name, file and line of each Namespace outside `--cluster`.
    pub namespaces: Vec<(String, String, usize)>,
    /// What is being read is in the cluster already, and is not admitted again.
    is_in_cluster: bool,
    objects: usize,
}

impl Input {
    /// Reads all that can be read.
    pub fn read(options: &Options) -> Self {
        let mut input = Self { is_in_cluster: true, ..Self::default() };
        for path in &options.cluster {
            input.read_paths(&[path], options);
        }
        input.is_in_cluster = false;
        match &options.paths[..] {
            [] => input.read_paths(&[STDIN], options),
            paths => input.read_paths(paths, options),
        }
        input
    }

    fn read_paths(&mut self, paths: &[impl AsRef<Path>], options: &Options) {
        let at_first = self.progress();
        for path in walk::without_raw_files(paths, &options.exclude) {
            let before = self.progress();
            for source in walk::sources(path, &options.exclude, &mut self.remarks) {
                match source.text() {
                    Ok(text) => self.read_file(&source, &text, &options.namespace),
                    Err(remark) => self.remarks.unreadable.push(remark),
                }
            }
            // A chart's objects beside it must not let a folder pass of which nothing was checked.
            if self.progress() == before && walk::names_a_folder(path, &options.exclude) {
                self.remarks.unreadable.push(Remark::on(path.display(), NO_OBJECT));
            }
        }
        if self.progress() == at_first {
            let names: Vec<_> = paths.iter().map(|it| Source::named(it.as_ref()).name()).collect();
            self.remarks.unreadable.push(Remark::on(names.join(", "), NO_OBJECT));
        }
    }

    /// Grows with each object and each fault.
    fn progress(&self) -> usize {
        self.objects + self.remarks.unreadable.len()
    }

    fn read_file(&mut self, source: &Source, text: &str, namespace: &str) {
        let (file, mut documents) = (source.name(), Documents::in_file(text));
        let mut is_empty = true;
        while let Some(document) = documents.next_without_items(&mut |item| {
            let is_object = ["apiVersion", "kind"].iter().all(|key| item.get(&[key]).is_some());
            if is_object {
                self.add(item, None, &file, namespace);
            }
            is_object
        }) {
            is_empty = false;
            match document {
                Err(error) => self.remarks.unreadable.push(Remark::at(&file, error)),
                Ok(document) if source.was_found && is_foreign(&document) => {
                    let line = document.line;
                    let note = format!("{file}:{line} is no Kubernetes object, and was skipped");
                    self.remarks.notes.push(note);
                }
                Ok(document) => self.add(&document, None, &file, namespace),
            }
        }
        // What a command that failed leaves in a pipe must not pass for a clean result.
        if is_empty && source.is_pipe() {
            self.remarks.unreadable.push(Remark::on(file, "it is empty"));
        }
    }

    fn add(&mut self, yaml: &Yaml, list: Option<&Manifest>, file: &str, namespace: &str) {
        let added = Manifest::new(yaml, list, file, namespace).and_then(|it| self.sort(&it));
        match added {
            Ok(()) => self.objects += 1,
            Err(error) => self.remarks.unreadable.push(Remark::at(file, error)),
        }
    }

    fn sort(&mut self, manifest: &Manifest) -> Result<(), YamlError> {
        let Manifest { yaml, api_version, kind, file, default_namespace } = *manifest;
        if let Some(list) = yaml.get(&["items"]).filter(|_| kind.ends_with("List")) {
            for item in list.items().ok_or_else(|| list.error("items must be a list"))? {
                self.add(item, Some(manifest), file, default_namespace);
            }
            return Ok(());
        }
        let stored = self.stored_spec(manifest)?;
        let is_state = self.given.add(manifest)?;
        let subject = match (api_group(api_version), kind) {
            (webhook::GROUP, _) => return self.deployed.add(manifest),
            _ if self.is_in_cluster => return Ok(()),
            ("", "Namespace") => {
                self.namespaces.push((manifest.name()?.to_owned(), file.to_owned(), yaml.line));
                None
            }
            ("admission.k8s.io", "AdmissionReview") => Some(manifest.review()?),
            (admiralty::GROUP, "PodChaperon") => {
                Some(manifest.create(manifest.to_value(), Origin::Manifest)?)
            }
            (kruise::GROUP, kruise::KIND) => {
                let mut subject = manifest.create(pruned(manifest.to_value()), Origin::Manifest)?;
                if let Some(spec) = stored {
                    subject.request = subject.request.as_update_of(&json!({"spec": spec}));
                }
                Some(subject)
            }
            _ => template::pod_of(manifest)?,
        };
        if subject.is_none() && !is_state && has_pod_spec(yaml) {
            let cause =
                format!("it has a Pod template, but preview does not know {api_version} {kind}");
            self.remarks.skipped.push(Remark::at(file, yaml.error(cause)));
        }
        self.subjects.extend(subject);
        Ok(())
    }

    /// The spec that the cluster has for a PersistentPodState, which makes its admission an update.
    fn stored_spec(&self, manifest: &Manifest) -> Result<Option<Value>, YamlError> {
        let Manifest { yaml, api_version, kind, .. } = *manifest;
        if (api_group(api_version), kind) != (kruise::GROUP, kruise::KIND) {
            return Ok(None);
        }
        if let Some(mut earlier) = self.given.state(manifest.namespace()?, manifest.name()?) {
            return Ok(Some(earlier["spec"].take()));
        }
        let is_stored = yaml.get(&["metadata", "resourceVersion"]).is_some();
        Ok(is_stored.then(|| pruned(yaml.get(&["spec"]).map(to_value).unwrap_or_default())))
    }
}

/// Whether it is other YAML, such as may lie in a folder beside the manifests.
fn is_foreign(document: &Yaml) -> bool {
    ["apiVersion", "kind"].iter().all(|key| document.get(&[key]).is_none())
}

fn has_pod_spec(yaml: &Yaml) -> bool {
    yaml.get(&["spec", "containers"]).and_then(Yaml::items).is_some()
        || yaml.items().unwrap_or_default().iter().any(has_pod_spec)
        || yaml.members().unwrap_or_default().iter().any(|(_, value)| has_pod_spec(value))
}
