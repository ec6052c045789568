//! The one write of a PersistentPodState's records, for the job and for `podwright pins`.

use kube::api::{ApiResource, GroupVersionKind, Patch};
use podwright::kruise::{self, Status};
use serde_json::json;

use super::{
    model::{PersistentPodState, WireMetadata},
    recording::status_patch,
};
use crate::runtime::{ApiServer, Error, in_time};

pub fn kind() -> GroupVersionKind {
    GroupVersionKind::gvk(kruise::GROUP, "v1alpha1", kruise::KIND)
}

pub fn resource() -> ApiResource {
    ApiResource::from_gvk_with_plural(&kind(), kruise::PLURAL)
}

/// Writes just the records that differ from those of `state`, and says whether that made a new
/// version. If `is_conditional`, it writes only over the version of `state`.
pub async fn write(
    api: &ApiServer,
    state: &PersistentPodState,
    status: &Status,
    is_conditional: bool,
) -> Result<bool, Error> {
    let mut patch = json!({"status": status_patch(&state.status, status)});
    if is_conditional {
        patch["metadata"]["resourceVersion"] = state.resource_version.as_str().into();
    }
    // The answer has every record again, and only its version is needed.
    let api = api.of::<WireMetadata>(&resource(), &state.key.namespace);
    let stored =
        in_time(api.patch_status(&state.key.name, &Default::default(), &Patch::Merge(patch)))
            .await?;
    Ok(stored.metadata.resource_version.as_ref() != Some(&state.resource_version))
}
