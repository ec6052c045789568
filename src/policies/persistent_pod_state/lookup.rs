//! Finds a workload's PersistentPodState.

use serde::Deserialize;

use super::StickyPlacement;
use crate::{
    admission::Denial,
    cluster::{Cluster, Resource, Select},
    kruise::{Spec, Status},
    pod::Owner,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Stored {
    pub metadata: Metadata,
    pub spec: Spec,
    pub status: Option<Status>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    pub name: String,
    creation_timestamp: Option<String>,
    deletion_timestamp: Option<String>,
}

impl Stored {
    fn serves(&self, group: &str, kind: &str, name: &str) -> bool {
        self.metadata.deletion_timestamp.is_none() && self.spec.target_ref.is(group, kind, name)
    }
}

impl StickyPlacement {
    /// The names of those that target a workload, oldest first.
    pub(super) fn names_targeting(
        &self,
        cluster: &dyn Cluster,
        namespace: &str,
        [group, kind, name]: [&str; 3],
    ) -> Result<Vec<String>, Denial> {
        // The mask keeps other workloads' records out of the reply.
        let resource = self.resource(&["spec.targetRef"]);
        let all = resource.list::<Stored>(cluster, Some(namespace), Select::Targeting(name))?;
        let mut found = std::collections::BTreeSet::new();
        for Stored { metadata, .. } in all.into_iter().filter(|it| it.serves(group, kind, name)) {
            // The API server writes timestamps in UTC, so they sort as text.
            found.insert((metadata.creation_timestamp, metadata.name));
        }
        Ok(found.into_iter().map(|(_, name)| name).collect())
    }

    /// The owner's, read uncached so that the newest record is in it.
    pub(super) fn state_of(
        &self,
        cluster: &dyn Cluster,
        namespace: &str,
        owner: &Owner,
    ) -> Result<Option<Stored>, Denial> {
        let target @ [group, kind, name] = [owner.group(), &owner.kind, &owner.name];
        for listed in self.names_targeting(cluster, namespace, target)? {
            let resource = self.resource(&["spec", "status.podStates"]);
            let fresh = resource.get::<Stored>(cluster, Some(namespace), Select::Fresh(&listed))?;
            // The list may lag behind a deletion.
            if let Some(stored) = fresh.filter(|it| it.serves(group, kind, name)) {
                return Ok(Some(stored));
            }
        }
        Ok(None)
    }

    fn resource(&self, fields: &'static [&'static str]) -> Resource<'_> {
        Resource { api_version: &self.api_version, fields, ..super::STATES }
    }
}
