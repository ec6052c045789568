//! Brings a PersistentPodState's records up to date.

use kube::api::Patch;
use podwright::kruise::{PodState, Status};
use serde_json::json;
use tokio::sync::OnceCell;
use tracing::info;

use super::Scope;
use crate::{
    api::{Error, in_time},
    decide::recording::{Wanted, has_annotations_of, record, status_patch, wanted},
    model::{Name, Node, Pod, State, Strings, WirePod, Workload},
};

/// The workload as the API server has it, read at most once and only if need be.
type Fresh = OnceCell<Option<Workload>>;

impl Scope<'_> {
    pub(super) async fn record(&self) -> Result<(), Error> {
        let mut result = Ok(());
        for state in self.world.states.of(self.key).iter().filter(|it| !it.is_terminating) {
            let mut status =
                Status { observed_generation: state.generation, ..state.status.clone() };
            // A failed read keeps that Pod's old record, and holds up no other.
            result = result.and(self.update(state, &mut status).await);
            if status != state.status {
                result = result.and(self.write_status(state, &status).await);
            }
        }
        result
    }

    async fn update(&self, state: &State, status: &mut Status) -> Result<(), Error> {
        let records = &mut status.pod_states;
        let Some(workload) = self.workloads.get(&self.key.name).filter(|it| !it.is_terminating)
        else {
            if !records.is_empty() && self.fresh_workload().await?.is_none() {
                records.clear();
            }
            return Ok(());
        };
        let mut names = self.world.pods.names_of(self.key);
        names.extend(records.keys().cloned());
        let (fresh, mut result) = (Fresh::new(), Ok(()));
        for name in names {
            let pod = self.key.name.sibling(&name);
            let old = state.status.pod_states.get(&name);
            let new = match self.settle_by_caches(state, &workload, &pod, old) {
                Some(new) => Ok(new),
                None => self.settle_by_reads(state, &fresh, &pod, old).await,
            };
            match new {
                Ok(Some(new)) => drop(records.insert(name, new)),
                Ok(None) => drop(records.remove(&name)),
                Err(error) => result = Err(error),
            }
        }
        result
    }

    /// The Pod's next record, if the caches can settle it. They can add one, but not change one.
    fn settle_by_caches(
        &self,
        state: &State,
        workload: &Workload,
        name: &Name,
        old: Option<&PodState>,
    ) -> Option<Option<PodState>> {
        let pod = self.world.pods.get(name);
        match wanted(state, workload, &name.name, pod.as_deref()) {
            Wanted::Keep => Some(old.cloned()),
            Wanted::Drop => None,
            Wanted::Record(node_name) => {
                let none = Strings::new();
                let annotations = old.map_or(&none, |old| &old.annotations);
                let new = record(
                    state,
                    node_name,
                    &*self.world.nodes.get(&node(node_name))?,
                    annotations,
                    old,
                );
                let is_settled = has_annotations_of(pod.as_deref()?, state, annotations)
                    && old.is_none_or(|old| *old == new);
                is_settled.then_some(Some(new))
            }
        }
    }

    async fn settle_by_reads(
        &self,
        state: &State,
        workload: &Fresh,
        name: &Name,
        old: Option<&PodState>,
    ) -> Result<Option<PodState>, Error> {
        // If it is gone, its watch will say so, and the records are cleared then.
        let Some(workload) = workload.get_or_try_init(|| self.fresh_workload()).await? else {
            return Ok(old.cloned());
        };
        let pod: Option<WirePod> = self.cluster.get(&self.served.pods, name).await?;
        let annotations =
            pod.as_ref().and_then(|it| it.metadata.annotations.clone()).unwrap_or_default();
        Ok(match wanted(state, workload, &name.name, pod.map(Pod::from).as_ref()) {
            Wanted::Keep => old.cloned(),
            Wanted::Drop => None,
            Wanted::Record(node_name) => {
                let found = self.cluster.get(&self.served.nodes, &node(node_name)).await?;
                let found = found
                    .map(Node::from)
                    .ok_or_else(|| Error::NodeMissing(node_name.to_owned()))?;
                Some(record(state, node_name, &found, &annotations, old))
            }
        })
    }

    async fn write_status(&self, state: &State, status: &Status) -> Result<(), Error> {
        let patch = Patch::Merge(json!({
            "metadata": {"resourceVersion": state.resource_version},
            "status": status_patch(&state.status, status),
        }));
        in_time(self.write("status").patch_status(&state.name.name, &Default::default(), &patch))
            .await?;
        info!(state = %state.name, records = status.pod_states.len(), "recorded");
        Ok(())
    }
}

fn node(name: &str) -> Name {
    Name::default().sibling(name)
}
