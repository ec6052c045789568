//! Finds the input files, and reads their documents.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use podwright::yaml::{Documents, Node, RepeatedKeys, YamlError};
use serde_json::{Deserializer, value::RawValue};
use walkdir::{DirEntry, WalkDir};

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
        let result =
            text(&bytes).and_then(|text| documents(text).try_for_each(|node| visit(&node?)));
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

/// One JSON value is YAML too. Several in a row, as `jq` prints them, are not, but `kubectl`
/// takes them.
fn documents(text: &str) -> impl Iterator<Item = Result<Node<'_>, YamlError>> {
    let mut values = Deserializer::from_str(text).into_iter::<&RawValue>();
    let mut ends = Vec::new();
    while let Some(Ok(_)) = values.next() {
        ends.push(values.byte_offset());
    }
    if !text[values.byte_offset()..].trim().is_empty() {
        ends = vec![text.len()];
    }
    let (mut start, mut lines_above) = (0, 0);
    ends.into_iter().flat_map(move |end| {
        let part = &text[start..end];
        let documents = Documents::new(part, RepeatedKeys::LastWins).below(lines_above);
        (start, lines_above) = (end, lines_above + line_breaks(part.as_bytes()));
        documents
    })
}

fn line_breaks(text: &[u8]) -> usize {
    text.iter().filter(|byte| **byte == b'\n').count()
}
