//! A cluster with the chart, the controller, the real StatefulSet controller and scheduler, and
//! a Node in each of three zones. The test plays the kubelet.

use std::collections::BTreeMap;

use podwright_tests::{
    merged,
    plane::{Api, ControlPlane, Controller, Served, chart, eventually},
};
use serde_json::{Value, json};

pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const HOST: &str = "kubernetes.io/hostname";
pub const GENERATE: &str = "kruise.io/auto-generate-persistent-pod-state";
pub const REQUIRED: &str = "kruise.io/required-persistent-topology";

/// From Pod name to Node name.
pub type Places = BTreeMap<String, String>;

pub struct Sticky {
    pub controller: Controller,
    pub served: Option<Served>,
    pub api: Api,
    pub plane: ControlPlane,
}

impl Sticky {
    /// `before` runs before the chart is installed.
    pub fn start(values: &Value, before: impl FnOnce(&Api)) -> Self {
        let mut plane = ControlPlane::start();
        let api = plane.api.clone();
        api.create_namespace("data", json!({}));
        for zone in ["a", "b", "c"] {
            api.create_node(zone, &format!("zone-{zone}"));
        }
        before(&api);
        let served = Some(chart::install(&plane, values));
        // Late, so that the garbage collector finds every CRD at once.
        plane.start_controller_manager();
        plane.start_scheduler();
        Self { controller: chart::controller(&plane), served, api, plane }
    }

    /// Waits for exactly these Pods of `set` to be scheduled, and makes them Ready.
    pub fn run(&self, set: &str, ordinals: impl IntoIterator<Item = u32>) -> Places {
        let names: Vec<_> = ordinals.into_iter().map(|n| format!("{set}-{n}")).collect();
        eventually(names.clone(), || self.places(set).into_keys().collect::<Vec<_>>());
        names.iter().for_each(|name| self.api.mark_ready(&pod(name)));
        self.places(set)
    }

    /// Where the Pods of `set` are. It also ends the graceful deletions, as a kubelet would.
    pub fn places(&self, set: &str) -> Places {
        let mut places = Places::new();
        for found in self.api.list(&pod("")) {
            let name = found["metadata"]["name"].as_str().unwrap();
            if found["metadata"]["deletionTimestamp"].is_string() {
                let only_this = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": found["metadata"]["uid"]}});
                let _ = self.api.send(
                    "DELETE",
                    &format!("/api/v1/namespaces/data/pods/{name}"),
                    &only_this,
                );
            } else if let Some(node) =
                found["spec"]["nodeName"].as_str().filter(|_| name.starts_with(&format!("{set}-")))
            {
                places.insert(name.to_owned(), node.to_owned());
            }
        }
        places
    }

    pub fn recorded(&self, name: &str) -> Places {
        let records = self.api.get(&state(name))["status"]["podStates"].take();
        let records = records.as_object().into_iter().flatten();
        records
            .map(|(pod, record)| {
                (pod.clone(), record["nodeName"].as_str().unwrap_or_default().to_owned())
            })
            .collect()
    }

    /// Creates a StatefulSet, runs its Pods, and waits for their records.
    pub fn deploy(&self, set: &Value) -> Places {
        self.api.create(set);
        let name = set["metadata"]["name"].as_str().unwrap();
        let places = self.run(name, 0..set["spec"]["replicas"].as_u64().unwrap() as u32);
        eventually(places.clone(), || self.recorded(name));
        places
    }

    /// The reasons of the Warning Events that the controller emitted about `name`.
    pub fn warnings(&self, name: &str) -> Vec<String> {
        let events = self.api.list(&object("events.k8s.io/v1", "Event", ""));
        let ours = events.iter().filter(|it| {
            it["reportingController"] == "podwright-controller" && it["regarding"]["name"] == name
        });
        ours.map(|it| it["reason"].as_str().unwrap().to_owned()).collect()
    }

    pub fn serve_again(&mut self) {
        let like =
            json!({"apiVersion": "policies.kubewarden.io/v1", "kind": "ClusterAdmissionPolicy"});
        self.served = Some(chart::serve(&self.plane, &self.api.list(&like)));
    }

    /// For a Pod that may be replaced at any moment.
    pub fn try_mark_ready(&self, name: &str) {
        let found = self.api.get(&pod(name));
        let ready = json!({
            "metadata": {"resourceVersion": found["metadata"]["resourceVersion"]},
            "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
        });
        if found["spec"]["nodeName"].is_string() {
            let _ = self.api.send(
                "PATCH",
                &format!("/api/v1/namespaces/data/pods/{name}/status"),
                &ready,
            );
        }
    }

    pub fn cordon(&self, node: &str, is_cordoned: bool) {
        self.api.patch(&self::node(node), json!({"spec": {"unschedulable": is_cordoned}}));
    }
}

pub fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "data"}})
}

pub fn pod(name: &str) -> Value {
    object("v1", "Pod", name)
}

pub fn state(name: &str) -> Value {
    object("apps.kruise.io/v1alpha1", "PersistentPodState", name)
}

pub fn node(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}})
}

/// A StatefulSet that asks for its zones to persist, after a merge patch.
pub fn stateful_set(name: &str, replicas: u32, patch: Value) -> Value {
    let set = merged(
        object("apps/v1", "StatefulSet", name),
        &json!({
            "metadata": {"annotations": {GENERATE: "true", REQUIRED: ZONE}},
            "spec": {
                "replicas": replicas, "podManagementPolicy": "Parallel", "serviceName": name, "selector": {"matchLabels": {"app": name}},
                "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "app", "image": "app"}]}},
            },
        }),
    );
    merged(set, &patch)
}

pub fn only(places: &Places, pods: &[&str]) -> Places {
    pods.iter().map(|&pod| (pod.to_owned(), places[pod].clone())).collect()
}
