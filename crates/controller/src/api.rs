//! Requests to the API server, for any kind.

use std::{borrow::Cow, fmt::Debug, time::Duration};

use k8s_openapi::{api::core::v1::ObjectReference, apimachinery::pkg::apis::meta::v1::ObjectMeta};
use kube::{
    Api, Client, Resource,
    api::{ApiResource, DynamicObject},
    core::DynamicResourceScope,
    runtime::events::{Event, EventType, Recorder},
};
use serde::{Deserialize, de::DeserializeOwned};

use crate::model::{MARK, Name};

const TIMEOUT: Duration = Duration::from_secs(20);
/// Kubernetes' limit on the text of an Event.
const MAX_NOTE: usize = 1024;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Api(#[from] kube::Error),
    #[error("the API server did not answer in time")]
    Timeout,
    #[error("Node {0} does not exist")]
    NodeMissing(String),
}

impl Error {
    pub fn status(&self) -> Option<&kube::core::Status> {
        match self {
            Self::Api(kube::Error::Api(status)) => Some(status),
            _ => None,
        }
    }

    /// Whether discovery lacks the kind or its whole group.
    pub fn is_not_served(&self) -> bool {
        matches!(self, Self::Api(kube::Error::Discovery(_)))
            || self.status().is_some_and(|status| status.code == 404)
    }

    /// Someone wrote first, which may be this controller ahead of its own cache.
    pub fn is_conflict(&self) -> bool {
        self.status().is_some_and(|status| status.code == 409)
    }
}

/// An object as the API server sends it, with just the parts of spec and status that are named.
#[derive(Clone, Debug, Deserialize)]
#[serde(bound = "Spec: Part, Status: Part")]
pub struct Wire<Spec, Status> {
    pub metadata: ObjectMeta,
    #[serde(default, deserialize_with = "or_default")]
    pub spec: Spec,
    #[serde(default, deserialize_with = "or_default")]
    pub status: Status,
}

pub trait Part: Clone + Debug + Default + DeserializeOwned + Send + 'static {}
impl<T: Clone + Debug + Default + DeserializeOwned + Send + 'static> Part for T {}

fn or_default<'de, D: serde::Deserializer<'de>, T: Part>(reader: D) -> Result<T, D::Error> {
    Option::deserialize(reader).map(Option::unwrap_or_default)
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

pub struct Cluster {
    client: Client,
}

impl Cluster {
    /// Finds the cluster through KUBECONFIG, or the Pod's service account.
    pub async fn find() -> anyhow::Result<Self> {
        let mut config = kube::Config::infer().await?;
        // By default a list on a dead connection waits forever. A watch ends within 295 s.
        config.read_timeout = Some(Duration::from_secs(330));
        Ok(Self { client: config.try_into()? })
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// An empty `namespace` stands for all, or for none.
    pub fn api<K>(&self, resource: &ApiResource, namespace: &str) -> Api<K>
    where
        K: Resource<DynamicType = ApiResource, Scope = DynamicResourceScope>,
    {
        match namespace {
            "" => Api::all_with(self.client.clone(), resource),
            _ => Api::namespaced_with(self.client.clone(), namespace, resource),
        }
    }

    /// `None` only if the API server says that this object does not exist. A bare 404 also
    /// comes from a server that is starting, or that has stopped serving a version.
    pub async fn get<Spec: Part, Status: Part>(
        &self,
        resource: &ApiResource,
        name: &Name,
    ) -> Result<Option<Wire<Spec, Status>>, Error> {
        let names_it = |status: &kube::core::Status| {
            status.code == 404 && status.details.as_ref().is_some_and(|it| it.name == name.name)
        };
        match in_time(self.api(resource, &name.namespace).get(&name.name)).await {
            Err(error) if error.status().is_some_and(names_it) => Ok(None),
            result => result.map(Some),
        }
    }

    /// Emits a Warning Event about `object`.
    pub async fn warn(
        &self,
        object: &ObjectReference,
        reason: &str,
        note: &str,
    ) -> Result<(), Error> {
        let event = Event {
            type_: EventType::Warning,
            reason: reason.to_owned(),
            note: Some(note[..note.floor_char_boundary(MAX_NOTE)].to_owned()),
            action: "Reconcile".to_owned(),
            secondary: None,
        };
        // A recorder that has seen this reason before would send its old text again.
        let recorder = Recorder::new(self.client.clone(), MARK.1.into());
        in_time(recorder.publish(&event, object)).await
    }
}

pub async fn in_time<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T, Error> {
    Ok(tokio::time::timeout(TIMEOUT, request).await.map_err(|_| Error::Timeout)??)
}
