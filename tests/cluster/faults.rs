//! The records end up right, and none is lost on the way, whatever happens to the controller.

use std::{thread::sleep, time::Duration};

use podwright_tests::plane::{chart, eventually};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::sticky::*;

const SETS: [&str; 6] = ["s0", "s1", "s2", "s3", "s4", "s5"];

#[test]
fn no_record_is_lost_to_kills_restarts_or_a_second_controller() {
    let mut cluster = Sticky::start(&json!({}), |_| {});
    let mut expected = Vec::new();
    for set in SETS {
        cluster.api.create(&stateful_set(set, 4, json!({})));
        expected.push(cluster.run(set, 0..4));
        // Dropping the old one kills it with SIGKILL, in the middle of this set's records.
        cluster.controller = chart::controller(&cluster.plane);
    }
    let recorded = |cluster: &Sticky| SETS.map(|set| cluster.recorded(set)).to_vec();
    eventually(expected.clone(), || recorded(&cluster));
    // An unchanged version shows that a record was not even lost and then found again.
    let versions = |cluster: &Sticky| {
        SETS[1..]
            .iter()
            .map(|set| cluster.api.get(&state(set))["metadata"]["resourceVersion"].take())
            .collect::<Value>()
    };
    let before = versions(&cluster);

    // The records are now all that is left of where these Pods ran.
    ["a", "b", "c"].iter().for_each(|node| cluster.cordon(node, true));
    expected
        .iter()
        .flat_map(Places::keys)
        .for_each(|name| cluster.api.delete(&pod(name), "Background"));
    cluster.controller = chart::controller(&cluster.plane);
    let mut second = chart::controller(&cluster.plane).when_ready();
    cluster.plane.restart_api_server();
    ["a", "b", "c"].iter().for_each(|node| cluster.cordon(node, false));
    assert_eq!(SETS.map(|set| cluster.run(set, 0..4)).to_vec(), expected);

    // One controller sleeps through a scale-down and -up, and wakes to stale caches.
    second.process.signal("STOP");
    for (replicas, ordinals) in [(2, 0..2), (6, 0..6)] {
        cluster
            .api
            .patch(&stateful_set("s0", 0, json!({})), json!({"spec": {"replicas": replicas}}));
        expected[0] = cluster.run("s0", ordinals);
        eventually(expected.clone(), || recorded(&cluster));
    }
    second.process.signal("CONT");
    // Both at work on the same objects.
    let extra = cluster.deploy(&stateful_set("extra", 8, json!({})));

    // An idle cluster causes no writes.
    let writes = || [cluster.controller.writes(), second.writes()];
    eventually(true, || {
        let before = writes();
        sleep(Duration::from_secs(5));
        writes() == before
    });
    assert_eq!(
        (recorded(&cluster), cluster.recorded("extra"), versions(&cluster)),
        (expected, extra, before)
    );

    second.process.signal("TERM");
    assert_eq!(second.process.wait().code(), Some(0));
    let log: Vec<Value> =
        second.process.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(log.last().unwrap()["message"], "stopped");
}
