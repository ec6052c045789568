//! Cluster reads.

mod kubewarden;
mod snapshot;

pub use kubewarden::{HostCall, Kubewarden};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
pub use snapshot::Snapshot;

/// A source of cluster objects.
pub trait Cluster {
    /// The JSON of one object, or of a list with `items`.
    fn read(&self, query: &Query) -> Result<Vec<u8>, ReadError>;
}

/// One read.
#[derive(Clone, Copy, Debug)]
pub struct Query<'q> {
    /// The group and version.
    pub api_version: &'q str,
    /// The kind.
    pub kind: &'q str,
    /// `None` for a cluster-wide kind, or for every namespace.
    pub namespace: Option<&'q str>,
    /// The paths that are needed besides `metadata`. Never vary them by Pod: the host starts
    /// a watch that never ends for each distinct list.
    pub fields: &'q [&'q str],
    /// Which objects.
    pub select: Select<'q>,
}

/// Which objects of a kind to read, and how fresh they must be.
#[derive(Clone, Copy, Debug)]
pub enum Select<'q> {
    /// The object of this name, which may be 5 s old.
    Cached(&'q str),
    /// The object of this name, straight from the API server.
    Fresh(&'q str),
    /// A list with just the object of this name, from a watch of its own.
    Watched(&'q str),
    /// A list of them all, from a watch.
    All,
    /// A list with at least these objects. Kubewarden gives all that have the labels, from one
    /// watch across the namespaces.
    Targeting {
        /// Their `spec.targetRef.name`.
        name: &'q str,
        /// A selector for their labels.
        labels: Option<&'static str>,
    },
}

/// Why a [`Cluster`] has no answer.
#[derive(Debug, PartialEq)]
pub enum ReadError {
    /// The API server confirmed that there is no such object.
    NotFound,
    /// The API server confirmed that it does not serve the kind.
    KindAbsent,
    /// Anything else, with its cause.
    Failed(String),
}

/// A read that a policy cannot do without has failed.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error(
    "cannot read {kind}: {cause}; check the policy's contextAwareResources and the policy server's \
     rights"
)]
pub struct Unreadable {
    kind: &'static str,
    cause: String,
}

/// A kind that a policy reads, and the fields that it needs of it.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource<'r> {
    /// The group and version.
    pub api_version: &'r str,
    /// The kind.
    pub kind: &'static str,
    /// The name of the kind in rights.
    pub plural: &'static str,
    /// See [`Query::fields`].
    #[serde(skip)]
    pub fields: &'static [&'static str],
}

impl Resource<'_> {
    /// The JSON text, or `None` if the object or its kind is confirmed absent.
    pub(crate) fn text(
        self,
        cluster: &dyn Cluster,
        namespace: Option<&str>,
        select: Select,
    ) -> Result<Option<String>, Unreadable> {
        let Self { api_version, kind, fields, .. } = self;
        match cluster.read(&Query { api_version, kind, namespace, fields, select }) {
            Ok(json) => String::from_utf8(json).map(Some).map_err(|error| self.unreadable(error)),
            Err(ReadError::NotFound | ReadError::KindAbsent) => Ok(None),
            Err(ReadError::Failed(cause)) => Err(self.unreadable(cause)),
        }
    }

    /// `None` if the object or its kind is confirmed absent. Any other failure denies.
    pub(crate) fn get<T: DeserializeOwned>(
        self,
        cluster: &dyn Cluster,
        namespace: Option<&str>,
        select: Select,
    ) -> Result<Option<T>, Unreadable> {
        let object = self.text(cluster, namespace, select)?.map(|it| serde_json::from_str(&it));
        object.transpose().map_err(|error| self.unreadable(error))
    }

    fn unreadable(self, cause: impl ToString) -> Unreadable {
        Unreadable { kind: self.kind, cause: cause.to_string() }
    }

    /// Empty if the kind is confirmed absent. Any other failure denies.
    pub(crate) fn list<T: DeserializeOwned>(
        self,
        cluster: &dyn Cluster,
        namespace: Option<&str>,
        select: Select,
    ) -> Result<Vec<T>, Unreadable> {
        #[derive(Deserialize)]
        struct List<T> {
            items: Vec<T>,
        }
        let list = self.get::<List<T>>(cluster, namespace, select)?;
        Ok(list.map(|list| list.items).unwrap_or_default())
    }
}
