//! The source Pod as an annotation holds it.

use std::fmt::Write;

use crate::{
    admission::Denial,
    document::{Cursor, Document, FieldError, Json},
    pod::{ANNOTATIONS, LABELS, MAX_ANNOTATIONS},
    yaml::{RepeatedKeys, Yaml},
};

/// Reads the JSON that we write, or the YAML that Admiralty's webhook writes.
pub(crate) fn read(key: &str, text: &str) -> Result<Document<'static>, Denial> {
    let pod = match Json::parse_whole(within_limit(key, text)?) {
        Ok(pod) => pod,
        Err(_) => {
            let yaml = Yaml::parse(text, RepeatedKeys::LastWins);
            yaml.map_err(|error| Denial::annotation(key, error))?.to_json()
        }
    };
    let mut pod = Document::new(pod.into_owned()?);
    check_shape(&mut pod.cursor()).map_err(|error| Denial::annotation(key, error))?;
    Ok(pod)
}

/// The parts that either policy goes on to read. A Pod must pass this to be saved, too, or its
/// manifest could not be read back.
pub(crate) fn check_shape(pod: &mut Cursor) -> Result<(), FieldError> {
    let mut spec = pod.object(&["spec"])?;
    for list in ["containers", "tolerations"] {
        spec.items(&[list])?.try_for_each(|mut item| item.object(&[]).map(drop))?;
    }
    for map in [&["spec", "nodeSelector"], LABELS, ANNOTATIONS] {
        // Decoding is needed only to name the fault.
        if !pod.members(map)?.iter().all(|(_, value)| value.is_string()) {
            pod.string_map(map)?;
        }
    }
    Ok(())
}

/// The API server checks the size of annotations only after the webhooks have run.
pub(crate) fn within_limit<'t>(key: &str, text: &'t str) -> Result<&'t str, Denial> {
    match text.len() {
        ..=MAX_ANNOTATIONS => Ok(text),
        _ => Err(Denial::annotation(key, "it is larger than 256 KiB")),
    }
}

/// Writes JSON that Admiralty's YAML 1.1 reader takes as it is meant.
pub(crate) fn write(pod: &Json) -> Result<String, Denial> {
    let text = pod.to_text();
    // Folded, not searched, so that the loop vectorises.
    let is_ascii = text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte));
    if is_ascii && !text.contains(r"\/") && !text.contains(r"\u") {
        return Ok(text);
    }
    // Written anew, it has no tabs, no `\/` and no surrogate pairs.
    let mut escaped = String::with_capacity(text.len());
    for c in pod.clone().into_owned()?.to_text().chars() {
        match c {
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                // Writing to a `String` cannot fail.
                let _ = write!(escaped, "\\u{:04x}", u32::from(c));
            }
            _ => escaped.push(c),
        }
    }
    Ok(escaped)
}
