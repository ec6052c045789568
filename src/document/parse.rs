//! Drives `serde_json` so that one pass opens the levels which a [`Plan`] names.

use std::{borrow::Cow, fmt};

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Number;

use super::Json;

/// The deepest object that the host takes: `serde_json`'s 127 levels, less the review's two.
pub const MAX_DEPTH: usize = 125;

/// Which levels to open while reading. It affects only speed: a level left closed is opened on
/// first use, at the price of reading its text again.
#[derive(Clone, Copy, Debug)]
pub enum Plan {
    Closed,
    /// Open this level, and the listed members by their plans. A list passes this to its items.
    Open(&'static [(&'static str, Plan)]),
    /// Open everything, and fail below this many levels.
    Whole(usize),
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a str, plan: Plan) -> serde_json::Result<Self> {
        let mut reader = serde_json::Deserializer::from_str(text);
        let json = plan.deserialize(&mut reader)?;
        reader.end()?;
        Ok(json)
    }

    /// Reads and checks every level, as text that has not passed through the host needs.
    pub fn parse_whole(text: &'a str) -> serde_json::Result<Self> {
        Self::parse(text, Plan::Whole(MAX_DEPTH))
    }
}

impl Plan {
    fn descend<E: de::Error>(self) -> Result<Self, E> {
        match self {
            Self::Whole(0) => Err(E::custom(format_args!("nested past {MAX_DEPTH} levels"))),
            Self::Whole(levels) => Ok(Self::Whole(levels - 1)),
            other => Ok(other),
        }
    }

    fn member(self, key: &str) -> Self {
        let Self::Open(members) = self else {
            return self;
        };
        let planned = members.iter().find(|(name, _)| *name == key);
        planned.map_or(Self::Closed, |(_, plan)| *plan)
    }
}

impl<'a> DeserializeSeed<'a> for Plan {
    type Value = Json<'a>;

    fn deserialize<D: Deserializer<'a>>(self, reader: D) -> Result<Json<'a>, D::Error> {
        match self {
            Self::Closed => Deserialize::deserialize(reader).map(Json::Raw),
            _ => reader.deserialize_any(self),
        }
    }
}

/// Accepts every type, so that no error ever quotes a value.
impl<'a> Visitor<'a> for Plan {
    type Value = Json<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json<'a>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json<'a>, E> {
        Ok(Json::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json<'a>, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json<'a>, E> {
        Ok(Json::Number(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json<'a>, E> {
        Ok(Number::from_f64(value).map_or(Json::Null, Json::Number))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Json<'a>, E> {
        Ok(text.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'a>, E> {
        Ok(text.to_owned().into())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Json<'a>, A::Error> {
        let plan = self.descend()?;
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(plan)? {
            items.push(item);
        }
        Ok(Json::Array(items))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Json<'a>, A::Error> {
        let plan = self.descend()?;
        let mut members = Vec::new();
        while let Some(Key(key)) = map.next_key()? {
            let value = map.next_value_seed(plan.member(&key))?;
            members.push((key, value));
        }
        Ok(Json::Object(members))
    }
}

/// Borrows a key unless it has escapes, which a bare `Cow` would not.
#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
