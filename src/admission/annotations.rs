//! Writes annotations within Kubernetes' limit on their size.

use super::Denial;
use crate::{
    document::{Cursor, Json},
    pod::{ANNOTATIONS, MAX_ANNOTATIONS, annotation},
};

pub(crate) fn set_annotation(object: &mut Cursor, key: &str, value: String) -> Result<(), Denial> {
    object.set(&annotation(key), value)?;
    check_annotations_size(object, key)
}

/// Denies an object whose annotations the API server would refuse, and blames `culprit`.
pub(crate) fn check_annotations_size(object: &mut Cursor, culprit: &str) -> Result<(), Denial> {
    let annotations = object.members(ANNOTATIONS)?;
    let total = |length: fn(&Json) -> usize| -> usize {
        let sizes = annotations.iter().map(|(k, v)| k.len() + length(v));
        sizes.sum()
    };
    // Escapes only make text longer, so most objects pass without being decoded.
    let written = total(|value| match value {
        Json::String(text) => text.len(),
        other => other.spelling().map_or(0, str::len),
    });
    if written <= MAX_ANNOTATIONS {
        return Ok(());
    }
    match total(|value| value.as_str().map_or(0, |text| text.len())) {
        ..=MAX_ANNOTATIONS => Ok(()),
        size => Err(Denial::AnnotationsTooLarge { key: culprit.to_owned(), size }),
    }
}
