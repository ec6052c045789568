//! The first Pod that a workload's controller would create.

use podwright::{
    kruise,
    names::api_group,
    ordinals::Ordinals,
    yaml::{Node, YamlError},
};
use serde_json::{Value, json};

use super::subject::{Manifest, check_metadata, string, to_value, with_metadata};

/// Stands for a hash, a time or a random suffix that only the cluster can make.
pub const GENERATED: &str = "xxxxx";
pub const NO_UID: &str = "00000000-0000-0000-0000-000000000000";

/// `None` for a kind that makes no Pods.
pub fn pod_of(workload: &Manifest) -> Result<Option<Value>, YamlError> {
    let Manifest { node, api_version, kind, .. } = *workload;
    let template: &[&str] = match (api_group(api_version), kind) {
        ("", "Pod") => return check_pod(workload, &[]).map(|_| Some(workload.to_value())),
        ("batch", "CronJob") => &["spec", "jobTemplate", "spec", "template"],
        ("apps", "Deployment" | "ReplicaSet" | "DaemonSet" | "StatefulSet")
        | ("batch", "Job")
        | (kruise::GROUP, "CloneSet" | "StatefulSet") => &["spec", "template"],
        _ => return Ok(None),
    };
    let name = workload.name()?;
    let (owner_kind, owner_name) = match kind {
        "Deployment" => ("ReplicaSet", format!("{name}-{GENERATED}")),
        "CronJob" => ("Job", format!("{name}-{GENERATED}")),
        _ => (kind, name.to_owned()),
    };
    let uid = string(node, &["metadata", "uid"])?.filter(|_| owner_kind == kind).unwrap_or(NO_UID);

    let mut template = with_metadata(check_pod(workload, template)?);
    let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {
        "generateName": format!("{owner_name}-"),
        "ownerReferences": [{
            "apiVersion": api_version, "kind": owner_kind, "name": owner_name, "uid": uid,
            "controller": true, "blockOwnerDeletion": true,
        }],
    }});
    pod["spec"] = template["spec"].take();
    for key in ["labels", "annotations", "finalizers"] {
        if let Some(value) = template["metadata"].get_mut(key).filter(|it| !it.is_null()) {
            pod["metadata"][key] = value.take();
        }
    }

    match kind {
        "Deployment" => label(&mut pod, "pod-template-hash", GENERATED),
        "Job" | "CronJob" => {
            label(&mut pod, "job-name", &owner_name);
            label(&mut pod, "batch.kubernetes.io/job-name", &owner_name);
        }
        "DaemonSet" | "CloneSet" => label(&mut pod, "controller-revision-hash", GENERATED),
        "StatefulSet" => give_identity(&mut pod, node, name)?,
        _ => {}
    }
    Ok(Some(pod))
}

/// The Pod or Pod template at `path`, if it has the shape that the code here relies on.
fn check_pod<'m>(workload: &Manifest<'m>, path: &[&str]) -> Result<&'m Node<'m>, YamlError> {
    let full_path = [path, &["spec", "containers"]].concat();
    let (mut node, mut pod) = (workload.node, workload.node);
    for (depth, key) in full_path.iter().enumerate() {
        let missing = || node.error(format!("{} is missing", full_path[..=depth].join(".")));
        node = node.get(&[key]).ok_or_else(missing)?;
        if depth < path.len() {
            pod = node;
        }
    }
    node.items().ok_or_else(|| node.error(format!("{} must be a list", full_path.join("."))))?;
    check_metadata(pod)?;
    Ok(pod)
}

fn label(pod: &mut Value, key: &str, value: &str) {
    pod["metadata"]["labels"][key] = value.into();
}

/// A StatefulSet's Pod has an ordinal, a host name and its own claims.
fn give_identity(pod: &mut Value, set: &Node, set_name: &str) -> Result<(), YamlError> {
    let field = |key| set.get(&["spec", key]).map(to_value).unwrap_or_default();
    let ordinals = Ordinals::new(&Value::Null, &field("ordinals"), &field("reserveOrdinals"));
    let ordinal = ordinals
        .ok_or_else(|| set.error("spec.ordinals.start or spec.reserveOrdinals is not valid"))?
        .first();
    let name = format!("{set_name}-{ordinal}");
    label(pod, "controller-revision-hash", GENERATED);
    label(pod, "statefulset.kubernetes.io/pod-name", &name);
    label(pod, "apps.kubernetes.io/pod-index", &ordinal.to_string());
    pod["metadata"]["name"] = name.as_str().into();
    pod["spec"]["hostname"] = name.as_str().into();
    if let Some(service) = string(set, &["spec", "serviceName"])? {
        pod["spec"]["subdomain"] = service.into();
    }

    let templates =
        set.get(&["spec", "volumeClaimTemplates"]).and_then(Node::items).unwrap_or_default();
    let claims: Vec<_> =
        templates.iter().filter_map(|it| it.get(&["metadata", "name"])?.as_str()).collect();
    if !claims.is_empty() {
        let claimed = claims.iter().map(|claim| json!({"name": claim, "persistentVolumeClaim": {"claimName": format!("{claim}-{name}")}}));
        let own = pod["spec"]["volumes"].as_array().into_iter().flatten();
        let own = own.filter(|volume| !claims.iter().any(|claim| volume["name"] == *claim));
        pod["spec"]["volumes"] = claimed.chain(own.cloned()).collect();
    }
    Ok(())
}
