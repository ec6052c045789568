//! What there is to say of the input, beside the results.

use std::fmt;

use podwright::yaml::YamlError;
use serde::Serialize;

#[derive(Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    /// What will go wrong for Pods that are not in the input.
    pub warnings: Vec<Remark>,
    /// What may make Pods that are not shown.
    pub skipped: Vec<Remark>,
    pub unreadable: Vec<Remark>,
}

/// What there is to say of a file or a folder.
#[derive(Debug, Serialize)]
pub struct Remark {
    file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    detail: String,
}

impl Remark {
    pub fn on(file: impl fmt::Display, detail: impl fmt::Display) -> Self {
        Self { file: file.to_string(), line: None, detail: detail.to_string() }
    }

    pub fn at(file: &str, YamlError { line, cause }: YamlError) -> Self {
        Self { line: Some(line), ..Self::on(file, cause) }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self { file, line: Some(line), detail } => write!(f, "{file}:{line}: {detail}"),
            Self { file, line: None, detail } => write!(f, "{file}: {detail}"),
        }
    }
}

impl std::error::Error for Remark {}
