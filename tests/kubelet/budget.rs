//! How many Pods go at a time, with the guard and without.

use std::{
    collections::{BTreeMap, BTreeSet},
    thread::{self, sleep},
    time::Duration,
};

use podwright_tests::plane::{eventually, guard};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::app::{
    App, THRESHOLD, cluster, http, is_ready, name, probe, restarts, server, signal, uid,
};

fn with_readiness() -> Value {
    server(json!({"readinessProbe": probe(http(), 1)}))
}

pub fn an_outage_restarts_one_replica_and_the_kubelet_alone_restarts_all() {
    let (_served, kubelet) = cluster(600);
    let (api, guard) = (&kubelet.plane.api, guard::start(&kubelet.plane, &[]));
    let held = App::of(api, "held", 10, with_readiness());
    let plain = App::new(
        api,
        "plain",
        10,
        json!({"spec": {"template": {"metadata": {"annotations": null}}}}),
    );
    let (held_pods, plain_pods) = (held.when_up(), plain.when_up());

    [&held, &plain].iter().for_each(|app| app.set_outage(true));
    sleep(Duration::from_secs(60));
    let owner = held_pods[0]["metadata"]["ownerReferences"][0]["name"].as_str().unwrap();
    eventually([format!(r#"{{namespace="held",workload="ReplicaSet/{owner}"}} 1"#)], || {
        guard::samples(&guard, "restarts_paused")
    });
    [&held, &plain].iter().for_each(|app| app.set_outage(false));

    held.when_up();
    eventually([""; 0], || guard::samples(&guard, "restarts_paused"));
    assert_eq!([held.untouched(&held_pods).len(), plain.untouched(&plain_pods).len()], [9, 0]);
    assert_eq!(
        held.events("RestartsPaused"),
        [
            "Failing Pods are left running: a replacement fails its liveness probe too, so restarts are not helping; check what the probe depends on"
        ]
    );
    // The first, and then its replacements after 10 s and 20 s more. The next is due at 70 s.
    assert!((2..=4).contains(&held.events("PodEvicted").len()), "{:?}", held.events("PodEvicted"));
}

pub fn hung_replicas_are_replaced_one_at_a_time_by_guards_that_die_or_run_twice() {
    let (_served, kubelet) = cluster(600);
    let plane = &kubelet.plane;
    let app = App::of(&plane.api, "hung", 10, with_readiness());
    let pods = app.when_up();
    let first = guard::start(plane, &[]);
    pods.iter().for_each(|pod| signal(pod, "STOP"));

    // Each look at the Pods also checks the budget.
    let wait_until_gone = |count: usize| {
        eventually(true, || {
            let (old, new): (Vec<_>, Vec<_>) =
                app.pods().into_iter().partition(|pod| pods.iter().any(|it| uid(it) == uid(pod)));
            let (gone, replaced) =
                (pods.len() - old.len(), new.iter().filter(|it| is_ready(it)).count());
            assert!(gone <= replaced + 1, "{gone} are gone, and only {replaced} replaced");
            gone >= count
        });
    };
    wait_until_gone(3);
    drop(first);
    // With a Lease each, two guards both believe that it is their turn, and neither waits.
    thread::scope(|scope| {
        let guards = ["--lease=podwright/one", "--lease=podwright/two"]
            .map(|flag| scope.spawn(move || guard::start(plane, &[flag])));
        (4..=10).for_each(wait_until_gone);
        for guard in guards {
            assert_eq!(guard::samples(&guard.join().unwrap(), "unreadable_kubelets"), ["0"]);
        }
    });
    assert_eq!(app.when_up().iter().map(restarts).sum::<u64>(), 0);
}

pub fn the_kubelet_restarts_late_what_a_disruption_budget_or_a_dead_guard_leaves() {
    const HOLD: u64 = 20;
    let (_served, kubelet) = cluster(HOLD);
    let (api, guard) = (&kubelet.plane.api, guard::start(&kubelet.plane, &[]));
    let (protected, unguarded) =
        (App::new(api, "protected", 2, json!({})), App::new(api, "unguarded", 10, json!({})));
    let budget = api.create(&json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"namespace": "protected", "name": "none"},
        "spec": {"maxUnavailable": 0, "selector": {}},
    }));
    let (pods, unguarded_pods) = (protected.when_up(), unguarded.when_up());
    eventually(2, || api.get(&budget)["status"]["currentHealthy"].take());

    signal(&pods[0], "KILL");
    eventually(1, || restarts(&api.get(&named(&pods[0]))));
    assert_eq!(
        protected.pods().iter().map(uid).collect::<Vec<_>>(),
        pods.iter().map(uid).collect::<Vec<_>>()
    );
    assert_eq!(
        protected.events("EvictionRefused"),
        [format!(
            "Pod {} fails its liveness probe, but its eviction is refused: Cannot evict pod as it would violate the pod's disruption budget. The disruption budget none needs 2 healthy pods and has 2 currently",
            name(&pods[0])
        )]
    );

    drop(guard);
    let failures = |pod: &Value| unguarded.probes(pod, "failed");
    let before: BTreeMap<_, _> =
        unguarded_pods.iter().map(|pod| (uid(pod), failures(pod))).collect();
    unguarded_pods.iter().for_each(|pod| signal(pod, "KILL"));
    eventually([1; 10], || unguarded.pods().iter().map(restarts).collect::<Vec<_>>());
    // A probe a second, so failures count seconds. The new container's first probe may fail too.
    let waits: BTreeSet<_> =
        unguarded_pods.iter().map(|pod| failures(pod) - before[&uid(pod)] - THRESHOLD).collect();
    assert!(
        waits.len() >= 3 && waits.iter().all(|wait| (HOLD..=2 * HOLD + 1).contains(wait)),
        "{waits:?}"
    );
}

/// The items of a list have no kind.
fn named(pod: &Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": pod["metadata"]})
}
