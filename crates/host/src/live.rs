//! Cluster reads from a real API server. Nothing is cached.

use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject, GroupVersionKind, ListParams},
    core::GroupVersion,
};
use podwright::cluster::{Cluster, Query, ReadError, Select};
use tokio::runtime::Handle;

/// Reads block on `runtime`, so they must come from a thread that may block.
pub struct LiveCluster {
    pub client: Client,
    pub runtime: Handle,
}

impl Cluster for LiveCluster {
    fn read(&self, query: &Query) -> Result<Vec<u8>, ReadError> {
        self.runtime.block_on(async {
            let (client, resource) = (self.client.clone(), self.discover(query).await?);
            let api: Api<DynamicObject> = match query.namespace {
                Some(namespace) => Api::namespaced_with(client, namespace, &resource),
                None => Api::all_with(client, &resource),
            };
            let json = match query.select {
                Select::Cached(name) | Select::Fresh(name) => {
                    let object = api.get_opt(name).await.map_err(failed)?;
                    serde_json::to_vec(&object.ok_or(ReadError::NotFound)?)
                }
                Select::Watched(name) => {
                    let only = ListParams::default().fields(&format!("metadata.name={name}"));
                    serde_json::to_vec(&api.list(&only).await.map_err(failed)?)
                }
                _ => serde_json::to_vec(&api.list(&Default::default()).await.map_err(failed)?),
            };
            json.map_err(failed)
        })
    }
}

impl LiveCluster {
    async fn discover(&self, query: &Query<'_>) -> Result<ApiResource, ReadError> {
        let Query { api_version, kind, .. } = *query;
        let served = match api_version {
            "v1" => self.client.list_core_api_resources(api_version).await.map_err(failed),
            _ => {
                let served = self.client.list_api_group_resources(api_version).await;
                served.map_err(|e| {
                    failed(format!("error finding resource {api_version} / {kind}: {e}"))
                })
            }
        };
        let resource = served?.resources.into_iter().find(|it| it.kind == kind);
        let plural = resource.ok_or(ReadError::KindAbsent)?.name;
        let GroupVersion { group, version } = api_version.parse().map_err(failed)?;
        let kind = GroupVersionKind::gvk(&group, &version, kind);
        Ok(ApiResource::from_gvk_with_plural(&kind, &plural))
    }
}

fn failed(error: impl ToString) -> ReadError {
    ReadError::Failed(error.to_string())
}
