//! The job `placement`, whole, on a mock API server and a clock that the tests move.

#![expect(clippy::unwrap_used, reason = "a test's helpers may panic too")]

mod api_server;
mod outages;
mod pins;
mod records;

use std::{collections::BTreeMap, sync::MutexGuard, time::Duration};

use podwright_controller::{placement, runtime::Runtime};
use serde_json::{Value, json};

use self::api_server::{Mock, Store};

const STATES: &str = "persistentpodstates";
const SETS: &str = "statefulsets";
const HOST: &str = "kubernetes.io/hostname";
const REQUIRED: &str = "kruise.io/required-persistent-topology";

/// Nodes `a`, `b` and `c`, each in a zone of that name.
struct Cluster {
    mock: Mock,
    runtime: Runtime,
}

impl Cluster {
    fn new() -> Self {
        let mock = Mock::default();
        for name in ["a", "b", "c"] {
            mock.store().put(
                "nodes",
                name,
                &json!({"metadata": {"labels": {"zone": name, HOST: name}}}),
            );
        }
        Self { runtime: Runtime::new(mock.connect()), mock }
    }

    /// Runs the job for as long as `test` takes.
    async fn run(&self, test: impl Future<Output = ()>) {
        let config_map = "kruise-system/kruise-configuration".parse().unwrap();
        let options = placement::Options { config_map, release_when_node_gone: true };
        tokio::select! {
            () = placement::run(&self.runtime, &options) => {}
            () = self.runtime.health.follow(&self.runtime.api) => {}
            () = async { settle().await; test.await } => {}
        }
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.mock.store()
    }

    fn put(&self, plural: &str, name: &str, patch: Value) {
        self.store().put(plural, name, &patch);
    }

    /// A StatefulSet that asks for `key` to persist.
    fn create_set(&self, name: &str, replicas: usize, key: &str) {
        let annotations =
            json!({"kruise.io/auto-generate-persistent-pod-state": "true", REQUIRED: key});
        self.put(
            SETS,
            name,
            json!({"metadata": {"annotations": annotations}, "spec": {"replicas": replicas}}),
        );
    }

    /// Creates or changes a Pod of the StatefulSet that its name implies.
    fn put_pod(&self, name: &str, mut patch: Value) {
        let set = name.rsplit_once('-').unwrap().0;
        let uid = self.store().get(SETS, set)["metadata"]["uid"].take();
        patch["metadata"]["ownerReferences"] = json!([{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": set, "uid": uid, "controller": true}]);
        self.put("pods", name, patch);
    }

    /// Makes a Pod Ready on a Node, in place of any Pod of its name.
    fn run_pod(&self, name: &str, node: &str) {
        if !self.store().get("pods", name).is_null() {
            self.store().delete("pods", name);
        }
        let status =
            json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
        self.put_pod(name, json!({"spec": {"nodeName": node}, "status": status}));
    }

    /// The recorded zone of each Pod, once all has settled.
    async fn zones(&self, state: &str) -> Value {
        settle().await;
        let records = self.store().get(STATES, state)["status"]["podStates"].take();
        let records = records.as_object().into_iter().flatten();
        records
            .map(|(pod, record)| (pod.clone(), record["nodeTopologyLabels"]["zone"].clone()))
            .collect()
    }

    /// Each Event so far, once all has settled.
    async fn events(&self) -> Vec<String> {
        settle().await;
        let line = |it: &Value| {
            let [kind, name, reason, note] =
                [&it["regarding"]["kind"], &it["regarding"]["name"], &it["reason"], &it["note"]]
                    .map(|it| it.as_str().unwrap());
            format!("{kind} {name} {reason}: {note}")
        };
        let mut events: Vec<_> = self.store().list("events").iter().map(line).collect();
        events.sort();
        events
    }

    fn count(&self, start: &str) -> usize {
        self.store().requests.iter().filter(|it| it.starts_with(start)).count()
    }

    /// The samples of one metric, by their labels.
    fn samples(&self, name: &str) -> BTreeMap<String, String> {
        let text = self.runtime.health.to_text();
        let samples = text
            .lines()
            .filter_map(|it| it.strip_prefix("podwright_controller_")?.strip_prefix(name));
        samples
            .filter_map(|it| it.split_once(' '))
            .map(|(labels, it)| (labels.into(), it.into()))
            .collect()
    }
}

/// Longer than any back-off. The clock jumps whenever all tasks wait.
async fn settle() {
    tokio::time::sleep(Duration::from_secs(70)).await;
}

/// A PersistentPodState that someone wrote for the StatefulSet `set`, after a merge patch.
fn state_for(set: &str, patch: Value) -> Value {
    let mut state = json!({"spec": {
        "targetRef": {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": set},
        "requiredPersistentTopology": {"nodeTopologyKeys": ["zone"]},
    }});
    json_patch::merge(&mut state, &patch);
    state
}
