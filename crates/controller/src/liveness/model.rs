//! Held Pods and Nodes, as far as the guard needs them.

use std::time::{Duration, Instant};

use k8s_openapi::{
    api::core::v1::{NodeAddress, NodeDaemonEndpoints, ObjectReference},
    jiff::Timestamp,
};
use kube::ResourceExt;
use podwright::probe_backup::{Backup, MAX_UNAVAILABLE, MaxUnavailable, SAFE_TO_EVICT};
use serde::{Deserialize, Serialize, de::IgnoredAny};

use super::counters::{Evidence, Probe, Verdict};
use crate::runtime::{ObjectKey, Wire};

/// The controlling owner of some held Pods.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Workload {
    pub namespace: String,
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
}

impl Workload {
    /// Pods may name one owner by several API versions. A Pod's author may write any uid, so it
    /// counts only within the namespace.
    pub fn id(&self) -> String {
        format!("{}/{}", self.namespace, self.uid)
    }

    pub fn reference(&self) -> ObjectReference {
        let Self { namespace, api_version, kind, name, uid } = self.clone();
        let [namespace, api_version, kind, name, uid] =
            [namespace, api_version, kind, name, uid].map(Some);
        ObjectReference { namespace, api_version, kind, name, uid, ..ObjectReference::default() }
    }
}

/// What the budget needs to know of a Pod.
#[derive(Clone, Debug)]
pub struct Member {
    pub uid: String,
    pub name: String,
    pub created: Timestamp,
    pub is_ready: bool,
    pub is_terminating: bool,
    pub budget: MaxUnavailable,
}

pub struct HeldPod {
    pub member: Member,
    pub workload: Workload,
    pub node: String,
    pub containers: Vec<HeldContainer>,
}

pub struct HeldContainer {
    pub name: String,
    pub probe: Probe,
    /// How often it has been restarted, or `None` while it does not run.
    pub run: Option<u32>,
    pub evidence: Evidence,
}

impl HeldPod {
    /// `None` for a Pod that has finished, or that nothing would replace.
    pub fn read(pod: Wire<PodSpec, PodStatus>, backup_annotation: &str) -> Option<Self> {
        let (spec, status) = (&pod.spec, &pod.status);
        let owner = pod.owner_references().iter().find(|it| it.controller == Some(true))?;
        if matches!(&*status.phase, "Succeeded" | "Failed") || owner.kind == "Node" {
            return None;
        }
        let annotation = |key| pod.annotations().get(key).map(String::as_str);
        let mut backup = Backup::read(annotation(backup_annotation)?)?;
        let held = |container: &Container| {
            let (live, threshold) =
                (container.liveness_probe.as_ref()?, backup.threshold(&container.name)?);
            let mut statuses =
                status.container_statuses.iter().chain(&status.init_container_statuses);
            let running =
                statuses.find(|it| it.name == container.name && it.state.running.is_some());
            (live.failure_threshold > threshold).then(|| HeldContainer {
                name: container.name.clone(),
                probe: Probe { threshold, period: Duration::from_secs(live.period_seconds.into()) },
                run: running.map(|it| it.restart_count),
                evidence: Evidence::default(),
            })
        };
        let mut containers: Vec<_> =
            spec.containers.iter().chain(&spec.init_containers).filter_map(held).collect();
        containers.shrink_to_fit();
        // The annotation may have come after the policy saw the Pod.
        let budget = match annotation(SAFE_TO_EVICT) {
            Some("false") => Some(MaxUnavailable::Pods(0)),
            _ => annotation(MAX_UNAVAILABLE).and_then(|text| text.parse().ok()),
        };
        let ObjectKey { namespace, name } = ObjectKey::of(&pod.metadata);
        let member = Member {
            uid: pod.uid()?,
            name,
            created: pod.creation_timestamp()?.0,
            is_ready: is_ready(&status.conditions),
            is_terminating: pod.metadata.deletion_timestamp.is_some(),
            budget: budget.unwrap_or_default(),
        };
        let [api_version, kind, name, uid] =
            [&owner.api_version, &owner.kind, &owner.name, &owner.uid].map(String::clone);
        let workload = Workload { namespace, api_version, kind, name, uid };
        Some(Self { member, workload, node: pod.spec.node_name, containers })
    }

    /// Takes over what is known of the containers that have run on since `old`.
    pub fn succeed(&mut self, old: Self) {
        self.member.is_terminating |= old.member.is_terminating;
        for (new, old) in self.containers.iter_mut().zip(old.containers) {
            if (&new.name, new.run) == (&old.name, old.run) {
                new.evidence = old.evidence;
            }
        }
    }

    pub fn verdict(&self, now: Instant) -> Verdict {
        let verdicts = self.containers.iter().map(|it| it.evidence.verdict(it.probe, now));
        verdicts.max().unwrap_or(Verdict::Unknown)
    }
}

pub struct Node {
    pub uid: String,
    /// The host and port of its kubelet.
    pub address: String,
    pub is_ready: bool,
}

impl Node {
    /// `None` for a virtual node, and for a Node whose kubelet has never reported.
    pub fn read(node: &Wire<IgnoredAny, NodeStatus>) -> Option<Self> {
        let (labels, status) = (node.labels(), &node.status);
        if labels.contains_key("virtual-kubelet.io/provider")
            || labels.get("type").is_some_and(|it| it == "virtual-kubelet")
        {
            return None;
        }
        let of_type = |kind| status.addresses.iter().find(|it| it.type_ == kind);
        let host = &["InternalIP", "ExternalIP", "Hostname"].into_iter().find_map(of_type)?.address;
        let port = status.daemon_endpoints.kubelet_endpoint.as_ref()?.port;
        let address =
            if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
        Some(Self { uid: node.uid()?, address, is_ready: is_ready(&status.conditions) })
    }
}

fn is_ready(conditions: &[Condition]) -> bool {
    conditions.iter().any(|it| it.r#type == "Ready" && it.status == "True")
}

/// Declares parts of API objects, in which any field may be missing.
macro_rules! parts {
    ($($visibility:vis $name:ident { $($field:ident: $type:ty),* })*) => {$(
        #[derive(Clone, Debug, Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $visibility struct $name { $($field: $type),* }
    )*};
}

parts! {
    pub PodSpec { node_name: String, containers: Vec<Container>, init_containers: Vec<Container> }
    Container { name: String, liveness_probe: Option<LiveProbe> }
    LiveProbe { failure_threshold: u32, period_seconds: u32 }
    pub PodStatus {
        phase: String, conditions: Vec<Condition>,
        container_statuses: Vec<ContainerStatus>, init_container_statuses: Vec<ContainerStatus>
    }
    ContainerStatus { name: String, restart_count: u32, state: ContainerState }
    ContainerState { running: Option<IgnoredAny> }
    Condition { r#type: String, status: String }
    pub NodeStatus {
        addresses: Vec<NodeAddress>, daemon_endpoints: NodeDaemonEndpoints, conditions: Vec<Condition>
    }
}
