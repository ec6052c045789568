//! YAML as Kubernetes reads it, under limits.
//!
//! A port of libyaml does the parsing, since Kubernetes' parser is one too. What is Kubernetes' own
//! lives here: how a file is cut into documents, and YAML 1.1's bare scalars and merge keys. Every
//! Rust crate differs on values that occur in real manifests, such as `0644`, `tRue` and the commit
//! hash `12e4567`.

mod compose;
mod file;
mod json;
mod libyaml;
mod scalar;
mod typed;

use std::{borrow::Cow, rc::Rc};

pub use compose::RepeatedKeys;
pub use file::{Documents, line_breaks};
use serde::{Serialize, Serializer};

use crate::document::Json;

/// How deeply YAML may nest.
const MAX_DEPTH: usize = 64;

/// Whether `text` would read as a null, a boolean or a number if it were not quoted.
pub fn needs_quotes(text: &str) -> bool {
    scalar::resolve(text).is_some()
}

/// What is wrong, and where. It may name a key, but never quotes a value.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct YamlError {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong.
    pub cause: String,
}

/// A YAML value, with its aliases and merge keys resolved.
#[derive(Clone, Debug)]
pub struct Yaml<'a> {
    /// Where the value starts, counted from 1.
    pub line: usize,
    content: Content<'a>,
}

#[derive(Clone, Debug)]
enum Content<'a> {
    /// Unquoted, so its spelling decides its type.
    Bare(Cow<'a, str>),
    Text(Cow<'a, str>),
    List(Rc<[Yaml<'a>]>),
    Map(Rc<[(Cow<'a, str>, Yaml<'a>)]>),
}

impl<'a> Yaml<'a> {
    /// The one document in `text`. Empty text is `null`.
    pub fn parse(text: &'a str, repeated_keys: RepeatedKeys) -> Result<Self, YamlError> {
        match libyaml::read(
            text,
            0,
            &mut compose::Rules::for_annotation(repeated_keys),
            &mut |_| false,
        )? {
            (document, None) => Ok(document),
            (_, Some(rest)) => Err(rest),
        }
    }

    /// The value as `kubectl` would send it.
    pub fn to_json(&self) -> Json<'a> {
        match &self.content {
            Content::Bare(text) => scalar::resolve(text).unwrap_or_else(|| text.clone().into()),
            Content::Text(text) => text.clone().into(),
            Content::List(items) => Json::array(items.iter().map(Self::to_json)),
            Content::Map(members) => {
                Json::object(members.iter().map(|(k, v)| (k.clone(), v.to_json())))
            }
        }
    }

    /// Whether it is `null` in any spelling, or empty.
    pub fn is_null(&self) -> bool {
        matches!(&self.content, Content::Bare(text) if scalar::is_null(text))
    }

    /// The text of a scalar that reads as a string.
    pub fn as_str(&self) -> Option<&str> {
        match &self.content {
            Content::Bare(text) if scalar::resolve(text).is_none() => Some(text),
            Content::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The items of a list.
    pub fn items(&self) -> Option<&[Self]> {
        match &self.content {
            Content::List(items) => Some(items),
            _ => None,
        }
    }

    /// The keys and values of a map.
    pub fn members(&self) -> Option<&[(Cow<'a, str>, Self)]> {
        match &self.content {
            Content::Map(members) => Some(members),
            _ => None,
        }
    }

    /// The value that `keys` lead to, unless it is missing or `null`.
    pub fn get(&self, keys: &[&str]) -> Option<&Self> {
        let found = keys.iter().try_fold(self, |node, key| {
            let (_, value) = node.members()?.iter().find(|(name, _)| name == key)?;
            Some(value)
        });
        found.filter(|node| !node.is_null())
    }

    /// An error at this value's line.
    pub fn error(&self, cause: impl Into<String>) -> YamlError {
        let (line, cause) = (self.line, cause.into());
        YamlError { line, cause }
    }
}

/// The same value as [`Yaml::to_json`], without the copy in between.
impl Serialize for Yaml<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &self.content {
            Content::Bare(text) => match scalar::resolve(text) {
                Some(value) => value.serialize(out),
                None => out.serialize_str(text),
            },
            Content::Text(text) => out.serialize_str(text),
            Content::List(items) => out.collect_seq(items.iter()),
            Content::Map(members) => out.collect_map(members.iter().map(|(k, v)| (k, v))),
        }
    }
}
