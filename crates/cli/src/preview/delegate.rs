//! `--delegate`: the Pod that Admiralty would run in the target cluster.

use anyhow::Result;
use podwright::{
    cluster::Snapshot,
    document::{Json, Plan},
    policies::{Combined, DelegatePod},
};
use serde_json::{Value, json};

use super::{
    admission::{Admission, Case},
    engine::in_library,
    subject::Envelope,
    workload::{GENERATED, NO_UID},
};

/// The case whose result is the delegate. `None` if `case` gives no proxy.
pub fn of<'s>(case: Case<'s>, policies: &Combined) -> Result<Option<Case<'s>>> {
    if case.admission.denial.is_some() {
        return Ok(None);
    }

    let admission = convert(case.after()?, &case.subject.namespace, policies)?;
    Ok(admission.map(|admission| Case { admission, is_delegate: true, pinning: None, ..case }))
}

fn convert(pod: &Value, namespace: &str, policies: &Combined) -> Result<Option<Admission>> {
    let proxy = policies.proxy_pod.clone().unwrap_or_default();
    if pod["kind"] != "Pod"
        || pod["spec"]["schedulerName"] != *proxy.scheduler_name
        || !pod["metadata"].is_object()
    {
        return Ok(None);
    }
    let policy = policies.delegate_pod.clone().unwrap_or_else(|| {
        let mut policy = DelegatePod::default();
        policy.key_prefix = proxy.key_prefix;
        policy
    });

    let stored = as_stored(pod, namespace).to_string();
    let chaperon = match policy.chaperon_for(Json::parse(&stored, Plan::Closed)?, "source") {
        Ok(chaperon) => chaperon,
        Err(denial) => return Ok(Some(Admission::denied(denial.to_string(), Some(denial.code())))),
    };
    let posted = serde_json::to_value(&chaperon.object)?;
    let target = Combined { delegate_pod: Some(policy), ..Combined::default() };
    let request = Envelope::create(&posted).around(&posted.to_string());
    let mut admission = in_library(&target, &request, &Snapshot::default())?;
    if admission.denial.is_none() {
        let mut pod = admission.mutated.take().unwrap_or(posted);
        (pod["apiVersion"], pod["kind"]) = ("v1".into(), "Pod".into());
        admission.mutated = Some(pod);
    }
    admission.warnings.extend(chaperon.warnings);
    Ok(Some(admission))
}

/// Adds what the API server gives a Pod when it stores it.
fn as_stored(pod: &Value, namespace: &str) -> Value {
    let mut pod = pod.clone();
    let metadata = &mut pod["metadata"];
    let name = format!("{}{GENERATED}", metadata["generateName"].as_str().unwrap_or_default());
    for (key, value) in [("name", name.as_str()), ("uid", NO_UID), ("namespace", namespace)] {
        if metadata[key].is_null() {
            metadata[key] = json!(value);
        }
    }
    pod
}
