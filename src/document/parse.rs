//! Drives `jiter` so that one pass opens the levels which a [`Plan`] names.
//!
//! `sonic-rs` scans in about half the time, but adds some 125 KB to each module, and the scan is
//! only a few percent of what a request costs the policy server.

use std::borrow::Cow;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use super::{Json, json::Raw};

/// The deepest object that the host takes: its parser's 127 levels, less the review's two.
const MAX_DEPTH: usize = 125;

/// Enough for most levels of a Pod, so that few have to grow.
const USUAL_MEMBERS: usize = 8;

/// Why text is not JSON. It never quotes the text.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(pub(super) String);

/// Which levels to open while reading. It affects only speed: a level left closed is checked
/// now and opened on first use, at the price of reading its text again.
#[derive(Clone, Copy, Debug)]
pub enum Plan {
    /// Keep this value as text.
    Closed,
    /// Open this level, and the listed members by their plans. A list passes this to its items.
    Open(&'static [(&'static str, Plan)]),
    /// Open this level and all below it.
    Whole,
}

impl Plan {
    fn member(self, key: &str) -> Self {
        let Self::Open(members) = self else {
            return self;
        };
        let planned = members.iter().find(|(name, _)| *name == key);
        planned.map_or(Self::Closed, |(_, plan)| *plan)
    }
}

impl<'a> Json<'a> {
    /// Checks all of `text`, and opens the levels that `plan` names.
    pub fn parse(text: &'a str, plan: Plan) -> Result<Self, ParseError> {
        let mut reader = Reader { text, jiter: Jiter::new(text.as_bytes()) };
        reader.document(plan).map_err(|error| match error.error_type {
            TOO_DEEP => ParseError(format!("nested past {MAX_DEPTH} levels")),
            _ => ParseError(error.description(&reader.jiter)),
        })
    }

    /// Opens every level, and so also refuses text that is nested deeper than the host would take.
    pub fn parse_whole(text: &'a str) -> Result<Self, ParseError> {
        Self::parse(text, Plan::Whole)
    }
}

const TOO_DEEP: JiterErrorType = JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded);

struct Reader<'a> {
    text: &'a str,
    jiter: Jiter<'a>,
}

impl<'a> Reader<'a> {
    fn document(&mut self, plan: Plan) -> Result<Json<'a>, JiterError> {
        let next = self.jiter.peek()?;
        let json = self.value(next, plan, 0)?;
        self.jiter.finish()?;
        Ok(json)
    }

    fn value(&mut self, next: Peek, plan: Plan, depth: usize) -> Result<Json<'a>, JiterError> {
        let (text, index) = (self.text, self.jiter.current_index());
        let is_open = !matches!(plan, Plan::Closed);
        Ok(match next {
            Peek::Object | Peek::Array if is_open && depth == MAX_DEPTH => {
                return Err(JiterError { error_type: TOO_DEEP, index });
            }
            Peek::Object if is_open => {
                let mut members = Vec::new();
                let mut key = self.jiter.known_object()?.map(|key| within(text, key));
                members.reserve_exact(if key.is_some() { USUAL_MEMBERS } else { 0 });
                while let Some(name) = key {
                    let next = self.jiter.peek()?;
                    let value = self.value(next, plan.member(&name), depth + 1)?;
                    members.push((name, value));
                    key = self.jiter.next_key()?.map(|key| within(text, key));
                }
                Json::Object(members)
            }
            Peek::Array if is_open => {
                let mut items = Vec::new();
                let mut item = self.jiter.known_array()?;
                while let Some(next) = item {
                    items.push(self.value(next, plan, depth + 1)?);
                    item = self.jiter.array_step()?;
                }
                Json::Array(items)
            }
            Peek::String if is_open => within(text, self.jiter.known_str()?).into(),
            _ => {
                self.jiter.known_skip(next)?;
                // A value starts and ends with ASCII, so these are character boundaries.
                let spelling = &text[index..self.jiter.current_index()];
                if is_open { Json::Literal(Raw(spelling.into())) } else { Json::Raw(Raw(spelling)) }
            }
        })
    }
}

/// Borrows `part` from `text`, unless it had escapes and so lies in the parser's own buffer.
pub(crate) fn within<'a>(text: &'a str, part: &str) -> Cow<'a, str> {
    let start = part.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
    let borrowed = text.get(start..).and_then(|rest| rest.get(..part.len()));
    borrowed.map_or_else(|| part.to_owned().into(), Cow::Borrowed)
}
