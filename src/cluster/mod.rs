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

#[derive(Clone, Copy, Debug)]
pub struct Query<'q> {
    pub api_version: &'q str,
    pub kind: &'q str,
    /// `None` for a cluster-wide kind.
    pub namespace: Option<&'q str>,
    /// The paths that are needed besides `metadata`. Never vary them by Pod: the host starts
    /// a watch that never ends for each distinct list.
    pub fields: &'q [&'q str],
    pub select: Select<'q>,
}

#[derive(Clone, Copy, Debug)]
pub enum Select<'q> {
    /// One object, which may be 5 s old.
    Cached(&'q str),
    /// One object, straight from the API server.
    Fresh(&'q str),
    All,
    /// At least the objects with this `spec.targetRef.name`. Kubewarden returns all.
    Targeting(&'q str),
}

#[derive(Debug, PartialEq)]
pub enum ReadError {
    NotFound,
    /// The API server confirmed that it does not serve the kind.
    KindAbsent,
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
    /// `None` if the object or its kind is confirmed absent. Any other failure denies.
    pub(crate) fn get<T: DeserializeOwned>(
        self,
        cluster: &dyn Cluster,
        namespace: Option<&str>,
        select: Select,
    ) -> Result<Option<T>, Unreadable> {
        let Self { api_version, kind, fields, .. } = self;
        let query = Query { api_version, kind, namespace, fields, select };
        let cause = match cluster.read(&query).map(|json| serde_json::from_slice(&json)) {
            Ok(Ok(object)) => return Ok(Some(object)),
            Err(ReadError::NotFound | ReadError::KindAbsent) => return Ok(None),
            Ok(Err(malformed)) => malformed.to_string(),
            Err(ReadError::Failed(cause)) => cause,
        };
        Err(Unreadable { kind, cause })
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
