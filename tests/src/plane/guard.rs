//! The guard, as the chart runs it.

use serde_json::{Value, json};

use super::{Api, ControlPlane, Controller, chart};
use crate::items;

/// Creates the chart's accounts and rights, and none of its policies or CRDs.
pub fn grant(plane: &ControlPlane) {
    plane.api.create_namespace("podwright", json!({}));
    let objects = chart::render(&json!({}), &[]);
    for kind in ["ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"] {
        chart::of_kind(&objects, kind).iter().for_each(|it| drop(plane.api.create(it)));
    }
}

/// With the account and the flags of the chart's Deployment. A flag in `changes` replaces its own.
pub fn start(plane: &ControlPlane, changes: &[&str]) -> Controller {
    let deployments = chart::of_kind(&chart::render(&json!({}), &[]), "Deployment");
    let guard = deployments.iter().find(|it| it["metadata"]["name"] == "podwright-guard").unwrap();
    let pod = &guard["spec"]["template"]["spec"];
    let name = |flag: &str| flag.split('=').next().unwrap().to_owned();
    let is_kept =
        |flag: &&str| changes.iter().chain(&["--listen"]).all(|it| name(it) != name(flag));
    let flags = items(&pod["containers"][0]["args"]).iter().map(|it| it.as_str().unwrap());
    let flags: Vec<_> = flags.filter(is_kept).chain(changes.iter().copied()).collect();
    let account = pod["serviceAccountName"].as_str().unwrap();
    Controller::start(&plane.kubeconfig_of("podwright", account), &flags).when_ready()
}

/// What the guard says of the kubelets in its Lease.
pub fn report(api: &Api) -> Value {
    let lease = api.get(&json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"namespace": "podwright", "name": "podwright-guard"}}));
    let text = lease["metadata"]["annotations"]["podwright.io/kubelets"].as_str();
    text.map_or(Value::Null, |text| serde_json::from_str(text).unwrap())
}

/// The guard's Events in a namespace, oldest first: the object's name, the reason and the text.
pub fn events(api: &Api, namespace: &str) -> Vec<[String; 3]> {
    let mut events = api.list(&json!({"apiVersion": "events.k8s.io/v1", "kind": "Event", "metadata": {"namespace": namespace}}));
    events.retain(|it| it["reportingController"] == "podwright-controller");
    events.sort_by_key(|it| it["eventTime"].to_string());
    let texts = |it: &Value| {
        [&it["regarding"]["name"], &it["reason"], &it["note"]]
            .map(|it| it.as_str().unwrap().to_owned())
    };
    events.iter().map(texts).collect()
}

/// The samples of one of the guard's metrics, without its name.
pub fn samples(guard: &Controller, metric: &str) -> Vec<String> {
    let (text, name) = (guard.get("/metrics").unwrap(), format!("podwright_controller_{metric}"));
    text.lines().filter_map(|line| Some(line.strip_prefix(&name)?.trim().to_owned())).collect()
}
