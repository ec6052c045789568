//! A lossless JSON document: read lazily, edit, write back.
//!
//! A [`Json`] borrows the text that it was read from. Only the levels that someone asks for are
//! opened, and the rest is written back verbatim, so no field needs to be known to survive.

mod cursor;
mod json;
mod parse;
mod write;

use std::cell::Cell;

pub use cursor::{Cursor, FieldError, StringMap};
pub use json::Json;
pub(crate) use parse::within;
pub use parse::{ParseError, Plan};

/// A [`Json`] tree that counts the edits which changed it.
#[derive(Clone, Debug)]
pub struct Document<'a> {
    root: Json<'a>,
    edits: Cell<usize>,
}

impl<'a> Document<'a> {
    /// Starts with no edits.
    pub fn new(root: Json<'a>) -> Self {
        let edits = Cell::new(0);
        Self { root, edits }
    }

    /// A cursor at the top level.
    pub fn cursor(&mut self) -> Cursor<'_, 'a> {
        Cursor::new(&mut self.root, &self.edits)
    }

    /// How many edits changed something. Writing a value that is already there does not count.
    pub fn edits(&self) -> usize {
        self.edits.get()
    }

    /// The value as it is now.
    pub fn json(&self) -> &Json<'a> {
        &self.root
    }

    /// The value, with every edit made.
    pub fn into_json(self) -> Json<'a> {
        self.root
    }
}
