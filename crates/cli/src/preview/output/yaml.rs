//! Writes YAML that `kubectl` reads back as the same values.

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_saphyr::{DoubleQuoted, SerializeError};

use crate::escape::is_control;

/// How many characters of a long string a diff shows.
const FOLDED_LENGTH: usize = 48;
const LONGEST_UNFOLDED: usize = 100;

pub fn to_string(value: &Value) -> Result<String, SerializeError> {
    // The serializer leaves some such keys unquoted, where they cannot be escaped. JSON is YAML too.
    if has_control_in_key(value) {
        return Ok(format!("{value:#}"));
    }
    write(&Yaml { value, fold: false })
}

fn has_control_in_key(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_control_in_key),
        Value::Object(members) => {
            members.iter().any(|(key, value)| key.contains(is_control) || has_control_in_key(value))
        }
        _ => false,
    }
}

/// `value` under `key`, or as a list item, with long strings cut short.
pub fn folded(key: Option<&str>, value: &Value) -> Result<String, SerializeError> {
    let value = Yaml { value, fold: true };
    match key {
        Some(key) => write(&std::collections::BTreeMap::from([(Text(key), value)])),
        None => write(&[value]),
    }
}

fn write(value: &impl Serialize) -> Result<String, SerializeError> {
    let options =
        serde_saphyr::ser_options! { prefer_block_scalars: false, compact_list_indent: true };
    serde_saphyr::to_string_with_options(value, options)
}

struct Yaml<'v> {
    value: &'v Value,
    fold: bool,
}

impl Serialize for Yaml<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let child = |value| Yaml { value, fold: self.fold };
        match self.value {
            Value::String(text) if self.fold && text.len() > LONGEST_UNFOLDED => {
                let start = &text[..text.floor_char_boundary(FOLDED_LENGTH)];
                Text(&format!("{start}… ({} bytes)", text.len())).serialize(out)
            }
            Value::String(text) => Text(text).serialize(out),
            Value::Array(items) => out.collect_seq(items.iter().map(child)),
            Value::Object(members) => {
                out.collect_map(members.iter().map(|(k, v)| (Text(k), child(v))))
            }
            other => other.serialize(out),
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Text<'t>(&'t str);

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if podwright::yaml::needs_quotes(self.0) || self.0.contains(is_control) {
            DoubleQuoted(self.0).serialize(out)
        } else {
            out.serialize_str(self.0)
        }
    }
}
