//! The PersistentPodState that a workload's annotations ask for.

use std::collections::BTreeSet;

use super::{AnnotationKey, Preference, Spec, Topology};

/// The values of a workload's four annotations. A missing one is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OptIn([String; 4]);

/// Why a workload that opted in gets no PersistentPodState.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// Neither topology annotation lists a key.
    #[error("set annotation {} or {}", OptIn::KEYS[1], OptIn::KEYS[2])]
    NoTopology,
    /// What is wrong with the listed keys.
    #[error("{}", .0.join("; "))]
    InvalidTopology(Vec<String>),
}

impl OptIn {
    /// The opt-in itself, then the lists of required keys, preferred keys and Pod annotations.
    pub const KEYS: [&str; 4] = [
        "kruise.io/auto-generate-persistent-pod-state",
        "kruise.io/required-persistent-topology",
        "kruise.io/preferred-persistent-topology",
        "kruise.io/persistent-pod-annotations",
    ];

    /// Takes the value of each of [`Self::KEYS`] from `annotation`.
    pub fn read(mut annotation: impl FnMut(&str) -> Option<String>) -> Self {
        Self(Self::KEYS.map(|key| annotation(key).unwrap_or_default()))
    }

    /// Whether the workload asks for a PersistentPodState.
    pub fn is_on(&self) -> bool {
        self.0[0] == "true"
    }

    /// The spec that is asked for, without its target. `None` if the workload does not opt in.
    pub fn spec(&self) -> Result<Option<Spec>, Refusal> {
        if !self.is_on() {
            return Ok(None);
        }
        let [_, required, preferred, annotations] = &self.0;
        let topology = |list| {
            let node_topology_keys = items(list);
            (!node_topology_keys.is_empty()).then_some(Topology { node_topology_keys })
        };
        let preferred =
            topology(preferred).map(|preference| Preference { weight: 100, preference });
        let annotations = items(annotations).into_iter().map(|key| AnnotationKey { key });
        let spec = Spec {
            required_persistent_topology: topology(required),
            preferred_persistent_topology: Vec::from_iter(preferred),
            persistent_pod_annotations: annotations.collect(),
            ..Spec::default()
        };
        if spec.topology_keys().next().is_none() {
            return Err(Refusal::NoTopology);
        }
        let faults = spec.faults();
        if faults.is_empty() { Ok(Some(spec)) } else { Err(Refusal::InvalidTopology(faults)) }
    }
}

/// Trimmed, and without empty or repeated items.
fn items(comma_list: &str) -> Vec<String> {
    let mut seen = BTreeSet::from([""]);
    let items = comma_list.split(',').map(str::trim);
    items.filter(|item| seen.insert(item)).map(str::to_owned).collect()
}
