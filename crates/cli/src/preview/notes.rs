//! What the results rest on that the input does not say.

use std::collections::BTreeSet;

use podwright::{kruise, policies::ALL};

use super::{
    Options,
    given::Given,
    input::Source,
    subject::{Origin, Subject},
    webhook::{Basis, NAME_LABEL, Webhook, Webhooks},
};

pub fn assumptions(
    subjects: &[Subject],
    given: &Given,
    webhooks: &Webhooks,
    options: &Options,
) -> Vec<String> {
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
    // As in `helm template | podwright preview - apps/`.
    let has_pipe_too =
        options.paths.len() > 1 && options.paths.iter().any(|it| Source::named(it).is_pipe());
    // This is where the modules' defaults differ most from the chart's.
    let opt_in =
        webhooks.settings["livenessBackup"]["enableAnnotation"].as_str().unwrap_or_default();
    let has_liveness = || subjects.iter().any(|it| it.object.contains(opt_in));
    let lacks_nodes = |releases| {
        placing.is_some_and(|it| it.release_when_node_gone == releases) && !given.has_any("Node")
    };
    let notes = [
        (
            webhooks.basis == Basis::Defaults && (has_running || has_pipe_too || has_liveness()),
            "no ClusterAdmissionPolicy runs podwright's modules, so every policy ran with its module's defaults, which are not the chart's; add the rendered chart",
        ),
        (lacks_nodes(true), "no Node was given, so every recorded Node counts as deleted"),
        (
            lacks_nodes(false) && given.pins_to_a_node(),
            "no Node was given, so no template was compared with the labels of a recorded Node",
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
