//! Runs the policies: from the library, or in a Wasm module.

use std::sync::Arc;

use anyhow::Result;
use podwright::{
    admission::{Module as _, Request},
    cluster::Snapshot,
    document::{Document, Json},
    log::NoLog,
    policies::Combined,
};
use serde_json::Value;

use super::{options::Options, settings::SettingsFile};

/// What became of a request.
#[derive(Default)]
pub struct Admission {
    /// The message and code of a denial.
    pub denial: Option<(String, Option<u16>)>,
    /// The object, if it changed.
    pub mutated: Option<Value>,
    /// What each policy changed.
    pub changes: Vec<(String, String)>,
    /// Why each other policy changed nothing.
    pub reasons: Vec<(&'static str, String)>,
    pub warnings: Vec<String>,
}

pub enum Engine {
    Library(Box<Combined>),
    #[cfg(feature = "wasm")]
    Wasm(Box<super::wasm::Wasm>),
}

impl Engine {
    pub fn new(options: &Options) -> Result<Self> {
        let settings = options.settings.as_deref().map(SettingsFile::read).transpose()?;
        match &options.module {
            None => Ok(Self::Library(combined(settings.as_ref())?.into())),
            #[cfg(feature = "wasm")]
            Some(path) => Ok(Self::Wasm(super::wasm::Wasm::load(path, settings)?.into())),
            #[cfg(not(feature = "wasm"))]
            Some(_) => anyhow::bail!(
                "--module needs a build with the `wasm` feature, such as that of `make build`"
            ),
        }
    }

    /// The combined settings, or `None` for any other module.
    pub fn policies(&self) -> Option<&Combined> {
        match self {
            Self::Library(policies) => Some(policies),
            #[cfg(feature = "wasm")]
            Self::Wasm(wasm) => wasm.combined.as_ref(),
        }
    }

    /// `reached` narrows the combined settings to the policies that the request reaches.
    pub fn admit(
        &self,
        request: &str,
        reached: Option<&Combined>,
        cluster: &Arc<Snapshot>,
    ) -> Result<Admission> {
        match self {
            Self::Library(all) => in_library(reached.unwrap_or(all), request, cluster),
            #[cfg(feature = "wasm")]
            Self::Wasm(wasm) => wasm.admit(request, reached, cluster),
        }
    }
}

pub fn in_library(policies: &Combined, request: &str, cluster: &Snapshot) -> Result<Admission> {
    let mut review =
        Document::new(Json::object([("request", Json::parse(request, Request::PLAN)?)]));
    let mut request = Request::take(&mut review.cursor())?;
    let verdict = policies.evaluate(&mut request, cluster, &NoLog);
    let code = verdict.denial.as_ref().map(|(_, denial)| denial.code());
    let mut admission =
        Admission { denial: verdict.message().map(|it| (it, code)), ..Admission::default() };
    admission.warnings = verdict.warnings;
    for step in verdict.steps {
        if step.changed {
            admission.changes.push((step.policy.to_owned(), step.summary));
        } else {
            admission.reasons.push((step.policy, step.summary));
        }
    }
    // As a module's audit annotations come back.
    admission.changes.sort();
    if !admission.changes.is_empty() {
        admission.mutated = Some(serde_json::from_str(&request.object.json().to_text())?);
    }
    Ok(admission)
}

pub fn combined(file: Option<&SettingsFile>) -> Result<Combined> {
    file.map_or_else(|| Ok(Combined::all()), SettingsFile::combined)
}
