//! The reasons for which an object is denied. None quotes a value from a Pod.

use crate::{
    cluster::Unreadable,
    document::{FieldError, ParseError},
    pod::MAX_ANNOTATIONS,
};

/// Why an object is denied, and how to mend that.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Denial {
    /// A field that the policy needs is missing, or has the wrong type.
    #[error(transparent)]
    Field(#[from] FieldError),
    /// The host's payload is malformed.
    #[error("the request cannot be read: {0}")]
    Request(String),
    /// An annotation that configures the policy is malformed.
    #[error("annotation {key} cannot be used: {cause}; mend or remove it")]
    Annotation {
        /// The annotation.
        key: String,
        /// What is wrong with its value.
        cause: String,
    },
    /// The API server would refuse the result.
    #[error(
        "annotation {key} brings the annotations to {size} bytes, past Kubernetes' limit of \
         {MAX_ANNOTATIONS}; move large values into a ConfigMap"
    )]
    AnnotationsTooLarge {
        /// The annotation that the policy wrote.
        key: String,
        /// The bytes of all annotations together.
        size: usize,
    },
    /// A cluster read failed.
    #[error(transparent)]
    Read(#[from] Unreadable),
    /// The Namespace is confirmed absent.
    #[error("the request's Namespace does not exist; create it first")]
    NoNamespace,
    /// A PersistentPodState has these faults.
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
