//! Sets up each contender of the `peers` benchmark, to act on a namespace of its own.

use std::{collections::BTreeSet, rc::Rc};

use podwright::admiralty::API_VERSION;
use podwright_tests::{
    COMBINED, merged,
    peers::{Peer, admiralty::Admiralty, kruise, others},
    plane::{Api, ControlPlane, Process, Served, chart, eventually},
    yaml_documents,
};
use serde_json::{Value, json};

// Each is a namespace. No recorded Pod mentions them, and `peers.yaml` names two.
pub const NO_WEBHOOK: &str = "lane0";
pub const OURS: &str = "lane1";
const UPSTREAM: &str = "lane2";
const KYVERNO: &str = "lane3";
const ECHO: &str = "lane4";
const OUR_PRIORITY: &str = "lane5";
const IN_PROCESS: &str = "lane6";
const FIXED: &str = "lane7";
const ALL: [&str; 8] = [NO_WEBHOOK, OURS, UPSTREAM, KYVERNO, ECHO, OUR_PRIORITY, IN_PROCESS, FIXED];

pub struct Contender {
    pub name: &'static str,
    pub namespace: &'static str,
    pub edits: Edits,
    pub programs: Vec<(&'static str, Program)>,
}

#[derive(PartialEq)]
pub enum Edits {
    /// Priority, liveness and proxy.
    All,
    Priority,
    Yardstick,
}

pub enum Program {
    Peer(Peer),
    PolicyServer(Rc<Served>),
}

impl Program {
    pub fn process(&self) -> &Process {
        match self {
            Self::Peer(peer) => &peer.process,
            Self::PolicyServer(served) => &served.real.as_ref().unwrap().process,
        }
    }
}

/// The first has no webhook. The next three are podwright and its two rivals for all three edits.
pub fn start(plane: &ControlPlane, pods: &[Value]) -> Vec<Contender> {
    let api = &plane.api;
    api.create(&json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "high"}, "value": 1000}));
    let admiralty = Admiralty::install(plane);
    let accounts: BTreeSet<_> =
        pods.iter().filter_map(|it| it["spec"]["serviceAccountName"].as_str()).collect();
    for namespace in ALL {
        api.create_namespace(
            namespace,
            json!({"theatre-priority-injector": "high", "multicluster-scheduler": "enabled"}),
        );
        for name in accounts.iter().filter(|name| **name != "default") {
            api.create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": namespace, "name": name}}));
        }
    }
    for namespace in [OURS, UPSTREAM] {
        api.create(&json!({"apiVersion": API_VERSION, "kind": "Target", "metadata": {"namespace": namespace, "name": "west"}, "spec": {"self": true}}));
    }

    let upstream = upstream(plane, &admiralty);
    let kyverno = others::kyverno(plane);
    for object in yaml_documents(include_str!("peers.yaml")) {
        // Kyverno checks its policies with a webhook that is not up at once.
        eventually(Ok::<_, String>(()), || api.try_create(&object).map(drop));
    }
    let ours = podwright(plane);
    let yardsticks = Rc::new(yardsticks(plane));
    let server = || vec![("policy-server", Program::PolicyServer(yardsticks.clone()))];
    let contender =
        |name, namespace, edits, programs| Contender { name, namespace, edits, programs };
    vec![
        contender("No webhook", NO_WEBHOOK, Edits::Yardstick, Vec::new()),
        contender("podwright", OURS, Edits::All, ours),
        contender("The three upstream webhooks", UPSTREAM, Edits::All, upstream),
        contender(
            "Kyverno",
            KYVERNO,
            Edits::All,
            vec![("admission controller", Program::Peer(kyverno))],
        ),
        contender(
            "podwright with a fixed finalizer, as in Kyverno's policy",
            FIXED,
            Edits::All,
            server(),
        ),
        contender("The floor: echo in policy-server", ECHO, Edits::Yardstick, server()),
        contender("Priority alone: podwright", OUR_PRIORITY, Edits::Priority, server()),
        contender(
            "Priority alone: MutatingAdmissionPolicy",
            IN_PROCESS,
            Edits::Priority,
            Vec::new(),
        ),
    ]
}

