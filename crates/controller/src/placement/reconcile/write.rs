//! Stores a PersistentPodState's records, or as many as there is room for.

use kube::api::Patch;
use podwright::kruise::Status;
use serde_json::json;
use tracing::info;

use super::Pass;
use crate::{
    placement::{
        model::{PersistentPodState, WireMetadata},
        recording::{smaller, status_patch},
    },
    runtime::{Error, in_time},
};

impl Pass<'_> {
    pub(super) async fn write(
        &self,
        state: &PersistentPodState,
        status: Status,
    ) -> Result<(), Error> {
        let (wanted, mut attempt) = (status.pod_states.len(), status);
        let mut result = self.patch(state, &attempt).await;
        if result.as_ref().is_err_and(Error::is_too_large) {
            let text = format!(
                "etcd has no room for {wanted} records in one object, so some Pods are not pinned; \
                 record fewer keys or annotations, or split the workload"
            );
            self.notify_state(state, "TooManyRecords", text);
        }
        while result.as_ref().is_err_and(Error::is_too_large)
            && let Some(next) = smaller(&state.status, &attempt)
        {
            attempt = next;
            result = self.patch(state, &attempt).await;
        }
        result
    }

    async fn patch(&self, state: &PersistentPodState, status: &Status) -> Result<(), Error> {
        if *status == state.status {
            return Ok(());
        }
        let patch = Patch::Merge(json!({
            "metadata": {"resourceVersion": state.resource_version},
            "status": status_patch(&state.status, status),
        }));
        // The answer has every record again, and only its version is needed.
        let api = self.runtime.api.of::<WireMetadata>(&self.served.states, &state.key.namespace);
        let records = status.pod_states.len();
        self.runtime.health.wrote("status");
        self.remembered(|it| it.count_write(records));
        let stored =
            in_time(api.patch_status(&state.key.name, &Default::default(), &patch)).await?;
        if stored.metadata.resource_version.as_ref() != Some(&state.resource_version) {
            self.remembered(|it| it.replaced_version = Some(state.resource_version.clone()));
        }
        info!(state = %state.key, records, "recorded");
        Ok(())
    }
}
