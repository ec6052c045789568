//! The chart's `values.schema.json`. Each policy's `settings` is the schema of its Rust type.

use podwright::{names::ObjectName, policies::Combined};
use serde_json::{Map, Value, json};

use crate::modules::schema;

pub fn values_schema() -> Value {
    let (flag, text) = (json!({"type": "boolean"}), json!({"type": "string"}));
    let name = schema::<ObjectName>();
    let (map, list) = (json!({"type": "object"}), json!({"type": "array"}));

    let combined = schema::<Combined>();
    let mut policies = Map::new();
    for (key, settings) in combined["properties"].as_object().into_iter().flatten() {
        let mut policy = closed(json!({"enabled": flag, "settings": settings}));
        policy["required"] = json!(["enabled", "settings"]);
        policies.insert(key.clone(), policy);
    }
    // The controller reads the same list, and needs a version and a resource name too.
    let workload = "/persistentPodState/properties/settings/properties/workloads/items";
    let mut policies = Value::from(policies);
    if let Some(workload) = policies.pointer_mut(workload) {
        workload["properties"]["version"] = name.clone();
        workload["properties"]["resource"] = name.clone();
        workload["required"] = json!(["group", "version", "kind", "resource"]);
    }

    let mut values = closed(json!({
        "global": map,
        "registry": {"type": "string", "pattern": "^([A-Za-z0-9][-A-Za-z0-9_.:]*(/[a-z0-9][-a-z0-9_.]*)*)?$"},
        "tag": {"type": "string", "pattern": "^([A-Za-z0-9_][-A-Za-z0-9_.]*)?$"},
        "combined": flag,
        "mode": {"enum": ["protect", "monitor"]},
        "excludedNamespaces": {"type": "array", "items": name},
        "kubewarden": closed(json!({"namespace": name, "policyServer": name, "serviceAccount": name})),
        "policies": closed(policies),
        "controller": closed(json!({
            "enabled": {"enum": ["auto", true, false]},
            "installCRD": flag,
            "image": text,
            "imagePullSecrets": list,
            "resources": map,
            "nodeSelector": map,
            "tolerations": list,
        })),
        "recordingRules": closed(json!({"enabled": flag, "labels": map})),
    }));
    values["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    values
}

fn closed(properties: Value) -> Value {
    json!({"type": "object", "additionalProperties": false, "properties": properties})
}
