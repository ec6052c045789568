//! The value type: conversions and comparison.

use std::{borrow::Cow, collections::BTreeMap};

use serde::Serialize;

use super::ParseError;

/// A JSON value, parts of which may still be unread text.
#[derive(Clone, Debug)]
pub enum Json<'a> {
    /// Any value that nobody has looked into.
    Raw(Raw<&'a str>),
    /// `null`, a boolean or a number. It keeps its spelling, so no number is ever rounded.
    Literal(Raw<Cow<'a, str>>),
    /// A string, with its escapes decoded.
    String(Cow<'a, str>),
    /// A list whose items have been told apart.
    Array(Vec<Json<'a>>),
    /// In the order read. Of a repeated key the last counts, as in the API server.
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

/// Text that is known to be one well-formed JSON value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Raw<T>(pub(super) T);

impl<'a> Json<'a> {
    /// JSON's `null`.
    pub const NULL: Self = Self::Literal(Raw(Cow::Borrowed("null")));

    /// An object with these members, in this order.
    pub fn object<K: Into<Cow<'a, str>>, V: Into<Self>>(
        members: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let members = members.into_iter().map(|(k, v)| (k.into(), v.into()));
        Self::Object(members.collect())
    }

    /// A list of these items.
    pub fn array<V: Into<Self>>(items: impl IntoIterator<Item = V>) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }

    /// A value that we made, such as a `k8s-openapi` type.
    pub fn from_typed(value: &impl Serialize) -> Result<Json<'static>, ParseError> {
        let text = serde_json::to_string(value).map_err(|error| ParseError(error.to_string()))?;
        Json::parse_whole(&text)?.into_owned()
    }

    /// The same value, such that it is written without whitespace between its tokens.
    pub fn compact(self) -> Result<Self, ParseError> {
        match self {
            // What the host sends is compact already.
            Self::Raw(Raw(text)) if text.bytes().all(|byte| byte > b' ') => Ok(self),
            other => other.into_owned(),
        }
    }

    /// Opens every level and copies the text, so that the value outlives its source.
    pub fn into_owned(self) -> Result<Json<'static>, ParseError> {
        let own = |text: Cow<str>| Cow::Owned(text.into_owned());
        Ok(match self {
            Self::Raw(Raw(text)) => Self::parse_whole(text)?.into_owned()?,
            Self::Literal(Raw(text)) => Json::Literal(Raw(own(text))),
            Self::String(text) => Json::String(own(text)),
            Self::Array(items) => {
                Json::Array(items.into_iter().map(Self::into_owned).collect::<Result<_, _>>()?)
            }
            Self::Object(members) => {
                let members =
                    members.into_iter().map(|(key, value)| Ok((own(key), value.into_owned()?)));
                Json::Object(members.collect::<Result<_, _>>()?)
            }
        })
    }

    /// The JSON text of a value that is unread, or is a literal.
    pub fn spelling(&self) -> Option<&str> {
        match self {
            Self::Raw(Raw(text)) => Some(text),
            Self::Literal(Raw(text)) => Some(text),
            _ => None,
        }
    }

    /// Whether it is `null`.
    pub fn is_null(&self) -> bool {
        self.spelling() == Some("null")
    }

    /// Whether it is an object, opened or not.
    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_)) || self.spelling().is_some_and(|text| text.starts_with('{'))
    }

    /// Whether it is a string, without decoding it.
    pub fn is_string(&self) -> bool {
        matches!(self, Self::String(_)) || self.spelling().is_some_and(|text| text.starts_with('"'))
    }

    /// Its value, if it is a boolean.
    pub fn as_bool(&self) -> Option<bool> {
        self.spelling()?.parse().ok()
    }

    /// Its decoded text, if it is a string.
    pub fn as_str(&self) -> Option<Cow<'a, str>> {
        match self {
            Self::String(text) => Some(text.clone()),
            Self::Raw(Raw(text)) if text.starts_with('"') => match Self::parse_whole(text) {
                Ok(Self::String(text)) => Some(text),
                _ => None,
            },
            _ => None,
        }
    }
}

impl Default for Json<'_> {
    fn default() -> Self {
        Self::NULL
    }
}

/// Key order, whitespace and escapes do not count, as in the host's diff.
impl PartialEq for Json<'_> {
    fn eq(&self, other: &Self) -> bool {
        fn by_key<'j, 'a>(all: &'j [(Cow<str>, Json<'a>)]) -> BTreeMap<&'j str, &'j Json<'a>> {
            let mut members = BTreeMap::new();
            members.extend(all.iter().map(|(key, value)| (key.as_ref(), value)));
            members
        }
        match (self, other) {
            (Self::Raw(a), Self::Raw(b)) if a == b => true,
            (Self::Raw(Raw(text)), b) | (b, Self::Raw(Raw(text))) => {
                Self::parse_whole(text).is_ok_and(|a| a == *b)
            }
            (Self::Literal(a), Self::Literal(b)) => a == b,
            (Self::String(a), Self::String(b)) => a == b,
            (Self::Array(a), Self::Array(b)) => a == b,
            (Self::Object(a), Self::Object(b)) => by_key(a) == by_key(b),
            _ => false,
        }
    }
}

impl<'a> From<Cow<'a, str>> for Json<'a> {
    fn from(text: Cow<'a, str>) -> Self {
        Self::String(text)
    }
}

impl<'a> From<&'a str> for Json<'a> {
    fn from(text: &'a str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Json<'_> {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl From<bool> for Json<'_> {
    fn from(value: bool) -> Self {
        Self::Literal(Raw(if value { "true" } else { "false" }.into()))
    }
}

impl From<i64> for Json<'_> {
    fn from(number: i64) -> Self {
        Self::Literal(Raw(number.to_string().into()))
    }
}

impl From<serde_json::Number> for Json<'_> {
    fn from(number: serde_json::Number) -> Self {
        Self::Literal(Raw(number.to_string().into()))
    }
}
