//! OpenKruise's PersistentPodState, which the policy reads and the controller writes.
//!
//! Every field has a default, so that validation can list all that is missing from an object.

mod constraints;
pub mod generation;

use std::collections::BTreeMap;

pub use constraints::NodeConstraints;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::names::{api_group, is_key, printable};

/// The API group of PersistentPodState, and of OpenKruise's workloads.
pub const GROUP: &str = "apps.kruise.io";
/// The kind.
pub const KIND: &str = "PersistentPodState";
/// The kind's name in URLs and rights.
pub const PLURAL: &str = "persistentpodstates";
/// The version that the controller reads and writes.
pub const API_VERSION: &str = "apps.kruise.io/v1alpha1";
/// On a Pod that had a record when it was created. It names the PersistentPodState.
pub const INJECTED_ANNOTATION: &str = "kruise.io/injected-persistent-pod-state";
/// On a Pod whose record `podwright pins` changed. The controller does not record such a Pod.
pub const RELEASED_ANNOTATION: &str = "podwright.io/released";
/// The label, with its value, of a PersistentPodState that the controller generated.
pub const GENERATED: (&str, &str) = ("app.kubernetes.io/managed-by", "podwright-controller");
/// The policy looks for a generated object only under its workload's name.
pub const MISLABELLED: &str = "label app.kubernetes.io/managed-by=podwright-controller is only for an object with its workload's name";
/// Selects the objects without [`GENERATED`].
pub(crate) const NOT_GENERATED: &str = "app.kubernetes.io/managed-by!=podwright-controller";
/// The label of a generated PersistentPodState with so many records that a fetch is slow.
pub const LARGE: &str = "podwright.io/large";
/// The Node label that pins a Pod to one Node.
pub const HOSTNAME: &str = "kubernetes.io/hostname";
/// The weights that the scheduler takes.
pub const WEIGHTS: std::ops::RangeInclusive<i32> = 1..=100;

/// Labels or annotations.
pub type Labels = BTreeMap<String, String>;

/// A field of a PersistentPodState does not fit its type.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0} has the wrong type, or is out of range")]
pub struct WrongType(String);

/// Reads the JSON `text` of the field at `path`, such as `spec`.
pub fn read_part<T: DeserializeOwned>(path: &str, text: &str) -> Result<T, WrongType> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text)).map_err(
        |error| WrongType(printable(format!("{path}.{}", error.path()).trim_end_matches('.'))),
    )
}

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
        /// The workload.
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
        /// The workload's group and version. The version does not count.
        pub api_version: String,
        /// The workload's kind.
        pub kind: String,
        /// The workload's name.
        pub name: String,
    }

    /// A kind of place, such as a zone.
    pub struct Topology {
        /// Keys of Node labels.
        #[serde(alias = "keys")]
        pub node_topology_keys: Vec<String>,
    }

    /// A kind of place that the scheduler prefers.
    pub struct Preference {
        /// From 1 to 100.
        pub weight: i32,
        /// The labels that must all match for the weight to count.
        pub preference: Topology,
    }

    /// A Pod annotation to record.
    pub struct AnnotationKey {
        /// The annotation's key.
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
        /// The Node.
        #[serde(skip_serializing_if = "String::is_empty")]
        pub node_name: String,
        /// The Node's values for the required and preferred keys.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        pub node_topology_labels: Labels,
        /// The Pod's values for persistentPodAnnotations.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        pub annotations: Labels,
    }
}

impl TargetRef {
    /// The workload's API group.
    pub fn group(&self) -> &str {
        api_group(&self.api_version)
    }
}

impl PodState {
    /// Those of `keys` that have a recorded value, with that value.
    pub fn values(&self, keys: &[String]) -> impl Iterator<Item = (String, String)> {
        let labels = &self.node_topology_labels;
        keys.iter().filter_map(|key| Some((key.clone(), labels.get(key)?.clone())))
    }
}

impl Spec {
    /// Whether scaling down drops records. Under a misspelt retention policy it does not.
    pub fn drops_when_scaled(&self) -> bool {
        matches!(self.retention_policy(), "" | "WhenScaled")
    }

    fn retention_policy(&self) -> &str {
        self.persistent_pod_state_retention_policy.as_deref().unwrap_or_default()
    }

    /// The keys whose recorded values a recreated Pod must find again.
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

    /// All that is wrong with the keys, the weights and the retention policy.
    pub fn faults(&self) -> Vec<String> {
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
        if !self.drops_when_scaled() && self.retention_policy() != "WhenDeleted" {
            faults.push(
                "spec.persistentPodStateRetentionPolicy must be WhenScaled or WhenDeleted"
                    .to_owned(),
            );
        }
        faults
    }
}
