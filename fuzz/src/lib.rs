//! What the fuzz targets check of the combined policy.

#[path = "../../tests/suite/invariants.rs"]
pub mod invariants;

use std::sync::LazyLock;

use podwright::{
    admission::wapc,
    cluster::{Cluster, Query, Select, Snapshot},
    policies::Combined,
    yaml::Documents,
};
use serde_json::{Value, json};

static CLUSTER: LazyLock<Snapshot> = LazyLock::new(|| {
    let mut cluster = Snapshot::default();
    for object in Documents::in_file(include_str!("../../tests/src/cluster.yaml")) {
        cluster.insert(object.unwrap().to_json(), "shop").unwrap();
    }
    cluster
});

fn host_call(_: &str, _: &str, payload: &[u8]) -> Result<Vec<u8>, String> {
    let read: Value = serde_json::from_slice(payload).unwrap();
    let text = |key| read[key].as_str();
    let (api_version, kind) = text("api_version").zip(text("kind")).ok_or("a log line")?;
    let select = text("name").map_or(Select::All, Select::Fresh);
    CLUSTER
        .read(&Query { api_version, kind, namespace: text("namespace"), fields: &[], select })
        .map_err(|error| format!("{error:?}"))
}

pub fn reply_to(payload: &[u8]) -> Vec<u8> {
    wapc::validate::<Combined>(payload, &host_call)
}

/// The changed object, if any. The reply must be valid, and the change must be final.
pub fn admit(request: &Value, settings: &Value) -> Option<Value> {
    let once = |request: &Value| {
        let payload = json!({"request": request, "settings": settings}).to_string();
        let reply: Value = serde_json::from_slice(&reply_to(payload.as_bytes())).unwrap();
        assert_eq!(reply["accepted"].as_bool().unwrap(), reply["message"].is_null());
        assert_eq!(reply["audit_annotations"].is_null(), reply["mutated_object"].is_null());
        for warning in
            reply["warnings"].as_array().into_iter().flatten().map(|it| it.as_str().unwrap())
        {
            assert!(warning.len() < 120 && !warning.contains(char::is_control));
        }
        reply
    };
    let object = once(request).get("mutated_object")?.clone();
    assert_ne!(object, request["object"]);
    let mut again = request.clone();
    again["object"] = object.clone();
    let second = once(&again);
    assert_eq!((&second["message"], &second["mutated_object"]), (&Value::Null, &Value::Null));
    Some(object)
}
