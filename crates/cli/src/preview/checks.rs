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
    subject::Subject,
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
    let mut warnings = Vec::from_iter(missing_class(pod, admission, &chain.given));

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

fn missing_class(pod: &mut Cursor, admission: &Admission, given: &Given) -> Option<String> {
    let class = match &admission.mutated {
        Some(after) => after["spec"]["priorityClassName"].as_str()?.into(),
        None => pod.peek(&["spec", "priorityClassName"])?,
    };
    let may_exist = !given.has_any("PriorityClass")
        || class.is_empty()
        || BUILT_IN_CLASSES.contains(&&*class)
        || given.priority_class(&class).is_some();
    (!may_exist).then(|| format!("PriorityClass {class} is not among those given; the API server refuses a Pod whose class does not exist"))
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
