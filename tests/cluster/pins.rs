//! `podwright pins`, beside the real controller, StatefulSet controller and scheduler.

use std::{fs, thread, time::Duration};

use podwright_tests::{
    docs,
    plane::{ControlPlane, Controller, eventually, free_port},
    yaml,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::{podwright, sticky::*};

const LATER: &str =
    "The change applies when a Pod is next created. To replace the Pods now, add --evict.\n";

/// StatefulSet `db`, with every Pod on Node `a`.
fn crowded(replicas: u32, patch: Value) -> Sticky {
    let cluster = Sticky::start(&json!({}), |_| {});
    ["b", "c"].iter().for_each(|node| cluster.cordon(node, true));
    cluster.deploy(&stateful_set("db", replicas, patch));
    cluster.cordon("b", false);
    cluster
}

/// The same, once Node `a` has no room for a recreated `db-0`.
fn with_db_0_stuck(replicas: u32) -> Sticky {
    let cluster = crowded(replicas, json!({}));
    cluster.cordon("a", true);
    cluster.api.delete(&pod("db-0"), "Background");
    eventually(["PinnedAndPending"], || cluster.warnings("db-0"));
    cluster
}

/// Runs a command while the test goes on playing the kubelet.
fn with_kubelet(cluster: &Sticky, arguments: &str) -> (i32, String, String) {
    thread::scope(|scope| {
        let kubeconfig = &cluster.plane.kubeconfig;
        let command = scope.spawn(|| podwright(kubeconfig, arguments, ""));
        while !command.is_finished() {
            cluster.places("db").keys().for_each(|name| cluster.try_mark_ready(name));
            thread::sleep(Duration::from_millis(100));
        }
        command.join().unwrap()
    })
}

fn all_on(node: &str, replicas: u32) -> Places {
    (0..replicas).map(|ordinal| (format!("db-{ordinal}"), node.to_owned())).collect()
}

#[test]
fn the_manuals_session_shows_the_real_output() {
    let cluster = with_db_0_stuck(3);

    let examples = docs::blocks("docs/pinning.md", "console cluster");
    assert_eq!(examples.len(), 3);
    for example in examples {
        let (command, output) =
            example.strip_prefix("$ podwright ").unwrap().split_once('\n').unwrap();
        assert_eq!(
            with_kubelet(&cluster, command),
            (0, output.to_owned(), String::new()),
            "{command}"
        );
        eventually(true, || {
            cluster.places("db").keys().for_each(|name| cluster.try_mark_ready(name));
            !command.contains("--evict")
                || cluster.recorded("db").get("db-0").is_some_and(|node| node == "b")
        });
    }
    assert_eq!(cluster.run("db", 0..3), all_on("b", 3));
    eventually(all_on("b", 3), || cluster.recorded("db"));
}

#[test]
fn a_running_pods_record_stays_as_it_was_changed_until_the_pod_is_replaced() {
    let cluster =
        crowded(2, json!({"metadata": {"annotations": {REQUIRED: format!("{ZONE},{HOST}")}}}));
    let pins =
        |arguments: &str| podwright(&cluster.plane.kubeconfig, &format!("pins {arguments}"), "");
    let (from, before) = (format!("from {HOST}=a,{ZONE}=zone-a"), cluster.api.get(&state("db")));
    let failed = |code, error: &str| (code, String::new(), format!("error: {error}\n"));
    for (arguments, expected) in [
        (
            "release --node a -A --evict --dry-run",
            (
                0,
                format!(
                    "release data/db-0 {from} (dry run)\nrelease data/db-1 {from} (dry run)\n\
             evict data/db-0 (1 of 2) (dry run)\nevict data/db-1 (2 of 2) (dry run)\n"
                ),
                String::new(),
            ),
        ),
        (
            "release --zone zone-c -n data",
            (0, String::new(), "No pins found at that place in namespace data.\n".to_owned()),
        ),
        ("--output=table", (0, String::new(), "No pins found in namespace default.\n".to_owned())),
        ("release -n data", failed(2, "name a Pod, or select by --zone, --node or --at")),
        ("move db-0 -n data", failed(2, "say where to move to, as KEY=VALUE")),
        (
            "release db-0 db-7 -n data",
            failed(1, "no pin found for Pod db-7 in namespace data; see `podwright pins`"),
        ),
        ("release db-0 -A", failed(1, "a Pod cannot be named across namespaces; use -n")),
        (
            "move db-0 rack=1 -n data",
            failed(
                1,
                &format!(
                    "cannot move data/db-0: PersistentPodState db pins by {ZONE}, {HOST}, not by rack"
                ),
            ),
        ),
        (
            &format!("move db-0 {ZONE}=zone-x -n data"),
            failed(1, &format!("cannot move data/db-0: no Node has {ZONE}=zone-x")),
        ),
    ] {
        assert_eq!(pins(arguments), expected, "{arguments}");
    }
    assert_eq!(cluster.api.get(&state("db")), before);

    assert_eq!(
        pins("release pod/db-0 -n data"),
        (0, format!("release data/db-0 {from}\n"), LATER.to_owned())
    );
    assert_eq!(
        pins(&format!("move db-1 {ZONE}=zone-c -n data")),
        (0, format!("move data/db-1 {from} to {ZONE}=zone-c\n"), LATER.to_owned())
    );
    // Long enough for the controller to undo it, if it would.
    thread::sleep(Duration::from_secs(2));
    let row = |pod, pin| {
        json!({
            "namespace": "data", "workload": "statefulset/db", "persistentPodState": "db", "pod": pod,
            "pinnedTo": pin, "prefers": {}, "node": "a", "status": "Released", "stuck": false,
        })
    };
    assert_eq!(
        yaml(&pins("-A -o json").1),
        json!({"items": [row("db-0", json!({})), row("db-1", json!({ZONE: "zone-c"}))]})
    );

    cluster.cordon("c", false);
    cluster.api.delete(&pod("db-1"), "Background");
    assert_eq!(cluster.run("db", 0..2)["db-1"], "c");

    // A host name brings its zone along, and an orphan is never evicted.
    eventually(true, || cluster.recorded("db")["db-1"] == "c");
    cluster.api.delete(&stateful_set("db", 2, json!({})), "Orphan");
    eventually(Value::Null, || cluster.api.get(&pod("db-1"))["metadata"]["ownerReferences"].take());
    let said = format!(
        "move data/db-1 from {HOST}=c,{ZONE}=zone-c to {HOST}=b,{ZONE}=zone-b\nleave data/db-1 running: it has no owner to replace it\n"
    );
    assert_eq!(pins(&format!("move db-1 {HOST}=b -n data --evict")), (0, said, String::new()));
}

#[test]
fn a_disruption_budget_stops_an_eviction() {
    let cluster = crowded(1, json!({}));
    let budget = json!({"spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "db"}}}});
    let budget = cluster.api.create(&podwright_tests::merged(
        object("policy/v1", "PodDisruptionBudget", "db"),
        &budget,
    ));
    cluster.api.patch_status(&budget, json!({"observedGeneration": 1, "disruptionsAllowed": 0, "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 1}));
    assert_eq!(with_kubelet(&cluster, "pins release db-0 -n data --evict --timeout 2s"), (
        1,
        format!("release data/db-0 from {ZONE}=zone-a\nevict data/db-0 (1 of 1)\nwait for a PodDisruptionBudget to let data/db-0 go\n"),
        "error: a PodDisruptionBudget still holds data/db-0; the Pods that are left show as Released in `podwright pins`\n".to_owned()
    ));
}

#[test]
fn no_ready_pod_is_evicted_while_another_of_its_workload_is_down() {
    let cluster = with_db_0_stuck(2);
    let running = || cluster.api.get(&pod("db-1"))["metadata"]["uid"].take();
    let before = running();
    assert_eq!(with_kubelet(&cluster, "pins release db-1 -n data --evict --timeout 2s"), (
        1,
        format!("release data/db-1 from {ZONE}=zone-a\nwait for data/db-0 to be Ready again\n"),
        "error: data/db-0 is not Ready again, so no more Pods were evicted; the Pods that are left show as Released in `podwright pins`\n".to_owned()
    ));
    assert_eq!(running(), before);
}

#[test]
fn a_move_that_the_template_rules_out_stops_after_one_pod() {
    let in_zone_a = json!({"spec": {"template": {"spec": {"nodeSelector": {ZONE: "zone-a"}}}}});
    let cluster = crowded(2, in_zone_a);
    let moved = |pod| format!("move data/{pod} from {ZONE}=zone-a to {ZONE}=zone-b\n");
    assert_eq!(
        with_kubelet(&cluster, &format!("pins move --zone zone-a {ZONE}=zone-b -n data --evict")),
        (
            1,
            moved("db-0")
                + &moved("db-1")
                + "evict data/db-0 (1 of 2)\nwait for data/db-0 to be Ready again\n",
            format!(
                "error: data/db-0 did not go to {ZONE}=zone-b, so no more Pods were evicted; if its template rules that place out, change the template\n"
            )
        )
    );
}

#[test]
fn whoever_may_not_change_records_leaves_the_pods_unmarked() {
    let cluster = crowded(1, json!({}));
    let rbac = |kind, rest| {
        podwright_tests::merged(object("rbac.authorization.k8s.io/v1", kind, "tenant"), &rest)
    };
    let rule = json!({"apiGroups": ["", "apps.kruise.io"], "resources": ["pods", "persistentpodstates"], "verbs": ["*"]});
    cluster.api.create(&rbac("Role", json!({"rules": [rule]})));
    let account = json!({"kind": "ServiceAccount", "name": "default", "namespace": "data"});
    cluster.api.create(&rbac(
        "RoleBinding",
        json!({"roleRef": {"kind": "Role", "name": "tenant"}, "subjects": [account]}),
    ));
    let (tenant, before) =
        (cluster.plane.kubeconfig_of("data", "default"), cluster.api.get(&pod("db-0")));
    let refused = (
        1,
        format!("release data/db-0 from {ZONE}=zone-a\n"),
        "error: persistentpodstates.apps.kruise.io \"db\" is forbidden: User \"system:serviceaccount:data:default\" cannot patch resource \
         \"persistentpodstates/status\" in API group \"apps.kruise.io\" in the namespace \"data\"\n".to_owned(),
    );
    eventually(refused, || podwright(&tenant, "pins release db-0 -n data", ""));
    assert_eq!(cluster.api.get(&pod("db-0")), before);
}

#[test]
fn a_round_trip_into_an_empty_cluster_brings_every_pod_back() {
    let (set, saved) = {
        let cluster = crowded(3, json!({}));
        let saved = podwright(&cluster.plane.kubeconfig, "pins save", "");
        assert_eq!((saved.0, &*saved.2), (0, "Saved 3 record(s) in 1 PersistentPodState(s).\n"));
        (stateful_set("db", 3, json!({})), saved.1)
    };
    let cluster = Sticky::start(&json!({}), |_| {});
    let restore = |flags: &str, input: &str| {
        podwright(&cluster.plane.kubeconfig, &format!("pins restore -{flags}"), input)
    };
    let said = |text: &str| (0, format!("{text}\n"), String::new());
    assert_eq!(
        restore("", &saved.replace("\"nodeName\": \"a\"", "\"nodeName\": 1")),
        (2, String::new(), "error: <stdin>:4: cannot restore this object: status.podStates.db-0.nodeName has the wrong type, or is out of range\n".to_owned())
    );
    assert_eq!(
        restore(" --dry-run", &saved),
        said("data/db: created, 3 record(s) restored (dry run)")
    );
    assert_eq!(
        restore("", &format!("\u{feff}{}", saved.replace('\n', "\r\n"))),
        said("data/db: created, 3 record(s) restored")
    );
    assert_eq!(
        restore("", &saved.replace("\"data\"", "\"new\"")),
        said("create namespace new\nnew/db: created, 3 record(s) restored")
    );
    assert_eq!(cluster.deploy(&set), all_on("a", 3));

    let elsewhere = saved.replace("zone-a", "zone-b").replace("\"a\"", "\"b\"");
    assert_eq!(
        restore("", &elsewhere),
        said("data/db: 0 record(s) restored, 3 newer kept; --overwrite replaces those")
    );
    assert_eq!(cluster.recorded("db"), all_on("a", 3));
    assert_eq!(podwright(&cluster.plane.kubeconfig, "pins release db-2 -n data", "").0, 0);
    assert_eq!(
        restore("", &saved),
        said("data/db: 0 record(s) restored, 1 newer kept; --overwrite replaces those")
    );
    assert_eq!(cluster.recorded("db"), all_on("a", 2));
    assert_eq!(restore(" --overwrite", &elsewhere), said("data/db: 3 record(s) restored"));
    all_on("a", 3).keys().for_each(|name| cluster.api.delete(&pod(name), "Background"));
    assert_eq!(cluster.run("db", 0..3), all_on("b", 3));
}

#[test]
fn a_missing_crd_a_missing_right_and_an_unreachable_server_get_one_line_each() {
    let plane = ControlPlane::start();
    let failed = |error: &str| (1, String::new(), format!("error: {error}\n"));
    let empty = r#"{"apiVersion": "v1", "kind": "List", "items": []}"#;
    for command in ["pins", "pins release db-0", "pins save", "pins restore -"] {
        assert_eq!(
            podwright(&plane.kubeconfig, command, empty),
            failed(
                "the cluster has no PersistentPodState CRD; podwright's chart installs it with the controller"
            )
        );
    }
    assert_eq!(
        podwright(&plane.kubeconfig, "status", ""),
        failed("the cluster has no ClusterAdmissionPolicy CRD; install Kubewarden first")
    );

    plane.api.create(&Controller::crd());
    plane.api.create_namespace("data", json!({}));
    let nobody = plane.kubeconfig_of("data", "default");
    let forbidden = |plural: &str, group: &str| {
        failed(&format!(
            "{plural}.{group} is forbidden: User \"system:serviceaccount:data:default\" cannot list resource \"{plural}\" in API group \"{group}\" at the cluster scope"
        ))
    };
    assert_eq!(
        podwright(&nobody, "pins -A", ""),
        forbidden("persistentpodstates", "apps.kruise.io")
    );
    assert_eq!(
        podwright(&nobody, "status", ""),
        forbidden("clusteradmissionpolicies", "policies.kubewarden.io")
    );

    let (mut config, server) = (
        yaml(&fs::read_to_string(&nobody).unwrap()),
        format!("https://127.0.0.1:{}/", free_port()),
    );
    config["clusters"][0]["cluster"]["server"] = server.as_str().into();
    fs::write(&nobody, config.to_string()).unwrap();
    for command in ["pins", "status"] {
        assert_eq!(
            podwright(&nobody, command, ""),
            failed(&format!(
                "cannot reach the API server at {server}: Connection refused (os error 111)"
            ))
        );
    }
}
