//! podwright against what a user would pick instead, through one API server.

use std::time::{Duration, Instant};

use podwright_tests::{
    corpus, merged,
    plane::{Api, ControlPlane, eventually},
    pods::{BACKUP, ELECT, LIVENESS, MANIFEST},
    scenario, yaml,
};
use serde_json::{Value, json};

use crate::{
    control_plane::in_parallel,
    peers_setup::{self, Contender, Edits, NO_WEBHOOK},
    timing::{quantile, row, table},
};

const TURNS: usize = 40;
const PODS_IN_A_TURN: usize = 50;
const STORED_PODS: usize = 5_000;

/// Runs `body` as benchmark `name`, in a network namespace of its own.
pub fn isolated(name: &str, needs: &[&str], body: fn()) {
    if scenario::inside().is_some() {
        body();
    } else if let Some(reason) = scenario::unmet(needs) {
        println!("\nNot run: {reason}.");
    } else {
        assert!(scenario::isolated(name).arg(name).status().unwrap().success());
    }
}

pub fn admission() {
    let needs = [
        "kube-apiserver",
        "policy-server",
        "kubewarden-controller",
        "kubewarden/",
        "admiralty-agent",
        "admiralty/",
        "kruise-manager",
        "kruise-chart/",
        "theatre-workloads-manager",
        "theatre/",
        "kyverno",
        "kyverno/",
    ];
    match corpus::folder() {
        Some(_) => isolated("peers", &needs, compare_admission),
        None => println!("\nNot run: PODWRIGHT_TEST_DATA is not set."),
    }
}

fn compare_admission() {
    let plane = ControlPlane::start_with(&[
        "--feature-gates=MutatingAdmissionPolicy=true",
        "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
        "--allow-privileged",
    ]);
    let (small, large): (Vec<_>, Vec<_>) = corpus::recorded()
        .into_iter()
        .map(|(_, pod)| without_native_sidecars(pod))
        .partition(|pod| pod.to_string().len() < 10_000);
    assert!(!small.is_empty() && !large.is_empty(), "PODWRIGHT_TEST_DATA must hold recorded Pods");
    let all = [&small[..], &large].concat();
    let contenders = peers_setup::start(&plane, &all);
    check_edits(&plane.api, &contenders, &all);

    for (size, pods) in [("under", &small), ("over", &large)] {
        let mut samples: Vec<_> = contenders.iter().map(|_| Samples::default()).collect();
        for _ in 0..TURNS {
            for (contender, samples) in contenders.iter().zip(&mut samples) {
                samples.take_turn(&plane, contender, pods);
            }
        }
        report(&format!("{} recorded Pods {size} 10 KB", pods.len()), &contenders, &samples);
    }
    memory(&plane.api, &contenders, &all);
}

/// theatre drops a container's `restartPolicy`, after which the API server refuses the Pod.
fn without_native_sidecars(mut pod: Value) -> Value {
    if let Some(Value::Array(init)) = pod["spec"].get_mut("initContainers") {
        let sidecars = init.extract_if(.., |it| it["restartPolicy"] == "Always");
        let plain: Vec<_> =
            sidecars.map(|it| merged(it, &json!({"restartPolicy": null}))).collect();
        pod["spec"]["containers"].as_array_mut().unwrap().extend(plain);
    }
    pod
}

/// `pod` as a CloneSet would create it in `namespace`, opted in and with a probe to move.
fn opted_in(pod: &Value, namespace: &str) -> Value {
    let owner = json!({"apiVersion": "apps.kruise.io/v1alpha1", "kind": "CloneSet", "name": "web", "uid": "1", "controller": true});
    let mut pod = merged(
        pod.clone(),
        &json!({
            "metadata": {
                "name": "web", "namespace": namespace, "managedFields": null, "ownerReferences": [owner],
                "annotations": {ELECT: "", LIVENESS: "true"},
            },
            "spec": {"priorityClassName": null, "priority": null},
        }),
    );
    let container = pod["spec"]["containers"][0].as_object_mut().unwrap();
    container.entry("livenessProbe").or_insert(json!({"tcpSocket": {"port": 80}}));
    pod
}

/// Each contender's Pods must equal podwright's, or else the Pods with just the priority set.
fn check_edits(api: &Api, contenders: &[Contender], pods: &[Value]) {
    let admitted = |pod, namespace: &str| {
        let text = api.dry_run(&opted_in(pod, namespace))?.to_string();
        let renamed = text.replace(namespace, "contender");
        Ok::<_, String>(comparable(serde_json::from_str(&renamed).unwrap()))
    };
    let priority = json!({"spec": {"priorityClassName": "high", "priority": 1000}});
    for pod in pods {
        let plain = admitted(pod, NO_WEBHOOK).unwrap();
        let all = admitted(pod, peers_setup::OURS).unwrap();
        let made = json!([
            all["spec"]["priority"],
            all["spec"]["schedulerName"],
            all["metadata"]["annotations"][BACKUP].is_array()
        ]);
        assert_eq!(made, json!([1000, "admiralty-proxy", true]));
        for contender in contenders {
            let expected = match contender.edits {
                Edits::All => all.clone(),
                Edits::Priority => merged(plain.clone(), &priority),
                Edits::Yardstick => continue,
            };
            // A webhook takes a moment to come into force.
            eventually(Ok::<_, String>(json!([])), || {
                admitted(pod, contender.namespace).map(|it| json!(json_patch::diff(&expected, &it)))
            });
        }
    }
}

