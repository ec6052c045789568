//! Which Pods the guard replaces, and which it does not.

use std::thread;

use podwright_tests::plane::{Kubelet, chart, eventually, guard};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::app::{App, SERVE, THRESHOLD, cluster, http, name, probe, server, signal, uid};

fn exec(script: &str) -> Value {
    json!({"exec": {"command": ["sh", "-c", script]}})
}

pub fn a_hung_replica_is_replaced_promptly_whatever_its_probe() {
    const PERIOD: u64 = 3;
    let (_served, kubelet) = cluster(600);
    let (api, guard) = (&kubelet.plane.api, guard::start(&kubelet.plane, &[]));
    let probed = |handler| server(json!({"livenessProbe": probe(handler, PERIOD)}));
    let sidecar =
        server(json!({"restartPolicy": "Always", "livenessProbe": probe(http(), PERIOD)}));
    let main = server(json!({"name": "main", "command": null, "livenessProbe": null}));
    let apps = [
        (App::of(api, "http", 3, probed(http())), "STOP"),
        (App::of(api, "tcp", 2, probed(json!({"tcpSocket": {"port": 8080}}))), "KILL"),
        (App::of(api, "exec", 2, probed(exec("wget -q -O - http://127.0.0.1:8080/ok"))), "KILL"),
        (
            App::new(
                api,
                "sidecar",
                2,
                json!({"spec": {"template": {"spec": {"initContainers": [sidecar], "containers": [main]}}}}),
            ),
            "STOP",
        ),
    ];
    let started = apps.each_ref().map(|(app, _)| app.when_up());

    let hang_one = |app: &App, how, pods: &[Value]| {
        let (hung, others) = pods.split_first().unwrap();
        let (before, mut failures) = (app.probes(hung, "failed"), 0);
        signal(hung, how);
        eventually(others.iter().map(uid).collect::<Vec<_>>(), || {
            failures = failures.max(app.probes(hung, "failed").saturating_sub(before));
            app.untouched(pods)
        });
        // The kubelet alone acts at the threshold. Two periods and 2 s later is before the third
        // failure after that.
        assert!(
            (THRESHOLD..THRESHOLD + 3).contains(&failures),
            "{}: {failures} failures",
            app.name
        );
        app.when_up();
        assert_eq!(app.untouched(pods), others.iter().map(uid).collect::<Vec<_>>());
        assert_eq!(
            app.events("PodEvicted"),
            [format!("Evicted Pod {}, which fails its liveness probe", name(hung))]
        );
    };
    thread::scope(|scope| {
        for ((app, how), pods) in apps.iter().zip(&started) {
            scope.spawn(|| hang_one(app, *how, pods));
        }
    });
    assert_eq!(guard::samples(&guard, "evictions_total"), [r#"{result="evicted"} 4"#]);
    let ledgers = "/apis/coordination.k8s.io/v1/namespaces/podwright/leases?labelSelector=podwright.io/ledger";
    eventually(json!([]), || api.send("GET", ledgers, &Value::Null).unwrap()["items"].take());
}

pub fn a_pinned_pod_is_replaced_in_its_place() {
    let (_served, kubelet) = cluster(600);
    let (api, zone) = (&kubelet.plane.api, "topology.kubernetes.io/zone");
    let _jobs = (guard::start(&kubelet.plane, &[]), chart::controller(&kubelet.plane));
    let elsewhere = json!({"weight": 100, "preference": {"matchExpressions": [{"key": zone, "operator": "In", "values": ["other"]}]}});
    let app = App::new(
        api,
        "db",
        2,
        json!({
            "kind": "StatefulSet",
            "metadata": {"annotations": {"kruise.io/auto-generate-persistent-pod-state": "true", "kruise.io/required-persistent-topology": zone}},
            "spec": {"template": {"spec": {"affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [elsewhere]}}}}},
        }),
    );
    let pods = app.when_up();
    let state = json!({"apiVersion": "apps.kruise.io/v1alpha1", "kind": "PersistentPodState", "metadata": {"namespace": "db", "name": "db"}});
    eventually(Kubelet::NODE, || api.get(&state)["status"]["podStates"]["db-1"]["nodeName"].take());
    api.create_node("preferred", "other");

    pods.iter().for_each(|pod| signal(pod, "STOP"));
    eventually([""; 0], || app.untouched(&pods));
    let place =
        |pod: &Value| json!([name(pod), pod["spec"]["nodeName"], pod["spec"]["nodeSelector"]]);
    let names = ["db-0", "db-1"];
    assert_eq!(
        app.when_up().iter().map(place).collect::<Vec<_>>(),
        names.map(|name| json!([name, Kubelet::NODE, {zone: Kubelet::ZONE}]))
    );
    assert_eq!(
        app.events("PodEvicted"),
        names.map(|name| format!("Evicted Pod {name}, which fails its liveness probe"))
    );
}

pub fn brief_failures_a_slow_start_and_a_kubelet_restart_evict_nothing() {
    let (_served, mut kubelet) = cluster(600);
    let (api, guard) = (&kubelet.plane.api.clone(), guard::start(&kubelet.plane, &[]));
    let mut third_passes = probe(exec("echo >>/count; test $(($(wc -l </count) % 3)) = 0"), 1);
    third_passes["timeoutSeconds"] = 30.into();
    let slow = json!({
        "command": ["sh", "-c", format!("sleep 15; {SERVE}")],
        "startupProbe": {"tcpSocket": {"port": 8080}, "periodSeconds": 1, "failureThreshold": 100},
    });
    let apps = [
        App::of(api, "flaky", 1, server(json!({"livenessProbe": third_passes}))),
        App::of(api, "slow", 1, server(slow)),
        App::of(api, "well", 2, server(json!({}))),
    ];
    let started = apps.each_ref().map(App::when_up);
    let failures = || apps[0].probes(&started[0][0], "failed");
    eventually(true, || failures() >= 4 * THRESHOLD);
    kubelet.restart();
    eventually(true, || (1..4 * THRESHOLD).contains(&failures()));
    eventually(true, || failures() >= 4 * THRESHOLD);

    eventually(json!({"read": 1, "unreadable": 0, "example": null}), || guard::report(api));
    assert_eq!(guard::samples(&guard, "held_pods"), ["4"]);
    for (app, pods) in apps.iter().zip(&started) {
        assert_eq!(app.untouched(pods), pods.iter().map(uid).collect::<Vec<_>>());
        assert_eq!(guard::events(api, app.name), Vec::<[String; 3]>::new());
    }
}
