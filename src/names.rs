//! Kubernetes' [naming rules], as types that are checked once, when they are read.
//!
//! [naming rules]: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/

use std::{borrow::Cow, fmt, ops::Deref};

use serde::{Deserialize, Deserializer, Serialize, de::Error};

macro_rules! checked_name {
    ($name:ident, $is_valid:expr, $pattern:expr, $rule:literal) => {
        #[doc = concat!("Text that is ", $rule, ".")]
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
        pub struct $name(pub(crate) Cow<'static, str>);

        #[cfg(feature = "schema")]
        impl schemars::JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string", "pattern": pattern($pattern)})
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
                let is_valid: fn(&str) -> bool = $is_valid;
                let text = String::deserialize(reader)?;
                if is_valid(&text) {
                    return Ok(Self(text.into()));
                }
                let text = printable(&text);
                Err(D::Error::custom(format_args!("`{text}` is not {}", $rule)))
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(self)
            }
        }
    };
}

checked_name!(
    Key,
    is_key,
    "(DOMAIN/)?WORD",
    "a label or annotation key: an optional DNS subdomain and `/`, then 1 to 63 letters, digits, \
     `-`, `_` or `.` that start and end with a letter or digit"
);
checked_name!(
    KeyPrefix,
    |text| text.strip_suffix('/').is_some_and(is_subdomain),
    "DOMAIN/",
    "a key prefix: a DNS subdomain and `/`, such as `example.com/`"
);
checked_name!(
    LabelValue,
    is_word,
    "WORD",
    "a label value: 1 to 63 letters, digits, `-`, `_` or `.` that start and end with a letter or digit"
);
checked_name!(
    ObjectName,
    is_subdomain,
    "DOMAIN",
    "an object name: up to 253 lower-case letters, digits, `-` or `.`"
);
checked_name!(
    NameOrEmpty,
    |text| text.is_empty() || is_subdomain(text),
    "(DOMAIN)?",
    "empty or a DNS subdomain: up to 253 lower-case letters, digits, `-` or `.`"
);
checked_name!(
    GroupPattern,
    |text| matches!(text, "" | "*") || is_subdomain(text),
    "(DOMAIN|[*])?",
    "an API group such as `apps`, empty for the core group, or `*`"
);
checked_name!(
    Kind,
    |text| is_word(text) && !text.contains(['.', '_']),
    "[A-Za-z0-9]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?",
    "a kind such as `StatefulSet`"
);
checked_name!(
    ApiVersion,
    |text| text
        .split_once('/')
        .is_some_and(|(group, version)| is_subdomain(group) && is_subdomain(version)),
    "DOMAIN/DOMAIN",
    "an API version such as `apps.kruise.io/v1alpha1`"
);

/// The same rules for a JSON Schema, so that Helm refuses what the module would.
#[cfg(feature = "schema")]
fn pattern(outline: &str) -> String {
    let word = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
    let domain = "[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*";
    format!("^{}$", outline.replace("WORD", word).replace("DOMAIN", domain))
}

/// Whether `text` can be the key of a label.
pub fn is_key(text: &str) -> bool {
    match text.split_once('/') {
        Some((prefix, word)) => is_subdomain(prefix) && is_word(word),
        None => is_word(text),
    }
}

fn is_word(text: &str) -> bool {
    text.len() <= 63 && is_made_of(text, u8::is_ascii_alphanumeric, b"-_.")
}

fn is_subdomain(text: &str) -> bool {
    let is_lower = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    text.len() <= 253 && text.split('.').all(|part| is_made_of(part, is_lower, b"-"))
}

fn is_made_of(text: &str, anywhere: fn(&u8) -> bool, inside: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(anywhere)
        && bytes.last().is_some_and(anywhere)
        && bytes.iter().all(|b| anywhere(b) || inside.contains(b))
}

/// The group of an `apiVersion`, which is empty for the core group.
pub fn api_group(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// FNV-1a: a small hash that is the same in every build. It is no defence against an attacker.
pub(crate) fn fingerprint(text: &str) -> u64 {
    let step = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    text.bytes().fold(0x811c_9dc5, step).into()
}

/// A name from outside, made fit for a message: escaped, and no longer than any valid key.
pub fn printable(name: &str) -> String {
    name.escape_debug().take(317).collect()
}

#[cfg(test)]
#[cfg(feature = "schema")]
mod tests {
    use super::*;

    /// Those of the samples that `T` takes. Its schema must take the same.
    fn accepted<T: schemars::JsonSchema + serde::de::DeserializeOwned>() -> Vec<&'static str> {
        let samples = [
            "", "*", "a", "A_b", "a.b", "a..b", "-a", "a b", "a\n", "é", "a.b/", "a/b", "a/B",
            "A/b", "/a", "a/b/c",
        ];
        let schema = schemars::schema_for!(T);
        let pattern =
            regex_lite::Regex::new(schema.as_value()["pattern"].as_str().unwrap()).unwrap();
        let accepts = |text: &str| serde_json::from_value::<T>(text.into()).is_ok();
        for text in samples.map(String::from).into_iter().chain([63, 64].map(|n| "a".repeat(n))) {
            assert_eq!(pattern.is_match(&text), accepts(&text), "{text:?}");
        }
        samples.into_iter().filter(|text| accepts(text)).collect()
    }

    #[test]
    fn each_type_and_its_schema_take_the_same_names() {
        assert_eq!(accepted::<Key>(), ["a", "A_b", "a.b", "a..b", "a/b", "a/B"]);
        assert_eq!(accepted::<KeyPrefix>(), ["a.b/"]);
        assert_eq!(accepted::<LabelValue>(), ["a", "A_b", "a.b", "a..b"]);
        assert_eq!(accepted::<ObjectName>(), ["a", "a.b"]);
        assert_eq!(accepted::<NameOrEmpty>(), ["", "a", "a.b"]);
        assert_eq!(accepted::<GroupPattern>(), ["", "*", "a", "a.b"]);
        assert_eq!(accepted::<Kind>(), ["a"]);
        assert_eq!(accepted::<ApiVersion>(), ["a/b"]);
    }
}
