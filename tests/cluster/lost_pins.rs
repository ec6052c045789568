//! The events of a cluster's daily life that must cost no pin, and trap no Pod.

use podwright_tests::{items, merged, plane::eventually, read};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::sticky::*;

fn hand_written(name: &str, spec: Value) -> Value {
    let target = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": name});
    let usual =
        json!({"targetRef": target, "requiredPersistentTopology": {"nodeTopologyKeys": [ZONE]}});
    merged(state(name), &json!({"spec": merged(usual, &spec)}))
}

#[test]
fn odd_objects_stop_nothing_and_a_template_moves_its_pods() {
    let mut cluster = Sticky::start(&json!({}), |_| {});
    let api = &cluster.api.clone();
    let misspelt =
        hand_written("typo", json!({"persistentPodStateRetentionPolicy": "whenDeleted"}));
    assert_eq!(
        api.dry_run(&misspelt).unwrap_err(),
        "admission webhook \"clusterwide-podwright.kubewarden.admission\" denied the request: persistent-pod-state: \
         spec.persistentPodStateRetentionPolicy must be WhenScaled or WhenDeleted"
    );
    // Only while no policy answers can such objects be stored.
    cluster.served.take().unwrap().withdraw(api);
    api.create(&hand_written("heavy", json!({"preferredPersistentTopology": [{"weight": 3_000_000_000_u64, "preference": {"nodeTopologyKeys": [ZONE]}}]})));
    api.patch_status(
        &api.create(&hand_written("odd", json!({}))),
        json!({"observedGeneration": 1.000_000_000_1}),
    );
    cluster.serve_again();

    let set = stateful_set("db", 2, json!({}));
    ["b", "c"].iter().for_each(|node| cluster.cordon(node, true));
    cluster.deploy(&set);
    ["b", "c"].iter().for_each(|node| cluster.cordon(node, false));
    eventually([["Unreadable"]; 2], || ["heavy", "odd"].map(|name| cluster.warnings(name)));
    let managers = api.get(&state("db"))["metadata"]["managedFields"].take();
    assert_eq!(
        items(&managers).iter().map(|it| &it["manager"]).collect::<Vec<_>>(),
        ["podwright-controller"; 2]
    );

    let only_c = json!({"nodeSelectorTerms": [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": ["zone-c"]}]}]});
    for (node, constraint) in [
        ("b", json!({"nodeSelector": {ZONE: "zone-b"}})),
        (
            "c",
            json!({"nodeSelector": null, "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": only_c}}}),
        ),
    ] {
        api.patch(&set, json!({"spec": {"template": {"spec": constraint}}}));
        eventually(
            ["db-0", "db-1"]
                .map(|it| (it.to_owned(), node.to_owned()))
                .into_iter()
                .collect::<Places>(),
            || {
                cluster.places("db").keys().for_each(|name| cluster.try_mark_ready(name));
                cluster.recorded("db")
            },
        );
    }
}

#[test]
fn pods_that_are_deleted_right_after_ready_are_all_recorded_and_return() {
    let cluster = Sticky::start(&json!({}), |_| {});
    let api = &cluster.api;
    api.create(&stateful_set("db", 100, json!({})));
    eventually(100, || cluster.places("db").len());
    let places = cluster.places("db");
    // So that only the first Pod of each name is ever Ready.
    ["a", "b", "c"].iter().for_each(|node| cluster.cordon(node, true));
    std::thread::scope(|scope| {
        for lane in 0..10 {
            let names = places.keys().skip(lane).step_by(10);
            scope.spawn(|| {
                for name in names {
                    api.mark_ready(&pod(name));
                    api.delete(&pod(name), "Background");
                }
            });
        }
    });
    eventually(places.clone(), || cluster.recorded("db"));
    eventually(json!(["true", null]), || {
        let metadata = api.get(&state("db"))["metadata"].take();
        json!([metadata["labels"]["podwright.io/large"], metadata["managedFields"]])
    });

    places.keys().for_each(|name| {
        drop(api.send("DELETE", &format!("/api/v1/namespaces/data/pods/{name}"), &Value::Null))
    });
    ["a", "b", "c"].iter().for_each(|node| cluster.cordon(node, false));
    eventually(places, || cluster.places("db"));
}

#[test]
fn records_of_the_first_release_place_the_first_pods_of_a_workload_that_comes_later() {
    let cluster = Sticky::start(&json!({}), |_| {});
    let api = &cluster.api;
    let released: Value = serde_json::from_str(&read("tests/released/cluster.json")).unwrap();
    let of_kind = |kind| items(&released["items"]).iter().filter(move |it| it["kind"] == kind);
    let as_new = |object: &Value| {
        merged(
            object.clone(),
            &json!({"metadata": {"uid": null, "resourceVersion": null, "ownerReferences": null, "managedFields": null}}),
        )
    };
    for state in of_kind("PersistentPodState") {
        api.patch_status(&api.create(&as_new(state)), state["status"].clone());
    }
    of_kind("StatefulSet").for_each(|set| drop(api.create(&as_new(set))));
    assert_eq!(of_kind("PersistentPodState").count(), 2);
    for state in of_kind("PersistentPodState") {
        let (name, set) = (&state["metadata"]["name"], &state["spec"]["targetRef"]["name"]);
        eventually(cluster.recorded(name.as_str().unwrap()), || {
            cluster.places(set.as_str().unwrap())
        });
        assert_eq!(api.get(state)["status"], state["status"]);
    }
}

#[test]
fn past_etcds_limit_the_records_stay_and_an_event_says_why() {
    let cluster = Sticky::start(&json!({}), |_| {});
    let api = &cluster.api;
    let names: Vec<_> = (0..8).map(|ordinal| format!("db-{ordinal}")).collect();
    let annotate = |name: &str, size| {
        api.patch(&pod(name), json!({"metadata": {"annotations": {"blob": "x".repeat(size)}}}))
    };
    let places = cluster.deploy(&stateful_set(
        "db",
        8,
        json!({"metadata": {"annotations": {"kruise.io/persistent-pod-annotations": "blob"}}}),
    ));
    names[1..].iter().for_each(|name| drop(annotate(name, 210_000)));
    eventually(true, || api.get(&state("db")).to_string().len() > 7 * 210_000);

    annotate("db-0", 250_000);
    eventually(true, || cluster.warnings("db").contains(&"TooManyRecords".to_owned()));
    assert_eq!(cluster.recorded("db"), places);
}
