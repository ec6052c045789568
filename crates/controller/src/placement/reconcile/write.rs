//! Stores a PersistentPodState's records, or as many as there is room for.

use kube::api::Patch;
use podwright::kruise::{LARGE, Status};
use serde_json::json;
use tracing::info;

use super::Pass;
use crate::{
    placement::{model::PersistentPodState, recording::smaller, store},
    runtime::{Error, in_time},
};

const LARGE_RECORDS: usize = 100;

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

    /// The label tells the policy to watch the object. Emptied once, `managedFields` stay empty:
    /// they would name every record again, and take the API server most of each write's time.
    pub(super) async fn mark_if_large(&self, state: &PersistentPodState) -> Result<(), Error> {
        let PersistentPodState { key, resource_version, status, .. } = state;
        let is_replaced =
            self.remembered(|it| it.replaced_version.as_ref() == Some(resource_version));
        if !state.is_generated
            || state.is_large
            || status.pod_states.len() < LARGE_RECORDS
            || is_replaced
        {
            return Ok(());
        }
        let metadata = json!({"resourceVersion": resource_version, "labels": {LARGE: "true"}, "managedFields": [{}]});
        let patch = Patch::Merge(json!({"metadata": metadata}));
        in_time(self.states("update").patch(&key.name, &Default::default(), &patch)).await.map(drop)
    }

    async fn patch(&self, state: &PersistentPodState, status: &Status) -> Result<(), Error> {
        if *status == state.status {
            return Ok(());
        }
        let records = status.pod_states.len();
        self.runtime.health.wrote("status");
        self.remembered(|it| it.count_write(records));
        if store::write(&self.runtime.api, state, status, true).await? {
            self.remembered(|it| it.replaced_version = Some(state.resource_version.clone()));
        }
        info!(state = %state.key, records, "recorded");
        Ok(())
    }
}
