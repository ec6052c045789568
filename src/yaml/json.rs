//! Reads JSON, which is faster than reading it as YAML, and allows a few more characters.

use jiter::{Jiter, JiterError, Peek};

use super::{
    Content, YamlError,
    compose::{Event, Parser},
    file::line_breaks,
};
use crate::document::within;

/// The length of the JSON value that `text` starts with, if it does.
pub(super) fn length(text: &str) -> Option<usize> {
    let mut jiter = Jiter::new(text.as_bytes());
    jiter.next_skip().ok().map(|()| jiter.current_index())
}

pub(super) struct JsonParser<'a> {
    text: &'a str,
    jiter: Jiter<'a>,
    next: Next,
    /// What comes after a value, for each list or map that is open.
    open: Vec<Next>,
    line: usize,
    /// How much of the text `line` accounts for.
    counted: usize,
}

#[derive(Clone, Copy)]
enum Next {
    Value,
    FirstKey,
    Key,
    FirstItem,
    Item,
    Nothing,
}

impl<'a> JsonParser<'a> {
    pub fn new(text: &'a str, lines_above: usize) -> Self {
        let (jiter, line) = (Jiter::new(text.as_bytes()), lines_above + 1);
        Self { text, jiter, next: Next::Value, open: Vec::new(), line, counted: 0 }
    }

    fn step(&mut self) -> Result<Event<'a>, JiterError> {
        let start = match self.next {
            Next::Value => Some(self.jiter.peek()?),
            Next::FirstItem => self.jiter.known_array()?,
            Next::Item => self.jiter.array_step()?,
            Next::FirstKey | Next::Key => {
                let is_first = matches!(self.next, Next::FirstKey);
                let key = if is_first { self.jiter.known_object() } else { self.jiter.next_key() };
                if let Some(key) = key? {
                    self.next = Next::Value;
                    return Ok(Event::Scalar(Content::Text(within(self.text, key))));
                }
                None
            }
            Next::Nothing => None,
        };
        let index = self.jiter.current_index();
        let event = match start {
            Some(Peek::Object) => return Ok(self.enter(Event::Map, Next::FirstKey, Next::Key)),
            Some(Peek::Array) => return Ok(self.enter(Event::List, Next::FirstItem, Next::Item)),
            Some(Peek::String) => {
                Event::Scalar(Content::Text(within(self.text, self.jiter.known_str()?)))
            }
            Some(literal) => {
                self.jiter.known_skip(literal)?;
                Event::Scalar(Content::Bare(self.text[index..self.jiter.current_index()].into()))
            }
            None => {
                self.open.pop();
                Event::End
            }
        };
        self.next = self.open.last().copied().unwrap_or(Next::Nothing);
        Ok(event)
    }

    fn enter(&mut self, event: Event<'a>, first: Next, later: Next) -> Event<'a> {
        self.next = first;
        self.open.push(later);
        event
    }
}

impl<'a> Parser<'a> for JsonParser<'a> {
    fn event(&mut self) -> Result<(Event<'a>, usize, Option<String>), YamlError> {
        let event = self.step();
        let index = self.jiter.current_index().min(self.text.len());
        self.line += line_breaks(&self.text.as_bytes()[self.counted..index]);
        self.counted = index;
        match event {
            Ok(event) => Ok((event, self.line, None)),
            Err(error) => Err(YamlError { line: self.line, cause: error.error_type.to_string() }),
        }
    }
}