/// `pod` with its two backups opened, and without what the contenders need not agree on.
fn comparable(mut pod: Value) -> Value {
    for key in [MANIFEST, BACKUP] {
        if let Some(saved) = pod["metadata"]["annotations"][key].as_str().map(yaml) {
            pod["metadata"]["annotations"][key] = match key {
                MANIFEST => merged(comparable(saved), &json!({"spec": {"preemptionPolicy": null}})),
                _ => saved,
            };
        }
    }
    // OpenKruise adds a readiness gate to its workloads' Pods.
    merged(
        pod,
        &json!({
            "metadata": {"uid": null, "creationTimestamp": null, "managedFields": null},
            "spec": {"readinessGates": null}, "status": null,
        }),
    )
}

/// Times in ms: the latency of each Pod, and the CPU for one Pod in each turn.
#[derive(Default)]
struct Samples {
    latency: Vec<f64>,
    own_cpu: Vec<f64>,
    api_server_cpu: Vec<f64>,
}

impl Samples {
    fn take_turn(&mut self, plane: &ControlPlane, contender: &Contender, pods: &[Value]) {
        let path = format!("/api/v1/namespaces/{}/pods?dryRun=All", contender.namespace);
        let pods: Vec<_> = pods.iter().map(|pod| opted_in(pod, contender.namespace)).collect();
        let cpu = || {
            let own: Duration = contender.programs.iter().map(|(_, it)| it.process().cpu()).sum();
            [own, plane.api_server().cpu()]
        };
        // The first request brings the programs back into the processor's caches.
        plane.api.text("POST", &path, &pods[0]).unwrap();
        let before = cpu();
        for pod in pods.iter().cycle().take(PODS_IN_A_TURN) {
            let start = Instant::now();
            plane.api.text("POST", &path, pod).unwrap();
            self.latency.push(start.elapsed().as_secs_f64() * 1e3);
        }
        let after = cpu();
        let each = |index: usize| {
            after[index].saturating_sub(before[index]).as_secs_f64() * 1e3 / PODS_IN_A_TURN as f64
        };
        self.own_cpu.push(each(0));
        self.api_server_cpu.push(each(1));
    }

    fn figures(&self) -> [f64; 4] {
        [
            (&self.own_cpu, 0.5),
            (&self.api_server_cpu, 0.5),
            (&self.latency, 0.5),
            (&self.latency, 0.99),
        ]
        .map(|(samples, share)| quantile(samples.clone(), share))
    }
}

/// The first contender has no webhook, and the second is podwright.
fn report(inputs: &str, contenders: &[Contender], samples: &[Samples]) {
    let base = samples[0].figures();
    let added = |samples: &Samples| -> [f64; 4] {
        let figures = samples.figures();
        std::array::from_fn(|index| figures[index] - base[index])
    };
    table(
        &format!(
            "{inputs}. What each contender adds to a Pod CREATE, in ms, and in brackets as a multiple of podwright. \
             With no webhook it takes {:.2} at the median, {:.2} at p99, and {:.2} of the API server's CPU.",
            base[2], base[3], base[1]
        ),
        &["Contender", "Its own CPU", "The API server's CPU", "Median latency", "p99 latency"],
    );
    let ours = added(&samples[1]);
    for (contender, samples) in contenders.iter().zip(samples).skip(1) {
        let cells = added(samples).into_iter().zip(ours);
        row(contender.name, cells.map(|(it, ours)| format!("{it:.2} ({:.1}x)", it / ours)));
    }
}

fn memory(api: &Api, contenders: &[Contender], pods: &[Value]) {
    let counted = &contenders[1..4];
    let measure = || -> Vec<Vec<f64>> {
        let of = |it: &Contender| {
            it.programs.iter().map(|(_, it)| it.process().memory("VmRSS")).collect()
        };
        counted.iter().map(of).collect()
    };
    let empty = measure();
    in_parallel(STORED_PODS, |index| {
        let name = json!({"metadata": {"name": format!("pod-{index}"), "ownerReferences": null}});
        api.create(&merged(opted_in(&pods[index % pods.len()], NO_WEBHOOK), &name));
    });
    std::thread::sleep(Duration::from_secs(10));
    table(
        "Resident memory after those requests, in MB, with one replica of each program. \
         Admiralty's agent also runs beside podwright and Kyverno, for its controllers.",
        &["Contender", "Programs", "In an empty cluster", &format!("With {STORED_PODS} Pods")],
    );
    let sum = |parts: Vec<f64>| {
        let terms: Vec<_> = parts.iter().map(|it| format!("{it:.0}")).collect();
        format!("{:.0} ({})", parts.iter().sum::<f64>(), terms.join(" + "))
    };
    for ((contender, empty), full) in counted.iter().zip(empty).zip(measure()) {
        let names: Vec<_> = contender.programs.iter().map(|(name, _)| *name).collect();
        row(contender.name, [names.join(", "), sum(empty), sum(full)]);
    }
}
