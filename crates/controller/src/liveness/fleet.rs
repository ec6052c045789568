//! The held Pods with their evidence, and which kubelet is due to be read.
//!
//! kube's `reflector` would not do: it has no index by Node or by owner, its objects cannot carry
//! evidence, and it keeps each Pod's whole metadata.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use super::{
    KubeletReport,
    counters::{Reading, Verdict},
    model::{HeldPod, Member, Node, Workload},
};

/// How often one kubelet is read while no Pod is held, so that the guard's reach is known.
const SAMPLE: Duration = Duration::from_secs(30);
/// How soon a kubelet that could not be read is tried again.
const RETRY: Duration = Duration::from_secs(3);

/// The uids of Pods, by something that they share.
type Index = HashMap<String, HashSet<Arc<str>>>;

#[derive(Default)]
pub struct Fleet {
    pub pods: HashMap<Arc<str>, Box<HeldPod>>,
    pub nodes: BTreeMap<String, (Node, Visits)>,
    by_node: Index,
    by_workload: Index,
    /// The workloads in which a Pod was found failing, until someone takes them.
    pub troubled: HashMap<String, Workload>,
}

#[derive(Default)]
pub struct Visits {
    /// `None` while the Node has no held Pod.
    interval: Option<Duration>,
    last: Option<Instant>,
    is_under_way: bool,
    /// How the last visit went. An error has the cause and the remedy.
    outcome: Option<Result<(), String>>,
}

impl Fleet {
    pub fn put_pod(&mut self, uid: &str, mut pod: Option<HeldPod>) {
        if let Some(old) = self.pods.remove(uid) {
            unlist(&mut self.by_node, &old.node, uid);
            unlist(&mut self.by_workload, &old.workload.id(), uid);
            self.plan(&old.node);
            if let Some(pod) = &mut pod {
                pod.succeed(*old);
            }
        }
        if let Some(pod) = pod {
            let (uid, node) = (Arc::from(uid), pod.node.clone());
            self.by_node.entry(node.clone()).or_default().insert(Arc::clone(&uid));
            self.by_workload.entry(pod.workload.id()).or_default().insert(Arc::clone(&uid));
            self.pods.insert(uid, Box::new(pod));
            self.plan(&node);
        }
    }

    pub fn put_node(&mut self, name: &str, node: Option<Node>) {
        let visits = self.nodes.remove(name).map(|(_, visits)| visits).unwrap_or_default();
        self.nodes.extend(node.map(|node| (name.to_owned(), (node, visits))));
        self.plan(name);
    }

    pub fn members(&self, workload: &Workload, now: Instant) -> Vec<(Member, Verdict)> {
        let pods = self
            .by_workload
            .get(&workload.id())
            .into_iter()
            .flatten()
            .filter_map(|uid| self.pods.get(uid));
        pods.map(|pod| (pod.member.clone(), pod.verdict(now))).collect()
    }

    /// Starts a visit to the `most` kubelets that are longest due. Gives their names and addresses.
    pub fn start_visits(&mut self, now: Instant, most: usize) -> Vec<(String, String)> {
        let mut needs_sample = self.nodes.values().all(|(_, visits)| visits.interval.is_none());
        let mut due = Vec::new();
        for (name, (node, visits)) in &mut self.nodes {
            let sample = (node.is_ready && std::mem::take(&mut needs_sample)).then_some(SAMPLE);
            let Some(interval) = visits.interval.or(sample) else {
                visits.outcome = None;
                continue;
            };
            let interval = if matches!(visits.outcome, Some(Err(_))) { RETRY } else { interval };
            let time = visits.last.map(|last| last + interval);
            if !visits.is_under_way && time.is_none_or(|time| time <= now) {
                due.push((time, name, node, visits));
            }
        }
        due.sort_by_key(|(time, ..)| *time);
        let start = |(_, name, node, visits): (_, &String, &mut Node, &mut Visits)| {
            (visits.last, visits.is_under_way) = (Some(now), true);
            (name.clone(), node.address.clone())
        };
        due.into_iter().take(most).map(start).collect()
    }

