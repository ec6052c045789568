//! Renames a delegate's labels, so that the proxy's controller does not adopt it.
//!
//! Admiralty rewrites Service selectors by the same rule, so the rule cannot change.

use regex_lite::{Regex, RegexBuilder};

use crate::{
    admission::Denial,
    document::StringMap,
    names::{KeyPrefix, printable},
};

const MAX_PATTERN: usize = 4 * 1024;
const MAX_COMPILED: usize = 256 * 1024;
/// Matching takes time in proportion to the compiled size times the labels' bytes. This limit on
/// the product keeps it well inside the host's timeout.
const MAX_WORK: usize = 64 * 1024 * 1024;
const MAX_WARNINGS: usize = 5;

pub(super) fn renamed(prefix: &KeyPrefix, key: &str) -> String {
    prefix.key(key.rsplit('/').next().unwrap_or(key))
}

/// The new labels, and a warning for each value that is lost to a collision.
pub(super) fn rename<'a>(
    labels: StringMap<'a>,
    prefix: &KeyPrefix,
    annotations: &StringMap,
) -> Result<(StringMap<'a>, Vec<String>), Denial> {
    let key = prefix.key("no-prefix-label-regexp");
    let pattern = annotations.get(key.as_str()).filter(|pattern| !pattern.is_empty());
    let exempt = pattern.map(|pattern| compile(&key, pattern, &labels)).transpose()?;

    // Of keys that collide the first wins: one with no prefix, else the first in sort order.
    let (prefixed, bare): (Vec<_>, Vec<_>) =
        labels.into_iter().partition(|(key, _)| key.contains('/'));
    let mut result = StringMap::new();
    let mut warnings = Vec::new();
    for (key, value) in bare.into_iter().chain(prefixed) {
        let is_exempt =
            exempt.as_ref().is_some_and(|regex| regex.is_match(&format!("{key}={value}")));
        let new_key = if is_exempt { key.clone() } else { renamed(prefix, &key).into() };
        let kept = result.entry(new_key).or_insert_with(|| value.clone());
        if *kept != value && warnings.len() < MAX_WARNINGS {
            warnings.push(format!(
                "two labels get the same name on the delegate, so delegate-pod drops {}",
                printable(&key)
            ));
        }
    }
    Ok((result, warnings))
}

fn compile(key: &str, pattern: &str, labels: &StringMap) -> Result<Regex, Denial> {
    if pattern.len() > MAX_PATTERN {
        return Err(Denial::annotation(key, "it is longer than 4 KiB"));
    }
    // These compile both here and in Go, with different meanings.
    if [r"\<", r"\>", r"\b{"].iter().any(|form| pattern.contains(form)) {
        return Err(Denial::annotation(
            key,
            r"Admiralty does not read \<, \> or \b{ as a word boundary",
        ));
    }
    let label_bytes: usize = labels.iter().map(|(key, value)| key.len() + 1 + value.len()).sum();
    let limit = MAX_COMPILED.min(MAX_WORK / label_bytes.max(1));
    let regex = RegexBuilder::new(pattern).size_limit(limit).build();
    regex.map_err(|error| Denial::annotation(key, error))
}
