//! Tells of the Pods whose records do not work out, and frees those whose Node is gone.

use std::{rc::Rc, time::Duration};

use podwright::kruise::Labels;
use prometheus_client::metrics::{family::Family, gauge::Gauge};
use tokio::time::Instant;

use super::Pass;
use crate::{
    placement::{
        model::{PersistentPodState, Pod, WorkloadKey},
        pins::{self, Trouble},
    },
    runtime::{Error, Health, Notice, ObjectKey},
};

/// A policy without `releaseWhenNodeGone` pins the successor again, and evictions must not loop.
const EVICT_AGAIN: Duration = Duration::from_secs(10 * 60);

pub(super) struct Troubled {
    key: ObjectKey,
    pod: Rc<Pod>,
    state: Rc<PersistentPodState>,
    trouble: Trouble,
}

type ByWorkload = Family<[(&'static str, String); 2], Gauge>;

/// A workload has a sample only while it has such a Pod.
#[derive(Default)]
pub struct Gauges {
    stuck: ByWorkload,
    ignored: ByWorkload,
}

impl Gauges {
    pub fn new(health: &Health) -> Self {
        let it = Self::default();
        health.register("pinned_pending_pods", "Pinned Pods that no Node can take", &it.stuck);
        health.register(
            "ignored_records",
            "Pending Pods whose template rules out their record",
            &it.ignored,
        );
        it
    }

    pub(super) fn clear(&self) {
        self.stuck.clear();
        self.ignored.clear();
    }

    pub(super) fn set(&self, key: &WorkloadKey, troubled: &[Troubled]) {
        let labels = [("namespace", key.object.namespace.clone()), ("workload", key.to_string())];
        let stuck = troubled.iter().filter(|it| matches!(it.trouble, Trouble::Stuck(_))).count();
        for (family, count) in [(&self.stuck, stuck), (&self.ignored, troubled.len() - stuck)] {
            if count == 0 {
                family.remove(&labels);
            } else {
                family.get_or_create(&labels).set(count as i64);
            }
        }
    }
}

impl Pass<'_> {
    pub(super) fn report(&self, states: &[Rc<PersistentPodState>]) -> Vec<Troubled> {
        let mut troubled = Vec::new();
        for state in states {
            self.report_missing_keys(state);
            for (key, pod) in self.world.pods.of(self.key) {
                let record = pod.constraints.as_ref().and(state.status.pod_states.get(&key.name));
                let node = record
                    .and_then(|it| self.world.nodes.get(&ObjectKey::cluster_wide(&it.node_name)));
                if let Some(trouble) =
                    pins::trouble(state, &key.name, &pod, &node.unwrap_or_default().labels)
                {
                    troubled.push(Troubled { key, pod, state: Rc::clone(state), trouble });
                }
            }
        }
        for Troubled { key, pod, state, trouble } in &troubled {
            let (ObjectKey { namespace, name }, state) = (key, &state.key.name);
            let (reason, text) = match trouble {
                Trouble::Stuck(pin) => (
                    "PinnedAndPending",
                    format!(
                        "podwright pinned this Pod to {} by PersistentPodState {state}, and no Node there can take it. \
                     To let it run elsewhere: podwright pins release {name} -n {namespace} --evict",
                        pins::describe(pin)
                    ),
                ),
                Trouble::Ignored(label) => (
                    "RecordIgnored",
                    format!(
                        "podwright did not pin this Pod: its template rules out the {label} that PersistentPodState {state} \
                     recorded. The record follows once the Pod is Ready; see: podwright pins -n {namespace}"
                    ),
                ),
            };
            self.notify(key.reference(&self.served.pods, &pod.uid), reason, text);
        }
        troubled
    }

    /// A required key that a Node lacks, as after a typo, pins nothing.
    fn report_missing_keys(&self, state: &PersistentPodState) {
        // Until then the records follow other keys.
        if state.status.observed_generation != state.generation {
            return;
        }
        for key in state.spec.required_keys() {
            let mut records =
                state.status.pod_states.values().filter(|it| !it.node_name.is_empty());
            let lacks_it = |labels: &Labels| !labels.contains_key(key);
            let node_lacks_it = |name: &str| {
                self.world
                    .nodes
                    .get(&ObjectKey::cluster_wide(name))
                    .is_some_and(|it| lacks_it(&it.labels))
            };
            if let Some(record) = records
                .find(|it| lacks_it(&it.node_topology_labels) && node_lacks_it(&it.node_name))
            {
                let node = &record.node_name;
                let text = format!(
                    "Node {node} has no label {key}, so its Pods are not pinned by that key"
                );
                self.notify_state(state, "TopologyKeyMissing", text);
            }
        }
    }

    /// A Pod's `nodeSelector` cannot change, so only its successor can come without the pin.
    pub(super) async fn release(&self, troubled: &[Troubled]) -> Result<(), Error> {
        let is_ready = |name: &str| {
            self.world.pods.get(&self.key.object.sibling(name)).is_some_and(|it| it.is_ready)
        };
        self.remembered(|it| {
            it.evicted.retain(|name, time| time.elapsed() < EVICT_AGAIN && !is_ready(name))
        });
        for Troubled { key, pod, state, trouble } in troubled {
            let Trouble::Stuck(pin) = trouble else { continue };
            let Some(node) = pins::awaited_node(state, &key.name, pin) else { continue };
            if self.world.nodes.get(&ObjectKey::cluster_wide(node)).is_some()
                || self.remembered(|it| it.evicted.contains_key(&key.name))
                || self.fresh_node(node).await?.is_some()
            {
                continue;
            }
            self.runtime.health.wrote("evict");
            self.runtime.api.evict(key, &pod.uid).await?;
            self.remembered(|it| it.evicted.insert(key.name.clone(), Instant::now()));
            let text =
                format!("evicted this pending Pod, which was pinned to the deleted Node {node}");
            let about = key.reference(&self.served.pods, &pod.uid);
            self.runtime.warn(&Notice { about, reason: "NodeGone", text }).await?;
        }
        Ok(())
    }
}