    pub fn end_visit(&mut self, node: &str, outcome: Result<Reading, String>, now: Instant) {
        for uid in self.by_node.get(node).into_iter().flatten() {
            let (Some(pod), Ok(reading)) = (self.pods.get_mut(uid), &outcome) else { continue };
            for container in pod.containers.iter_mut().filter(|it| it.run.is_some()) {
                container.evidence.add(reading, uid, &container.name);
            }
            if !pod.member.is_terminating && matches!(pod.verdict(now), Verdict::Failing(_)) {
                self.troubled.insert(pod.workload.id(), pod.workload.clone());
            }
        }
        if let Some((_, visits)) = self.nodes.get_mut(node) {
            (visits.is_under_way, visits.outcome) = (false, Some(outcome.map(drop)));
        }
        self.plan(node);
    }

    pub fn report(&self) -> KubeletReport {
        let mut report = KubeletReport::default();
        for (name, (_, visits)) in &self.nodes {
            match &visits.outcome {
                Some(Ok(())) => report.read += 1,
                Some(Err(problem)) => {
                    report.unreadable += 1;
                    report.example.get_or_insert_with(|| format!("Node {name}: {problem}"));
                }
                None => {}
            }
        }
        report
    }

    fn plan(&mut self, node: &str) {
        if let Some((_, visits)) = self.nodes.get_mut(node) {
            let pods =
                self.by_node.get(node).into_iter().flatten().filter_map(|uid| self.pods.get(uid));
            let containers = pods.flat_map(|pod| &pod.containers);
            visits.interval = containers.map(|it| it.evidence.interval(it.probe)).min();
        }
    }
}

fn unlist(index: &mut Index, key: &str, uid: &str) {
    if index.get_mut(key).is_some_and(|uids| uids.remove(uid) && uids.is_empty()) {
        index.remove(key);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{
        super::counters::tests::{answer, read},
        *,
    };

    fn pod(restarts: u32, threshold: u32) -> Option<HeldPod> {
        let pod = json!({
            "metadata": {
                "uid": "u", "creationTimestamp": "2026-01-01T00:00:00Z",
                "annotations": {"backup": r#"[{"name":"app","livenessProbe":{}}]"#},
                "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "w", "controller": true}],
            },
            "spec": {"nodeName": "b", "containers": [{"name": "app", "livenessProbe": {"failureThreshold": threshold, "periodSeconds": 10}}]},
            "status": {"containerStatuses": [{"name": "app", "restartCount": restarts, "state": {"running": {}}}]},
        });
        HeldPod::read(serde_json::from_value(pod).unwrap(), "backup")
    }

    #[test]
    fn failures_outlive_a_pods_update_but_not_its_containers_restart() {
        let is_troubled = |restarts, threshold| {
            let (mut fleet, now) = (Fleet::default(), Instant::now());
            for (restarts, failed) in [(0, 0), (0, 2), (restarts, 4)] {
                fleet.put_pod("u", pod(restarts, threshold));
                fleet.end_visit("b", Ok(read(&answer(1, 5, failed), now).unwrap()), now);
            }
            !fleet.troubled.is_empty()
        };
        // The last probe is not held, so it is the kubelet's alone.
        assert_eq!(
            [is_troubled(0, 70), is_troubled(1, 70), is_troubled(0, 3)],
            [true, false, false]
        );
    }

    #[test]
    fn kubelets_with_held_pods_are_visited_when_due_and_else_one_is_sampled() {
        let (mut fleet, start) = (Fleet::default(), Instant::now());
        for name in ["a", "b"] {
            fleet.put_node(
                name,
                Some(Node { uid: String::new(), address: String::new(), is_ready: true }),
            );
        }
        let visit = |fleet: &mut Fleet, second| {
            let due = fleet.start_visits(start + Duration::from_secs(second), 10).into_iter();
            let end = |(name, _): (String, _)| {
                fleet.end_visit(&name, Ok(read(&answer(1, 5, 0), start).unwrap()), start);
                name
            };
            due.map(end).collect::<String>()
        };
        assert_eq!([0, 29, 30].map(|second| visit(&mut fleet, second)), ["a", "", "a"]);
        fleet.put_pod("u", pod(0, 70));
        assert_eq!([60, 77, 78].map(|second| visit(&mut fleet, second)), ["b", "", "b"]);
        assert_eq!(fleet.report(), KubeletReport { read: 1, ..KubeletReport::default() });
    }
}
