//! Sticky placement under load, and the commands that operate it, through a real API server.

use std::{
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use podwright_tests::{
    merged,
    plane::{Api, ControlPlane, Served, chart, eventually},
    pods, program, stdout,
};
use serde_json::{Value, json};

use crate::{
    control_plane::{cold_start, in_parallel, named, valid_pod, with_stateful_sets},
    timing::{Contender, quantile, race, row, table},
};

const ZONE: &str = "topology.kubernetes.io/zone";
const STATES: &str = r#"resource="persistentpodstates""#;

fn state(namespace: &str, name: &str) -> Value {
    named("apps.kruise.io/v1alpha1", "PersistentPodState", namespace, name)
}

fn record(zone: &str) -> Value {
    json!({"nodeName": "ip-10-0-12-34.eu-west-1.compute.internal", "nodeTopologyLabels": {ZONE: zone}})
}

/// As the controller would have generated and filled it.
fn create_state(api: &Api, namespace: &str, name: &str, records: usize) {
    let created = api.create(&merged(state(namespace, name), &json!({
        "metadata": {"labels": {"app.kubernetes.io/managed-by": "podwright-controller"}},
        "spec": {"targetRef": {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": name}, "requiredPersistentTopology": {"nodeTopologyKeys": [ZONE]}},
    })));
    let is_large = records >= 100;
    let records: Value =
        (0..records).map(|ordinal| (format!("{name}-{ordinal}"), record("a"))).collect();
    api.patch_status(&created, json!({"observedGeneration": 1, "podStates": records}));
    if is_large {
        api.patch(
            &created,
            json!({"metadata": {"labels": {"podwright.io/large": "true"}, "managedFields": [{}]}}),
        );
    }
}

fn pod_of(namespace: &str, set: &str, ordinal: usize) -> Value {
    let name = format!("{set}-{ordinal}");
    merged(
        valid_pod(5_000),
        &json!({"metadata": {
            "namespace": namespace, "name": name, "labels": {"statefulset.kubernetes.io/pod-name": name},
            "ownerReferences": [{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": set, "uid": "1", "controller": true}],
        }}),
    )
}

fn zone_of(api: &Api, pod: &Value) -> Value {
    api.dry_run(pod).map_or(Value::Null, |mut pod| pod["spec"]["nodeSelector"][ZONE].take())
}

fn installed(namespaces: &[&str]) -> (Served, ControlPlane) {
    let plane = ControlPlane::start();
    namespaces.iter().for_each(|name| plane.api.create_namespace(name, json!({})));
    (chart::install(&plane, &json!({})), plane)
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

/// Admits each Pod of a set from this many connections, and gives how many were placed.
fn admit_all(api: &Api, set: &str, pods: usize, connections: usize) -> usize {
    let placed = AtomicUsize::new(0);
    thread::scope(|scope| {
        for lane in 0..connections {
            let ordinals = (lane..pods).step_by(connections);
            let is_placed =
                |ordinal: &usize| zone_of(api, &pod_of("data", set, *ordinal)).is_string();
            let placed = &placed;
            scope.spawn(move || placed.fetch_add(ordinals.filter(is_placed).count(), Relaxed));
        }
    });
    placed.into_inner()
}

pub fn bursts() {
    let (_served, plane) = installed(&["data"]);
    let api = &plane.api;
    for (name, records) in [("large", 500), ("huge", 5_000), ("neighbour", 3)] {
        create_state(api, "data", name, records);
    }
    let fetches = || api.metric("apiserver_request_total", &[STATES, r#"verb="GET""#]);
    table(
        "Bursts of one StatefulSet's Pods, while its records are rewritten as often as the controller would.",
        &[
            "Burst",
            "Placed",
            "Seconds",
            "Fetches",
            "A neighbour's slowest Pod, ms",
            "A record of 1 s ago is seen",
        ],
    );
    for (title, owner, set, connections, pause) in [
        ("500 Pods at once, 500 records", "large", "large", 500, 500),
        ("500 Pods, 32 at a time, 5,000 records", "huge", "huge", 32, 2_000),
        ("The floor: 500 Pods at once, no PersistentPodState", "plain", "large", 500, 500),
    ] {
        let (before, is_over) = (fetches(), AtomicBool::new(false));
        let again = |pause, work: &(dyn Fn(usize) -> f64 + Sync)| {
            let turns = (0..).take_while(|_| !is_over.load(Relaxed));
            turns
                .map(work)
                .inspect(|_| thread::sleep(Duration::from_millis(pause)))
                .collect::<Vec<_>>()
        };
        let rewrite = |zone: &str| {
            api.patch_status(
                &state("data", set),
                json!({"podStates": {format!("{set}-499"): record(zone)}}),
            )
        };
        let (mut placed, mut took) = (0, 0.0);
        let neighbour = thread::scope(|scope| {
            scope.spawn(|| again(pause, &|turn| milliseconds(|| rewrite(&format!("turn-{turn}")))));
            let pod = || assert_eq!(zone_of(api, &pod_of("data", "neighbour", 0)), "a");
            let neighbour = scope.spawn(move || again(200, &|_| milliseconds(pod)));
            took = milliseconds(|| placed = admit_all(api, owner, 500, connections));
            is_over.store(true, Relaxed);
            neighbour.join().unwrap()
        });
        let fetched = fetches() - before - neighbour.len() as u64;
        rewrite("last");
        thread::sleep(Duration::from_secs(1));
        let is_seen = zone_of(api, &pod_of("data", set, 499)) == "last";
        row(
            title,
            [
                placed.to_string(),
                format!("{:.1}", took / 1e3),
                fetched.to_string(),
                format!("{:.0}", quantile(neighbour, 1.0)),
                (if is_seen { "Yes" } else { "No" }).to_owned(),
            ],
        );
    }
}

pub fn bystanders() {
    let (served, plane) = installed(&["with-0", "with-10", "with-200"]);
    let api = &plane.api;
    let watches = || api.metric("apiserver_longrunning_requests", &[STATES, r#"verb="WATCH""#]);
    let status = || milliseconds(|| drop(podwright(&plane, "status").output().unwrap()));
    let status_of_few = status();
    table(
        "StatefulSets without a PersistentPodState, each in a namespace of its own.",
        &["Namespaces", "Watches of PersistentPodStates", "Calls not answered"],
    );
    for namespaces in [0..1, 1..1_000] {
        in_parallel(namespaces.len(), |index| {
            let name = format!("team-{}", namespaces.start + index);
            api.create_namespace(&name, json!({}));
            [0, 100]
                .iter()
                .for_each(|ordinal| drop(api.dry_run(&pod_of(&name, "plain", *ordinal)).unwrap()));
        });
        let failed =
            api.metric("apiserver_admission_webhook_fail_open_count", &["clusterwide-podwright"]);
        row(&namespaces.end.to_string(), [watches().to_string(), failed.to_string()]);
    }
    table("Wall time of `podwright status`, in ms.", &["9 namespaces", "1,009 namespaces"]);
    row(&format!("{status_of_few:.0}"), [format!("{:.0}", status())]);

    for count in [10, 200] {
        in_parallel(count, |index| {
            create_state(api, &format!("with-{count}"), &format!("set{index}"), 10)
        });
    }
    served.withdraw(api);
    let plain = merged(valid_pod(5_000), &json!({"metadata": {"namespace": "with-200"}}));
    let pods = ["with-0", "with-10", "with-200"].map(|namespace| pod_of(namespace, "plain", 0));
    let runs = pods
        .into_iter()
        .chain([plain])
        .map(|pod| Box::new(move || drop(api.dry_run(&pod).unwrap())) as Contender);
    let times = race(runs.collect(), Duration::from_secs(8));
    table(
        "What the API server's check for recorded Pods adds, in ms, by the namespace's PersistentPodStates.",
        &["A StatefulSet's Pod, with 10", "With 200", "Any other Pod, with 200"],
    );
    let mut added =
        times[1..].iter().map(|time| format!("{:.1}", (time - times[0]).max(0.0) / 1e3));
    row(&added.next().unwrap(), added);
}

pub fn moves() {
    const PODS: usize = 1_000;
    let plane = ControlPlane::start();
    let api = &plane.api;
    api.create_namespace("data", json!({}));
    ["a", "b", "c"].iter().for_each(|name| drop(api.create_node(name, name)));
    chart::create(&plane, &json!({"mode": "monitor"}));
    let template = json!({"metadata": {"labels": {"app": "web"}}, "spec": valid_pod(0)["spec"]});
    let set = api.create(&merged(named("apps/v1", "StatefulSet", "data", "db"), &json!({
        "metadata": {"annotations": {"kruise.io/auto-generate-persistent-pod-state": "true", "kruise.io/required-persistent-topology": ZONE}},
        "spec": {"replicas": PODS, "selector": {"matchLabels": {"app": "web"}}, "template": template},
    })));
    let put_on = |ordinal, node: &str| {
        let mut pod = merged(pod_of("data", "db", ordinal), &json!({"spec": {"nodeName": node}}));
        pod["metadata"]["ownerReferences"][0]["uid"] = set["metadata"]["uid"].clone();
        if node != "a" {
            api.delete(&pod, "Background");
        }
        api.create(&pod)
    };
    let stored = || api.get(&state("data", "db"));
    let recorded_on = |node: &str| {
        thread::sleep(Duration::from_millis(300));
        stored()["status"]["podStates"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, it)| it["nodeName"] == node)
            .count()
    };
    in_parallel(PODS, |ordinal| api.mark_ready(&put_on(ordinal, "a")));
    let controller = chart::controller(&plane);
    eventually(PODS, || recorded_on("a"));

    let before = controller.writes();
    let took = milliseconds(|| in_parallel(PODS, |ordinal| api.mark_ready(&put_on(ordinal, "b"))));
    eventually(PODS, || recorded_on("b"));
    let (writes, size) = (controller.writes() - before, stored().to_string().len());
    let single = |ordinal| {
        thread::sleep(Duration::from_secs(2));
        let (pod, before) = (put_on(ordinal, "c"), controller.process.log().len());
        // The controller logs each write once it is stored, and reading the object would slow it.
        milliseconds(|| {
            api.mark_ready(&pod);
            while controller.process.log().len() == before {
                thread::sleep(Duration::from_millis(1));
            }
        })
    };
    let delays: Vec<_> = (0..11).map(single).collect();
    assert_eq!(recorded_on("c"), delays.len());
    table(
        "A StatefulSet of 1,000 Pods, all of which move.",
        &[
            "Seconds",
            "Writes",
            "MB written",
            "Then one Pod, from Ready to recorded: median and slowest, ms",
        ],
    );
    row(
        &format!("{:.1}", took / 1e3),
        [
            writes.to_string(),
            format!("{:.1}", (writes * size as u64) as f64 / 1e6),
            format!("{:.0}, {:.0}", quantile(delays.clone(), 0.5), quantile(delays, 1.0)),
        ],
    );
}

fn podwright(plane: &ControlPlane, arguments: &str) -> std::process::Command {
    let mut command = program("podwright");
    command.env("KUBECONFIG", &plane.kubeconfig).args(arguments.split(' '));
    command
}

pub fn pins() {
    let (plane, _) = with_stateful_sets();
    chart::create(&plane, &json!({}));
    drop(cold_start(&plane.api, || chart::controller(&plane)));
    let saved = stdout(&mut podwright(&plane, "pins save"), "")
        .replace(&format!("\"{}\"", pods::NAMESPACE), "\"restored\"");
    table(
        "Wall time of `podwright pins`, with 5,000 records and Pods in 500 StatefulSets.",
        &["Command", "Seconds"],
    );
    for arguments in [
        "-A",
        "-A -o json",
        "-n default",
        "save",
        "release set7-0 -n shop",
        "release --zone zone-0 -A",
        "restore -",
    ] {
        let took = milliseconds(|| {
            drop(stdout(&mut podwright(&plane, &format!("pins {arguments}")), &saved))
        });
        row(&format!("`pins {arguments}`"), [format!("{:.2}", took / 1e3)]);
    }
}
