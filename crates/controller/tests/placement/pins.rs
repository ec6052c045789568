//! Pods whose records do not work out.

use pretty_assertions::assert_eq;

use super::*;

const DB: &str = r#"{namespace="data",workload="statefulset/db"}"#;

/// Replaces a Pod by one that had a record, and that no Node takes.
fn leave_pending(cluster: &Cluster, name: &str, selector: Value) {
    if !cluster.store().get("pods", name).is_null() {
        cluster.store().delete("pods", name);
    }
    cluster.put_pod(name, json!({
        "metadata": {"annotations": {"kruise.io/injected-persistent-pod-state": "db"}},
        "spec": {"nodeSelector": selector},
        "status": {"phase": "Pending", "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]},
    }));
}

#[tokio::test(start_paused = true)]
async fn a_stuck_pin_and_an_ignored_record_get_an_event_and_a_gauge_while_they_last() {
    let cluster = Cluster::new();
    cluster.create_set("db", 2, "zone");
    ["db-0", "db-1"].iter().for_each(|name| cluster.run_pod(name, "a"));
    let gauges =
        || ["pinned_pending_pods", "ignored_records"].map(|name| json!(cluster.samples(name)));
    let test = async {
        leave_pending(&cluster, "db-0", json!({"zone": "a", "disk": "ssd"}));
        leave_pending(&cluster, "db-1", json!({"zone": "b"}));
        let events = [
            "Pod db-0 PinnedAndPending: podwright pinned this Pod to zone=a by PersistentPodState db, and no Node there can take it. \
             To let it run elsewhere: podwright pins release db-0 -n data --evict",
            "Pod db-1 RecordIgnored: podwright did not pin this Pod: its template rules out the zone that PersistentPodState db recorded. \
             The record follows once the Pod is Ready; see: podwright pins -n data",
        ];
        assert_eq!(cluster.events().await, events);
        assert_eq!(gauges(), [json!({DB: "1"}), json!({DB: "1"})]);

        cluster.run_pod("db-1", "b");
        // Before the API server forgets the first Event, the Pod that is still stuck gets another.
        tokio::time::sleep(Duration::from_secs(45 * 60)).await;
        assert_eq!(cluster.events().await, [events[0], events[0], events[1]]);
        [SETS, STATES].iter().for_each(|plural| cluster.store().delete(plural, "db"));
        settle().await;
        assert_eq!(gauges(), [json!({}), json!({})]);
    };
    cluster.run(test).await;
}

#[tokio::test(start_paused = true)]
async fn a_pending_pod_is_evicted_once_when_its_node_is_deleted() {
    let cluster = Cluster::new();
    cluster.create_set("db", 2, HOST);
    cluster.run_pod("db-0", "a");
    cluster.run_pod("db-1", "b");
    let pods = || {
        cluster
            .store()
            .list("pods")
            .iter()
            .map(|it| it["metadata"]["name"].clone())
            .collect::<Value>()
    };
    let test = async {
        leave_pending(&cluster, "db-0", json!({HOST: "a"}));
        leave_pending(&cluster, "db-1", json!({HOST: "b"}));
        settle().await;
        assert_eq!(pods(), json!(["db-0", "db-1"]));
        cluster.store().delete("nodes", "a");
        settle().await;
        assert_eq!(pods(), json!(["db-1"]));
        // As under a policy without releaseWhenNodeGone.
        leave_pending(&cluster, "db-0", json!({HOST: "a"}));
        settle().await;
        assert_eq!(pods(), json!(["db-0", "db-1"]));
        // A Node of that name comes and goes again.
        cluster.put("nodes", "a", json!({"metadata": {"labels": {HOST: "a"}}}));
        cluster.run_pod("db-0", "a");
        settle().await;
        leave_pending(&cluster, "db-0", json!({HOST: "a"}));
        cluster.store().delete("nodes", "a");
        settle().await;
        assert_eq!(pods(), json!(["db-1"]));
    };
    cluster.run(test).await;
}

#[tokio::test(start_paused = true)]
async fn a_released_pod_is_not_recorded_again_but_its_successor_is() {
    let cluster = Cluster::new();
    cluster.create_set("db", 1, "zone");
    cluster.run_pod("db-0", "a");
    let test = async {
        cluster.put(
            "pods",
            "db-0",
            json!({"metadata": {"annotations": {"podwright.io/released": "true"}}}),
        );
        cluster.put(STATES, "db", json!({"status": {"podStates": {"db-0": null}}}));
        assert_eq!(cluster.zones("db").await, json!({}));
        cluster.store().delete("pods", "db-0");
        assert_eq!(cluster.zones("db").await, json!({}));
        cluster.run_pod("db-0", "b");
        assert_eq!(cluster.zones("db").await, json!({"db-0": "b"}));
    };
    cluster.run(test).await;
}
