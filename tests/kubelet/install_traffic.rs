//! Creates a few kinds of Pod over and over, and counts how each came out.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use podwright_tests::{
    merged,
    plane::{Api, Kubelet, eventually},
    pods,
};
use serde_json::{Value, json};

use self::{Outcome::*, Sample::*};

pub const ZONE: &str = "topology.kubernetes.io/zone";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sample {
    Bystander,
    /// Of a StatefulSet that did not opt in.
    StatefulBystander,
    InPriorityNamespace,
    OptedInToLiveness,
    Recorded,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    AsWritten,
    GivenItsClass,
    ProbeHeld,
    ProbeRemoved,
    Placed,
    Refused,
    Unknown(String),
}

/// What becomes of each sample while the policies are in force.
pub const HANDLED: [(Sample, Outcome); 5] = [
    (Bystander, AsWritten),
    (StatefulBystander, AsWritten),
    (InPriorityNamespace, GivenItsClass),
    (OptedInToLiveness, ProbeHeld),
    (Recorded, Placed),
];

/// What becomes of each while the policy server is down.
pub const UNSERVED: [(Sample, Outcome); 5] = [
    (Bystander, AsWritten),
    (StatefulBystander, AsWritten),
    (InPriorityNamespace, Refused),
    (OptedInToLiveness, AsWritten),
    (Recorded, Refused),
];

#[derive(Default)]
struct Seen {
    latest: Vec<(Sample, Outcome)>,
    counts: BTreeMap<(Sample, Outcome), usize>,
    refusals: BTreeMap<String, usize>,
}

/// It runs until it is dropped.
pub struct Traffic(Arc<Mutex<Seen>>);

impl Traffic {
    /// `set` is the StatefulSet with the record of `db-0`. It is scaled to zero, to free that name.
    pub fn start(api: &Api, set: &Value) -> Self {
        let state = merged(
            set.clone(),
            &json!({"apiVersion": "apps.kruise.io/v1alpha1", "kind": "PersistentPodState"}),
        );
        api.patch(&state, json!({"spec": {"persistentPodStateRetentionPolicy": "WhenDeleted"}}));
        api.patch(set, json!({"spec": {"replicas": 0}}));
        eventually(Value::Null, || api.get(&pod(Recorded, set)));

        let traffic = Self(Arc::default());
        let (api, set, shared) = (api.clone(), set.clone(), Arc::downgrade(&traffic.0));
        thread::spawn(move || {
            while let Some(seen) = shared.upgrade() {
                let round = HANDLED.map(|(sample, _)| (sample, create(&api, &pod(sample, &set))));
                seen.lock().unwrap().add(round);
                thread::sleep(Duration::from_millis(50));
            }
        });
        traffic
    }

    /// Waits for a round of Pods that come out like this.
    #[track_caller]
    pub fn until(&self, expected: &[(Sample, Outcome)]) {
        self.0.lock().unwrap().latest.clear();
        eventually(expected, || self.0.lock().unwrap().latest.clone());
    }

    /// Asserts that each Pod since the last call came out in one of these ways.
    #[track_caller]
    pub fn assert_only(&self, allowed: &[&[(Sample, Outcome)]]) {
        let Seen { counts, refusals, .. } = std::mem::take(&mut *self.0.lock().unwrap());
        let is_right = counts.keys().all(|it| allowed.concat().contains(it));
        eprintln!("{counts:?}\n{refusals:#?}");
        assert!(is_right && !counts.is_empty(), "a Pod came out wrong; see the counts above");
    }
}

impl Drop for Traffic {
    fn drop(&mut self) {
        if let (true, Ok(seen)) = (thread::panicking(), self.0.lock()) {
            eprintln!("{:#?}", seen.refusals);
        }
    }
}

