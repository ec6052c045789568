//! The Pods that are timed.

use podwright_tests::{corpus, pods, policies};
use serde_json::{Value, json};

pub struct Input {
    pub name: String,
    pub pod: Value,
}

impl Input {
    fn new(description: &str, pod: Value) -> Self {
        let bytes = pods::review(&pods::request(pod.clone())).to_string().len() as f64;
        let size = if bytes < 1e6 {
            format!("{:.0} KB", bytes / 1e3)
        } else {
            format!("{:.1} MB", bytes / 1e6)
        };
        Self { name: format!("{size}, {description}"), pod }
    }

    /// A request of about `bytes`.
    fn made_up(bytes: usize, containers: usize) -> Self {
        let description =
            format!("{containers} container{}", if containers == 1 { "" } else { "s" });
        Self::new(&description, pods::sized(bytes - 450, containers))
    }

    pub fn opted_in(&self) -> Value {
        pods::request(pods::opted_in(self.pod.clone()))
    }

    pub fn plain(&self) -> Value {
        pods::request(self.pod.clone())
    }
}

/// A small and a large Pod: recorded ones if the test data is there, and made-up ones.
pub fn typical() -> Vec<Input> {
    let recorded = corpus::recorded()
        .into_iter()
        .filter(|(name, _)| name.contains("-checkoutservice-") || name.contains("-grafana-"));
    let recorded = recorded.map(|(_, pod)| {
        let mut pod = pod;
        // Without a probe there would be nothing to move.
        let container = pod["spec"]["containers"][0].as_object_mut().unwrap();
        container.entry("livenessProbe").or_insert(json!({"tcpSocket": {"port": 80}}));
        Input::new("recorded", pod)
    });
    recorded.chain([Input::made_up(5_000, 1), Input::made_up(22_000, 3)]).collect()
}

pub fn all_sizes() -> Vec<Input> {
    let sizes =
        [(3_000, 1), (22_000, 1), (220_000, 1), (220_000, 200), (1_500_000, 1), (1_500_000, 200)];
    sizes.map(|(bytes, containers)| Input::made_up(bytes, containers)).into()
}

/// Combined settings for the first `count` policies.
pub fn first_policies(count: usize) -> Value {
    policies().take(count).map(|(_, key)| (key, json!({}))).collect()
}
