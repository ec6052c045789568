//! What the results rest on that the input does not say.

use std::collections::BTreeSet;

use podwright::{kruise, policies::ALL};

use super::{
    given::Given,
    subject::{Origin, Subject},
    webhook::{Basis, NAME_LABEL, Webhook, Webhooks},
};

pub fn assumptions(subjects: &[Subject], given: &Given, webhooks: &Webhooks) -> Vec<String> {
    let namespaces: BTreeSet<_> = subjects.iter().map(|it| it.namespace.as_str()).collect();
    let is_proxying = |webhook: &Webhook| {
        webhook.policies.proxy_pod.as_ref().is_some_and(|it| it.finalizers.is_none())
            && namespaces
                .iter()
                .any(|name| webhook.namespace_objections(name, given.labels_of(name)).is_empty())
    };
    let placing = webhooks.policies.persistent_pod_state.as_ref();
    let has = |wanted: fn(&Origin) -> bool| subjects.iter().any(|subject| wanted(&subject.origin));
    let has_running = has(|it| matches!(it, Origin::Running));
    let notes = [
        (
            has_running && webhooks.basis == Basis::Defaults,
            "no ClusterAdmissionPolicy runs podwright's modules, so every policy ran with its defaults",
        ),
        (
            placing.is_some_and(|it| it.release_when_node_gone) && !given.has_any("Node"),
            "no Node was given, so every recorded Node counts as deleted",
        ),
        (
            placing.is_some() && has_running && !given.has_any(kruise::KIND),
            "no PersistentPodState was given, so no Pod was compared with a record",
        ),
        (
            webhooks.list.iter().any(is_proxying) && !given.has_any("Target"),
            "no Target was given, so proxies get no finalizer for one",
        ),
        (
            has(|it| matches!(it, Origin::Manifest | Origin::Template(_))),
            "the API server's defaults are not applied, so real Pods have more fields",
        ),
    ];
    let notes = notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned());
    missing_namespaces(&namespaces, given, webhooks).into_iter().chain(notes).collect()
}

fn missing_namespaces(
    names: &BTreeSet<&str>,
    given: &Given,
    webhooks: &Webhooks,
) -> Option<String> {
    let is_left_out = |name: &str, webhook: &Webhook| {
        let mut by_name = webhook.namespaces.iter().filter(|it| it.key == NAME_LABEL);
        by_name.any(|it| it.objection("", Some(name)).is_some())
    };
    let matters = |name: &&str| !webhooks.list.iter().all(|webhook| is_left_out(name, webhook));
    let missing = names.iter().copied().filter(|name| given.labels_of(name).is_none());
    let missing = Vec::from_iter(missing.filter(matters)).join(", ");
    let is_on = |name: &&str| webhooks.list.iter().any(|webhook| webhook.runs(name));
    let gated = ALL.iter().filter(|policy| policy.reach.gate.is_some()).map(|policy| policy.name);
    let effect = match &Vec::from_iter(gated.filter(is_on))[..] {
        [] => String::new(),
        gated => format!(", which turns {} off", gated.join(" and ")),
    };
    (!missing.is_empty()).then(|| {
        format!(
            "no Namespace object for {missing}: assumed no labels{effect}; give it with --cluster"
        )
    })
}
