#![no_main]

use podwright::{admission::wapc, policies::Combined};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|settings: &[u8]| {
    let reply: Value =
        serde_json::from_slice(&wapc::validate_settings::<Combined>(settings).unwrap()).unwrap();
    assert_eq!(reply["valid"].as_bool().unwrap(), reply["message"].is_null());
    if reply["valid"] == true {
        let request = json!({"operation": "CREATE", "kind": {"kind": "Pod"}, "namespace": "shop", "object": {
            "metadata": {
                "name": "db-0",
                "annotations": {"apps.kruise.io/using-enhanced-liveness": "true", "multicluster.admiralty.io/elect": ""},
                "ownerReferences": [{"apiVersion": "apps.kruise.io/v1beta1", "kind": "StatefulSet", "name": "db", "controller": true}],
            },
            "spec": {"containers": [{"name": "db", "livenessProbe": {}}]},
        }});
        podwright_fuzz::admit(&request, &serde_json::from_slice(settings).unwrap());
    }
});
