//! What users see through a real API server.

use std::{
    thread,
    time::{Duration, Instant},
};

use podwright_tests::{
    merged,
    plane::{Api, ControlPlane, Controller, chart, eventually},
    pods,
};
use serde_json::{Value, json};

use crate::{
    server,
    timing::{Contender, quantile, race, row, table},
};

pub fn named(api_version: &str, kind: &str, namespace: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": namespace, "name": name}})
}

/// A Pod that the API server takes.
pub fn valid_pod(bytes: usize) -> Value {
    merged(pods::sized(bytes, 1), &json!({"metadata": {"managedFields": null}}))
}

pub fn in_parallel(count: usize, work: impl Fn(usize) + Sync) {
    thread::scope(|scope| {
        for lane in 0..8 {
            let work = &work;
            scope.spawn(move || (lane..count).step_by(8).for_each(work));
        }
    });
}

pub fn hops() {
    let planes = [true, false].map(|combined| {
        let plane = ControlPlane::with_usual_objects();
        let values = json!({"combined": combined, "controller": {"installCRD": false}, "policies": {"persistentPodState": {"enabled": false}}});
        let served = chart::install(&plane, &merged(chart::everything(), &values));
        (served, plane)
    });
    table(
        "Median time of a dry-run Pod CREATE, in ms, with priority, liveness and proxy.",
        &["Pod", "Not opted in: no hop", "Combined: one hop", "Single modules: three hops"],
    );
    for (name, bytes) in [("5 KB", 5_000), ("22 KB", 22_000)] {
        let opted_in = pods::opted_in(valid_pod(bytes));
        let plain = merged(valid_pod(bytes), &json!({"metadata": {"namespace": "plain"}}));
        let runs = [(0, &plain), (0, &opted_in), (1, &opted_in)];
        let runs = runs.map(|(index, pod)| {
            let api = &planes[index].1.api;
            Box::new(move || drop(api.dry_run(pod).unwrap())) as Contender
        });
        row(
            name,
            race(runs.into(), Duration::from_secs(6))
                .iter()
                .map(|time| format!("{:.1}", time / 1e3)),
        );
    }
}

pub fn crowded_namespace() {
    let plane = ControlPlane::with_usual_objects();
    let usual = pods::usual("PersistentPodState");
    let record = &usual["status"]["podStates"]["db-0"];
    let create = |namespace: &str, name: &str| {
        let state = merged(
            usual.clone(),
            &json!({"metadata": {"namespace": namespace, "name": name}, "spec": {"targetRef": {"name": name}}}),
        );
        let records: Value =
            (0..50).map(|ordinal| (format!("{name}-{ordinal}"), record.clone())).collect();
        plane.api.patch_status(
            &plane.api.create(&state),
            json!({"observedGeneration": 1, "podStates": records}),
        );
    };
    for namespace in ["alone", "crowded"] {
        plane.api.create_namespace(namespace, json!({}));
        create(namespace, "db");
    }
    in_parallel(200, |index| create("crowded", &format!("other{index}")));

    let (server, agent) =
        (&server::start(&plane, &[("place", "persistent-pod-state", json!({}))]), &ureq::agent());
    let runs = ["alone", "crowded"].map(|namespace| {
        let request = merged(
            pods::request(pods::opted_in(pods::sized(5_000, 1))),
            &json!({"namespace": namespace}),
        );
        let review = pods::review(&request).to_string();
        assert!(server.validate(agent, "place", &review).patch.is_some());
        Box::new(move || drop(server.post(agent, "place", &review))) as Contender
    });
    let times = race(runs.into(), Duration::from_secs(5));
    table(
        "Median time of persistent-pod-state in policy-server, in ms.",
        &["No other PersistentPodState", "200 others of 50 Pods", "Ratio"],
    );
    row(
        &format!("{:.2}", times[0] / 1e3),
        [format!("{:.2}", times[1] / 1e3), format!("{:.1}x", times[1] / times[0])],
    );
}

const SETS: usize = 500;
const REPLICAS: usize = 10;

