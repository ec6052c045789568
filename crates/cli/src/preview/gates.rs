//! Which policies a namespace's requests reach, under the chart's defaults.

use podwright::{admission::Policy, policies::*, settings::Settings};
use serde_json::Value;

const EXCLUDED: [&str; 3] = ["kube-system", "kubewarden", "podwright"];
const ELECTING_LABEL: &str = "multicluster-scheduler";

pub struct Gate {
    /// The policies that are reached. `None` if there are none.
    pub policies: Option<Combined>,
    /// The policies that are not, and why.
    pub closed: Vec<(&'static str, String)>,
}

impl Gate {
    pub fn new(settings: &Combined, namespace: &str, labels: &Value) -> Self {
        if EXCLUDED.contains(&namespace) {
            let closed = vec![("every policy", format!("namespace {namespace} is left out"))];
            return Self { policies: None, closed };
        }
        let off = [
            (NamespacePriority::NAME, settings.namespace_priority.is_none()),
            (LivenessBackup::NAME, settings.liveness_backup.is_none()),
            (ProxyPod::NAME, settings.proxy_pod.is_none()),
            (StickyPlacement::NAME, settings.persistent_pod_state.is_none()),
        ];
        let off = off.into_iter().filter(|(_, is_off)| *is_off);
        let mut closed: Vec<_> =
            off.map(|(name, _)| (name, "the settings have no map for it".to_owned())).collect();
        let mut policies = settings.clone();
        if let Some(policy) =
            policies.namespace_priority.take_if(|it| labels.get(&*it.namespace_label).is_none())
        {
            closed.push((
                NamespacePriority::NAME,
                format!("the namespace has no label {}", policy.namespace_label),
            ));
        }
        if policies.proxy_pod.take_if(|_| labels[ELECTING_LABEL] != "enabled").is_some() {
            closed.push((
                ProxyPod::NAME,
                format!("the namespace is not labelled {ELECTING_LABEL}=enabled"),
            ));
        }
        let policies = policies.check().is_ok().then_some(policies);
        Self { policies, closed }
    }
}
