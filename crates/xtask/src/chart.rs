//! The chart's generated files: what it knows of each policy, and the schema of its values.

use podwright::{
    names::{Key, ObjectName},
    policies::{ALL, Combined},
};
use serde_json::{Map, Value, json};

use crate::modules::schema;

/// Helm takes a key with no value to remove the default, which here would turn a part off in silence.
const REQUIRED: [(&str, &str); 5] = [
    (
        "",
        "enabled combined mode kubewarden policies controller guard networkPolicy podMonitor alerts recordingRules",
    ),
    ("/properties/kubewarden", "namespace policyServer serviceAccount"),
    ("/properties/policies", "namespacePriority livenessBackup persistentPodState"),
    ("/properties/controller", "enabled installCRD aggregateRoles replicas"),
    ("/properties/guard", "enabled"),
];

/// `files/policies.json`.
pub fn policies() -> Value {
    let defaults = json!(Combined::all());
    let entries = ALL.iter().map(|policy| {
        let mut entry = json!(policy.reach);
        (entry["key"], entry["module"]) = (policy.key.into(), policy.name.into());
        entry["defaults"] = defaults[policy.key].clone();
        for (index, read) in policy.reach.reads.iter().enumerate() {
            entry["reads"][index]["verbs"] = read.verbs().into();
        }
        entry
    });
    entries.collect()
}

/// `values.schema.json`. Each policy's `settings` is the schema of its Rust type.
pub fn values_schema() -> Value {
    let (flag, text) = (json!({"type": "boolean"}), json!({"type": "string"}));
    let switch = json!({"enum": ["auto", true, false]});
    let name = schema::<ObjectName>();
    let map = json!({"type": "object"});
    let objects = json!({"type": "array", "items": map});
    let strings = json!({"type": "object", "additionalProperties": text});
    let ports = json!({"type": "array", "minItems": 1, "items": {"type": "integer", "minimum": 1, "maximum": 65535}});
    let optional_object = closed(json!({"enabled": flag, "labels": strings}));

    let digest = json!({"type": "string", "pattern": "^(sha256:[0-9a-f]{64})?$"});
    let published =
        ALL.iter().map(|policy| policy.name).chain([Combined::NAME, "podwright-controller"]);
    let mut expression = closed(json!({
        "key": schema::<Key>(),
        "operator": {"enum": ["In", "NotIn", "Exists", "DoesNotExist"]},
        "values": {"type": "array", "items": text},
    }));
    expression["required"] = json!(["key", "operator"]);

    let mut values = closed(json!({
        "enabled": flag,
        "global": map,
        "registry": {"type": "string", "pattern": "^([A-Za-z0-9][-A-Za-z0-9_.:]*(/[a-z0-9][-a-z0-9_.]*)*)?$"},
        "tag": {"type": "string", "pattern": "^([A-Za-z0-9_][-A-Za-z0-9_.]*)?$"},
        "digests": closed(published.map(|name| (name, digest.clone())).collect()),
        "fullnameOverride": {"type": "string", "pattern": "^([a-z]([-a-z0-9]{0,26}[a-z0-9])?)?$"},
        "commonLabels": strings,
        "commonAnnotations": strings,
        "combined": flag,
        "mode": {"enum": ["protect", "monitor"]},
        "excludedNamespaces": {"type": "array", "items": name},
        "namespaceSelector": closed(json!({
            "matchLabels": strings,
            "matchExpressions": {"type": "array", "items": expression},
        })),
        "kubewarden": closed(json!({"namespace": name, "policyServer": name, "serviceAccount": name})),
        "policies": policies_schema(&switch),
        "controller": closed(json!({
            "enabled": switch,
            "installCRD": flag,
            "aggregateRoles": flag,
            "image": text,
            "imagePullSecrets": objects,
            "replicas": {"type": "integer", "minimum": 0},
            "logLevel": text,
            "resources": map,
            "priorityClassName": text,
            "nodeSelector": map,
            "tolerations": objects,
            "affinity": map,
            "topologySpreadConstraints": objects,
            "podLabels": strings,
            "podAnnotations": strings,
            "podSecurityContext": map,
            "securityContext": map,
        })),
        "guard": closed(json!({"enabled": switch, "kubeletCA": text, "kubeletInsecureTLS": flag})),
        "networkPolicy": closed(json!({"enabled": flag, "apiServerPorts": ports, "kubeletPorts": ports, "metricsFrom": objects})),
        "podMonitor": optional_object,
        "alerts": optional_object,
        "recordingRules": optional_object,
    }));
    for (pointer, keys) in REQUIRED {
        if let Some(part) = values.pointer_mut(pointer) {
            part["required"] = keys.split(' ').collect();
        }
    }
    values["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    values
}

fn policies_schema(switch: &Value) -> Value {
    let combined = schema::<Combined>();
    let mut policies = Map::new();
    for (key, settings) in combined["properties"].as_object().into_iter().flatten() {
        let mut policy = closed(json!({"enabled": {"type": "boolean"}, "settings": settings}));
        policy["required"] = json!(["enabled", "settings"]);
        policies.insert(key.clone(), policy);
    }
    let mut policies = Value::from(policies);
    let placement = &mut policies["persistentPodState"]["properties"];
    placement["enabled"] = switch.clone();
    // The controller reads the same list, and needs a version and a resource name too.
    let workload = &mut placement["settings"]["properties"]["workloads"]["items"];
    workload["properties"]["version"] = schema::<ObjectName>();
    workload["properties"]["resource"] = schema::<ObjectName>();
    workload["required"] = json!(["group", "version", "kind", "resource"]);
    closed(policies)
}

fn closed(properties: Value) -> Value {
    json!({"type": "object", "additionalProperties": false, "properties": properties})
}
