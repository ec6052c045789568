//! YAML as Kubernetes reads it, under limits.
//!
//! `granit-parser` does the parsing. What is Kubernetes' own lives here: its reader follows
//! YAML 1.1 for bare scalars and merge keys, and differs from every Rust crate's on values
//! that occur in real manifests, such as `0644`, `tRue` and the commit hash `12e4567`.

mod compose;
mod scalar;
mod typed;

use std::{borrow::Cow, rc::Rc};

pub use compose::{Documents, RepeatedKeys};

use crate::document::Json;

/// How deeply YAML may nest.
pub const MAX_DEPTH: usize = 64;

/// Whether `text` would read as a null, a boolean or a number if it were not quoted.
pub fn needs_quotes(text: &str) -> bool {
    scalar::resolve(text).is_some()
}

/// What is wrong, and where. It may name a key, but never quotes a value.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct YamlError {
    pub line: usize,
    pub cause: String,
}

/// A YAML value, with its aliases and merge keys resolved.
#[derive(Clone, Debug)]
pub struct Node<'a> {
    pub line: usize,
    content: Content<'a>,
}

#[derive(Clone, Debug)]
enum Content<'a> {
    /// Unquoted, so its spelling decides its type.
    Bare(Cow<'a, str>),
    Text(Cow<'a, str>),
    List(Rc<[Node<'a>]>),
    Map(Rc<[(Cow<'a, str>, Node<'a>)]>),
}

impl<'a> Node<'a> {
    /// The one document in `text`. Empty text is `null`.
    pub fn parse(text: &'a str, repeated_keys: RepeatedKeys) -> Result<Self, YamlError> {
        let mut documents = Documents::new(text, repeated_keys);
        let first = documents.next().transpose()?;
        if let Some(second) = documents.next().transpose()? {
            return Err(second.error("expected one document, found a second"));
        }
        let content = Content::Bare("".into());
        Ok(first.unwrap_or(Self { line: 1, content }))
    }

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

    pub fn items(&self) -> Option<&[Self]> {
        match &self.content {
            Content::List(items) => Some(items),
            _ => None,
        }
    }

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

    pub fn error(&self, cause: impl Into<String>) -> YamlError {
        let (line, cause) = (self.line, cause.into());
        YamlError { line, cause }
    }
}
