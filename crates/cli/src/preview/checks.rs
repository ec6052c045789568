//! Warns of what no policy objects to, but will go wrong in the cluster.

use anyhow::Result;
use podwright::{
    admission::Policy,
    document::Cursor,
    pod::{annotation, label},
    policies::{LivenessBackup, ProxyPod},
};

use super::{
    admission::{Admission, Case, ignored},
    chain::Chain,
    given::Given,
    pinning,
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
    let may_exist = |class: &str| {
        !given.has_any("PriorityClass")
            || class.is_empty()
            || BUILT_IN_CLASSES.contains(&class)
            || given.priority_class(class).is_some()
    };
    let warning = |class| {
        format!(
            "PriorityClass {class} is not among those given; the API server refuses a Pod whose class does not exist"
        )
    };
    classes.into_iter().filter(|class| !may_exist(class)).map(warning).collect()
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
