//! What the controller makes of a workload's opt-in to pinning.

use podwright::{
    admission::Policy,
    document::Cursor,
    kruise::{self, GENERATED, Spec, generation::OptIn},
    names::api_group,
    pod::{annotation, label},
    policies::StickyPlacement,
};
use serde_json::Value;

use super::{
    admission::{Admission, ignored},
    chain::Chain,
    input::Workload,
    subject::Subject,
};

const OPT_IN: &str = OptIn::KEYS[0];

/// Says which PersistentPodState the workload gets, and warns of annotations that have no effect.
pub fn check(
    pod: &mut Cursor,
    subject: &Subject,
    admission: &Admission,
    chain: &Chain,
    warnings: &mut Vec<String>,
) -> Option<String> {
    let workload = subject.workload();
    for key in OptIn::KEYS {
        let is_misplaced = pod.peek(&annotation(key)).or(pod.peek(&label(key))).is_some()
            || workload.is_some_and(|it| it.label_keys.iter().any(|it| it == key));
        if is_misplaced && workload.is_some_and(|it| !it.annotations.contains_key(key)) {
            warnings.push(ignored(key, "it must be an annotation of the StatefulSet itself"));
        }
    }
    match generated(workload?, subject, chain) {
        Ok(text) => {
            let cause = text.as_ref().and(admission.why_not_reached(StickyPlacement::NAME));
            warnings.extend(cause.map(|cause| format!("no Pod will be pinned: {cause}")));
            text
        }
        Err(cause) => {
            warnings.push(format!("no PersistentPodState is generated: {cause}"));
            None
        }
    }
}

fn generated(
    workload: &Workload,
    subject: &Subject,
    chain: &Chain,
) -> Result<Option<String>, String> {
    let Subject { kind, namespace, name, .. } = subject;
    let value = |key: &str| workload.annotations.get(key).cloned();
    let Some(spec) = OptIn::read(value).spec().map_err(|refusal| refusal.to_string())? else {
        let is_meant = OptIn::KEYS.iter().any(|key| value(key).is_some())
            && value(OPT_IN).as_deref() != Some("false");
        return if is_meant {
            Err(format!("annotation {OPT_IN} is not \"true\""))
        } else {
            Ok(None)
        };
    };
    let more_kinds = chain.webhooks.settings["persistentPodState"]["workloads"].as_array();
    let is_listed = |it: &Value| it["group"] == workload.group && it["kind"] == *kind;
    if workload.identity.is_none() && !more_kinds.is_some_and(|all| all.iter().any(is_listed)) {
        return Err(format!("a {kind} is no StatefulSet, and is not in the setting `workloads`"));
    }

    let is_its_own = |state: &Value| {
        let target = &state["spec"]["targetRef"];
        target["name"] == *name
            && target["kind"] == *kind
            && target["apiVersion"].as_str().map(api_group) == Some(&workload.group)
    };
    let is_in_the_way = |state: &&Value| {
        let has_its_name = state["metadata"]["name"] == *name;
        let is_marked = state["metadata"]["labels"][GENERATED.0] == GENERATED.1;
        (has_its_name || is_its_own(state)) && !(has_its_name && is_its_own(state) && is_marked)
    };
    let asked = describe(&spec);
    let Some(other) = chain.given.states_for(namespace, name).iter().find(is_in_the_way).cloned()
    else {
        return Ok(Some(format!("generates {} {name}: {asked}", kruise::KIND)));
    };
    let other_name = other["metadata"]["name"].as_str().unwrap_or_default();
    match serde_json::from_value::<Spec>(other["spec"].clone()) {
        Ok(its) if is_its_own(&other) && describe(&its) == asked => {
            Ok(Some(format!("{} {other_name} exists already: {asked}", kruise::KIND)))
        }
        _ => Err(format!(
            "{other_name} has this workload's name or targets it, and is not what the annotations ask for"
        )),
    }
}

fn describe(spec: &Spec) -> String {
    let required = spec.required_keys();
    let preferred: Vec<_> = spec.topology_keys().skip(required.len()).cloned().collect();
    let recorded: Vec<_> =
        spec.persistent_pod_annotations.iter().map(|it| it.key.clone()).collect();
    let parts =
        [("requires", required), ("prefers", &preferred), ("records annotation", &recorded)];
    let parts = parts.iter().filter(|(_, keys)| !keys.is_empty());
    Vec::from_iter(parts.map(|(verb, keys)| format!("{verb} {}", keys.join(", ")))).join("; ")
}
