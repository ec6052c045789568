//! Warns of what no policy objects to, but will go wrong in the cluster.

use std::collections::BTreeSet;

use anyhow::Result;
use podwright::{
    admission::Policy,
    document::Cursor,
    pod::{annotation, label},
    policies::{LivenessBackup, ProxyPod},
    probe_backup::{LABEL, MAX_UNAVAILABLE},
    yaml::YamlError,
};

use super::{
    admission::{Admission, Case, Effect, ignored},
    chain::Chain,
    given::Given,
    pinning,
    remark::Remark,
    subject::{Origin, Subject},
};

/// Every cluster has these.
const BUILT_IN_CLASSES: [&str; 2] = ["system-cluster-critical", "system-node-critical"];

pub fn check(case: &mut Case, chain: &Chain) -> Result<()> {
    let Case { subject, admission, .. } = &*case;
    if admission.denial.is_some()
        || !subject.request.is_for_pod()
        || chain.webhooks.is_single_module()
    {
        return Ok(());
    }
    let mut pod = case.object.document()?;
    let pod = &mut pod.cursor();
    let mut warnings = missing_classes(pod, subject, admission, &chain.given);

    let settings = &chain.webhooks.settings;
    let enable = settings["livenessBackup"]["enableAnnotation"].as_str().unwrap_or_default();
    let elect = format!("{}elect", settings["proxyPod"]["keyPrefix"].as_str().unwrap_or_default());
    for (policy, key, value) in
        [(LivenessBackup::NAME, enable, Some("true")), (ProxyPod::NAME, &elect, None)]
    {
        let cause = match (pod.peek(&annotation(key)), value) {
            (None, _) => misplaced(key, pod, subject),
            (Some(given), Some(_)) if given == "false" => None,
            (Some(given), Some(value)) if given != value => {
                Some(format!("its value must be \"{value}\""))
            }
            (Some(_), _) => admission.why_not_reached(policy),
        };
        warnings.extend(cause.map(|cause| ignored(key, &cause)));
    }
    if pod.peek(&annotation(MAX_UNAVAILABLE)).is_none() {
        let cause = misplaced(MAX_UNAVAILABLE, pod, subject);
        warnings.extend(cause.map(|cause| ignored(MAX_UNAVAILABLE, &cause)));
    }
    if admission.steps_with(Effect::Changed).any(|step| step.policy == ProxyPod::NAME)
        && admission.mutated.as_ref().is_some_and(|it| it["metadata"]["labels"][LABEL].is_string())
    {
        warnings.push("the guard does not watch a delegate, so its held probes only restart it late; opt in to one of the two".to_owned());
    }

    let pinning = pinning::check(pod, subject, admission, chain, &mut warnings);
    case.pinning = pinning;
    case.admission.warnings.extend(warnings);
    Ok(())
}

/// The API server looks a Pod's class up both before the webhooks and after them.
fn missing_classes(
    pod: &mut Cursor,
    subject: &Subject,
    admission: &Admission,
    given: &Given,
) -> Vec<String> {
    let before = pod.peek(&["spec", "priorityClassName"]);
    let after = admission.mutated.as_ref().map(|it| it["spec"]["priorityClassName"].as_str());
    let has_passed = matches!(subject.origin, Origin::Running | Origin::Review) && after.is_some();
    let mut classes = Vec::from_iter(
        before.as_deref().filter(|_| !has_passed).into_iter().chain(after.flatten()),
    );
    classes.dedup();
    classes.into_iter().filter_map(|class| missing(class, given)).collect()
}

fn missing(class: &str, given: &Given) -> Option<String> {
    let may_exist = !given.has_any("PriorityClass")
        || class.is_empty()
        || BUILT_IN_CLASSES.contains(&class)
        || given.priority_class(class).is_some();
    (!may_exist).then(|| format!("PriorityClass {class} is not among those given; the API server refuses a Pod whose class does not exist"))
}

/// A platform's repository often has a Namespace, but none of the Pods that would show its mistake.
pub fn of_namespaces(
    namespaces: &[(String, String, usize)],
    subjects: &[Subject],
    chain: &Chain,
) -> Vec<Remark> {
    let with_pods = subjects.iter().filter(|it| it.request.is_for_pod()).map(|it| &it.namespace);
    let with_pods: BTreeSet<_> = with_pods.collect();
    let check = |(name, file, line): &(String, String, usize)| {
        let labels = chain.given.labels_of(name);
        let mut reaching = chain
            .webhooks
            .list
            .iter()
            .filter(|it| it.namespace_objections(name, labels).is_empty());
        let key =
            reaching.find_map(|it| it.settings["namespacePriority"]["namespaceLabel"].as_str())?;
        let cause = format!("Namespace {name}: {}", missing(labels?[key].as_str()?, &chain.given)?);
        Some(Remark::at(file, YamlError { line: *line, cause }))
    };
    namespaces.iter().filter(|(name, ..)| !with_pods.contains(name)).filter_map(check).collect()
}

/// Where an opt-in stands that the Pod's annotations lack.
fn misplaced(key: &str, pod: &mut Cursor, subject: &Subject) -> Option<String> {
    let (kind, workload) = (&subject.kind, subject.workload());
    if workload.is_some_and(|it| it.annotations.contains_key(key)) {
        Some(format!("it is on the {kind}; move it to the Pod template"))
    } else if pod.peek(&label(key)).is_some()
        || workload.is_some_and(|it| it.label_keys.iter().any(|it| it == key))
    {
        Some("it is a label; make it an annotation of the Pod".to_owned())
    } else {
        None
    }
}
