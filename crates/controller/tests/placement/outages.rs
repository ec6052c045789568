//! An API server that is slow, frozen or refusing.

use pretty_assertions::assert_eq;

use super::{api_server::Fault, *};

#[tokio::test(start_paused = true)]
async fn a_frozen_api_server_makes_the_job_not_ready() {
    let cluster = Cluster::new();
    let state = || (cluster.runtime.health.obstacle(), json!(cluster.samples("job_ready")));
    let test = async {
        let ready = (None, json!({r#"{name="placement"}"#: "1"}));
        assert_eq!(state(), ready);
        cluster.store().faults.insert("", Fault::Hang);
        tokio::time::sleep(Duration::from_secs(21)).await;
        assert_eq!(
            state(),
            (Some("the API server does not answer".into()), json!({r#"{name="placement"}"#: "0"}))
        );
        cluster.store().faults.clear();
        settle().await;
        assert_eq!(state(), ready);
    };
    cluster.run(test).await;
}

#[tokio::test(start_paused = true)]
async fn a_list_that_keeps_failing_is_tried_less_and_less_often() {
    let cluster = Cluster::new();
    cluster.store().faults.insert("GET /api/v1/pods", Fault::Refuse(500));
    let test = async {
        let tries = cluster.count("GET /api/v1/pods");
        assert!((3..12).contains(&tries), "{tries} tries in 70 s");
        assert_eq!(
            cluster.runtime.health.obstacle().unwrap(),
            "the caches of job placement have not synced"
        );
    };
    cluster.run(test).await;
}

#[tokio::test(start_paused = true)]
async fn one_slow_workload_holds_up_no_other() {
    let cluster = Cluster::new();
    cluster
        .store()
        .faults
        .insert("GET /apis/apps/v1/namespaces/data/statefulsets/slow", Fault::Hang);
    let test = async {
        cluster.create_set("slow", 1, "zone");
        (0..100).for_each(|index| cluster.create_set(&format!("set{index}"), 1, "zone"));
        tokio::time::sleep(Duration::from_secs(1)).await;
        assert_eq!(cluster.store().list(STATES).len(), 100);
    };
    cluster.run(test).await;
}

#[tokio::test(start_paused = true)]
async fn a_failed_read_keeps_that_record_and_the_observed_generation() {
    let cluster = Cluster::new();
    cluster.create_set("db", 2, "zone");
    cluster.run_pod("db-0", "a");
    cluster.run_pod("db-1", "b");
    let status = || cluster.store().get(STATES, "db")["status"].take();
    let both = |it| json!({"nodeName": it, "nodeTopologyLabels": {"zone": it, HOST: it}});
    let test = async {
        cluster.store().faults.insert("GET /api/v1/nodes/a", Fault::Refuse(500));
        cluster.create_set("db", 2, &format!("zone,{HOST}"));
        settle().await;
        let old = json!({"nodeName": "a", "nodeTopologyLabels": {"zone": "a"}});
        assert_eq!(
            status(),
            json!({"observedGeneration": 1, "podStates": {"db-0": old, "db-1": both("b")}})
        );
        cluster.store().faults.clear();
        settle().await;
        assert_eq!(
            status(),
            json!({"observedGeneration": 2, "podStates": {"db-0": both("a"), "db-1": both("b")}})
        );
    };
    cluster.run(test).await;
}

#[tokio::test(start_paused = true)]
async fn a_kind_counts_as_unwatched_only_once_the_config_map_is_read() {
    let cluster = Cluster::new();
    let custom = state_for(
        "db",
        json!({"spec": {"targetRef": {"apiVersion": "example.com/v1", "kind": "Database"}}}),
    );
    cluster.put(STATES, "db", custom.clone());
    cluster.store().faults.insert("GET /api/v1/namespaces/kruise-system", Fault::Hang);
    let test = async {
        assert_eq!(cluster.events().await, [""; 0]);
        cluster.store().faults.clear();
        let event = "PersistentPodState db KindNotWatched: nothing is recorded until example.com/Database is among the controller's custom kinds";
        assert_eq!(cluster.events().await, [event]);
        // The notice goes with its object, so a new object of that name gets its own.
        cluster.store().delete(STATES, "db");
        cluster.put(STATES, "db", custom);
        assert_eq!(cluster.events().await, [event, event]);
    };
    cluster.run(test).await;
}

#[tokio::test(start_paused = true)]
async fn a_right_that_is_taken_away_makes_the_job_not_ready() {
    let cluster = Cluster::new();
    let test = async {
        cluster.store().faults.insert("GET /apis/apps/v1/statefulsets", Fault::Refuse(403));
        cluster.store().end_watches();
        settle().await;
        assert_eq!(
            cluster.runtime.health.obstacle().unwrap(),
            "the caches of job placement have not synced"
        );
        cluster.store().faults.clear();
        settle().await;
        assert_eq!(cluster.runtime.health.obstacle(), None);
    };
    cluster.run(test).await;
}
