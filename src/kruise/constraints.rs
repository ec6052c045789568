//! Whether a Pod's own [node constraints] leave room for its record.
//!
//! [node constraints]: https://kubernetes.io/docs/concepts/scheduling-eviction/assign-pod-node/

use k8s_openapi::api::core::v1::{NodeSelector, NodeSelectorRequirement, NodeSelectorTerm};

use super::{HOSTNAME, Labels, PodState, Spec};

/// The one field of a Node that `matchFields` can name.
const NODE_NAME: &str = "metadata.name";

/// What a Pod requires of its Node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeConstraints {
    /// The Pod's `nodeSelector`.
    pub selector: Labels,
    /// The Pod's required node affinity.
    pub affinity: NodeSelector,
}

impl NodeConstraints {
    /// The key by which the constraints rule out the recorded place, if they do.
    ///
    /// `node` has the recorded Node's labels, which count only under a pin to that very Node. A
    /// label whose value is unknown rules out nothing.
    pub fn conflict(&self, spec: &Spec, record: &PodState, node: &Labels) -> Option<&str> {
        let node_name = spec.pinned_node(record);
        let value = |key: &str| match (record.node_topology_labels.get(key), node_name) {
            (Some(value), _) => Some(value.as_str()),
            (None, Some(name)) if key == NODE_NAME => Some(name),
            (None, Some(_)) => node.get(key).map(String::as_str),
            (None, None) => None,
        };
        let mut selector = self.selector.iter();
        if let Some((key, _)) =
            selector.find(|(k, wanted)| value(k).is_some_and(|it| it != *wanted))
        {
            return Some(key);
        }
        // The terms are alternatives, so each must be ruled out. An empty term matches no Node.
        let terms = self.affinity.node_selector_terms.iter();
        let unmet = terms.filter(|term| requirements(term).next().is_some()).map(|term| {
            requirements(term).find(|it| value(&it.key).is_some_and(|value| !allows(it, value)))
        });
        Some(&unmet.collect::<Option<Vec<_>>>()?.first()?.key)
    }

    /// Whether they ask about a label that `record` does not have.
    pub fn go_beyond(&self, record: &PodState) -> bool {
        let expressions = self.affinity.node_selector_terms.iter().flat_map(requirements);
        let mut keys = self.selector.keys().chain(expressions.map(|it| &it.key));
        keys.any(|key| key != NODE_NAME && !record.node_topology_labels.contains_key(key))
    }
}

impl Spec {
    /// The name of the Node that `record` pins its Pod to, if the host name is required.
    pub fn pinned_node<'r>(&self, record: &'r PodState) -> Option<&'r str> {
        self.required_keys().iter().find(|key| *key == HOSTNAME)?;
        let hostname = record.node_topology_labels.get(HOSTNAME)?;
        // The label need not be the Node's name, so it serves only where no name was recorded.
        Some(if record.node_name.is_empty() { hostname } else { &record.node_name })
    }
}

fn requirements(term: &NodeSelectorTerm) -> impl Iterator<Item = &NodeSelectorRequirement> {
    term.match_expressions.iter().chain(&term.match_fields).flatten()
}

/// Whether a Node whose label has this value meets the requirement.
fn allows(requirement: &NodeSelectorRequirement, value: &str) -> bool {
    let listed = requirement.values.as_deref().unwrap_or_default();
    let numbers = || value.parse::<i64>().ok().zip(listed.first()?.parse::<i64>().ok());
    match requirement.operator.as_str() {
        "In" => listed.iter().any(|it| it == value),
        "NotIn" => listed.iter().all(|it| it != value),
        "DoesNotExist" => false,
        "Gt" => numbers().is_some_and(|(value, bound)| value > bound),
        "Lt" => numbers().is_some_and(|(value, bound)| value < bound),
        _ => true,
    }
}
