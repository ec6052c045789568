//! Writes the PersistentPodState that a workload's annotations ask for.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::{DeleteParams, DynamicObject, Patch, Preconditions};
use podwright::kruise::GENERATED;
use serde_json::json;
use tracing::info;

use super::Pass;
use crate::{
    placement::{
        generation::{Action, Existing, action},
        model::Workload,
    },
    runtime::{Error, in_time},
};

impl Pass<'_> {
    pub(super) async fn generate(&self) -> Result<(), Error> {
        let Some(workload) = self.world.workload(self.key) else { return Ok(()) };
        let (same_name, same_target) =
            (self.world.states.get(&self.key.object), self.world.states_of(self.key));
        let existing = Existing {
            same_name: same_name.as_deref(),
            same_target: same_target.first().map(|it| &**it),
        };
        let about = self.key.object.reference(&self.served.workloads, &workload.uid);

        match self.decide(&workload, &existing) {
            Action::Nothing => Ok(()),
            Action::Refuse(reason, text) => {
                self.notify(about, reason, text);
                Ok(())
            }
            _ => self.confirm_and_write(&existing).await.inspect_err(|error| {
                if let Some(status) = error.status().filter(|it| matches!(it.code, 400 | 403 | 422))
                {
                    self.notify(about, "WriteRefused", status.message.clone());
                }
            }),
        }
    }

    fn decide<'s>(&self, workload: &Workload, existing: &Existing<'s>) -> Action<'s> {
        action(self.key, &self.served.workloads.api_version, workload, existing)
    }

    async fn confirm_and_write(&self, existing: &Existing<'_>) -> Result<(), Error> {
        let Some(workload) = self.fresh_workload().await? else { return Ok(()) };
        let name = &self.key.object.name;
        let owner = OwnerReference {
            api_version: self.served.workloads.api_version.clone(),
            kind: self.key.kind.kind.clone(),
            name: name.clone(),
            uid: workload.uid.clone(),
            controller: Some(true),
            block_owner_deletion: None,
        };
        let verb = match self.decide(&workload, existing) {
            Action::Nothing | Action::Refuse(..) => return Ok(()),
            Action::Create(spec) => {
                let mut state =
                    DynamicObject::new(name, &self.served.states).data(json!({"spec": spec}));
                state.metadata.labels = Some([(GENERATED.0.into(), GENERATED.1.into())].into());
                state.metadata.owner_references = Some(vec![owner]);
                in_time(self.states("create").create(&Default::default(), &state)).await?;
                "created"
            }
            Action::Update(state, spec) => {
                let owners: Vec<_> = state
                    .owners
                    .iter()
                    .chain(state.controller().is_none().then_some(&owner))
                    .collect();
                let patch = Patch::Merge(json!({
                    "metadata": {"resourceVersion": state.resource_version, "ownerReferences": owners},
                    "spec": {
                        "requiredPersistentTopology": spec.required_persistent_topology,
                        "preferredPersistentTopology": unless_empty(&spec.preferred_persistent_topology),
                        "persistentPodAnnotations": unless_empty(&spec.persistent_pod_annotations),
                    },
                }));
                in_time(self.states("update").patch(name, &Default::default(), &patch)).await?;
                "updated"
            }
            Action::Delete(state) => {
                let (uid, resource_version) =
                    (Some(state.uid.clone()), Some(state.resource_version.clone()));
                let only_this =
                    DeleteParams::default().preconditions(Preconditions { uid, resource_version });
                in_time(self.states("delete").delete(name, &only_this)).await?;
                "deleted"
            }
        };
        info!(state = %self.key.object, "{verb} a generated PersistentPodState");
        Ok(())
    }
}

/// In a merge patch, `null` removes the field.
fn unless_empty<T>(list: &[T]) -> Option<&[T]> {
    (!list.is_empty()).then_some(list)
}
