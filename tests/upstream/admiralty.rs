//! Admiralty's agents and schedulers, in a source and a target cluster.

use base64::{Engine, prelude::BASE64_STANDARD};
use podwright::admiralty::API_VERSION;
use podwright_tests::{
    items, merged,
    peers::{Peer, admiralty::Admiralty},
    plane::eventually,
    pods::{ELECT, MANIFEST},
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::cluster::{Cluster, Podwright, name_of, named, workload};

const FINALIZER: &str = "multicluster.admiralty.io/shop-west";

/// The source has Target `west`, and no stock webhook. The target has Nodes `a` and `b`.
struct Pair {
    agent: Peer,
    _running: ([Peer; 3], [Podwright; 2]),
    stock_webhook: Value,
    source: Cluster,
    target: Cluster,
}

impl Pair {
    fn start(proxy_settings: Value) -> Self {
        let source = Cluster::start(json!({"multicluster-scheduler": "enabled"}), &[]);
        let target = Cluster::start(json!({}), &["a", "b"]);
        let [here, there] = [&source, &target].map(|it| Admiralty::install(&it.plane));
        let api = &source.plane.api;
        let kubeconfig = BASE64_STANDARD.encode(std::fs::read(&target.plane.kubeconfig).unwrap());
        api.create(&merged(
            named("v1", "Secret", "west"),
            &json!({"data": {"config": kubeconfig}}),
        ));
        api.create(&remote_target("west"));

        let agent = here.start_agent();
        let peers = [
            there.start_second_agent(),
            here.start_scheduler("proxy"),
            there.start_scheduler("candidate"),
        ];
        let ours = [
            source.deploy(json!({"policies": {"proxyPod": {"enabled": true, "settings": proxy_settings}}})),
            target.deploy(json!({"policies": {"delegatePod": {"enabled": true}, "persistentPodState": {"enabled": false}}})),
        ];
        let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "admiralty-shop-west"}});
        eventually(json!("2k"), || api.get(&node)["status"]["allocatable"]["pods"].take());
        // The node lifecycle controller would do this.
        let mut taints = items(&api.get(&node)["spec"]["taints"]).to_vec();
        taints.retain(|taint| taint["key"] != "node.kubernetes.io/not-ready");
        api.patch(&node, json!({"spec": {"taints": taints}}));
        let stock_webhook = here.webhook(&agent);
        Self { agent, _running: (peers, ours), stock_webhook, source, target }
    }

    /// Waits until `count` proxies report that their delegates run, and gives both.
    #[track_caller]
    fn running(&self, count: usize) -> [Vec<Value>; 2] {
        let delegates = self.target.running(count);
        [self.source.running(count), delegates]
    }

    /// Deletes `object`, and waits until no proxy, chaperon or delegate is left.
    #[track_caller]
    fn delete(&self, object: &Value) {
        self.source.plane.api.delete(object, "Background");
        eventually([0; 3], || {
            [self.source.pods(), self.target.all(API_VERSION, "PodChaperon"), self.target.pods()]
                .map(|left| left.len())
        });
    }
}

fn remote_target(name: &str) -> Value {
    merged(
        named(API_VERSION, "Target", name),
        &json!({"spec": {"kubeconfigSecret": {"name": name}}}),
    )
}

fn elected(api_version: &str, kind: &str, spec: Value) -> Value {
    let template = json!({"metadata": {"annotations": {ELECT: ""}}, "spec": spec});
    workload(api_version, kind, "web", json!({"spec": {"template": template}}))
}

fn elected_pod(spec: Value) -> Value {
    merged(elected("v1", "Pod", spec)["spec"]["template"].take(), &named("v1", "Pod", "web"))
}

fn newer_fields() -> Value {
    json!({"resources": {"limits": {"cpu": "1"}}, "securityContext": {"supplementalGroupsPolicy": "Strict"}})
}

pub fn workloads_run_in_the_target_and_leave_nothing_behind() {
    let pair = Pair::start(json!({}));
    let api = &pair.source.plane.api;

    // Both prefer Node a, so only a working anti-affinity parts them.
    let affinity = json!({"affinity": {
        "nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [
            {"weight": 100, "preference": {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["a"]}]}}]},
        "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
            {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "web"}}}]},
    }});
    let deployment =
        api.create(&elected("apps/v1", "Deployment", merged(affinity, &newer_fields())));
    let [proxies, delegates] = pair.running(2);
    let mut nodes: Vec<_> =
        delegates.iter().map(|it| it["spec"]["nodeName"].as_str().unwrap()).collect();
    nodes.sort();
    assert_eq!(nodes, ["a", "b"]);
    for proxy in proxies {
        assert_eq!(
            json!([proxy["spec"]["nodeName"], proxy["metadata"]["finalizers"]]),
            json!(["admiralty-shop-west", [FINALIZER]])
        );
    }
    eventually(json!(2), || api.get(&deployment)["status"]["readyReplicas"].take());
    pair.delete(&deployment);

    let job = elected("batch/v1", "Job", json!({"restartPolicy": "Never"}));
    let job = api.create(&merged(job, &json!({"spec": {"replicas": null, "selector": null}})));
    let [_, delegates] = pair.running(1);
    pair.target.plane.api.patch_status(&delegates[0], json!({"phase": "Succeeded"}));
    eventually(json!(1), || api.get(&job)["status"]["succeeded"].take());
    pair.delete(&job);
}

