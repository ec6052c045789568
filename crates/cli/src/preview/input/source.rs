//! One file, or standard input, as text.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use podwright::yaml::{YamlError, line_breaks};

use crate::preview::remark::Remark;

const MAX_MIB: u64 = 1024;
pub const STDIN: &str = "-";

pub struct Source {
    pub(super) path: PathBuf,
    /// It was found in a folder, where other YAML may lie beside the manifests.
    pub was_found: bool,
}

impl Source {
    pub fn named(path: &Path) -> Self {
        Self { path: path.to_owned(), was_found: false }
    }

    pub fn name(&self) -> String {
        if self.is_stdin() { "<stdin>".to_owned() } else { self.path.display().to_string() }
    }

    pub fn is_pipe(&self) -> bool {
        self.is_stdin() || !self.path.is_file()
    }

    pub fn text(&self) -> Result<String, Remark> {
        let bytes = self.bytes().map_err(|error| Remark::on(self.name(), error))?;
        String::from_utf8(bytes).map_err(|error| {
            let line = 1 + line_breaks(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
            let cause = "the text is not UTF-8; save it as UTF-8".to_owned();
            Remark::at(&self.name(), YamlError { line, cause })
        })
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
        bytes.shrink_to_fit();
        Ok(bytes)
    }
}
