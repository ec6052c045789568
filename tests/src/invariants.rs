//! What must hold for any object that a module admits.

use serde_json::{Value, json};

use crate::{items, pods};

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
            (&[], pods::BACKUP)
        }
        "proxy-pod" => {
            remove(&mut pod, &["metadata", "labels", "multicluster.admiralty.io/has-finalizer"]);
            let foreign = |name: &&Value| {
                !name.as_str().is_some_and(|it| it.starts_with("multicluster.admiralty.io/"))
            };
            if let Some(metadata) = pod.get_mut("metadata").filter(|it| it.is_object()) {
                metadata["finalizers"] =
                    items(&metadata["finalizers"]).iter().filter(foreign).cloned().collect();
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
                pods::MANIFEST,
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
