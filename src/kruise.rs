//! OpenKruise's PersistentPodState, which the policy reads and the controller writes.
//!
//! Every field has a default, so that validation can list all that is missing from an object.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::names::{api_group, is_key, printable};

pub const GROUP: &str = "apps.kruise.io";
pub const KIND: &str = "PersistentPodState";
pub const PLURAL: &str = "persistentpodstates";
pub const API_VERSION: &str = "apps.kruise.io/v1alpha1";
/// Names the PersistentPodState by which a Pod was placed.
pub const INJECTED_ANNOTATION: &str = "kruise.io/injected-persistent-pod-state";
pub const WEIGHTS: std::ops::RangeInclusive<i32> = 1..=100;

/// Gives each type of the API the same derives and wire conventions.
macro_rules! api_types {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(default, rename_all = "camelCase")]
        $item
    )*};
}

api_types! {
    /// Which workload's Pods return to where they ran, and by which Node labels.
    pub struct Spec {
        pub target_ref: TargetRef,
        /// A recreated Pod must run on a Node with the recorded values of these labels.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub required_persistent_topology: Option<Topology>,
        /// A recreated Pod prefers a Node with the recorded values of these labels.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub preferred_persistent_topology: Vec<Preference>,
        /// Pod annotations to record for other readers. They are never put back on a Pod.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub persistent_pod_annotations: Vec<AnnotationKey>,
        /// WhenScaled, the default, drops a record on scale-down. WhenDeleted keeps it until the workload goes.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub persistent_pod_state_retention_policy: Option<String>,
    }

    /// The workload, which is in the same namespace.
    pub struct TargetRef {
        pub api_version: String,
        pub kind: String,
        pub name: String,
    }

    pub struct Topology {
        /// Keys of Node labels.
        #[serde(alias = "keys")]
        pub node_topology_keys: Vec<String>,
    }

    pub struct Preference {
        /// From 1 to 100.
        pub weight: i32,
        pub preference: Topology,
    }

    pub struct AnnotationKey {
        pub key: String,
    }

    /// Where the workload's Pods ran.
    pub struct Status {
        /// The generation of the spec that the records follow.
        pub observed_generation: i64,
        /// The records, by Pod name.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        pub pod_states: BTreeMap<String, PodState>,
    }

    /// Where a Pod was when it was last Ready.
    pub struct PodState {
        #[serde(skip_serializing_if = "String::is_empty")]
        pub node_name: String,
        /// The Node's values for the required and preferred keys.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        pub node_topology_labels: BTreeMap<String, String>,
        /// The Pod's values for persistentPodAnnotations.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        pub annotations: BTreeMap<String, String>,
    }
}

impl TargetRef {
    pub fn group(&self) -> &str {
        api_group(&self.api_version)
    }

    /// The version does not count: it is the same workload under each.
    pub fn is(&self, group: &str, kind: &str, name: &str) -> bool {
        self.group() == group && self.kind == kind && self.name == name
    }
}

impl Spec {
    pub fn required_keys(&self) -> &[String] {
        let topology = self.required_persistent_topology.as_ref();
        topology.map_or(&[], |topology| &topology.node_topology_keys)
    }

    /// The required keys, then the preferred ones.
    pub fn topology_keys(&self) -> impl Iterator<Item = &String> {
        let preferred = self.preferred_persistent_topology.iter();
        let preferred = preferred.flat_map(|item| &item.preference.node_topology_keys);
        self.required_keys().iter().chain(preferred)
    }

    /// All that is wrong with the keys and weights.
    pub fn topology_faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        if self.topology_keys().next().is_none() {
            faults.push(
                "spec needs a key in requiredPersistentTopology or preferredPersistentTopology"
                    .to_owned(),
            );
        }
        for (index, item) in self.preferred_persistent_topology.iter().enumerate() {
            if !WEIGHTS.contains(&item.weight) {
                faults.push(format!(
                    "spec.preferredPersistentTopology[{index}].weight must be from 1 to 100"
                ));
            }
        }
        for key in self.topology_keys().filter(|key| !is_key(key)) {
            faults.push(format!("topology key `{}` is not a valid label key", printable(key)));
        }
        faults
    }
}
