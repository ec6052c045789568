//! What preview keeps of a workload, beside its first Pod.

use std::collections::BTreeMap;

use podwright::ordinals::Ordinals;
use serde_json::{Value, json};

/// Stands for a hash, a time or a random suffix that only the cluster can make.
pub const GENERATED: &str = "xxxxx";
pub const NO_UID: &str = "00000000-0000-0000-0000-000000000000";

/// What a workload says beside its template.
pub struct Workload {
    pub group: String,
    /// Its own, and those of a CronJob's `jobTemplate`. None of them reaches a Pod.
    pub annotations: BTreeMap<String, String>,
    pub label_keys: Vec<String>,
    pub identity: Option<Identity>,
}

/// What sets the Pods of a StatefulSet apart.
pub struct Identity {
    pub ordinals: Ordinals,
    pub set: String,
    pub claims: Vec<String>,
}

pub fn label(pod: &mut Value, key: &str, value: &str) {
    pod["metadata"]["labels"][key] = value.into();
}

impl Identity {
    /// The labels that hold a Pod's name and its ordinal.
    pub const LABELS: [&str; 2] =
        ["statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"];

    pub fn pod_name(&self, ordinal: u64) -> String {
        format!("{}-{ordinal}", self.set)
    }

    /// Gives `pod` the name, the host name and the claims of `ordinal`, in place of any other's.
    pub fn give(&self, pod: &mut Value, ordinal: u64) {
        let name = self.pod_name(ordinal);
        label(pod, Self::LABELS[0], &name);
        label(pod, Self::LABELS[1], &ordinal.to_string());
        pod["metadata"]["name"] = name.as_str().into();
        pod["spec"]["hostname"] = name.as_str().into();
        if !self.claims.is_empty() {
            let claimed = self.claims.iter().map(|claim| json!({"name": claim, "persistentVolumeClaim": {"claimName": format!("{claim}-{name}")}}));
            let own = pod["spec"]["volumes"].as_array().into_iter().flatten();
            let own =
                own.filter(|volume| !self.claims.iter().any(|claim| volume["name"] == *claim));
            pod["spec"]["volumes"] = claimed.chain(own.cloned()).collect();
        }
    }
}