/// A cluster in which nothing is recorded yet, and the owner reference of each StatefulSet.
pub fn with_stateful_sets() -> (ControlPlane, Vec<Value>) {
    let plane = ControlPlane::start();
    let api = &plane.api;
    api.create_namespace(pods::NAMESPACE, json!({}));
    (0..30).for_each(|index| {
        drop(api.create_node(&format!("node-{index}"), &format!("zone-{}", index % 3)))
    });
    let owners = std::sync::Mutex::new(vec![Value::Null; SETS]);
    in_parallel(SETS, |index| {
        let owner = create_set(api, index);
        (0..REPLICAS).for_each(|ordinal| api.mark_ready(&create_pod(api, &owner, ordinal)));
        owners.lock().unwrap()[index] = owner;
    });
    (plane, owners.into_inner().unwrap())
}

fn state(name: &str) -> Value {
    named("apps.kruise.io/v1alpha1", "PersistentPodState", pods::NAMESPACE, name)
}

/// The controller that `run` starts, and the seconds until it has recorded every Pod.
pub fn cold_start<C>(api: &Api, run: impl FnOnce() -> C) -> (C, f64) {
    let start = Instant::now();
    let controller = run();
    eventually(SETS * REPLICAS, || {
        thread::sleep(Duration::from_millis(400));
        api.list(&state(""))
            .iter()
            .map(|it| it["status"]["podStates"].as_object().map_or(0, |records| records.len()))
            .sum::<usize>()
    });
    (controller, start.elapsed().as_secs_f64())
}

pub fn controller() {
    let (plane, owners) = with_stateful_sets();
    let (api, _served) = (&plane.api, chart::install(&plane, &json!({})));
    let (controller, cold_start) = cold_start(api, || chart::controller(&plane));

    let delay = |owner: &Value| {
        let (pod, state) =
            (create_pod(api, owner, REPLICAS), state(owner["name"].as_str().unwrap()));
        let start = Instant::now();
        api.mark_ready(&pod);
        while api.get(&state)["status"]["podStates"][pod["metadata"]["name"].as_str().unwrap()]
            .is_null()
        {
            assert!(start.elapsed() < Duration::from_secs(60), "no record");
        }
        start.elapsed().as_secs_f64() * 1e3
    };
    let delays: Vec<_> = owners.iter().map(delay).collect();
    let idle = idle_writes(&controller);

    table("The controller, with 500 StatefulSets of 10 Pods.", &["Measure", "Result"]);
    row("Cold start until all is recorded", [format!("{cold_start:.1} s")]);
    row("Peak memory", [format!("{:.0} MB", controller.process.memory("VmHWM"))]);
    row(
        "From Ready to recorded, median and p99",
        [format!("{:.0} ms, {:.0} ms", quantile(delays.clone(), 0.5), quantile(delays, 0.99))],
    );
    row("Writes in 30 idle seconds", [idle.to_string()]);
}

fn idle_writes(controller: &Controller) -> u64 {
    let before = controller.writes();
    thread::sleep(Duration::from_secs(30));
    controller.writes() - before
}

/// Gives the owner reference for its Pods.
fn create_set(api: &Api, index: usize) -> Value {
    let (name, template) = (format!("set{index}"), valid_pod(5_000));
    let set = api.create(&merged(named("apps/v1", "StatefulSet", pods::NAMESPACE, &name), &json!({
        "metadata": {"annotations": {"kruise.io/auto-generate-persistent-pod-state": "true", "kruise.io/required-persistent-topology": "topology.kubernetes.io/zone"}},
        "spec": {"replicas": REPLICAS + 1, "selector": {"matchLabels": {"app": "web"}}, "template": {"metadata": {"labels": {"app": "web"}}, "spec": template["spec"]}},
    })));
    json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": name, "uid": set["metadata"]["uid"], "controller": true})
}

fn create_pod(api: &Api, owner: &Value, ordinal: usize) -> Value {
    let name = format!("{}-{ordinal}", owner["name"].as_str().unwrap());
    api.create(&merged(valid_pod(5_000), &json!({"metadata": {"name": name, "ownerReferences": [owner]}, "spec": {"nodeName": format!("node-{}", ordinal * 2)}})))
}
