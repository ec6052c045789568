//! What is recorded, and what stays.

use pretty_assertions::assert_eq;

use super::{api_server::Fault, *};

const WRITES: &str = "PATCH /apis/apps.kruise.io";

#[tokio::test(start_paused = true)]
async fn a_workload_that_opts_in_gets_its_object_and_records_and_then_no_writes() {
    let cluster = Cluster::new();
    cluster.create_set("db", 2, "zone");
    cluster.run_pod("db-0", "a");
    let test = async {
        let mut stored = cluster.store().get(STATES, "db");
        let uid = cluster.store().get(SETS, "db")["metadata"]["uid"].take();
        let expected = state_for(
            "db",
            json!({
                "apiVersion": "apps.kruise.io/v1alpha1", "kind": "PersistentPodState",
                "metadata": {
                    "name": "db", "namespace": "data", "generation": 1,
                    "uid": stored["metadata"]["uid"], "resourceVersion": stored["metadata"]["resourceVersion"],
                    "labels": {"app.kubernetes.io/managed-by": "podwright-controller"},
                    "ownerReferences": [{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db", "uid": uid, "controller": true}],
                },
                "status": {"observedGeneration": 1, "podStates": {"db-0": {"nodeName": "a", "nodeTopologyLabels": {"zone": "a"}}}},
            }),
        );
        assert_eq!(stored.take(), expected);
        cluster.put("pods", "db-0", json!({"metadata": {"labels": {"new": "label"}}}));
        cluster.run_pod("db-0", "a");
        assert_eq!((cluster.events().await, cluster.count(WRITES)), (vec![], 1));
    };
    cluster.run(test).await;
}

#[tokio::test(start_paused = true)]
async fn an_object_that_cannot_be_read_is_named_and_stops_no_other() {
    let cluster = Cluster::new();
    let kinds =
        json!({"workloads": [{"group": "example.com", "version": "v1", "kind": "Database"}]});
    cluster.put(
        "configmaps",
        "kruise-configuration",
        json!({"data": {"PPS_Watch_Custom_Workload_WhiteList": kinds.to_string()}}),
    );
    let heavy = json!({"spec": {"preferredPersistentTopology": [{"weight": 3_000_000_000_u64}]}});
    cluster.put(STATES, "heavy", state_for("heavy", heavy));
    let test = async {
        cluster.put(
            STATES,
            "odd",
            state_for("odd", json!({"status": {"observedGeneration": 1.000_000_000_1}})),
        );
        let opt_in = json!({"annotations": {"kruise.io/auto-generate-persistent-pod-state": "true", REQUIRED: "zone"}});
        cluster.put("databases", "text", json!({"metadata": opt_in, "spec": "text"}));
        cluster.put("databases", "sound", json!({"metadata": opt_in}));
        for set in ["odd", "db"] {
            cluster.create_set(set, 1, "zone");
            cluster.run_pod(&format!("{set}-0"), "a");
        }
        assert_eq!(
            [cluster.zones("db").await, cluster.zones("odd").await],
            [json!({"db-0": "a"}), json!({})]
        );
        assert_eq!(cluster.store().get(STATES, "sound")["spec"]["targetRef"]["kind"], "Database");
        let mut events = cluster.events().await;
        events.retain(|event| !event.starts_with("StatefulSet odd NotGenerated"));
        assert_eq!(
            events,
            [
                "Database text Unreadable: nothing is recorded for it: spec has the wrong type, or is out of range",
                "PersistentPodState heavy Unreadable: nothing is recorded here: spec.preferredPersistentTopology[0].weight has the wrong type, or is out of range",
                "PersistentPodState odd Unreadable: nothing is recorded here: status.observedGeneration has the wrong type, or is out of range",
            ]
        );
    };
    cluster.run(test).await;
}

#[tokio::test(start_paused = true)]
async fn records_outlast_their_workload_until_its_last_pod_is_gone() {
    let cluster = Cluster::new();
    cluster.put(STATES, "db", state_for("db", json!({})));
    cluster.put(SETS, "db", json!({"spec": {"replicas": 2}}));
    ["db-0", "db-1"].iter().for_each(|name| cluster.run_pod(name, "a"));
    let test = async {
        for name in ["db-0", "db-1"] {
            cluster.put("pods", name, json!({"metadata": {"ownerReferences": null}}));
        }
        cluster.store().delete(SETS, "db");
        cluster.store().delete("pods", "db-0");
        assert_eq!(cluster.zones("db").await, json!({"db-0": "a", "db-1": "a"}));
        cluster.store().delete("pods", "db-1");
        assert_eq!(cluster.zones("db").await, json!({}));
    };
    cluster.run(test).await;
}

#[tokio::test(start_paused = true)]
async fn records_that_are_restored_before_their_workload_stay_and_are_adopted() {
    let cluster = Cluster::new();
    let test = async {
        // An earlier workload of this name must not count as this one's deletion.
        cluster.create_set("db", 1, "zone");
        settle().await;
        [SETS, STATES].iter().for_each(|plural| cluster.store().delete(plural, "db"));
        settle().await;
        cluster.put(STATES, "db", state_for("db", json!({
            "metadata": {"labels": {"app.kubernetes.io/managed-by": "podwright-controller"}},
            "status": {"podStates": {"db-0": {"nodeTopologyLabels": {"zone": "b"}}}},
        })));
        assert_eq!(cluster.zones("db").await, json!({"db-0": "b"}));
        cluster.create_set("db", 1, "zone");
        assert_eq!(cluster.zones("db").await, json!({"db-0": "b"}));
        let owner =
            cluster.store().get(STATES, "db")["metadata"]["ownerReferences"][0]["uid"].take();
        assert_eq!(owner, cluster.store().get(SETS, "db")["metadata"]["uid"]);
    };
    cluster.run(test).await;
}

#[tokio::test(start_paused = true)]
async fn a_pod_that_was_ready_for_an_instant_is_recorded_with_its_annotations() {
    let cluster = Cluster::new();
    let test = async {
        cluster.create_set("db", 3, "zone");
        cluster.put(
            SETS,
            "db",
            json!({"metadata": {"annotations": {"kruise.io/persistent-pod-annotations": "ip"}}}),
        );
        settle().await;
        cluster.store().faults.insert(WRITES, Fault::Refuse(500));
        for (name, node) in [("db-0", "a"), ("db-1", "a"), ("db-1", "b"), ("db-2", "c")] {
            cluster.run_pod(name, node);
            cluster.put("pods", name, json!({"metadata": {"annotations": {"ip": node}}}));
            cluster.store().delete("pods", name);
        }
        cluster.put_pod("db-0", json!({"status": {"phase": "Pending"}}));
        settle().await;
        cluster.store().delete("nodes", "c");
        cluster.store().faults.clear();
        settle().await;
        let record = |it| json!({"nodeName": it, "nodeTopologyLabels": {"zone": it}, "annotations": {"ip": it}});
        assert_eq!(
            cluster.store().get(STATES, "db")["status"]["podStates"],
            json!({"db-0": record("a"), "db-1": record("b"), "db-2": record("c")})
        );
    };
    cluster.run(test).await;
}

#[tokio::test(start_paused = true)]
async fn a_missing_label_is_named_and_recorded_once_the_node_has_it() {
    let cluster = Cluster::new();
    cluster.put("nodes", "new", json!({}));
    cluster.create_set("db", 1, "zone");
    cluster.run_pod("db-0", "new");
    let test = async {
        let missing = "PersistentPodState db TopologyKeyMissing: Node new has no label zone, so its Pods are not pinned by that key";
        assert_eq!(cluster.events().await, [missing]);
        for zone in ["late", "changed"] {
            cluster.put("nodes", "new", json!({"metadata": {"labels": {"zone": zone}}}));
            assert_eq!(cluster.zones("db").await, json!({"db-0": zone}));
        }
        cluster.put("nodes", "new", json!({"metadata": {"labels": null}}));
        assert_eq!(
            (cluster.zones("db").await, cluster.events().await),
            (json!({"db-0": "changed"}), vec![missing.to_owned()])
        );
    };
    cluster.run(test).await;
}

#[tokio::test(start_paused = true)]
async fn a_misspelt_retention_policy_is_named_and_drops_nothing() {
    let cluster = Cluster::new();
    cluster.put(
        STATES,
        "db",
        state_for("db", json!({"spec": {"persistentPodStateRetentionPolicy": "whenDeleted"}})),
    );
    cluster.put(SETS, "db", json!({"spec": {"replicas": 1}}));
    cluster.run_pod("db-0", "a");
    let test = async {
        cluster.put(SETS, "db", json!({"spec": {"replicas": 0}}));
        cluster.store().delete("pods", "db-0");
        assert_eq!(cluster.zones("db").await, json!({"db-0": "a"}));
        assert_eq!(
            cluster.events().await,
            [
                "PersistentPodState db InvalidSpec: spec.persistentPodStateRetentionPolicy must be WhenScaled or WhenDeleted"
            ]
        );
        cluster.put(STATES, "db", json!({"spec": {"persistentPodStateRetentionPolicy": null}}));
        assert_eq!(cluster.zones("db").await, json!({}));
    };
    cluster.run(test).await;
}

#[tokio::test(start_paused = true)]
async fn past_the_size_limit_no_record_names_a_place_that_its_pod_left() {
    let cluster = Cluster::new();
    cluster.put("nodes", "far", json!({"metadata": {"labels": {"zone": "z".repeat(200)}}}));
    cluster.create_set("db", 4, "zone");
    ["db-0", "db-1"].iter().for_each(|name| cluster.run_pod(name, "a"));
    let test = async {
        let size = cluster.store().get(STATES, "db").to_string().len();
        cluster.store().size_limit = Some(size + 70);
        ["db-2", "db-3"].iter().for_each(|name| cluster.run_pod(name, "a"));
        cluster.run_pod("db-0", "b");
        assert_eq!(cluster.zones("db").await, json!({"db-0": "b", "db-1": "a", "db-2": "a"}));
        cluster.run_pod("db-1", "far");
        assert_eq!(cluster.zones("db").await, json!({"db-0": "b", "db-2": "a"}));
        assert_eq!(
            cluster.events().await,
            [
                "PersistentPodState db TooManyRecords: etcd has no room for 4 records in one object, so some Pods are not pinned; \
             record fewer keys or annotations, or split the workload"
            ]
        );
        // A Pod that has not moved keeps its record, even if a new key does not fit.
        let size = cluster.store().get(STATES, "db").to_string().len();
        cluster.store().size_limit = Some(size + 30);
        cluster.create_set("db", 4, &format!("zone,{HOST}"));
        assert_eq!(cluster.zones("db").await, json!({"db-0": "b", "db-2": "a"}));
        let writes = cluster.count(WRITES);
        settle().await;
        assert_eq!(cluster.count(WRITES), writes);
    };
    cluster.run(test).await;
}

#[tokio::test(start_paused = true)]
async fn a_burst_of_moves_is_merged_and_a_single_move_is_not_put_off() {
    let cluster = Cluster::new();
    let names: Vec<_> = (0..200).map(|ordinal| format!("db-{ordinal}")).collect();
    cluster.create_set("db", names.len(), "zone");
    names.iter().for_each(|name| cluster.run_pod(name, "a"));
    let test = async {
        let before = cluster.count(WRITES);
        for name in &names {
            cluster.run_pod(name, "b");
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        assert_eq!(
            cluster.zones("db").await,
            names.iter().map(|name| (name, "b")).collect::<Value>()
        );
        let writes = cluster.count(WRITES) - before;
        assert!(writes <= names.len() / 10, "{writes} writes");

        cluster.run_pod("db-0", "c");
        tokio::time::sleep(Duration::from_millis(5)).await;
        assert_eq!(
            cluster.store().get(STATES, "db")["status"]["podStates"]["db-0"]["nodeName"],
            "c"
        );
    };
    cluster.run(test).await;
}

#[tokio::test(start_paused = true)]
async fn objects_of_the_first_release_open_whole_and_need_no_write() {
    let released: Value =
        serde_json::from_str(include_str!("../../../../tests/released/cluster.json")).unwrap();
    let cluster = Cluster::new();
    for object in released["items"].as_array().unwrap() {
        let plural = format!("{}s", object["kind"].as_str().unwrap().to_lowercase());
        let name = object["metadata"]["name"].as_str().unwrap();
        cluster.put(&plural, name, object.clone());
    }
    let before = cluster.store().list(STATES);
    let test = async {
        assert_eq!((cluster.events().await, cluster.store().list(STATES)), (vec![], before));
    };
    cluster.run(test).await;
}
