//! Objects as the API server sends them, read only as far as a job needs.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fmt::{self, Debug},
    str::FromStr,
};

use k8s_openapi::{
    api::core::v1::ObjectReference,
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference, Time},
};
use kube::{
    Resource,
    api::{ApiResource, DynamicObject},
    core::DynamicResourceScope,
};
use serde::{Deserialize, Deserializer, de::DeserializeOwned};

/// Names an object of a known kind. The namespace is empty for a cluster-wide kind.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectKey {
    pub namespace: String,
    pub name: String,
}

impl ObjectKey {
    pub fn of(metadata: &ObjectMeta) -> Self {
        Self {
            namespace: metadata.namespace.clone().unwrap_or_default(),
            name: metadata.name.clone().unwrap_or_default(),
        }
    }

    pub fn cluster_wide(name: &str) -> Self {
        Self::default().sibling(name)
    }

    /// Another name in the same namespace.
    pub fn sibling(&self, name: &str) -> Self {
        Self { namespace: self.namespace.clone(), name: name.to_owned() }
    }

    /// For an Event about the object.
    pub fn reference(&self, resource: &ApiResource, uid: &str) -> ObjectReference {
        ObjectReference {
            api_version: Some(resource.api_version.clone()),
            kind: Some(resource.kind.clone()),
            namespace: Some(self.namespace.clone()),
            name: Some(self.name.clone()),
            uid: Some(uid.to_owned()),
            ..ObjectReference::default()
        }
    }
}

impl FromStr for ObjectKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text
            .split_once('/')
            .filter(|(namespace, name)| !namespace.is_empty() && !name.is_empty());
        let (namespace, name) = parts.ok_or("expected NAMESPACE/NAME")?;
        Ok(Self { namespace: namespace.to_owned(), name: name.to_owned() })
    }
}

impl fmt::Display for ObjectKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// An object with just the parts of its spec and status that the two types name.
#[derive(Clone, Debug, Deserialize)]
#[serde(bound = "Spec: Part, Status: Part")]
pub struct Wire<Spec, Status> {
    #[serde(deserialize_with = "without_managed_fields")]
    pub metadata: ObjectMeta,
    #[serde(default, deserialize_with = "or_default")]
    pub spec: Spec,
    #[serde(default, deserialize_with = "or_default")]
    pub status: Status,
}

pub trait Part: Clone + Debug + Default + DeserializeOwned + Send + 'static {}
impl<T: Clone + Debug + Default + DeserializeOwned + Send + 'static> Part for T {}

fn or_default<'de, D: Deserializer<'de>, T: Part>(reader: D) -> Result<T, D::Error> {
    Option::deserialize(reader).map(Option::unwrap_or_default)
}

/// `managedFields` is nearly half of an object, and by far the slowest part to build.
fn without_managed_fields<'de, D: Deserializer<'de>>(reader: D) -> Result<ObjectMeta, D::Error> {
    macro_rules! keeping {
        ($($field:ident: $type:ty),*) => {{
            #[derive(Deserialize)]
            #[serde(rename_all = "camelCase")]
            struct Kept { $($field: Option<$type>),* }
            let Kept { $($field),* } = Kept::deserialize(reader)?;
            Ok(ObjectMeta { $($field,)* ..ObjectMeta::default() })
        }};
    }
    keeping!(
        name: String,
        namespace: String,
        uid: String,
        resource_version: String,
        generation: i64,
        creation_timestamp: Time,
        deletion_timestamp: Time,
        labels: BTreeMap<String, String>,
        annotations: BTreeMap<String, String>,
        owner_references: Vec<OwnerReference>
    )
}

impl<Spec, Status> Resource for Wire<Spec, Status> {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::kind(resource)
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::group(resource)
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::version(resource)
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::plural(resource)
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
