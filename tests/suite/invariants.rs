//! What "lossless" means for each policy. The fuzz targets use this file too.

use serde_json::{Value, json};

/// `pod` without all that the Pod policy `module` may change, at its default keys.
pub fn untouched_by(module: &str, pod: &Value) -> Value {
    let mut pod = pod.clone();
    let (spec, annotation): (&[&str], _) = match module {
        "namespace-priority" => (&["priorityClassName", "priority", "preemptionPolicy"], ""),
        "liveness-backup" => {
            for container in pod
                .pointer_mut("/spec/containers")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten()
            {
                remove(container, &["livenessProbe"]);
            }
            (&[], "apps.kruise.io/container-probe-context")
        }
        "proxy-pod" => {
            remove(&mut pod, &["metadata", "labels", "multicluster.admiralty.io/has-finalizer"]);
            let foreign = |name: &&Value| {
                !name.as_str().is_some_and(|it| it.starts_with("multicluster.admiralty.io/"))
            };
            if let Some(metadata) = pod.get_mut("metadata").filter(|it| it.is_object()) {
                metadata["finalizers"] = metadata["finalizers"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter(foreign)
                    .cloned()
                    .collect();
            }
            (
                &[
                    "nodeSelector",
                    "tolerations",
                    "affinity",
                    "topologySpreadConstraints",
                    "schedulerName",
                    "terminationGracePeriodSeconds",
                ],
                "multicluster.admiralty.io/sourcepod-manifest",
            )
        }
        "persistent-pod-state" => {
            remove(&mut pod, &["spec", "nodeSelector", "zone"]);
            remove(
                &mut pod,
                &[
                    "spec",
                    "affinity",
                    "nodeAffinity",
                    "preferredDuringSchedulingIgnoredDuringExecution",
                ],
            );
            (&[], "kruise.io/injected-persistent-pod-state")
        }
        _ => (&[], ""),
    };
    spec.iter().for_each(|key| remove(&mut pod, &["spec", key]));
    remove(&mut pod, &["metadata", "annotations", annotation]);
    pod
}

/// Also removes the parents that are left empty or are null, as a policy may have made them.
fn remove(value: &mut Value, path: &[&str]) {
    let (Some(members), [key, rest @ ..]) = (value.as_object_mut(), path) else { return };
    if let Some(child) = members.get_mut(*key) {
        remove(child, rest);
        if rest.is_empty() || child.is_null() || *child == json!({}) {
            members.remove(*key);
        }
    }
}
