//! persistent-pod-state and the controller together.

use podwright_tests::{
    corpus, merged,
    plane::{Controller, eventually},
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::{install_crd, sticky::*};

const PREFERRED: &str = "kruise.io/preferred-persistent-topology";

#[test]
fn pods_come_back_where_they_ran() {
    let cluster = Sticky::start(&json!({}), |_| {});
    let api = &cluster.api;
    // Crowded on one Node, which the scheduler would not choose for all of them again.
    ["b", "c"].iter().for_each(|node| cluster.cordon(node, true));
    let required = cluster.deploy(&stateful_set(
        "db",
        3,
        json!({"metadata": {"annotations": {"kruise.io/persistent-pod-annotations": "ip"}}}),
    ));
    let preferred = cluster.deploy(&stateful_set(
        "cache",
        2,
        json!({"metadata": {"annotations": {REQUIRED: null, PREFERRED: ZONE}}}),
    ));
    ["b", "c"].iter().for_each(|node| cluster.cordon(node, false));

    for ip in ["10.0.0.1", "10.0.0.2"] {
        api.patch(&pod("db-0"), json!({"metadata": {"annotations": {"ip": ip, "other": "x"}}}));
        let record = json!({"nodeName": "a", "nodeTopologyLabels": {ZONE: "zone-a"}});
        let records = json!({"db-0": merged(record.clone(), &json!({"annotations": {"ip": ip}})), "db-1": record, "db-2": record});
        eventually(json!({"observedGeneration": 1, "podStates": records}), || {
            api.get(&state("db"))["status"].take()
        });
    }

    required.keys().chain(preferred.keys()).for_each(|name| api.delete(&pod(name), "Background"));
    assert_eq!(cluster.run("db", 0..3), required);
    assert_eq!(cluster.run("cache", 0..2), preferred);
    let placed = api.get(&pod("db-0"));
    assert_eq!(
        json!([placed["metadata"]["annotations"], placed["spec"]["nodeSelector"]]),
        json!([{"kruise.io/injected-persistent-pod-state": "db"}, {ZONE: "zone-a"}])
    );

    cluster.cordon("a", true);
    ["db-0", "cache-0"].iter().for_each(|name| api.delete(&pod(name), "Background"));
    let moved = cluster.run("cache", 0..2);
    assert_ne!(moved["cache-0"], "a");
    eventually(moved, || cluster.recorded("cache"));
    eventually(json!("Unschedulable"), || {
        api.get(&pod("db-0"))["status"]["conditions"][0]["reason"].clone()
    });
    assert_eq!(cluster.recorded("db"), required);
}

#[test]
fn records_follow_scaling_and_the_retention_policy() {
    let cluster = Sticky::start(&json!({}), |_| {});
    let api = &cluster.api;
    let (scaled, kept) = (stateful_set("scaled", 3, json!({})), stateful_set("kept", 3, json!({})));
    let (scaled_places, kept_places) = (cluster.deploy(&scaled), cluster.deploy(&kept));
    api.patch(
        &state("kept"),
        json!({"spec": {"persistentPodStateRetentionPolicy": "WhenDeleted"}}),
    );
    api.patch(&kept, json!({"metadata": {"annotations": {REQUIRED: format!("{ZONE}, {HOST},")}}}));
    eventually(json!(3), || api.get(&state("kept"))["status"]["observedGeneration"].take());

    for (set, name) in [(&kept, "kept"), (&scaled, "scaled")] {
        api.patch(set, json!({"spec": {"replicas": 1}}));
        cluster.run(name, 0..1);
    }
    eventually(only(&scaled_places, &["scaled-0"]), || cluster.recorded("scaled"));
    assert_eq!(cluster.recorded("kept"), kept_places);

    api.patch(&kept, json!({"spec": {"replicas": 3}}));
    assert_eq!(cluster.run("kept", 0..3), kept_places);
    let node = &kept_places["kept-2"];
    assert_eq!(
        api.get(&pod("kept-2"))["spec"]["nodeSelector"],
        json!({ZONE: format!("zone-{node}"), HOST: node})
    );

    api.patch(&scaled, json!({"spec": {"replicas": 2, "ordinals": {"start": 5}}}));
    let shifted = cluster.run("scaled", 5..7);
    eventually(shifted.clone(), || cluster.recorded("scaled"));
    // A live ordinal keeps its record while its Pod is away.
    api.delete(&pod("scaled-6"), "Background");
    assert_eq!(cluster.run("scaled", 5..7), shifted);
    assert_eq!(
        api.get(&pod("scaled-6"))["spec"]["nodeSelector"],
        json!({ZONE: format!("zone-{}", shifted["scaled-6"])})
    );
}

#[test]
fn a_generated_state_lives_as_long_as_its_opt_in_and_its_workload() {
    let cluster = Sticky::start(&json!({}), |_| {});
    let api = &cluster.api;
    let exists = |name| !api.get(&state(name)).is_null();

    let set = stateful_set("db", 2, json!({}));
    let places = cluster.deploy(&set);
    let uid = api.get(&state("db"))["metadata"]["uid"].take();
    api.delete(&set, "Orphan");
    eventually(Value::Null, || api.get(&set));
    // Its successor finds the Pods gone, as when their volumes are resized one by one.
    api.delete(&pod("db-0"), "Background");
    cluster.cordon(&places["db-0"], true);
    api.create(&set);
    eventually(json!({ZONE: format!("zone-{}", places["db-0"])}), || {
        api.get(&pod("db-0"))["spec"]["nodeSelector"].take()
    });
    cluster.cordon(&places["db-0"], false);
    assert_eq!((cluster.run("db", 0..2), cluster.recorded("db")), (places.clone(), places.clone()));
    let owner = api.get(&set)["metadata"]["uid"].take();
    eventually(json!([uid, owner]), || {
        let metadata = &api.get(&state("db"))["metadata"];
        json!([metadata["uid"], metadata["ownerReferences"][0]["uid"]])
    });

    api.delete(&state("db"), "Background");
    eventually(places, || cluster.recorded("db"));
    api.patch(&set, json!({"metadata": {"annotations": {GENERATE: null}}}));
    eventually(false, || exists("db"));
    api.patch(&set, json!({"metadata": {"annotations": {GENERATE: "true"}}}));
    eventually(true, || exists("db"));
    api.delete(&set, "Background");
    eventually(false, || exists("db"));

    api.create(&stateful_set(
        "typo",
        0,
        json!({"metadata": {"annotations": {REQUIRED: "a zone"}}}),
    ));
    eventually(["InvalidTopology"], || cluster.warnings("typo"));
}

#[test]
fn a_hand_written_state_is_recorded_into_and_otherwise_left_alone() {
    let cluster = Sticky::start(&json!({}), |_| {});
    let api = &cluster.api;
    let spec = json!({"targetRef": {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db"}, "requiredPersistentTopology": {"nodeTopologyKeys": [HOST]}});
    api.create(&merged(state("db"), &json!({"spec": spec})));
    eventually(
        Err::<Value, _>("admission webhook \"clusterwide-podwright.kubewarden.admission\" denied the request: persistent-pod-state: PersistentPodState db already has this target".to_owned()),
        || api.dry_run(&merged(state("second"), &json!({"spec": spec}))),
    );

    let set = stateful_set("db", 2, json!({}));
    cluster.deploy(&set);
    eventually(["NotGenerated"], || cluster.warnings("db"));
    api.patch(&set, json!({"metadata": {"annotations": {GENERATE: null}}}));
    api.delete(&set, "Background");
    eventually((Places::new(), Places::new()), || (cluster.places("db"), cluster.recorded("db")));
    let stored = api.get(&state("db"));
    assert_eq!(
        json!([
            stored["spec"],
            stored["metadata"]["ownerReferences"],
            stored["metadata"]["labels"]
        ]),
        json!([spec, null, null])
    );
}

#[test]
fn openkruise_statefulsets_and_custom_kinds_are_recorded() {
    let database = json!({"group": "example.com", "version": "v1", "kind": "Database", "resource": "databases"});
    let values = json!({"policies": {"persistentPodState": {"settings": {"workloads": [database]}}}, "controller": {"installCRD": false}});
    let cluster = Sticky::start(&values, |api| {
        install_crd(api, "kruise-statefulset", "apps.kruise.io/v1beta1", "StatefulSet");
        api.create(&corpus::crd("kruise-persistentpodstate").unwrap_or_else(Controller::crd));
    });
    let api = &cluster.api;
    // No controller of these kinds runs here, so the test makes their Pods.
    let run = |workload: &Value, ordinals: &[u32]| {
        let (metadata, name) =
            (&workload["metadata"], workload["metadata"]["name"].as_str().unwrap());
        let owner = json!({"apiVersion": workload["apiVersion"], "kind": workload["kind"], "name": name, "uid": metadata["uid"], "controller": true});
        for ordinal in ordinals {
            let _ = api.try_create(&crate::pod(
                "data",
                &format!("{name}-{ordinal}"),
                json!({"metadata": {"ownerReferences": [owner]}}),
            ));
        }
        cluster.run(name, ordinals.iter().copied())
    };

    let advanced =
        api.create(&stateful_set("adv", 3, json!({"apiVersion": "apps.kruise.io/v1beta1"})));
    let places = run(&advanced, &[0, 1, 2]);
    eventually(places.clone(), || cluster.recorded("adv"));
    api.patch(&advanced, json!({"spec": {"reserveOrdinals": ["1-1", 9]}}));
    ["adv-2", "adv-1"].iter().for_each(|name| api.delete(&pod(name), "Background"));
    eventually(only(&places, &["adv-0", "adv-2"]), || cluster.recorded("adv"));

    let early = json!({"spec": {"targetRef": {"apiVersion": "example.com/v1", "kind": "Database", "name": "early"}, "requiredPersistentTopology": {"nodeTopologyKeys": [ZONE]}}});
    api.create(&merged(state("early"), &early));
    eventually(["KindUnavailable"], || cluster.warnings("early"));

    // Its CRD arrives after the controller started, and it has no replicas.
    api.create(&corpus::schemaless_crd("example.com/v1", "Database", "Namespaced"));
    let custom = api.create(&stateful_set(
        "own",
        0,
        json!({"apiVersion": "example.com/v1", "kind": "Database", "spec": null}),
    ));
    let places = run(&custom, &[7]);
    eventually(places.clone(), || cluster.recorded("own"));

    // A ConfigMap that does not parse stops nothing.
    let config = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "podwright-controller", "namespace": "podwright"}});
    api.patch(&config, json!({"data": {"PPS_Watch_Custom_Workload_WhiteList": "{"}}));
    api.delete(&pod("own-7"), "Background");
    let later = run(&custom, &[8]);
    eventually(places.clone().into_iter().chain(later).collect::<Places>(), || {
        cluster.recorded("own")
    });
    run(&custom, &[7, 8]);
    assert_eq!(
        api.get(&pod("own-7"))["spec"]["nodeSelector"],
        json!({ZONE: format!("zone-{}", places["own-7"])})
    );

    api.patch(&config, json!({"data": null}));
    eventually(["KindNotWatched"], || cluster.warnings("own"));
    assert_eq!(cluster.recorded("own").len(), 2);
}

#[test]
fn a_deleted_node_holds_its_pod_unless_it_is_released() {
    for release in [false, true] {
        let cluster = Sticky::start(
            &json!({"policies": {"persistentPodState": {"settings": {"releaseWhenNodeGone": release}}}}),
            |_| {},
        );
        let places = cluster.deploy(&stateful_set(
            "db",
            1,
            json!({"metadata": {"annotations": {REQUIRED: HOST}}}),
        ));
        // As in a drain, the Pod is pending before its Node goes.
        cluster.cordon(&places["db-0"], true);
        cluster.api.delete(&pod("db-0"), "Background");
        eventually(["PinnedAndPending"], || cluster.warnings("db-0"));
        cluster.api.delete(&node(&places["db-0"]), "Background");
        if release {
            let moved = cluster.run("db", 0..1);
            assert_ne!(moved, places);
            eventually(moved, || cluster.recorded("db"));
        } else {
            eventually(json!("Unschedulable"), || {
                cluster.api.get(&pod("db-0"))["status"]["conditions"][0]["reason"].clone()
            });
            assert_eq!(cluster.recorded("db"), places);
        }
    }
}

#[test]
fn without_the_crd_pods_are_created_and_the_controller_waits() {
    let cluster = Sticky::start(&json!({"controller": {"installCRD": false}}), |_| {});
    cluster.api.create(&stateful_set("db", 2, json!({})));
    let places = cluster.run("db", 0..2);
    let probes = || ["/healthz", "/readyz"].map(|path| cluster.controller.get(path).is_some());
    assert_eq!(probes(), [true, false]);

    let crd = cluster.api.create(&Controller::crd());
    eventually(places, || cluster.recorded("db"));
    assert_eq!(probes(), [true, true]);

    cluster.api.delete(&crd, "Background");
    eventually([true, false], probes);
    cluster.api.delete(&pod("db-0"), "Background");
    cluster.run("db", 0..2);
}

#[test]
fn the_charts_crd_is_the_controllers() {
    let in_chart = podwright_tests::read("charts/podwright/files/persistentpodstate-crd.yaml");
    assert_eq!(Controller::crd(), podwright_tests::yaml(&in_chart), "run `make generate`");
}
