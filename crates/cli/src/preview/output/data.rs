//! One result, for programs.

use anyhow::Result;
use podwright_host::AdmissionResponse;
use serde::Serialize;
use serde_json::Value;

use super::yaml;
use crate::preview::{
    admission::{Case, Effect, Pods, Step},
    options::Format,
    remark::Remark,
    subject::Subject,
};

/// A line of `--output report`.
#[derive(Serialize)]
struct Report<'r> {
    result: &'r str,
    kind: &'r str,
    namespace: &'r str,
    name: &'r str,
    file: &'r str,
    line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pods: Option<&'r Pods>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    delegate: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    denial: Option<&'r str>,
    policies: &'r [Step],
    #[serde(skip_serializing_if = "Option::is_none")]
    controller: Option<&'r str>,
    warnings: &'r [String],
}

pub fn of(case: &Case, format: Format) -> Result<String> {
    let admission = &case.admission;

    Ok(match format {
        Format::Diff => String::new(),
        Format::Yaml | Format::Json if admission.denial.is_some() => String::new(),
        Format::Yaml => format!("---\n{}", yaml::to_string(case.after()?)?),
        Format::Json => serde_json::to_string_pretty(case.after()?)?,
        Format::Patch => json_patch::diff(case.object.value()?, case.after()?).to_string(),
        Format::Response => response(case)?.to_string(),
        Format::Report => serde_json::to_string(&report(case))?,
    })
}

/// The report's line for what is no admitted object.
pub fn remark(result: &str, remark: &Remark) -> serde_json::Result<String> {
    #[derive(Serialize)]
    struct Line<'l> {
        result: &'l str,
        #[serde(flatten)]
        remark: &'l Remark,
    }
    serde_json::to_string(&Line { result, remark })
}

fn report<'c>(case: &'c Case) -> Report<'c> {
    let (Subject { kind, namespace, name, file, line, .. }, admission) =
        (case.subject, &case.admission);
    Report {
        result: admission.result(),
        kind,
        namespace,
        name,
        file,
        line: *line,
        pods: case.pods.as_ref(),
        delegate: case.is_delegate,
        denial: admission.denial_message(),
        policies: &admission.steps,
        controller: case.pinning.as_deref(),
        warnings: &admission.warnings,
    }
}

fn response(case: &Case) -> serde_json::Result<Value> {
    let admission = &case.admission;
    let changes =
        admission.steps_with(Effect::Changed).map(|it| (it.policy.clone(), it.detail.clone()));
    serde_json::to_value(AdmissionResponse {
        uid: case.subject.request.uid.clone(),
        allowed: admission.denial.is_none(),
        status: admission.denial.clone(),
        audit_annotations: admission.mutated.is_some().then(|| changes.collect()),
        warnings: Some(admission.warnings.clone()).filter(|all| !all.is_empty()),
        ..AdmissionResponse::patching(case.object.value()?, admission.mutated.as_ref())
    })
}
