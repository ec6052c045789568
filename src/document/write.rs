//! Writes a value back. What was never opened is copied verbatim.

use serde::{Serialize, Serializer, ser::Error};

use super::{Json, json::Raw};

impl Json<'_> {
    /// The JSON text. What was never opened keeps its spelling and whitespace.
    pub fn to_text(&self) -> String {
        // Only whole strings and ASCII are written.
        String::from_utf8(self.to_bytes()).unwrap_or_default()
    }

    /// The text in one allocation: growing it would touch twice the memory.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut text = Vec::with_capacity(self.length_hint());
        self.write(&mut text);
        text
    }

    /// The length of the text, with room for the escapes of a string that holds JSON.
    fn length_hint(&self) -> usize {
        match self {
            Self::Raw(Raw(text)) => text.len(),
            Self::Literal(Raw(text)) => text.len(),
            Self::String(text) => text.len() + text.len() / 4 + 2,
            Self::Array(items) => {
                2 + items.iter().map(|item| item.length_hint() + 1).sum::<usize>()
            }
            Self::Object(members) => {
                2 + members.iter().map(|(k, v)| k.len() + v.length_hint() + 4).sum::<usize>()
            }
        }
    }

    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Raw(Raw(text)) => out.extend_from_slice(text.as_bytes()),
            Self::Literal(Raw(text)) => out.extend_from_slice(text.as_bytes()),
            Self::String(text) => write_string(text, out),
            Self::Array(items) => {
                out.push(b'[');
                for (index, item) in items.iter().enumerate() {
                    separate(index, out);
                    item.write(out);
                }
                out.push(b']');
            }
            Self::Object(members) => {
                out.push(b'{');
                for (index, (key, value)) in members.iter().enumerate() {
                    separate(index, out);
                    write_string(key, out);
                    out.push(b':');
                    value.write(out);
                }
                out.push(b'}');
            }
        }
    }
}

fn separate(index: usize, out: &mut Vec<u8>) {
    if index > 0 {
        out.push(b',');
    }
}

fn write_string(text: &str, out: &mut Vec<u8>) {
    // Writing to memory cannot fail.
    let _ = serde_json::to_writer(out, text);
}

/// For conversion to other types, such as `serde_json::Value`.
impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Raw(Raw(text)) => {
                Self::parse_whole(text).map_err(S::Error::custom)?.serialize(out)
            }
            Self::Literal(Raw(text)) => match (text.as_ref(), self.as_bool()) {
                ("null", _) => out.serialize_unit(),
                (_, Some(value)) => out.serialize_bool(value),
                (number, _) => {
                    number.parse::<serde_json::Number>().map_err(S::Error::custom)?.serialize(out)
                }
            },
            Self::String(text) => out.serialize_str(text),
            Self::Array(items) => out.collect_seq(items),
            Self::Object(members) => out.collect_map(members.iter().map(|(k, v)| (k, v))),
        }
    }
}
