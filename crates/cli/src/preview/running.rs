//! Pods that were read from a cluster. What happened to a Pod after its admission is no change.

use anyhow::Result;
use podwright::{
    admission::Policy,
    kruise::INJECTED_ANNOTATION,
    policies::{Combined, NamespacePriority, ProxyPod, StickyPlacement},
};
use serde_json::Value;

use super::{
    admission::{Admission, Effect},
    given::{Given, Records},
    object::Object,
};

/// Admits the Pod as it was before it was scheduled.
pub fn admit(
    object: &Object,
    mut records: Option<(String, Records)>,
    given: &Given,
    policies: &Combined,
    call_each: impl FnOnce(&Object, Option<(String, Records)>) -> Result<Admission>,
) -> Result<Admission> {
    let mut pod = object.document()?;
    let node = pod.cursor().remove(&["spec", "nodeName"])?.and_then(|it| it.as_str());
    // A record of the Pod's present Node applies only to its replacement.
    let is_on = |record: &Value| node.as_deref().is_some_and(|node| record["nodeName"] == node);
    let is_in_place = records.take_if(|(_, all)| all.values().all(is_on)).is_some();

    let mut admission = call_each(&Object::new(pod.json().to_text()), records)?;
    for step in &mut admission.steps {
        if is_in_place && step.policy == StickyPlacement::NAME && step.effect == Effect::LeftAlone {
            step.detail = "the Pod runs on its recorded Node".to_owned();
        }
    }
    let Some(mut after) = admission.mutated.take() else { return Ok(admission) };
    let before = object.value()?;
    keep(&mut after, before, "spec", &["nodeName"]);
    if keep_default_class(&mut after, before, given) {
        admission.undo(|policy| policy == NamespacePriority::NAME);
    }
    if before["spec"]["schedulerName"] == after["spec"]["schedulerName"]
        && admission.steps_with(Effect::Changed).any(|step| step.policy == ProxyPod::NAME)
    {
        let has_fixed_finalizers =
            policies.proxy_pod.as_ref().is_some_and(|it| it.finalizers.is_some());
        let knows_finalizers = has_fixed_finalizers || given.has_any("Target");
        let is_placed_anew =
            admission.steps_with(Effect::Changed).any(|it| it.policy == StickyPlacement::NAME);
        keep_what_a_proxy_gained(&mut after, before, knows_finalizers, is_placed_anew);
    }
    Ok(Admission { mutated: Some(after), ..admission })
}

/// The API server gives the default class back to a Pod whose class was removed.
fn keep_default_class(after: &mut Value, before: &Value, given: &Given) -> bool {
    let class =
        before["spec"]["priorityClassName"].as_str().and_then(|it| given.priority_class(it));
    let is_back = after["spec"]["priorityClassName"].is_null()
        && class.is_some_and(|class| class["globalDefault"] == true);
    if is_back {
        keep(after, before, "spec", &["priorityClassName", "priority", "preemptionPolicy"]);
    }
    is_back
}

/// proxy-pod writes these fields anew, and so drops what was added after it first ran.
fn keep_what_a_proxy_gained(
    after: &mut Value,
    before: &Value,
    knows_finalizers: bool,
    is_placed_anew: bool,
) {
    let has_all =
        |after: &Value, part: &str, key: &str| match (&after[part][key], &before[part][key]) {
            (Value::Array(new), Value::Array(old)) => new.iter().all(|item| old.contains(item)),
            (Value::Object(new), Value::Object(old)) => {
                new.iter().all(|(k, v)| old.get(k) == Some(v))
            }
            _ => false,
        };
    // The API server adds tolerations.
    if has_all(after, "spec", "tolerations") {
        keep(after, before, "spec", &["tolerations"]);
    }
    let was_placed = before["metadata"]["annotations"][INJECTED_ANNOTATION].is_string();
    if was_placed && !is_placed_anew && has_all(after, "spec", "nodeSelector") {
        keep(after, before, "spec", &["nodeSelector", "affinity"]);
    }
    // Other controllers add finalizers, and Admiralty's follow the Targets.
    if !knows_finalizers || has_all(after, "metadata", "finalizers") {
        keep(after, before, "metadata", &["finalizers"]);
    }
}

fn keep(after: &mut Value, before: &Value, part: &str, keys: &[&str]) {
    if let Some(members) = after.get_mut(part).and_then(Value::as_object_mut) {
        for key in keys {
            match before[part].get(key) {
                Some(value) => members.insert(key.to_string(), value.clone()),
                None => members.remove(*key),
            };
        }
    }
}
