//! What the controller keeps of each object: just the fields that it reads.

use std::{
    collections::BTreeMap,
    fmt,
    hash::{BuildHasher, RandomState},
    str::FromStr,
    sync::LazyLock,
};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use podwright::{kruise, names::api_group, ordinals::Ordinals};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use crate::api::Wire;

pub type Strings = BTreeMap<String, String>;

/// The label that marks the PersistentPodStates that this controller generated.
pub const MARK: (&str, &str) = ("app.kubernetes.io/managed-by", "podwright-controller");

/// The namespace is empty for a Node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name {
    pub namespace: String,
    pub name: String,
}

impl Name {
    pub fn of(metadata: &ObjectMeta) -> Self {
        Self {
            namespace: metadata.namespace.clone().unwrap_or_default(),
            name: metadata.name.clone().unwrap_or_default(),
        }
    }

    /// Another name in the same namespace.
    pub fn sibling(&self, name: &str) -> Self {
        Self { namespace: self.namespace.clone(), name: name.to_owned() }
    }
}

impl FromStr for Name {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text
            .split_once('/')
            .filter(|(namespace, name)| !namespace.is_empty() && !name.is_empty());
        let (namespace, name) = parts.ok_or("expected NAMESPACE/NAME")?;
        Ok(Self { namespace: namespace.to_owned(), name: name.to_owned() })
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GroupKind {
    pub group: String,
    pub kind: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WorkloadKey {
    pub kind: GroupKind,
    pub name: Name,
}

impl WorkloadKey {
    fn new(api_version: &str, kind: &str, name: Name) -> Self {
        Self {
            kind: GroupKind { group: api_group(api_version).to_owned(), kind: kind.to_owned() },
            name,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pod {
    /// The controlling owner, and its uid.
    pub owner: Option<(WorkloadKey, String)>,
    pub node_name: Option<String>,
    /// Ready, and neither finished nor terminating.
    pub is_ready: bool,
    pub is_terminating: bool,
    /// The PersistentPodState by which it was placed.
    pub placed_by: Option<String>,
    pub annotations: Digests,
}

pub type WirePod = Wire<PodSpec, PodStatus>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PodSpec {
    node_name: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct PodStatus {
    phase: String,
    conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Condition {
    r#type: String,
    status: String,
}

impl From<WirePod> for Pod {
    fn from(Wire { metadata, spec, status }: WirePod) -> Self {
        let owner =
            controller(metadata.owner_references.as_deref().unwrap_or_default()).map(|owner| {
                let name = Name::of(&metadata).sibling(&owner.name);
                (WorkloadKey::new(&owner.api_version, &owner.kind, name), owner.uid.clone())
            });
        let is_terminating = metadata.deletion_timestamp.is_some();
        let is_active = !is_terminating && !matches!(&*status.phase, "Succeeded" | "Failed");
        let annotations = metadata.annotations.unwrap_or_default();
        Self {
            owner,
            node_name: spec.node_name.filter(|name| !name.is_empty()),
            is_ready: is_active
                && status.conditions.iter().any(|it| it.r#type == "Ready" && it.status == "True"),
            is_terminating,
            placed_by: annotations.get(kruise::INJECTED_ANNOTATION).cloned(),
            annotations: Digests::of(&annotations),
        }
    }
}

/// Enough of a Pod's annotations to tell that one changed. They can take 256 KiB, and any
/// may come to be persisted, so the values are read from the API server when they are needed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Digests(Box<[(u64, u64)]>);

impl Digests {
    pub fn of(annotations: &Strings) -> Self {
        Self(annotations.iter().map(|(key, value)| (digest(key), digest(value))).collect())
    }

    pub fn agree_on(&self, other: &Self, key: &str) -> bool {
        let key = digest(key);
        let value = |all: &Self| all.0.iter().find(|(name, _)| *name == key).copied();
        value(self) == value(other)
    }
}

fn digest(text: &str) -> u64 {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    HASHER.hash_one(text)
}

#[derive(Debug)]
pub struct Node {
    pub labels: Strings,
}

impl From<Wire<IgnoredAny, IgnoredAny>> for Node {
    fn from(node: Wire<IgnoredAny, IgnoredAny>) -> Self {
        Self { labels: node.metadata.labels.unwrap_or_default() }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workload {
    pub uid: String,
    pub is_terminating: bool,
    /// `None` if the fields do not have a StatefulSet's types.
    pub ordinals: Option<Ordinals>,
    pub opt_in: OptIn,
}

/// A workload's four annotations. A missing one is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OptIn {
    pub generate: String,
    pub required: String,
    pub preferred: String,
    pub annotations: String,
}

pub type WireWorkload = Wire<WorkloadSpec, IgnoredAny>;

/// Untyped, so that one odd object of a custom kind cannot stop the watch of all.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WorkloadSpec {
    replicas: Value,
    ordinals: Value,
    reserve_ordinals: Value,
}

impl From<WireWorkload> for Workload {
    fn from(Wire { metadata, spec, .. }: WireWorkload) -> Self {
        let mut annotations = metadata.annotations.unwrap_or_default();
        let mut take = |key| annotations.remove(key).unwrap_or_default();
        Self {
            uid: metadata.uid.unwrap_or_default(),
            is_terminating: metadata.deletion_timestamp.is_some(),
            ordinals: Ordinals::new(&spec.replicas, &spec.ordinals, &spec.reserve_ordinals),
            opt_in: OptIn {
                generate: take("kruise.io/auto-generate-persistent-pod-state"),
                required: take("kruise.io/required-persistent-topology"),
                preferred: take("kruise.io/preferred-persistent-topology"),
                annotations: take("kruise.io/persistent-pod-annotations"),
            },
        }
    }
}

/// A PersistentPodState.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub name: Name,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub is_terminating: bool,
    pub is_generated: bool,
    pub owners: Vec<OwnerReference>,
    pub target: WorkloadKey,
    pub spec: kruise::Spec,
    pub status: kruise::Status,
}

impl State {
    pub fn controller(&self) -> Option<&OwnerReference> {
        controller(&self.owners)
    }

    pub fn persisted_annotations(&self) -> impl Iterator<Item = &str> {
        self.spec.persistent_pod_annotations.iter().map(|it| it.key.as_str())
    }
}

impl From<Wire<kruise::Spec, kruise::Status>> for State {
    fn from(Wire { metadata, spec, status }: Wire<kruise::Spec, kruise::Status>) -> Self {
        let (name, target) = (Name::of(&metadata), &spec.target_ref);
        Self {
            target: WorkloadKey::new(&target.api_version, &target.kind, name.sibling(&target.name)),
            name,
            uid: metadata.uid.unwrap_or_default(),
            resource_version: metadata.resource_version.unwrap_or_default(),
            generation: metadata.generation.unwrap_or_default(),
            is_terminating: metadata.deletion_timestamp.is_some(),
            is_generated: metadata
                .labels
                .unwrap_or_default()
                .get(MARK.0)
                .is_some_and(|it| it == MARK.1),
            owners: metadata.owner_references.unwrap_or_default(),
            spec,
            status,
        }
    }
}

fn controller(owners: &[OwnerReference]) -> Option<&OwnerReference> {
    owners.iter().find(|owner| owner.controller == Some(true))
}
