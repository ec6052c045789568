//! The ClusterAdmissionPolicies in the input, as Kubewarden 1.36 makes webhooks of them.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use podwright::{
    policies::Combined,
    yaml::{Yaml, YamlError},
};
use podwright_host::Grant;
use serde::Deserialize;
use serde_json::json;

use super::{Condition, Requirement, Rule, Webhook, combined_settings, selector::Selector};
use crate::preview::{
    given::pruned,
    manifest::{Manifest, to_value},
    remark::{Remark, Remarks},
};

pub const GROUP: &str = "policies.kubewarden.io";
/// Kubewarden leaves out its own namespace, which a policy does not name. This is the usual one.
pub(super) const KUBEWARDEN: &str = "kubewarden";

#[derive(Default)]
pub struct Deployed {
    /// By name. One that cannot be read leaves no result that could be trusted.
    ours: BTreeMap<String, Result<Webhook, Remark>>,
    /// By kind and name.
    notes: BTreeMap<String, &'static str>,
    /// Those that run our modules, but are of a kind that preview does not run.
    skipped: Vec<Remark>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    mode: Mode,
    mutating: bool,
    rules: Vec<Rule>,
    namespace_selector: Selector,
    object_selector: Selector,
    match_conditions: Vec<MatchCondition>,
    context_aware_resources: Vec<Grant>,
    allow_inside_admission_controller_namespace: bool,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[default]
    Protect,
    Monitor,
}

#[derive(Deserialize)]
struct MatchCondition {
    name: String,
    expression: String,
}

impl Deployed {
    /// Takes any object of Kubewarden's API group.
    pub fn add(&mut self, manifest: &Manifest) -> Result<(), YamlError> {
        let Manifest { yaml, kind, file, .. } = *manifest;
        let Some(module) = yaml.get(&["spec", "module"]).and_then(Yaml::as_str) else {
            return Ok(());
        };
        let name = manifest.name()?;
        let field = |key| yaml.get(&["spec", key]).map(to_value).unwrap_or_default();
        let title = format!("{kind} {name}");
        self.notes.remove(&title);
        let note = match combined_settings(module_name(module), &field("settings")) {
            None if field("mutating") == true => {
                "its module is not podwright's, so its changes are not shown"
            }
            None => return Ok(()),
            Some(_) if kind != "ClusterAdmissionPolicy" => {
                let cause = format!(
                    "{title}: preview does not run this kind, so its changes are not shown"
                );
                self.skipped.push(Remark::at(file, yaml.error(cause)));
                return Ok(());
            }
            Some(policies) => {
                let webhook = policies.context("settings").and_then(|it| webhook(name, it, yaml));
                let fault = |error| Remark::at(file, yaml.error(format!("{title}: {error:#}")));
                self.ours.insert(name.to_owned(), webhook.map_err(fault));
                let labels = &field("namespaceSelector")["matchLabels"];
                if labels.is_null() || *labels == json!({}) || field(ALLOW_INSIDE) == true {
                    return Ok(());
                }
                "Kubewarden 1.36 ignores namespaceSelector.matchLabels, and so does preview; use matchExpressions"
            }
        };
        self.notes.insert(title, note);
        Ok(())
    }

    pub fn has_ours(&self) -> bool {
        !self.ours.is_empty()
    }

    /// In the order of their names, with those that may not mutate last.
    pub fn into_webhooks(self, remarks: &mut Remarks) -> Result<Vec<Webhook>> {
        let Remarks { notes, skipped, .. } = remarks;
        if self.has_ours() {
            let names = Vec::from_iter(self.ours.keys().cloned()).join(", ");
            notes
                .push(format!("the policies are those of these ClusterAdmissionPolicies: {names}"));
        }
        notes.extend(self.notes.iter().map(|(title, note)| format!("{title}: {note}")));
        skipped.extend(self.skipped);
        let mut webhooks = self.ours.into_values().collect::<Result<Vec<_>, _>>()?;
        webhooks.sort_by_key(|webhook| webhook.may_not_mutate);
        Ok(webhooks)
    }
}

const ALLOW_INSIDE: &str = "allowInsideAdmissionControllerNamespace";

fn webhook(name: &str, policies: Combined, policy: &Yaml) -> Result<Webhook> {
    let spec = pruned(policy.get(&["spec"]).map(to_value).unwrap_or_default());
    let mut spec: Spec = serde_json::from_value(spec).context("spec")?;
    let mut namespaces = Vec::new();
    if !spec.allow_inside_admission_controller_namespace {
        spec.namespace_selector.match_labels.clear();
        namespaces.push(Requirement::leaving_out(&[KUBEWARDEN]));
    }
    namespaces.extend(spec.namespace_selector.requirements());
    let running = Webhook::running(policies)?;
    let conditions = spec.match_conditions.into_iter();
    Ok(Webhook {
        name: name.to_owned(),
        grants: spec.context_aware_resources.into(),
        rules: Some(spec.rules),
        namespaces,
        objects: spec.object_selector.requirements(),
        conditions: conditions
            .map(|it| Condition::new(it.name, &it.expression, &running))
            .collect(),
        is_monitoring: spec.mode == Mode::Monitor,
        may_not_mutate: !spec.mutating,
        ..running
    })
}

/// The last part of a reference, without its tag, its digest or `.wasm`.
pub fn module_name(reference: &str) -> &str {
    let path = reference.split(['?', '#']).next().unwrap_or_default();
    let last = path.rsplit('/').next().unwrap_or_default();
    last.split([':', '@']).next().unwrap_or_default().trim_end_matches(".wasm")
}
