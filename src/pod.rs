//! What several policies need to know about a Pod's metadata.

use std::borrow::Cow;

use crate::{
    document::{Cursor, FieldError, Json},
    names::api_group,
};

/// Kubernetes' limit on the keys and values of an object's annotations, in bytes.
pub const MAX_ANNOTATIONS: usize = 256 * 1024;

/// The annotation of a Pod that a kubelet reports for a file on its disk.
pub const MIRROR: &str = "kubernetes.io/config.mirror";

pub(crate) const ANNOTATIONS: &[&str] = &["metadata", "annotations"];
pub(crate) const LABELS: &[&str] = &["metadata", "labels"];

/// The path to an annotation.
pub fn annotation(key: &str) -> [&str; 3] {
    ["metadata", "annotations", key]
}

/// The path to a label.
pub fn label(key: &str) -> [&str; 3] {
    ["metadata", "labels", key]
}

/// The workload that controls a Pod.
pub(crate) struct Owner<'a> {
    api_version: Cow<'a, str>,
    pub kind: Cow<'a, str>,
    pub name: Cow<'a, str>,
}

impl<'a> Owner<'a> {
    /// The first ownerReference with `controller: true`.
    pub fn of(pod: &mut Cursor<'_, 'a>) -> Result<Option<Self>, FieldError> {
        for mut owner in pod.items(&["metadata", "ownerReferences"])? {
            if owner.value(&["controller"])?.and_then(Json::as_bool) == Some(true) {
                return Ok(Some(Self {
                    api_version: owner.required_string(&["apiVersion"])?,
                    kind: owner.string(&["kind"])?.unwrap_or_default(),
                    name: owner.string(&["name"])?.unwrap_or_default(),
                }));
            }
        }
        Ok(None)
    }

    pub fn group(&self) -> &str {
        api_group(&self.api_version)
    }

    /// For a [`Skipped`](crate::admission::Outcome::Skipped) outcome.
    pub fn describe(owner: Option<&Self>) -> String {
        match owner {
            Some(owner) => format!("owner is {}/{}", owner.group(), owner.kind),
            None => "no controlling owner".to_owned(),
        }
    }
}
