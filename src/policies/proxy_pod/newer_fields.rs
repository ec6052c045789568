//! Takes out of a proxy the fields that Admiralty does not know.
//!
//! Admiralty v0.17 updates a proxy through the types of Kubernetes 1.30. The API server refuses an
//! update that drops a field, so a proxy with a newer field would keep its finalizers for good.

use std::collections::BTreeSet;

use jiter::{Jiter, JiterError, Peek};

use super::known_fields::POD_SPEC;
use crate::{
    document::{Cursor, FieldError, Json, Plan},
    names::printable,
};

/// The fields of a type, or of each item of a list of that type.
#[derive(Clone, Copy)]
pub(super) struct Fields(pub &'static [(&'static str, Fields)]);

/// A scalar, or a map whose keys the user chooses.
pub(super) const ANY: Fields = Fields(&[]);

impl Fields {
    fn get(self, key: &str) -> Option<Self> {
        self.0.iter().find(|(name, _)| *name == key).map(|(_, fields)| *fields)
    }

    /// Whether the next value has no other fields. Nearly every Pod ends here, with nothing opened.
    fn cover(self, next: Peek, text: &mut Jiter) -> Result<bool, JiterError> {
        match next {
            Peek::Object if !self.0.is_empty() => {
                let mut member = text.known_object()?.map(|key| self.get(key));
                while let Some(fields) = member {
                    if !fields.map_or(Ok(false), |fields| fields.cover(text.peek()?, text))? {
                        return Ok(false);
                    }
                    member = text.next_key()?.map(|key| self.get(key));
                }
            }
            Peek::Array if !self.0.is_empty() => {
                let mut item = text.known_array()?;
                while let Some(next) = item {
                    if !self.cover(next, text)? {
                        return Ok(false);
                    }
                    item = text.array_step()?;
                }
            }
            _ => text.known_skip(next)?,
        }
        Ok(true)
    }

    /// Removes all other fields from `value`, and adds their paths to `removed`.
    fn prune(self, value: &mut Json, path: &dyn Fn() -> String, removed: &mut BTreeSet<String>) {
        if self.0.is_empty() {
            return;
        }
        if let Some(text) = value.spelling() {
            let mut reader = Jiter::new(text.as_bytes());
            if reader.peek().and_then(|next| self.cover(next, &mut reader)).unwrap_or(true) {
                return;
            }
            // The text was checked when the request was read.
            if let Ok(opened) = Json::parse(text, Plan::Whole).and_then(Json::into_owned) {
                *value = opened;
            }
        }
        match value {
            Json::Object(members) => members.retain_mut(|(key, value)| {
                let path = || [&path(), ".", &printable(key)].concat();
                match self.get(key) {
                    Some(fields) => fields.prune(value, &path, removed),
                    None if value.is_null() => {}
                    None => {
                        removed.insert(path());
                        return false;
                    }
                }
                true
            }),
            Json::Array(items) => {
                items.iter_mut().for_each(|item| self.prune(item, &|| path() + "[]", removed));
            }
            _ => {}
        }
    }
}

/// Removes from a PodSpec each field that Kubernetes 1.30 lacks, and adds its path to `removed`.
pub(super) fn remove(spec: &mut Cursor, removed: &mut BTreeSet<String>) -> Result<(), FieldError> {
    let mut pruned = spec.value(&[])?.cloned().unwrap_or_default();
    let mut paths = BTreeSet::new();
    POD_SPEC.prune(&mut pruned, &|| "spec".to_owned(), &mut paths);
    if !paths.is_empty() {
        spec.set(&[], pruned)?;
    }
    removed.append(&mut paths);
    Ok(())
}
