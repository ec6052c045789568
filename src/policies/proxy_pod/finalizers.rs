//! The finalizers that keep a proxy until its delegate is gone.

use std::collections::BTreeSet;

use serde::{Deserialize, de::IgnoredAny};
use sha2::{Digest, Sha256};

use super::ProxyPod;
use crate::{
    admiralty::API_VERSION,
    admission::Denial,
    cluster::{Cluster, Resource, Select},
    document::{Cursor, Json},
};

const FINALIZERS: &[&str] = &["metadata", "finalizers"];
pub(super) const TARGETS: Resource = Resource {
    api_version: API_VERSION,
    kind: "Target",
    plural: "targets",
    fields: &["spec.kubeconfigSecret", "spec.self"],
};
pub(super) const CLUSTER_TARGETS: Resource =
    Resource { kind: "ClusterTarget", plural: "clustertargets", ..TARGETS };

#[derive(Deserialize)]
struct Target {
    metadata: Metadata,
    spec: Option<TargetSpec>,
}

#[derive(Deserialize)]
struct Metadata {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetSpec {
    #[serde(rename = "self")]
    is_self: Option<bool>,
    kubeconfig_secret: Option<IgnoredAny>,
}

impl Target {
    /// Admiralty ignores any other, so nothing would remove its finalizer.
    fn is_valid(&self) -> bool {
        let spec = self.spec.as_ref();
        spec.is_some_and(|spec| (spec.is_self == Some(true)) != spec.kubeconfig_secret.is_some())
    }
}

impl ProxyPod {
    /// Replaces Admiralty's finalizers, keeps the others in order, and says how many it set.
    pub(super) fn replace_finalizers(
        &self,
        pod: &mut Cursor,
        namespace: &str,
        cluster: &dyn Cluster,
    ) -> Result<usize, Denial> {
        let ours = self.finalizers_for(namespace, cluster)?;
        let count = ours.len();
        let before = pod.strings(FINALIZERS)?;
        let mut after = before.clone();
        after.retain(|name| !name.starts_with(&*self.key_prefix) && !ours.contains(&**name));
        after.extend(ours.into_iter().map(Into::into));
        if after != before {
            pod.set_or_remove(FINALIZERS, (!after.is_empty()).then(|| Json::array(after)))?;
        }
        Ok(count)
    }

    fn finalizers_for(
        &self,
        namespace: &str,
        cluster: &dyn Cluster,
    ) -> Result<BTreeSet<String>, Denial> {
        let mut names = BTreeSet::new();
        names.extend(self.finalizers.iter().flatten().map(ToString::to_string));
        let sources = [
            self.finalizers.is_none().then_some((TARGETS, Some(namespace))),
            self.cluster_targets.then_some((CLUSTER_TARGETS, None)),
        ];
        for (resource, namespace) in sources.into_iter().flatten() {
            let targets = resource.list::<Target>(cluster, namespace, Select::All)?;
            for target in targets.iter().filter(|target| target.is_valid()) {
                let id = target_id(namespace.unwrap_or_default(), &target.metadata.name);
                names.insert(self.key_prefix.key(&id));
            }
        }
        Ok(names)
    }
}

/// Admiralty's name for a target. `namespace` is empty for a ClusterTarget.
fn target_id(namespace: &str, name: &str) -> String {
    const MAX_LENGTH: usize = 63;
    const HASH_BYTES: usize = 5;
    let joined = match namespace {
        "" => name.to_owned(),
        _ => [namespace, "-", name].concat(),
    };
    if joined.len() <= MAX_LENGTH && !namespace.contains('-') && !name.contains('-') {
        return joined;
    }
    let stem = &joined[..joined.floor_char_boundary(MAX_LENGTH - 1 - 2 * HASH_BYTES)];
    let hash = Sha256::digest([namespace, "/", name].concat());
    let hash: String = hash.iter().take(HASH_BYTES).map(|byte| format!("{byte:02x}")).collect();
    [stem.trim_end_matches('-'), "-", &hash].concat()
}
