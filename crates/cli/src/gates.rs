//! Which policies a namespace's requests reach, under the chart's defaults.

use podwright::{
    admission::Policy,
    cluster::{Cluster, Query, Select, Snapshot},
    document::Json,
    policies::{Combined, NamespacePriority, ProxyPod},
};
use serde_json::Value;

const EXCLUDED: [&str; 3] = ["kube-system", "kubewarden", "podwright"];
const ELECTING_LABEL: &str = "multicluster-scheduler";

pub struct Gate {
    /// The policies that are reached. `None` if the namespace is left out altogether.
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
        let (mut policies, mut closed) = (settings.clone(), Vec::new());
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
        let policies = podwright::settings::Settings::check(&policies).is_ok().then_some(policies);
        Self { policies, closed }
    }
}

/// The labels of a Namespace, or `None` if it is not in `cluster`.
pub fn labels_of(cluster: &Snapshot, namespace: &str) -> Option<Value> {
    let select = Select::Fresh(namespace);
    let query =
        Query { api_version: "v1", kind: "Namespace", namespace: None, fields: &[], select };
    let object: Value = serde_json::from_slice(&cluster.read(&query).ok()?).ok()?;
    Some(object["metadata"]["labels"].clone())
}

/// Adds a Namespace that has no labels.
pub fn assume(cluster: &mut Snapshot, namespace: &str) -> anyhow::Result<()> {
    let metadata = Json::object([("name", namespace)]);
    let object = Json::object([
        ("apiVersion", "v1".into()),
        ("kind", "Namespace".into()),
        ("metadata", metadata),
    ]);
    Ok(cluster.insert(object, "")?)
}