pub fn gates_pins_and_the_stock_webhook_upset_nothing() {
    let pair = Pair::start(json!({}));
    let api = &pair.source.plane.api;

    // Admiralty cannot load this Target, which has no Secret, and removes its finalizer.
    api.create(&remote_target("east"));
    let pod = elected_pod(json!({"schedulingGates": [{"name": "example.com/hold"}]}));
    eventually(json!(["multicluster.admiralty.io/shop-east", FINALIZER]), || {
        api.dry_run(&pod).unwrap()["metadata"]["finalizers"].take()
    });
    api.create(&pod);
    eventually(json!([FINALIZER]), || api.get(&pod)["metadata"]["finalizers"].take());
    api.patch(&pod, json!({"spec": {"schedulingGates": null}}));
    pair.running(1);
    pair.delete(&pod);

    // Admiralty replaces a proxy's annotations by its delegate's, so the pin's annotation goes.
    let key = "multicluster.admiralty.io/target-name";
    let set = merged(
        elected("apps/v1", "StatefulSet", json!({})),
        &json!({"spec": {"replicas": 1}, "metadata": {"annotations": {
            "kruise.io/auto-generate-persistent-pod-state": "true", "kruise.io/required-persistent-topology": key,
        }}}),
    );
    api.create(&set);
    let [first, _] = pair.running(1);
    let state = named("apps.kruise.io/v1alpha1", "PersistentPodState", "web");
    let records = || api.get(&state)["status"]["podStates"].take();
    let recorded =
        json!({"web-0": {"nodeName": "admiralty-shop-west", "nodeTopologyLabels": {key: "west"}}});
    eventually(recorded.clone(), records);
    api.delete(&first[0], "Background");
    eventually(json!(["west", "Running"]), || {
        pair.target.pods();
        let proxy = api.get(&first[0]);
        json!([proxy["spec"]["nodeSelector"][key], proxy["status"]["phase"]])
    });
    let [proxies, delegates] = pair.running(1);
    let annotations = proxies[0]["metadata"]["annotations"].as_object().unwrap();
    assert_eq!(annotations.keys().collect::<Vec<_>>(), [ELECT, MANIFEST]);
    assert_eq!(delegates[0]["spec"]["nodeSelector"], Value::Null);
    // No loop: neither Admiralty nor our controller writes again.
    std::thread::sleep(std::time::Duration::from_secs(5));
    assert_eq!((&api.get(&proxies[0]), records()), (&proxies[0], recorded));
    pair.delete(&set);

    // While the two webhooks overlap, whichever runs second keeps the first one's manifest.
    for (name, first_line) in [("admiralty", "apiVersion: v1"), ("multicluster", "{")] {
        let stock =
            api.create(&merged(pair.stock_webhook.clone(), &json!({"metadata": {"name": name}})));
        let pod = elected_pod(json!({"nodeSelector": {"kubernetes.io/hostname": "b"}}));
        // Only the stock webhook leaves out the Target that Admiralty did not load.
        eventually((true, 1 + usize::from(name == "admiralty")), || {
            let metadata = api.dry_run(&pod).unwrap()["metadata"].take();
            let manifest = metadata["annotations"][MANIFEST].as_str().unwrap();
            (manifest.starts_with(first_line), items(&metadata["finalizers"]).len())
        });
        api.create(&pod);
        assert_eq!(pair.running(1)[1][0]["spec"]["nodeName"], "b", "{}", name_of(&stock));
        pair.delete(&pod);
        api.delete(&stock, "Background");
    }
}

/// Why proxy-pod removes such fields by default.
pub fn a_kept_newer_field_leaves_the_proxy_terminating() {
    let pair = Pair::start(json!({"keepNewerFields": true}));
    let api = &pair.source.plane.api;
    let pod = api.create(&elected_pod(newer_fields()));
    pair.target.running(1);
    api.delete(&pod, "Background");
    eventually((0, true), || {
        (
            pair.target.pods().len(),
            pair.agent.process.log().contains("pod updates may not change fields"),
        )
    });
    assert_eq!(api.get(&pod)["metadata"]["finalizers"], json!([FINALIZER]));
}
