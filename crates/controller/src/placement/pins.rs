//! What a record means for a Pod that is not running yet. `podwright pins` shows the same.

use podwright::kruise::{HOSTNAME, Labels};

use super::model::{PersistentPodState, Pod};

#[derive(Debug, PartialEq)]
pub enum Trouble {
    /// The template rules out the record, by this key, so the Pod is not pinned.
    Ignored(String),
    /// No Node can take the Pod, which is pinned to these labels.
    Stuck(Labels),
}

/// `node` has the labels of the recorded Node, as far as they are known.
pub fn trouble(
    state: &PersistentPodState,
    name: &str,
    pod: &Pod,
    node: &Labels,
) -> Option<Trouble> {
    let constraints = pod.constraints.as_deref()?;
    // A released Pod was pinned by the record that it had before.
    let record = state.status.pod_states.get(name).filter(|_| !pod.is_released);
    if let Some(key) = record.and_then(|record| constraints.conflict(&state.spec, record, node)) {
        return Some(Trouble::Ignored(key.to_owned()));
    }
    let mut pin = constraints.selector.clone();
    pin.retain(|key, _| state.spec.required_keys().contains(key));
    (pod.is_unschedulable && !pin.is_empty()).then_some(Trouble::Stuck(pin))
}

/// The name of the Node that a Pod with this pin waits for, if the pin is to one Node.
pub fn awaited_node<'s>(
    state: &'s PersistentPodState,
    name: &str,
    pin: &Labels,
) -> Option<&'s str> {
    let record = state.status.pod_states.get(name)?;
    let is_recorded = record.node_topology_labels.get(HOSTNAME) == Some(pin.get(HOSTNAME)?);
    state.spec.pinned_node(record).filter(|_| is_recorded)
}

/// Labels as kubectl's selectors spell them.
pub fn describe(labels: &Labels) -> String {
    labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",")
}
