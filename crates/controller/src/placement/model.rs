//! What the job keeps of each object: just the fields that it reads.

use std::{
    fmt,
    hash::{BuildHasher, RandomState},
    sync::LazyLock,
};

use k8s_openapi::{
    api::core::v1::Affinity,
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference},
};
use podwright::{
    kruise::{self, Labels, NodeConstraints, WrongType, generation::OptIn},
    names::api_group,
    ordinals::Ordinals,
};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Value, value::RawValue};

use crate::runtime::{ObjectKey, Wire, cache::Cached};

/// A part that is read only after the watch has delivered it, so that one odd object of a
/// custom resource cannot stop the watch of all.
type Unread = Option<Box<RawValue>>;

fn read<T: DeserializeOwned + Default>(path: &str, part: &Unread) -> Result<T, WrongType> {
    part.as_ref().map_or_else(|| Ok(T::default()), |text| kruise::read_part(path, text.get()))
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GroupKind {
    pub group: String,
    pub kind: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WorkloadKey {
    pub kind: GroupKind,
    pub object: ObjectKey,
}

impl WorkloadKey {
    fn new(api_version: &str, kind: &str, object: ObjectKey) -> Self {
        let kind = GroupKind { group: api_group(api_version).to_owned(), kind: kind.to_owned() };
        Self { kind, object }
    }
}

/// As kubectl names an object within a namespace.
impl fmt::Display for WorkloadKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.kind.kind.to_lowercase(), self.object.name)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pod {
    pub uid: String,
    /// The workload that controls it, or that last did.
    pub workload: Option<WorkloadKey>,
    /// The uid of the workload that controls it now.
    pub owner_uid: Option<String>,
    pub node_name: Option<String>,
    /// Ready, and neither finished nor terminating.
    pub is_ready: bool,
    /// Not terminating, and the scheduler found no Node for it.
    pub is_unschedulable: bool,
    /// Its record was changed by hand, and is not to be rewritten.
    pub is_released: bool,
    /// What it requires of its Node, if it had a record and is still pending.
    pub constraints: Option<Box<NodeConstraints>>,
    pub annotations: Digests,
}

pub type WirePod = Wire<PodSpec, PodStatus>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    node_name: Option<String>,
    node_selector: Labels,
    affinity: Unread,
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
    reason: String,
}

impl From<&WirePod> for Pod {
    fn from(Wire { metadata, spec, status }: &WirePod) -> Self {
        let owner = controller(metadata.owner_references.as_deref().unwrap_or_default());
        let is_active = metadata.deletion_timestamp.is_none()
            && !matches!(&*status.phase, "Succeeded" | "Failed");
        let condition = |name| status.conditions.iter().find(|it| it.r#type == name);
        let is_pending = is_active && status.phase == "Pending";
        let had_record = annotation(metadata, kruise::INJECTED_ANNOTATION).is_some();
        Self {
            uid: metadata.uid.clone().unwrap_or_default(),
            workload: owner.map(|it| {
                WorkloadKey::new(
                    &it.api_version,
                    &it.kind,
                    ObjectKey::of(metadata).sibling(&it.name),
                )
            }),
            owner_uid: owner.map(|it| it.uid.clone()),
            node_name: spec.node_name.clone().filter(|name| !name.is_empty()),
            is_ready: is_active && condition("Ready").is_some_and(|it| it.status == "True"),
            is_unschedulable: is_pending
                && condition("PodScheduled").is_some_and(|it| it.reason == "Unschedulable"),
            is_released: annotation(metadata, kruise::RELEASED_ANNOTATION).is_some(),
            constraints: (is_pending && had_record).then(|| spec.constraints().into()),
            annotations: Digests::of(metadata.annotations.as_ref().unwrap_or(&Labels::new())),
        }
    }
}

impl PodSpec {
    fn constraints(&self) -> NodeConstraints {
        // The API server has checked a Pod's types.
        let affinity: Affinity = read("", &self.affinity).unwrap_or_default();
        let required = affinity
            .node_affinity
            .and_then(|it| it.required_during_scheduling_ignored_during_execution);
        NodeConstraints {
            selector: self.node_selector.clone(),
            affinity: required.unwrap_or_default(),
        }
    }
}

impl Pod {
    /// The Node to record it on, if it is to be recorded.
    pub fn recordable_node(&self) -> Option<&str> {
        let is_recordable = self.is_ready && !self.is_released && self.owner_uid.is_some();
        self.node_name.as_deref().filter(|_| is_recordable)
    }
}

impl Cached for Pod {
    type Group = WorkloadKey;

