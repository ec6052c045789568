//! The reasons for which an object is denied. None quotes a value from a Pod.

use crate::{
    cluster::Unreadable,
    document::{FieldError, ParseError},
    pod::MAX_ANNOTATIONS,
};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Denial {
    #[error(transparent)]
    Field(#[from] FieldError),
    #[error("the request cannot be read: {0}")]
    Request(String),
    #[error("annotation {key} cannot be used: {cause}; mend or remove it")]
    Annotation { key: String, cause: String },
    #[error(
        "annotation {key} brings the annotations to {size} bytes, past Kubernetes' limit of \
         {MAX_ANNOTATIONS}; move large values into a ConfigMap"
    )]
    AnnotationsTooLarge { key: String, size: usize },
    #[error(transparent)]
    Read(#[from] Unreadable),
    #[error("the request's Namespace does not exist; create it first")]
    NoNamespace,
    #[error("{}", .0.join("; "))]
    Invalid(Vec<String>),
}

impl Denial {
    pub(crate) fn annotation(key: &str, cause: impl ToString) -> Self {
        let (key, cause) = (key.to_owned(), cause.to_string());
        Self::Annotation { key, cause }
    }

    /// The HTTP status: the user's fault, or the cluster's.
    pub fn code(&self) -> u16 {
        match self {
            Self::Read(_) => 500,
            _ => 400,
        }
    }
}

impl From<ParseError> for Denial {
    fn from(error: ParseError) -> Self {
        Self::Request(error.to_string())
    }
}
