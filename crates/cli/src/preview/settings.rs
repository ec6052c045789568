//! The file that `--settings` names.

use std::path::Path;

use anyhow::{Result, anyhow};
use podwright::{
    policies::Combined,
    settings::Settings,
    yaml::{Documents, Yaml},
};
use serde_json::Value;

use super::{input::Source, manifest::to_value, remark::Remark};

pub struct SettingsFile {
    name: String,
    pub settings: Value,
    /// The line of each dotted key.
    lines: Vec<(String, usize)>,
}

impl SettingsFile {
    pub fn read(path: &Path) -> Result<Self> {
        let source = Source::named(path);
        let mut file = Self { name: source.name(), settings: Value::Null, lines: Vec::new() };
        for document in Documents::in_file(&source.text()?) {
            let document = document.map_err(|error| Remark::at(&file.name, error))?;
            if !file.settings.is_null() {
                let error = document.error("settings are one document, and this is a second");
                return Err(Remark::at(&file.name, error).into());
            }
            file.settings = to_value(&document);
            file.note_lines("", &document);
        }
        Ok(file)
    }

    pub fn combined(&self) -> Result<Combined> {
        Combined::from_json(&self.settings.to_string())
            .map_err(|error| self.refusal(&error.to_string()))
    }

    /// A module's message starts with the dotted key, which gives the line.
    pub fn refusal(&self, message: &str) -> anyhow::Error {
        let is_about =
            |key: &str| message.strip_prefix(key).is_some_and(|rest| rest.starts_with([':', '[']));
        let line = self.lines.iter().find(|(key, _)| is_about(key)).map_or(1, |(_, line)| *line);
        anyhow!("{}:{line}: {message}", self.name)
    }

    fn note_lines(&mut self, prefix: &str, yaml: &Yaml) {
        for (key, value) in yaml.members().unwrap_or_default() {
            self.lines.push((format!("{prefix}{key}"), value.line));
            self.note_lines(&format!("{prefix}{key}."), value);
        }
    }
}