    fn group(&self) -> Option<&WorkloadKey> {
        self.workload.as_ref()
    }
}

/// Enough of a Pod's annotations to tell that one changed. They can take 256 KiB, and any
/// may come to be persisted, so the values are read from the API server when they are needed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Digests(Box<[(u64, u64)]>);

impl Digests {
    pub fn of(annotations: &Labels) -> Self {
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

/// An object of which only the metadata is read.
pub type WireMetadata = Wire<IgnoredAny, IgnoredAny>;

#[derive(Debug, Default, PartialEq)]
pub struct Node {
    pub labels: Labels,
}

impl From<&WireMetadata> for Node {
    fn from(node: &WireMetadata) -> Self {
        Self { labels: node.metadata.labels.clone().unwrap_or_default() }
    }
}

impl Cached for Node {
    type Group = ();
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workload {
    pub uid: String,
    pub is_terminating: bool,
    /// `None` if the fields do not have a StatefulSet's types.
    pub ordinals: Option<Ordinals>,
    pub opt_in: OptIn,
    /// Why it is skipped.
    pub unreadable: Option<WrongType>,
}

pub type WireWorkload = Wire<Unread, IgnoredAny>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WorkloadSpec {
    replicas: Value,
    ordinals: Value,
    reserve_ordinals: Value,
}

impl From<&WireWorkload> for Workload {
    fn from(Wire { metadata, spec, .. }: &WireWorkload) -> Self {
        let spec = read::<WorkloadSpec>("spec", spec);
        Self {
            uid: metadata.uid.clone().unwrap_or_default(),
            is_terminating: metadata.deletion_timestamp.is_some(),
            ordinals: (spec.as_ref().ok())
                .and_then(|it| Ordinals::new(&it.replicas, &it.ordinals, &it.reserve_ordinals)),
            opt_in: OptIn::read(|key| annotation(metadata, key).cloned()),
            unreadable: spec.err(),
        }
    }
}

impl Cached for Workload {
    type Group = ();
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PersistentPodState {
    pub key: ObjectKey,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub is_terminating: bool,
    pub is_generated: bool,
    pub is_large: bool,
    pub owners: Vec<OwnerReference>,
    pub target: WorkloadKey,
    pub spec: kruise::Spec,
    pub status: kruise::Status,
    /// Why it is skipped. Of `spec` and `status`, only the target then holds.
    pub unreadable: Option<WrongType>,
}

pub type WireState = Wire<Unread, Unread>;

impl From<&WireState> for PersistentPodState {
    fn from(Wire { metadata, spec, status }: &WireState) -> Self {
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct JustTarget {
            target_ref: kruise::TargetRef,
        }
        let key = ObjectKey::of(metadata);
        let target = read::<JustTarget>("", spec).unwrap_or_default().target_ref;
        let parts = read("spec", spec).and_then(|spec| Ok((spec, read("status", status)?)));
        let unreadable = parts.as_ref().err().cloned();
        let (spec, status) = parts.unwrap_or_default();
        let (label, value) = kruise::GENERATED;
        Self {
            target: WorkloadKey::new(&target.api_version, &target.kind, key.sibling(&target.name)),
            key,
            uid: metadata.uid.clone().unwrap_or_default(),
            resource_version: metadata.resource_version.clone().unwrap_or_default(),
            generation: metadata.generation.unwrap_or_default(),
            is_terminating: metadata.deletion_timestamp.is_some(),
            is_generated: metadata.labels.iter().flatten().any(|(k, v)| k == label && v == value),
            is_large: metadata.labels.as_ref().is_some_and(|it| it.contains_key(kruise::LARGE)),
            owners: metadata.owner_references.clone().unwrap_or_default(),
            spec,
            status,
            unreadable,
        }
    }
}

impl PersistentPodState {
    pub fn controller(&self) -> Option<&OwnerReference> {
        controller(&self.owners)
    }

    pub fn persisted_annotations(&self) -> impl Iterator<Item = &str> {
        self.spec.persistent_pod_annotations.iter().map(|it| it.key.as_str())
    }
}

impl Cached for PersistentPodState {
    type Group = WorkloadKey;

    fn group(&self) -> Option<&WorkloadKey> {
        Some(&self.target)
    }
}

fn annotation<'m>(metadata: &'m ObjectMeta, key: &str) -> Option<&'m String> {
    metadata.annotations.as_ref()?.get(key)
}

fn controller(owners: &[OwnerReference]) -> Option<&OwnerReference> {
    owners.iter().find(|owner| owner.controller == Some(true))
}
