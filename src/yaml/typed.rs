//! Reads a [`Yaml`] into a typed value as Go's strict decoding does: a bare scalar where a
//! string belongs keeps its spelling, and an unknown key is an error.

use std::fmt::Display;

use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, Expected, IntoDeserializer, MapAccess,
    Unexpected, Visitor, value::SeqDeserializer,
};

use super::{Content, Yaml, YamlError};
use crate::names::printable;

impl Yaml<'_> {
    /// Reads the value of the key `name`.
    pub(crate) fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T, YamlError> {
        T::deserialize(Strict(self)).map_err(|error| error.at(name, self))
    }
}

impl YamlError {
    /// Blames the innermost key. Serde's errors start without a place, which line 0 marks.
    fn at(self, key: &str, value: &Yaml) -> Self {
        match self.line {
            0 => value.error(format!("`{}` {}", printable(key), self.cause)),
            _ => self,
        }
    }
}

impl de::Error for YamlError {
    fn custom<T: Display>(cause: T) -> Self {
        let cause = cause.to_string();
        Self { line: 0, cause }
    }

    fn invalid_type(_: Unexpected, expected: &dyn Expected) -> Self {
        Self::custom(format_args!("has the wrong type: expected {expected}"))
    }

    fn invalid_value(_: Unexpected, expected: &dyn Expected) -> Self {
        Self::custom(format_args!("is out of range: expected {expected}"))
    }
}

struct Strict<'n>(&'n Yaml<'n>);

impl<'de> IntoDeserializer<'de, YamlError> for Strict<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Strict<'_> {
    type Error = YamlError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        match &self.0.content {
            Content::List(items) => {
                visitor.visit_seq(SeqDeserializer::new(items.iter().map(Strict)))
            }
            Content::Map(members) => visitor.visit_map(Members(members)),
            _ if self.0.is_null() => visitor.visit_unit(),
            // Every other scalar in these types is a string, which is asked for as such.
            _ => match self.0.to_json().spelling().map(str::parse) {
                Some(Ok(integer)) => visitor.visit_i64(integer),
                _ => Err(de::Error::invalid_type(Unexpected::Other("scalar"), &visitor)),
            },
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        match &self.0.content {
            _ if self.0.is_null() => visitor.visit_str(""),
            Content::Bare(text) | Content::Text(text) => visitor.visit_str(text),
            _ => Err(de::Error::invalid_type(Unexpected::Seq, &visitor)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, YamlError> {
        Err(de::Error::custom("is not a known key"))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier
    }
}

/// The members that are still to be read.
struct Members<'n>(&'n [(std::borrow::Cow<'n, str>, Yaml<'n>)]);

impl<'de> MapAccess<'de> for Members<'_> {
    type Error = YamlError;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, YamlError> {
        let key = self.0.first().map(|(key, _)| key.as_ref().into_deserializer());
        key.map(|key| seed.deserialize(key)).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, YamlError> {
        let Some((key, value)) = self.0.split_off_first() else {
            return Err(de::Error::custom("has no value"));
        };
        seed.deserialize(Strict(value)).map_err(|error| error.at(key, value))
    }
}
