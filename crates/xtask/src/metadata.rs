//! A module's `metadata.yml`. Only its annotations are written by hand.

use anyhow::Result;
use podwright::{
    policies::Combined,
    reach::{Rule, resolve},
};
use serde_json::{Value, json};

use crate::modules::Published;

/// Older hosts have no field masks, and word the absence of a CRD differently.
const OLDEST_KUBEWARDEN: &str = "1.33.0";

pub fn for_module(module: &Published) -> Result<Value> {
    let defaults = json!(Combined::all());
    let (mut rules, mut reads, mut capabilities) = (Vec::new(), Vec::new(), Vec::new());
    for policy in module.policies {
        let pods = policy.reach.pods.map(|_| &Rule::POD_CREATION);
        pods.into_iter().chain(policy.reach.objects).for_each(|rule| add(&mut rules, json!(rule)));
        for read in policy.reach.reads {
            let api_version = resolve(read.resource.api_version, &defaults[policy.key]);
            add(&mut reads, json!({"apiVersion": api_version, "kind": read.resource.kind}));
            for call in read.calls {
                let call = json!(call);
                add(
                    &mut capabilities,
                    format!("kubernetes/{}", call.as_str().unwrap_or_default()).into(),
                );
            }
        }
    }
    Ok(json!({
        "annotations": crate::read_yaml(&module.file("metadata.yml"))?["annotations"],
        "rules": rules,
        "mutating": true,
        // The audit scanner ignores patches, so it would report nothing.
        "backgroundAudit": false,
        "executionMode": "kubewarden-wapc",
        "minimumKubewardenVersion": OLDEST_KUBEWARDEN,
        "contextAwareResources": reads,
        "hostCapabilities": capabilities,
    }))
}

fn add(list: &mut Vec<Value>, item: Value) {
    if !list.contains(&item) {
        list.push(item);
    }
}
