//! Sorts the documents of the input into objects to admit, cluster state and deployed policies.

mod manifest;
mod source;
mod walk;
mod workload;

use std::{fmt, path::Path};

use podwright::{
    admiralty, kruise,
    names::api_group,
    yaml::{Documents, Yaml, YamlError},
};
use serde::Serialize;

use self::source::STDIN;
pub use self::{
    manifest::{Manifest, check_metadata, to_value},
    source::Source,
    workload::{GENERATED, Identity, NO_UID, Workload},
};
use super::{
    Options,
    given::{Given, pruned},
    subject::{Origin, Subject},
    webhook::{self, Deployed},
};

#[derive(Default)]
pub struct Input {
    pub subjects: Vec<Subject>,
    pub given: Given,
    pub deployed: Deployed,
    pub remarks: Remarks,
    /// What is being read is in the cluster already, and is not admitted again.
    is_in_cluster: bool,
    objects: usize,
}

#[derive(Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    /// What may make Pods that are not shown.
    pub skipped: Vec<Remark>,
    pub unreadable: Vec<Remark>,
}

/// What there is to say of a file or a folder.
#[derive(Debug, Serialize)]
pub struct Remark {
    file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    detail: String,
}

impl Remark {
    fn on(file: impl fmt::Display, detail: impl fmt::Display) -> Self {
        Self { file: file.to_string(), line: None, detail: detail.to_string() }
    }

    pub fn at(file: &str, YamlError { line, cause }: YamlError) -> Self {
        Self { line: Some(line), ..Self::on(file, cause) }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self { file, line: Some(line), detail } => write!(f, "{file}:{line}: {detail}"),
            Self { file, line: None, detail } => write!(f, "{file}: {detail}"),
        }
    }
}

impl std::error::Error for Remark {}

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
        let faults = self.remarks.unreadable.len();
        self.objects = 0;
        for path in paths {
            for source in walk::sources(path.as_ref(), &options.exclude, &mut self.remarks) {
                match source.text() {
                    Ok(text) => self.read_file(&source, &text, &options.namespace),
                    Err(remark) => self.remarks.unreadable.push(remark),
                }
            }
        }
        if self.objects == 0 && self.remarks.unreadable.len() == faults {
            let names: Vec<_> = paths.iter().map(|it| Source::named(it.as_ref()).name()).collect();
            self.remarks.unreadable.push(Remark::on(names.join(", "), "no object was found"));
        }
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
        let is_state = self.given.add(manifest)?;
        let subject = match (api_group(api_version), kind) {
            (webhook::GROUP, _) => return self.deployed.add(manifest),
            _ if self.is_in_cluster => return Ok(()),
            ("admission.k8s.io", "AdmissionReview") => Some(manifest.review()?),
            (admiralty::GROUP, "PodChaperon") => {
                Some(manifest.create(manifest.to_value(), Origin::Manifest)?)
            }
            (kruise::GROUP, kruise::KIND) => {
                Some(manifest.create(pruned(manifest.to_value()), Origin::Manifest)?)
            }
            _ => workload::pod_of(manifest)?,
        };
        if subject.is_none() && !is_state && has_pod_spec(yaml) {
            let cause =
                format!("it has a Pod template, but preview does not know {api_version} {kind}");
            self.remarks.skipped.push(Remark::at(file, yaml.error(cause)));
        }
        self.subjects.extend(subject);
        Ok(())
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
