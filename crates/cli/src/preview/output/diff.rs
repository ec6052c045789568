//! A YAML diff that shows what changed under the keys that lead to it, and nothing else.

use std::collections::BTreeSet;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use serde_json::{Map, Value};
use similar::{Algorithm, DiffTag};

use super::yaml;
use crate::terminal::Screen;

pub fn print(screen: &mut Screen, before: &Value, after: &Value) -> Result<()> {
    Diff { screen, indent: 0 }.inside(before, after)
}

struct Diff<'s> {
    screen: &'s mut Screen,
    indent: usize,
}

impl Diff<'_> {
    fn inside(&mut self, before: &Value, after: &Value) -> Result<()> {
        match (before, after) {
            (Value::Object(before), Value::Object(after)) => self.members(before, after),
            (Value::Array(before), Value::Array(after)) => self.items(before, after),
            _ => Ok(()),
        }
    }

    fn members(&mut self, before: &Map<String, Value>, after: &Map<String, Value>) -> Result<()> {
        for key in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            match (before.get(key), after.get(key)) {
                (old, new) if old == new => {}
                (Some(old), Some(new))
                    if (old.is_object() && new.is_object())
                        || (old.is_array() && new.is_array()) =>
                {
                    self.below(&format!("{key}:"), old, new)?;
                }
                (old, new) => self.replace(Some(key), old, new)?,
            }
        }
        Ok(())
    }

    fn items(&mut self, before: &[Value], after: &[Value]) -> Result<()> {
        // An item with a name is the same item for as long as it keeps it.
        let identities = |items: &[Value]| -> Vec<String> {
            items.iter().map(|item| item.get("name").unwrap_or(item).to_string()).collect()
        };
        for edit in
            similar::capture_diff_slices(Algorithm::Myers, &identities(before), &identities(after))
        {
            let (tag, old, new) = edit.as_tag_tuple();
            let (old, new) = (&before[old], &after[new]);
            if tag != DiffTag::Equal {
                self.replace(None, old, new)?;
                continue;
            }
            for (old, new) in old.iter().zip(new).filter(|(old, new)| old != new) {
                self.below(
                    &format!("- name: {}", old["name"].as_str().unwrap_or_default()),
                    old,
                    new,
                )?;
            }
        }
        Ok(())
    }

    fn below(&mut self, heading: &str, before: &Value, after: &Value) -> Result<()> {
        self.lines(Style::new(), ' ', heading)?;
        // A list stands level with its key.
        let indent = self.indent + if before.is_array() { 0 } else { 2 };
        Diff { screen: self.screen, indent }.inside(before, after)
    }

    fn replace<'v>(
        &mut self,
        key: Option<&str>,
        old: impl IntoIterator<Item = &'v Value>,
        new: impl IntoIterator<Item = &'v Value>,
    ) -> Result<()> {
        for value in old {
            self.lines(AnsiColor::Red.on_default(), '-', &yaml::folded(key, value)?)?;
        }
        for value in new {
            self.lines(AnsiColor::Green.on_default(), '+', &yaml::folded(key, value)?)?;
        }
        Ok(())
    }

    fn lines(&mut self, style: Style, sign: char, text: &str) -> Result<()> {
        let indent = self.indent;
        for line in text.lines() {
            self.screen.line(style, &format!("{sign} {:indent$}{line}", ""))?;
        }
        Ok(())
    }
}
