//! `--module`: runs a real module in podwright's host.

use std::{fs, path::Path, sync::Arc};

use anyhow::{Context, Result};
use podwright::{cluster::Snapshot, policies::Combined};
use podwright_host::{Capabilities, LoadedModule};
use serde_json::{Value, json};

use super::{
    engine::{Admission, combined},
    settings::SettingsFile,
};

pub struct Wasm {
    module: LoadedModule,
    settings: Value,
    /// The settings again, if this is the combined module.
    pub combined: Option<Combined>,
}

impl Wasm {
    pub fn load(path: &Path, file: Option<SettingsFile>) -> Result<Self> {
        let name = || path.display().to_string();
        let module = LoadedModule::load(&fs::read(path).with_context(name)?).with_context(name)?;
        let is_combined = module.title.as_deref() == Some("podwright");
        let combined = is_combined.then(|| combined(file.as_ref())).transpose()?;
        let settings = file.as_ref().map_or(json!({}), |file| file.settings.clone());
        let wasm = Self { module, settings, combined };
        if !is_combined
            && let Err(error) =
                wasm.module.validate_settings(&wasm.settings, &wasm.capabilities(&Arc::default()))
        {
            return Err(file
                .map(|file| file.refusal(&error.to_string()))
                .unwrap_or_else(|| error.context(name())));
        }
        Ok(wasm)
    }

    pub fn admit(
        &self,
        request: &str,
        reached: Option<&Combined>,
        cluster: &Arc<Snapshot>,
    ) -> Result<Admission> {
        let request: Value = serde_json::from_str(request)?;
        let reached = reached.map(serde_json::to_value).transpose()?;
        let settings = reached.as_ref().unwrap_or(&self.settings);
        let response = self.module.validate(&request, settings, &self.capabilities(cluster));
        let mutated =
            response.patch.is_some().then(|| response.patched(&request["object"])).transpose()?;
        let (message, code) = response.status.map(|it| (it.message, it.code)).unwrap_or_default();
        Ok(Admission {
            denial: (!response.allowed).then(|| (message.unwrap_or_default(), code)),
            mutated,
            changes: response.audit_annotations.into_iter().flatten().collect(),
            reasons: Vec::new(),
            warnings: response.warnings.unwrap_or_default(),
        })
    }

    fn capabilities(&self, cluster: &Arc<Snapshot>) -> Arc<Capabilities> {
        Arc::new(Capabilities { grants: self.module.grants.clone(), cluster: cluster.clone() })
    }
}