impl Seen {
    fn add(&mut self, round: [(Sample, Result<Outcome, String>); 5]) {
        self.latest.clear();
        for (sample, result) in round {
            let outcome = result.unwrap_or_else(|refusal| {
                *self.refusals.entry(refusal).or_default() += 1;
                Refused
            });
            *self.counts.entry((sample, outcome.clone())).or_default() += 1;
            self.latest.push((sample, outcome));
        }
    }
}

fn probe() -> Value {
    json!({"tcpSocket": {"port": 80}, "timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3})
}

fn pod(sample: Sample, set: &Value) -> Value {
    let owned = |name: &str, api_version: &str, kind: &str, uid: &Value| {
        let owner = json!({"apiVersion": api_version, "kind": kind, "name": name, "uid": uid, "controller": true});
        let name = format!("{name}-0");
        json!({"name": name, "labels": {"statefulset.kubernetes.io/pod-name": name}, "ownerReferences": [owner]})
    };
    let metadata = match sample {
        Bystander => json!({"name": "bystander"}),
        StatefulBystander => owned("cache", "apps/v1", "StatefulSet", &json!("1")),
        InPriorityNamespace => json!({"name": "important", "namespace": "shop"}),
        OptedInToLiveness => merged(
            owned("web", "apps.kruise.io/v1alpha1", "CloneSet", &json!("2")),
            &json!({"labels": null, "annotations": {pods::LIVENESS: "true"}}),
        ),
        Recorded => owned("db", "apps/v1", "StatefulSet", &set["metadata"]["uid"]),
    };
    json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": merged(json!({"namespace": "plain"}), &metadata),
        // Unscheduled, it costs the kubelet nothing and is gone at once.
        "spec": {"schedulerName": "nobody", "containers": [{"name": "app", "image": "app", "livenessProbe": probe()}]},
    })
}

/// Creates and deletes a Pod, and says how it came out.
fn create(api: &Api, written: &Value) -> Result<Outcome, String> {
    let created = api.try_create(written)?;
    // The garbage collector may have been quicker.
    let (namespace, name) = (&written["metadata"]["namespace"], crate::app::name(written));
    let path = format!("/api/v1/namespaces/{}/pods/{name}", namespace.as_str().unwrap());
    let _ = api.send("DELETE", &path, &Value::Null);

    let (before, after) = (what_policies_change(written), what_policies_change(&created));
    let backup = json!({pods::BACKUP: [{"name": "app", "livenessProbe": probe()}]});
    let threshold = after["probe"]["failureThreshold"].as_u64().unwrap_or_default();
    let held = json!({"failureThreshold": threshold.clamp(63, 123)});
    let known = [
        (AsWritten, json!({})),
        (GivenItsClass, json!({"class": "high", "priority": 1000})),
        (ProbeHeld, json!({"annotations": backup, "probe": held})),
        (ProbeRemoved, json!({"annotations": backup, "probe": null})),
        (
            Placed,
            json!({"annotations": {"kruise.io/injected-persistent-pod-state": "db"}, "nodeSelector": {ZONE: Kubelet::ZONE}}),
        ),
    ];
    let outcome = known.into_iter().find(|(_, change)| merged(before.clone(), change) == after);
    Ok(outcome.map_or_else(|| Unknown(after.to_string()), |(outcome, _)| outcome))
}

fn what_policies_change(pod: &Value) -> Value {
    let (spec, mut annotations) = (&pod["spec"], pod["metadata"]["annotations"].clone());
    if let Some(backup) = annotations[pods::BACKUP].as_str() {
        annotations[pods::BACKUP] = serde_json::from_str(backup).unwrap();
    }
    let fields = json!({
        "annotations": annotations, "probe": spec["containers"][0]["livenessProbe"],
        "class": spec["priorityClassName"], "priority": spec["priority"].as_i64().unwrap_or(0),
        "nodeSelector": spec["nodeSelector"], "affinity": spec["affinity"],
    });
    // This drops the nulls.
    merged(json!({}), &fields)
}
