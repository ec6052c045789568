//! What the controller makes of a workload's opt-in to pinning.

use podwright::{
    admission::Policy,
    document::Cursor,
    kruise::{
        GENERATED, KIND, Spec,
        generation::{OptIn, Refusal},
    },
    names::api_group,
    pod::{annotation, label},
    policies::StickyPlacement,
};
use serde_json::Value;

use super::{
    admission::{Admission, ignored},
    chain::Chain,
    subject::Subject,
    workload::Workload,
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
            warnings.extend(cause.map(|cause| format!("podwright will pin no Pod: {cause}")));
            text
        }
        Err(warning) => {
            warnings.push(warning);
            None
        }
    }
}

/// An error is a warning.
fn generated(
    workload: &Workload,
    subject: &Subject,
    chain: &Chain,
) -> Result<Option<String>, String> {
    let Subject { kind, namespace, name, .. } = subject;
    let refused = |cause: String| Err(format!("no {KIND} is generated: {cause}"));
    let value = |key: &str| workload.annotations.get(key).cloned();
    let states = if chain.given.has_any(KIND) {
        chain.given.states_for(namespace, name)
    } else {
        Vec::new()
    };
    let targets_it = |state: &Value| {
        let target = &state["spec"]["targetRef"];
        target["name"] == *name
            && target["kind"] == *kind
            && target["apiVersion"].as_str().map(api_group) == Some(&workload.group)
    };
    let has_its_name = |state: &Value| state["metadata"]["name"] == *name;
    let own = states.iter().find(|it| {
        has_its_name(it) && targets_it(it) && it["metadata"]["labels"][GENERATED.0] == GENERATED.1
    });
    let is_adopted = own.is_some_and(|it| it["metadata"]["ownerReferences"][0].is_object());

    let spec = match OptIn::read(value).spec() {
        Ok(Some(spec)) => spec,
        Ok(None) | Err(Refusal::NoTopology) if is_adopted => {
            return Err(format!(
                "the workload no longer opts in, so the controller will delete {KIND} {name} with its records"
            ));
        }
        Err(refusal) => return refused(refusal.to_string()),
        Ok(None) => {
            let is_meant = OptIn::KEYS.iter().any(|key| value(key).is_some())
                && value(OPT_IN).as_deref() != Some("false");
            return if is_meant {
                refused(format!("annotation {OPT_IN} is not \"true\""))
            } else {
                Ok(None)
            };
        }
    };
    let placing = chain.webhooks.policies.persistent_pod_state.clone().unwrap_or_default();
    if !placing.supports(&workload.group, kind) {
        return refused(format!(
            "a {kind} is no StatefulSet, and is not in the setting `workloads`"
        ));
    }

    let asked = describe(&spec);
    let Some(state) = own.or(states.iter().find(|it| has_its_name(it) || targets_it(it))) else {
        return Ok(Some(format!("generates {KIND} {name}: {asked}")));
    };
    let its_name = state["metadata"]["name"].as_str().unwrap_or_default();
    let its_spec = serde_json::from_value::<Spec>(state["spec"].clone());
    if targets_it(state) && its_spec.is_ok_and(|it| describe(&it) == asked) {
        Ok(Some(format!("{KIND} {its_name} exists already: {asked}")))
    } else if own.is_some() {
        Ok(Some(format!(
            "changes {KIND} {name}, whose old spec placed the Pods shown here: {asked}"
        )))
    } else {
        refused(format!(
            "{its_name} has this workload's name or targets it, and is not what the annotations ask for"
        ))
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
