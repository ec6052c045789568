//! An object to admit. Most are never changed, and are never read into a `Value`.

use std::{borrow::Cow, cell::OnceCell};

use podwright::document::{Document, Json, ParseError, Plan};
use serde_json::Value;

/// Opens what preview itself looks at.
const PLAN: Plan = Plan::Open(&[("metadata", Plan::Open(&[])), ("spec", Plan::Open(&[]))]);

pub struct Object<'t> {
    /// JSON.
    pub text: Cow<'t, str>,
    value: OnceCell<Value>,
}

impl<'t> Object<'t> {
    pub fn new(text: impl Into<Cow<'t, str>>) -> Self {
        Self { text: text.into(), value: OnceCell::new() }
    }

    pub fn value(&self) -> serde_json::Result<&Value> {
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        let value = serde_json::from_str(&self.text)?;
        Ok(self.value.get_or_init(|| value))
    }

    /// For reading a few fields.
    pub fn document(&self) -> Result<Document<'_>, ParseError> {
        Json::parse(&self.text, PLAN).map(Document::new)
    }
}
