//! Made-up Pods, and the cluster in which every policy acts on them.

use serde_json::{Value, json};

use crate::{merged, yaml_documents};

pub const NAMESPACE: &str = "shop";
pub const ELECT: &str = "multicluster.admiralty.io/elect";
pub const MANIFEST: &str = "multicluster.admiralty.io/sourcepod-manifest";
pub const LIVENESS: &str = "apps.kruise.io/using-enhanced-liveness";
pub const BACKUP: &str = "apps.kruise.io/container-probe-context";

/// The AdmissionRequest for the CREATE of `object` in [`NAMESPACE`].
pub fn request(object: Value) -> Value {
    let api_version = object["apiVersion"].as_str().unwrap_or("v1");
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let kind = object["kind"].as_str().unwrap_or("Pod");
    let mut request = json!({
        "uid": "705ab4f5-6393-11e8-b7cc-42010a800002",
        "kind": {"group": group, "version": version, "kind": kind},
        "resource": {"group": group, "version": version, "resource": crate::plane::plural(kind)},
        "namespace": NAMESPACE,
        "operation": "CREATE",
        "userInfo": {"username": "admin", "groups": ["system:authenticated"]},
    });
    request["object"] = object;
    request
}

pub fn review(request: &Value) -> Value {
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
}

/// `pod` with every opt-in, and the name and owner that [`cluster`] has a record for.
pub fn opted_in(pod: Value) -> Value {
    let owner = json!({"apiVersion": "apps.kruise.io/v1beta1", "kind": "StatefulSet", "name": "db", "uid": "1", "controller": true});
    merged(
        pod,
        &json!({"metadata": {"name": "db-0", "annotations": {ELECT: "", LIVENESS: "true"}, "ownerReferences": [owner]}}),
    )
}

pub fn cluster() -> Vec<Value> {
    yaml_documents(include_str!("cluster.yaml"))
}

/// The first object of this kind in [`cluster`].
pub fn usual(kind: &str) -> Value {
    cluster().into_iter().find(|object| object["kind"] == kind).unwrap()
}

/// The PodChaperon that stock Admiralty would post for `pod`, as far as delegate-pod cares.
pub fn chaperon(pod: &Value) -> Value {
    let labels = pod["metadata"]["labels"].as_object().into_iter().flatten();
    let labels: Value = labels
        .map(|(key, value)| {
            (
                format!("multicluster.admiralty.io/{}", key.rsplit('/').next().unwrap()),
                value.clone(),
            )
        })
        .collect();
    json!({
        "apiVersion": "multicluster.admiralty.io/v1alpha1", "kind": "PodChaperon",
        "metadata": {"generateName": "web-", "labels": labels}, "spec": pod["spec"],
    })
}

/// A Pod as the API server sends it, of at least `bytes`. As in real ones, the bulk is small
/// objects, and nearly half is `managedFields`.
pub fn sized(bytes: usize, containers: usize) -> Value {
    let bare = with_variables(containers, 0).to_string().len();
    let per_variable = (with_variables(containers, 1).to_string().len() - bare).max(1);
    with_variables(containers, bytes.saturating_sub(bare).div_ceil(per_variable))
}

fn with_variables(containers: usize, variables: usize) -> Value {
    let names = || (0..variables).map(|index| format!("SETTING_{index:05}"));
    let container = |index| {
        json!({
            "name": format!("app-{index}"), "image": "registry.example/shop/web:1.29.1",
            "env": names().map(|name| json!({"name": name, "value": "backend.shop.svc:8080"})).collect::<Value>(),
            "ports": [{"containerPort": 8080, "protocol": "TCP"}],
            "resources": {"limits": {"memory": "128Mi"}, "requests": {"cpu": "100m", "memory": "64Mi"}},
            "livenessProbe": {"httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"}, "periodSeconds": 10, "failureThreshold": 3},
            "volumeMounts": [{"name": "kube-api-access-x7k2p", "readOnly": true, "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}],
        })
    };
    let owned = |index| {
        let env: Value = names()
            .map(|name| {
                (
                    format!("k:{{\"name\":\"{name}\"}}"),
                    json!({".": {}, "f:name": {}, "f:value": {}}),
                )
            })
            .collect();
        (
            format!("k:{{\"name\":\"app-{index}\"}}"),
            json!({".": {}, "f:env": env, "f:image": {}, "f:livenessProbe": {".": {}, "f:httpGet": {}}}),
        )
    };
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {
            "generateName": "web-7d9f8b6c5-", "namespace": NAMESPACE,
            "labels": {"app": "web", "pod-template-hash": "7d9f8b6c5"},
            "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-7d9f8b6c5", "uid": "2", "controller": true}],
            "managedFields": [{
                "manager": "kube-controller-manager", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1",
                "fieldsV1": {"f:spec": {"f:containers": (0..containers).map(owned).collect::<Value>()}},
            }],
        },
        "spec": {
            "containers": (0..containers).map(container).collect::<Value>(),
            "volumes": [{"name": "kube-api-access-x7k2p", "projected": {"defaultMode": 420, "sources": [{"serviceAccountToken": {"path": "token"}}]}}],
            "tolerations": [{"key": "node.kubernetes.io/not-ready", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}],
            "restartPolicy": "Always", "terminationGracePeriodSeconds": 30, "schedulerName": "default-scheduler",
            "priority": 0, "preemptionPolicy": "PreemptLowerPriority", "securityContext": {},
        },
        "status": {},
    })
}
