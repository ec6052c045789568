//! Runs one webhook's policies: from the library, or in a Wasm module.

#[cfg(feature = "wasm")]
mod wasm;

use std::path::Path;

use anyhow::Result;
use podwright::{
    admission::{Module as _, Request},
    cluster::Cluster,
    document::{Document, Json},
    log::NoLog,
    policies::Combined,
};

use super::{
    admission::{Admission, Effect, Step},
    given::View,
    settings::SettingsFile,
    webhook::Webhook,
};

pub enum Engine {
    Library,
    #[cfg(feature = "wasm")]
    Wasm(Box<wasm::Wasm>),
}

impl Engine {
    pub fn new(module: Option<&Path>) -> Result<Self> {
        match module {
            None => Ok(Self::Library),
            #[cfg(feature = "wasm")]
            Some(path) => Ok(Self::Wasm(wasm::Wasm::load(path)?.into())),
            #[cfg(not(feature = "wasm"))]
            Some(_) => anyhow::bail!(
                "--module needs a build with the `wasm` feature, such as that of `make build`"
            ),
        }
    }

    /// The webhook of a module other than the combined one, which sees every request.
    #[cfg_attr(not(feature = "wasm"), expect(unused_variables))]
    pub fn single_module(&self, settings: Option<&SettingsFile>) -> Result<Option<Webhook>> {
        match self {
            Self::Library => Ok(None),
            #[cfg(feature = "wasm")]
            Self::Wasm(wasm) => wasm.single_module(settings),
        }
    }

    pub fn call(&self, webhook: &Webhook, request: &str, cluster: View) -> Result<Admission> {
        match self {
            Self::Library => in_library(&webhook.policies, request, &cluster),
            #[cfg(feature = "wasm")]
            Self::Wasm(wasm) => wasm.call(webhook, request, cluster),
        }
    }
}

pub fn in_library(policies: &Combined, request: &str, cluster: &dyn Cluster) -> Result<Admission> {
    let mut review =
        Document::new(Json::object([("request", Json::parse(request, Request::PLAN)?)]));
    let mut request = Request::take(&mut review.cursor())?;
    let verdict = policies.evaluate(&mut request, cluster, &NoLog);
    if let (Some(message), Some((_, denial))) = (verdict.message(), &verdict.denial) {
        return Ok(Admission::denied(message, Some(denial.code())));
    }
    let is_changed = verdict.changes().next().is_some();
    let mutated = is_changed.then(|| serde_json::from_str(&request.object.json().to_text()));
    let steps = verdict.steps.into_iter().map(|step| {
        let effect = if step.changed { Effect::Changed } else { Effect::LeftAlone };
        Step::new(step.policy, effect, step.summary)
    });
    let (mutated, steps) = (mutated.transpose()?, steps.collect());
    Ok(Admission { denial: None, mutated, steps, warnings: verdict.warnings })
}