/// The chart, with OpenKruise's edit of the probes so that the results can be compared.
fn podwright(plane: &ControlPlane) -> Vec<(&'static str, Program)> {
    let others: Vec<_> = ALL.into_iter().filter(|it| *it != OURS).collect();
    let served = chart::install(
        plane,
        &json!({"excludedNamespaces": others, "policies": {
            "livenessBackup": {"settings": {"probes": "Remove"}},
            "proxyPod": {"enabled": true}, "persistentPodState": {"enabled": false},
        }}),
    );
    // Kubewarden's controller finds no PolicyServer object, and would delete the webhooks by name.
    let kind = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration"});
    for stored in plane.api.list(&kind).into_iter().map(|it| merged(it, &kind)) {
        if let Some(name) =
            stored["metadata"]["name"].as_str().unwrap().strip_prefix("clusterwide-")
        {
            plane.api.create(&merged(
                kind.clone(),
                &json!({"metadata": {"name": name}, "webhooks": stored["webhooks"]}),
            ));
            plane.api.delete(&stored, "Background");
        }
    }
    vec![
        ("policy-server", Program::PolicyServer(served.into())),
        ("kubewarden-controller", Program::Peer(others::kubewarden_controller(plane))),
    ]
}

/// A second policy server, so that the first holds only what the chart gives it.
fn yardsticks(plane: &ControlPlane) -> Served {
    let only_in = |namespace: &str, module: &str, settings: Value| {
        let spec = json!({"module": format!("registry://{}/{module}:test", chart::REGISTRY), "namespaceSelector": {"matchExpressions": [only(namespace)]}});
        merged(
            Served::policy(COMBINED, settings),
            &json!({"metadata": {"name": namespace}, "spec": spec}),
        )
    };
    let fixed = json!({"finalizers": [format!("multicluster.admiralty.io/{FIXED}-west")]});
    let policies = [
        only_in(ECHO, "yardsticks/echo", json!({})),
        only_in(OUR_PRIORITY, "namespace-priority", json!({})),
        only_in(
            FIXED,
            COMBINED,
            json!({"namespacePriority": {}, "livenessBackup": {}, "proxyPod": fixed}),
        ),
    ];
    Served::start(&plane.api, &plane.kubeconfig, &policies)
}

/// Webhooks run in the order of their configurations' names. These give the order of our policies.
fn upstream(plane: &ControlPlane, admiralty: &Admiralty) -> Vec<(&'static str, Program)> {
    let api = &plane.api;
    let (theatre, injector) = others::theatre(plane);
    api.create(&confined(merged(injector, &json!({"metadata": {"name": "injector"}}))));

    // Admiralty's agent needs port 8080.
    let values = "--set=featureGates=EnhancedLivenessProbe=true,manager.metrics.port=8180";
    kruise::helm(plane, "install", &[values]);
    confine_stored(api, "kruise-mutating-webhook-configuration");
    let kruise = kruise::start(plane, &[]);

    let agent = admiralty.start_agent();
    api.create(&confined(admiralty.webhook(&agent)));
    [("theatre", theatre), ("kruise-manager", kruise), ("Admiralty's agent", agent)]
        .map(|(name, peer)| (name, Program::Peer(peer)))
        .into()
}

fn only(namespace: &str) -> Value {
    json!({"key": "kubernetes.io/metadata.name", "operator": "In", "values": [namespace]})
}

fn confined(mut configuration: Value) -> Value {
    for webhook in configuration["webhooks"].as_array_mut().unwrap() {
        webhook["namespaceSelector"]["matchExpressions"] = json!([only(UPSTREAM)]);
    }
    configuration
}

fn confine_stored(api: &Api, name: &str) {
    let configuration = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration", "metadata": {"name": name}});
    api.patch(&configuration, confined(api.get(&configuration)));
}
