//! Requests to the API server, for any kind.

use std::time::Duration;

use axum::http::{HeaderValue, header::USER_AGENT};
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api, Client, Config, Resource,
    api::ApiResource,
    core::{DynamicResourceScope, Request, Status},
};
use serde::de::IgnoredAny;
use serde_json::json;

use super::{ObjectKey, Part, Wire};

/// The controller's name in Events, and as a field manager.
pub const CONTROLLER: &str = "podwright-controller";
const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Api(#[from] kube::Error),
    #[error("the API server did not answer in time")]
    Timeout,
    #[error("a cache is behind the API server")]
    Behind,
}

impl Error {
    pub fn status(&self) -> Option<&Status> {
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

    /// Whether the decision rested on an old version of something.
    pub fn is_conflict(&self) -> bool {
        matches!(self, Self::Behind) || self.status().is_some_and(|status| status.code == 409)
    }

    /// Whether the API server, its connection to etcd, or etcd refused an object for its size.
    pub fn is_too_large(&self) -> bool {
        let texts = ["request is too large", "message larger than max"];
        self.status()
            .is_some_and(|it| it.code == 413 || texts.iter().any(|text| it.message.contains(text)))
    }
}

#[derive(Clone)]
pub struct ApiServer {
    pub client: Client,
    /// The address, trust and credentials that `client` was made from.
    pub config: Config,
}

impl ApiServer {
    pub fn connect(config: Config) -> kube::Result<Self> {
        Self::connect_as(CONTROLLER, config)
    }

    /// The API server takes `agent` for the field manager of each write.
    pub fn connect_as(agent: &'static str, mut config: Config) -> kube::Result<Self> {
        // By default a list on a dead connection waits forever. A watch ends within 295 s.
        config.read_timeout = Some(Duration::from_secs(330));
        // Callers have their own back-off, and must see the 429 of a PodDisruptionBudget.
        config.default_retry = false;
        config.headers.push((USER_AGENT, HeaderValue::from_static(agent)));
        Ok(Self { client: config.clone().try_into()?, config })
    }

    /// An empty `namespace` stands for all, or for none.
    pub fn of<K>(&self, resource: &ApiResource, namespace: &str) -> Api<K>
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
    pub async fn get<Spec: Part, Rest: Part>(
        &self,
        resource: &ApiResource,
        key: &ObjectKey,
    ) -> Result<Option<Wire<Spec, Rest>>, Error> {
        let names_it = |status: &Status| {
            status.code == 404 && status.details.as_ref().is_some_and(|it| it.name == key.name)
        };
        match in_time(self.of(resource, &key.namespace).get(&key.name)).await {
            Err(error) if error.status().is_some_and(names_it) => Ok(None),
            result => result.map(Some),
        }
    }

    /// Evicts the Pod with this uid, and never a successor. A PodDisruptionBudget answers 429.
    pub async fn evict(&self, pod: &ObjectKey, uid: &str) -> Result<(), Error> {
        // kube's own `evict` spells `deleteOptions` so that the API server drops the precondition.
        let eviction = json!({
            "apiVersion": "policy/v1", "kind": "Eviction",
            "metadata": {"name": pod.name},
            "deleteOptions": {"preconditions": {"uid": uid}},
        });
        let request = Request::new(Pod::url_path(&(), Some(&pod.namespace)))
            .create_subresource(
                "eviction",
                &pod.name,
                &Default::default(),
                eviction.to_string().into(),
            )
            .map_err(kube::Error::BuildRequest)?;
        in_time(self.client.request::<IgnoredAny>(request)).await.map(drop)
    }
}

pub async fn in_time<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T, Error> {
    Ok(tokio::time::timeout(TIMEOUT, request).await.map_err(|_| Error::Timeout)??)
}
