//! The first Pod that a workload's controller would create.

use podwright::{
    kruise,
    names::api_group,
    ordinals::Ordinals,
    yaml::{Yaml, YamlError},
};
use serde_json::json;

use crate::preview::{
    manifest::{Manifest, check_metadata, string, to_value, with_metadata},
    subject::{Origin, Subject},
    workload::{GENERATED, Identity, NO_UID, Workload, label},
};

/// `None` for a kind that makes no Pods.
pub fn pod_of(workload: &Manifest) -> Result<Option<Subject>, YamlError> {
    let Manifest { yaml, api_version, kind, .. } = *workload;
    let template: &[&str] = match (api_group(api_version), kind) {
        ("", "Pod") => {
            let is_stored = check_pod(workload, &[])?.get(&["status", "phase"]).is_some();
            return match is_stored {
                true => workload.running_pod(),
                false => workload.create(workload.to_value(), Origin::Manifest),
            }
            .map(Some);
        }
        ("batch", "CronJob") => &["spec", "jobTemplate", "spec", "template"],
        ("apps", "Deployment" | "ReplicaSet" | "DaemonSet" | "StatefulSet")
        | ("batch", "Job")
        | ("", "ReplicationController")
        | (kruise::GROUP, "CloneSet" | "StatefulSet") => &["spec", "template"],
        _ => return Ok(None),
    };
    let name = workload.name()?;
    let (owner_kind, owner_name) = match kind {
        "Deployment" => ("ReplicaSet", format!("{name}-{GENERATED}")),
        "CronJob" => ("Job", format!("{name}-{GENERATED}")),
        _ => (kind, name.to_owned()),
    };
    let uid = string(yaml, &["metadata", "uid"])?.filter(|_| owner_kind == kind).unwrap_or(NO_UID);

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
        _ => {}
    }
    let identity = (kind == "StatefulSet").then(|| identity(yaml, name)).transpose()?;
    if let Some(identity) = &identity {
        label(&mut pod, "controller-revision-hash", GENERATED);
        if let Some(service) = string(yaml, &["spec", "serviceName"])? {
            pod["spec"]["subdomain"] = service.into();
        }
        identity.give(&mut pod, identity.ordinals.first());
    }

    let members = |path: &[&str]| yaml.get(path).and_then(Yaml::members).unwrap_or_default().iter();
    let annotations = members(&["spec", "jobTemplate", "metadata", "annotations"])
        .chain(members(&["metadata", "annotations"]))
        .map(|(key, value)| (key.to_string(), value.as_str().unwrap_or_default().to_owned()));
    let origin = Origin::Template(Box::new(Workload {
        group: api_group(api_version).to_owned(),
        annotations: annotations.collect(),
        label_keys: members(&["metadata", "labels"]).map(|(key, _)| key.to_string()).collect(),
        identity,
    }));
    workload.create(pod, origin).map(Some)
}

/// The Pod or Pod template at `path`, if it has the shape that the code here relies on.
fn check_pod<'m>(workload: &Manifest<'m>, path: &[&str]) -> Result<&'m Yaml<'m>, YamlError> {
    let full_path = [path, &["spec", "containers"]].concat();
    let (mut yaml, mut pod) = (workload.yaml, workload.yaml);
    for (depth, key) in full_path.iter().enumerate() {
        let missing = || yaml.error(format!("{} is missing", full_path[..=depth].join(".")));
        yaml = yaml.get(&[key]).ok_or_else(missing)?;
        if depth < path.len() {
            pod = yaml;
        }
    }
    yaml.items().ok_or_else(|| yaml.error(format!("{} must be a list", full_path.join("."))))?;
    check_metadata(pod)?;
    Ok(pod)
}

fn identity(set: &Yaml, name: &str) -> Result<Identity, YamlError> {
    let field = |key| set.get(&["spec", key]).map(to_value).unwrap_or_default();
    let ordinals = Ordinals::new(&field("replicas"), &field("ordinals"), &field("reserveOrdinals"));
    let invalid = "spec.replicas, spec.ordinals.start or spec.reserveOrdinals is not valid";
    let templates =
        set.get(&["spec", "volumeClaimTemplates"]).and_then(Yaml::items).unwrap_or_default();
    let claims = templates.iter().filter_map(|it| it.get(&["metadata", "name"])?.as_str());
    Ok(Identity {
        ordinals: ordinals.ok_or_else(|| set.error(invalid))?,
        set: name.to_owned(),
        claims: claims.map(str::to_owned).collect(),
    })
}
