//! The guard at scale, with stand-ins for the kubelets.

use std::{
    thread::{self, sleep},
    time::{Duration, Instant},
};

use podwright_tests::{
    merged,
    plane::{ControlPlane, Fault, StandIn, eventually, guard},
    pods,
};
use serde_json::{Value, json};

use crate::timing::{quantile, row, table};

const PODS_PER_NODE: usize = 20;
/// Kubernetes' default `periodSeconds`.
const PERIOD: u64 = 10;
const FAILURES: usize = 20;

pub fn scale() {
    // The size can be turned down, to try the benchmark itself.
    let nodes: usize = std::env::var("NODES").map_or(1000, |it| it.parse().unwrap());
    let plane = ControlPlane::start();
    let api = &plane.api;
    api.create_namespace(pods::NAMESPACE, json!({}));
    guard::grant(&plane);
    let template = merged(pods::sized(5_000, 1), &json!({"metadata": {"managedFields": null}}));
    let start_node = |node: usize| {
        let kubelet = StandIn::start(api, &format!("node-{node}"), &plane.authority, Fault::None);
        let run = |slot: usize| {
            let pod = merged(
                template.clone(),
                &json!({"metadata": {"name": format!("web-{node}-{slot}")}}),
            );
            // Each workload has 10 Pods, on as many Nodes.
            let pod = kubelet.run(api, &pod, &format!("web-{}-{slot}", node / 10), PERIOD);
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": pod["metadata"]})
        };
        let pods: Vec<Value> = (0..PODS_PER_NODE).map(run).collect();
        (kubelet, pods)
    };
    let kubelets: Vec<_> = thread::scope(|scope| {
        let lane = |lane| {
            scope.spawn(move || (lane..nodes).step_by(8).map(start_node).collect::<Vec<_>>())
        };
        let lanes: Vec<_> = (0..8).map(lane).collect();
        lanes.into_iter().flat_map(|it| it.join().unwrap()).collect()
    });

    let guard = guard::start(&plane, &[]);
    eventually(json!({"read": nodes, "unreadable": 0, "example": null}), || guard::report(api));
    assert_eq!(guard::samples(&guard, "held_pods"), [(nodes * PODS_PER_NODE).to_string()]);
    let (start, cpu) = (Instant::now(), guard.process.cpu());
    // Four whole rounds of readings.
    sleep(Duration::from_secs(72));
    let share = (guard.process.cpu() - cpu).div_duration_f64(start.elapsed());

    let delays: Vec<_> = thread::scope(|scope| {
        let fail = |index: usize| {
            let (kubelet, pods) = &kubelets[index * nodes / FAILURES];
            // The failures fall at every point of a round.
            sleep(Duration::from_millis(900) * index as u32);
            let restart = kubelet.fail(&pods[index]);
            sleep(restart.saturating_duration_since(Instant::now()));
            eventually(true, || api.get(&pods[index])["metadata"]["deletionTimestamp"].is_string());
            restart.elapsed().as_secs_f64()
        };
        let failures: Vec<_> =
            (0..FAILURES).map(|index| scope.spawn(move || fail(index))).collect();
        failures.into_iter().map(|it| it.join().unwrap()).collect()
    });
    assert_eq!(
        guard::samples(&guard, "evictions_total"),
        [format!(r#"{{result="evicted"}} {FAILURES}"#)]
    );

    let caption = format!(
        "The guard, with {nodes} Nodes and {} held Pods that are probed every {PERIOD} s.",
        nodes * PODS_PER_NODE
    );
    table(&caption, &["Measure", "Result"]);
    row("CPU while all is well", [format!("{:.1}% of a core", share * 100.0)]);
    row("Peak memory", [format!("{:.0} MB", guard.process.memory("VmHWM"))]);
    let [median, most] = [0.5, 1.0].map(|share| quantile(delays.clone(), share));
    row(
        "From when a kubelet would restart to the eviction, median and most",
        [format!("{median:.1} s, {most:.1} s")],
    );
}
