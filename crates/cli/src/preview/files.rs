//! Finds the input files, and reads their documents.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use podwright::yaml::{Documents, Node, YamlError};
use serde::de::IgnoredAny;
use serde_json::Deserializer;
use walkdir::{DirEntry, WalkDir};

use crate::escape::{escaped_where, is_control};

const MAX_MIB: u64 = 128;
pub const STDIN: &str = "-";

pub struct Source {
    path: PathBuf,
    /// It was found in a folder, where other YAML may lie beside the manifests.
    pub was_found: bool,
}

impl Source {
    pub fn named(path: &Path) -> Self {
        Self { path: path.to_owned(), was_found: false }
    }

    /// `path` itself, or the YAML and JSON files below it that are not hidden.
    pub fn all_in(path: &Path) -> Result<Vec<Self>> {
        if !path.is_dir() {
            return Ok(vec![Self::named(path)]);
        }
        let is_visible = |entry: &DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let mut sources = Vec::new();
        for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible) {
            let path = entry?.into_path();
            ensure!(
                !path.ends_with("Chart.yaml"),
                "{}: this is a Helm chart; pipe in the output of `helm template`",
                path.display()
            );
            let extension = path.extension().unwrap_or_default();
            if ["yaml", "yml", "json"].iter().any(|it| extension.eq_ignore_ascii_case(it))
                && !path.is_dir()
            {
                sources.push(Self { path, was_found: true });
            }
        }
        ensure!(
            !sources.is_empty(),
            "{}: no .yaml, .yml or .json file is in this folder",
            path.display()
        );
        Ok(sources)
    }

    pub fn name(&self) -> String {
        if self.is_stdin() { "<stdin>".to_owned() } else { self.path.display().to_string() }
    }

    /// Hands each document to `visit`. An error names the file and the line.
    pub fn for_each(&self, mut visit: impl FnMut(&Node) -> Result<(), YamlError>) -> Result<()> {
        let bytes = self.bytes().with_context(|| self.name())?;
        let result = text(&bytes).and_then(|text| documents(text, &mut visit));
        result.map_err(|YamlError { line, cause }| anyhow!("{}:{line}: {cause}", self.name()))
    }

    fn is_stdin(&self) -> bool {
        self.path == Path::new(STDIN)
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        let reader: Box<dyn Read> = if self.is_stdin() {
            ensure!(
                !io::stdin().is_terminal(),
                "nothing is piped in; name a file or folder, or see --help"
            );
            Box::new(io::stdin())
        } else {
            Box::new(File::open(&self.path)?)
        };
        let reader =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
        let mut bytes = Vec::new();
        let length = reader.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes)?;
        ensure!(length as u64 <= MAX_MIB << 20, "it is larger than {MAX_MIB} MiB; split it");
        Ok(bytes)
    }
}

fn text(bytes: &[u8]) -> Result<&str, YamlError> {
    str::from_utf8(bytes).map_err(|error| YamlError {
        line: 1 + line_breaks(&bytes[..error.valid_up_to()]),
        cause: "the text is not UTF-8; save it as UTF-8".to_owned(),
    })
}

/// Hands each document to `visit`. All is read as YAML, for the line numbers.
fn documents(
    text: &str,
    visit: &mut dyn FnMut(&Node) -> Result<(), YamlError>,
) -> Result<(), YamlError> {
    let mut read = |part: &str, lines_above| {
        Documents::in_file(part, lines_above).try_for_each(|node| visit(&node?))
    };
    let Some(values) = json_values(text) else {
        // Files that were joined together each bring their BOM.
        const JOINT: &str = "\n\u{feff}";
        let without_boms = text.contains(JOINT).then(|| text.replace(JOINT, "\n"));
        return read(without_boms.as_deref().unwrap_or(text), 0);
    };
    let mut lines_above = 0;
    for value in values {
        // JSON allows DEL and C1 controls in a string, and YAML only as escapes.
        read(&escaped_where(value, |c| c > '~' && is_control(c)), lines_above)?;
        lines_above += line_breaks(value.as_bytes());
    }
    Ok(())
}

/// `kubectl` takes JSON values in a row, as `jq` prints them, though that is not YAML.
fn json_values(text: &str) -> Option<Vec<&str>> {
    let mut stream = Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let (mut values, mut start) = (Vec::new(), 0);
    while stream.next().transpose().ok()?.is_some() {
        values.push(&text[start..stream.byte_offset()]);
        start = stream.byte_offset();
    }
    Some(values)
}

fn line_breaks(text: &[u8]) -> usize {
    text.iter().filter(|byte| **byte == b'\n').count()
}
