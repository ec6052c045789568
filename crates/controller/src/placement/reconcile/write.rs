//! Stores a PersistentPodState's records, or as many as there is room for.

use podwright::kruise::Status;
use tracing::info;

use super::Pass;
use crate::{
    placement::{model::PersistentPodState, recording::smaller, store},
    runtime::Error,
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
