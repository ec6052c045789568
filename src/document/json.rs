//! The value type: conversions, comparison and writing.

use std::{borrow::Cow, collections::BTreeMap};

use serde::{Serialize, Serializer};
use serde_json::{Number, value::RawValue};

/// A JSON value, parts of which may still be unread text.
#[derive(Clone, Debug, Default)]
pub enum Json<'a> {
    /// Well-formed JSON that nobody has looked into.
    Raw(&'a RawValue),
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    /// In the order read. Of a repeated key the last counts, as in the API server.
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

impl<'a> Json<'a> {
    pub fn object<K: Into<Cow<'a, str>>, V: Into<Self>>(
        members: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let members = members.into_iter().map(|(k, v)| (k.into(), v.into()));
        Self::Object(members.collect())
    }

    pub fn array<V: Into<Self>>(items: impl IntoIterator<Item = V>) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }

    /// A value that we made, such as a `k8s-openapi` type.
    pub fn from_typed(value: &impl Serialize) -> serde_json::Result<Json<'static>> {
        Json::parse_whole(&serde_json::to_string(value)?)?.into_owned()
    }

    /// Opens every level, so that the value is written without any whitespace.
    pub fn opened(self) -> serde_json::Result<Self> {
        self.rebuild(|text| text)
    }

    /// Opens every level and copies the text, so that the value outlives its source.
    pub fn into_owned(self) -> serde_json::Result<Json<'static>> {
        self.rebuild(|text| Cow::Owned(text.into_owned()))
    }

    fn rebuild<'b>(self, keep: fn(Cow<'a, str>) -> Cow<'b, str>) -> serde_json::Result<Json<'b>> {
        Ok(match self {
            Self::Raw(raw) => Self::parse_whole(raw.get())?.rebuild(keep)?,
            Self::Null => Json::Null,
            Self::Bool(value) => Json::Bool(value),
            Self::Number(value) => Json::Number(value),
            Self::String(text) => Json::String(keep(text)),
            Self::Array(items) => {
                let items = items.into_iter().map(|item| item.rebuild(keep));
                Json::Array(items.collect::<Result<_, _>>()?)
            }
            Self::Object(members) => {
                let members = members.into_iter();
                let members = members.map(|(key, value)| Ok((keep(key), value.rebuild(keep)?)));
                Json::Object(members.collect::<serde_json::Result<_>>()?)
            }
        })
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null) || self.is_raw_starting('n')
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_)) || self.is_raw_starting('{')
    }

    pub(super) fn is_raw_starting(&self, first: char) -> bool {
        matches!(self, Self::Raw(raw) if raw.get().starts_with(first))
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Bool(value) => Some(*value),
            Self::Raw(raw) => raw.get().parse().ok(),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<Cow<'a, str>> {
        match self {
            Self::String(text) => Some(text.clone()),
            Self::Raw(raw) if self.is_raw_starting('"') => match Self::parse_whole(raw.get()) {
                Ok(Self::String(text)) => Some(text),
                _ => None,
            },
            _ => None,
        }
    }

    /// The value as JSON text.
    pub fn to_text(&self) -> String {
        // Writing to memory cannot fail, and every key is a string.
        serde_json::to_string(self).unwrap_or_default()
    }
}

/// Equality of meaning, as in the host's diff: key order, whitespace and escapes do not count.
impl PartialEq for Json<'_> {
    fn eq(&self, other: &Self) -> bool {
        fn by_key<'j, 'a>(all: &'j [(Cow<str>, Json<'a>)]) -> BTreeMap<&'j str, &'j Json<'a>> {
            let mut members = BTreeMap::new();
            members.extend(all.iter().map(|(key, value)| (key.as_ref(), value)));
            members
        }
        match (self, other) {
            (Self::Raw(a), Self::Raw(b)) if a.get() == b.get() => true,
            (Self::Raw(raw), b) | (b, Self::Raw(raw)) => {
                Self::parse_whole(raw.get()).is_ok_and(|a| a == *b)
            }
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::String(a), Self::String(b)) => a == b,
            (Self::Array(a), Self::Array(b)) => a == b,
            (Self::Object(a), Self::Object(b)) => by_key(a) == by_key(b),
            _ => false,
        }
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Raw(raw) => raw.serialize(out),
            Self::Null => out.serialize_unit(),
            Self::Bool(value) => out.serialize_bool(*value),
            Self::Number(value) => value.serialize(out),
            Self::String(text) => out.serialize_str(text),
            Self::Array(items) => out.collect_seq(items),
            Self::Object(members) => out.collect_map(members.iter().map(|(k, v)| (k, v))),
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

impl From<i64> for Json<'_> {
    fn from(number: i64) -> Self {
        Self::Number(number.into())
    }
}
