//! `--module`: runs a real module in podwright's host.

use std::{fs, path::Path, sync::Arc};

use anyhow::{Context, Result};
use podwright::{cluster::Snapshot, policies::Combined};
use podwright_host::{Capabilities, LoadedModule};
use serde_json::{Value, json};

use crate::preview::{
    admission::{Admission, Effect, Step},
    given::View,
    settings::SettingsFile,
    webhook::{Webhook, combined_settings},
};

pub struct Wasm {
    name: String,
    module: LoadedModule,
}

impl Wasm {
    pub fn load(path: &Path) -> Result<Self> {
        let name = || path.display().to_string();
        let module = LoadedModule::load(&fs::read(path).with_context(name)?).with_context(name)?;
        Ok(Self { name: name(), module })
    }

    pub fn single_module(&self, file: Option<&SettingsFile>) -> Result<Option<Webhook>> {
        let title = self.module.title.as_deref().unwrap_or_default();
        if title == Combined::NAME {
            return Ok(None);
        }
        let settings = file.map_or(json!({}), |file| file.settings.clone());
        let mut grants = self.module.grants.clone();
        let nothing =
            Capabilities { grants: grants.clone(), cluster: Arc::new(Snapshot::default()) };
        if let Err(error) = self.module.validate_settings(&settings, &Arc::new(nothing)) {
            return Err(match file {
                Some(file) => file.refusal(&error.to_string()),
                None => error.context(self.name.clone()),
            });
        }
        // The metadata of one of our modules grants only what its default settings read.
        if let Some(Ok(policies)) = combined_settings(title, &settings) {
            grants.extend_from_slice(&Webhook::running(policies)?.grants);
        }
        Ok(Some(Webhook { settings, grants: grants.into(), ..Webhook::default() }))
    }

    pub fn call(&self, webhook: &Webhook, request: &str, cluster: View) -> Result<Admission> {
        let request: Value = serde_json::from_str(request)?;
        let host = Capabilities { grants: webhook.grants.to_vec(), cluster: Arc::new(cluster) };
        let response = self.module.validate(&request, &webhook.settings, &Arc::new(host));
        let mutated =
            response.patch.is_some().then(|| response.patched(&request["object"])).transpose()?;
        let changes = response.audit_annotations.into_iter().flatten();
        Ok(Admission {
            denial: (!response.allowed).then(|| response.status.unwrap_or_default()),
            mutated,
            steps: changes.map(|(policy, it)| Step::new(&policy, Effect::Changed, it)).collect(),
            warnings: response.warnings.unwrap_or_default(),
        })
    }
}
