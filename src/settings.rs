//! Reading and checking a module's settings.

use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, IntoDeserializer, MapAccess, Visitor, value::MapAccessDeserializer},
};

/// What is wrong with the settings, naming the key.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{}{cause}", if key.is_empty() { String::new() } else { format!("{key}: ") })]
pub struct SettingsError {
    key: String,
    cause: String,
}

impl SettingsError {
    pub(crate) fn new(key: &str, cause: impl Into<String>) -> Self {
        let (key, cause) = (key.to_owned(), cause.into());
        Self { key, cause }
    }

    pub(crate) fn under(self, parent: &str) -> Self {
        Self::new(&format!("{parent}.{}", self.key), self.cause)
    }
}

/// A type that holds the settings of a module.
pub trait Settings: DeserializeOwned + Default {
    /// The rules that span several values. Each value's own rule is in its type.
    fn check(&self) -> Result<(), SettingsError> {
        Ok(())
    }

    /// Reads and checks settings. `null` stands for the defaults.
    fn from_json(text: &str) -> Result<Self, SettingsError> {
        let mut reader = serde_json::Deserializer::from_str(text);
        let read = serde_path_to_error::deserialize::<_, Option<Map<Self>>>(&mut reader);
        let settings = read.map_err(|error| {
            let key = error.path().to_string();
            SettingsError::new(key.trim_matches(['.', '?']), cause(error.inner()))
        })?;
        reader.end().map_err(|e| SettingsError::new("", cause(&e)))?;
        let settings = settings.map(|Map(inner)| inner).unwrap_or_default();
        settings.check()?;
        Ok(settings)
    }
}

/// Drops the position, which is in the host's JSON and not in the file that the user wrote.
fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    text.strip_suffix(&position).unwrap_or(&text).to_owned()
}

/// For `deserialize_with`: an optional struct that must be written as a map.
pub(crate) fn optional_map<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    reader: D,
) -> Result<Option<T>, D::Error> {
    Ok(Option::deserialize(reader)?.map(|Map(inner)| inner))
}

/// For `deserialize_with`: an enum whose error lists the choices for `null` too.
pub(crate) fn choice<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    reader: D,
) -> Result<T, D::Error> {
    T::deserialize(Option::<String>::deserialize(reader)?.unwrap_or_default().into_deserializer())
}

/// Serde would also fill a struct from a list, by position.
struct Map<T>(T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Map<T> {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_map(Map(PhantomData)).map(Map)
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Map<PhantomData<T>> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map of settings")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map))
    }
}
