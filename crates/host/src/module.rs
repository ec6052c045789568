//! Compiles a module once, and instantiates it for each call.

use std::{
    sync::{Arc, OnceLock},
    thread,
    time::Duration,
};

use anyhow::{Result, anyhow, bail};
use kubewarden_policy_sdk::settings::SettingsValidationResponse;
use serde_json::Value;
use wapc::WapcHost;
use wasmtime_provider::{
    EpochDeadlines, WasmtimeEngineProviderBuilder, WasmtimeEngineProviderPre,
    wasmtime::{self, Engine},
};

use crate::{AdmissionResponse, Capabilities, Grant, metadata::Metadata, payload};

/// policy-server's default timeout, in ticks of one second.
const DEADLINES: EpochDeadlines = EpochDeadlines { wapc_init: 2, wapc_func: 2 };

pub struct LoadedModule {
    template: WasmtimeEngineProviderPre,
    /// The title in the module's metadata.
    pub title: Option<String>,
    /// The `contextAwareResources` of the module's metadata.
    pub grants: Vec<Grant>,
}

/// One instance. Kubewarden uses each for a single call.
pub struct Instance(WapcHost);

impl LoadedModule {
    pub fn load(wasm: &[u8]) -> Result<Self> {
        let Metadata { mut annotations, context_aware_resources: grants } = Metadata::of(wasm)?;
        let title = annotations.remove("io.kubewarden.policy.title");
        let engine = engine()?;
        let module =
            wasmtime::Module::from_binary(&engine, wasm).map_err(|error| anyhow!("{error:#}"))?;
        let template =
            WasmtimeEngineProviderBuilder::new().engine(engine).module(module).build_pre()?;
        Ok(Self { template, title, grants })
    }

    pub fn instantiate(&self, capabilities: &Arc<Capabilities>) -> Result<Instance> {
        let capabilities = Arc::clone(capabilities);
        let host_call =
            move |_, binding: &str, namespace: &str, operation: &str, payload: &[u8]| match binding
            {
                "kubewarden" => Ok(capabilities.call(namespace, operation, payload)?),
                _ => Err(format!("unknown binding: {binding}").into()),
            };
        let provider = self.template.rehydrate(Some(DEADLINES))?;
        Ok(Instance(WapcHost::new(Box::new(provider), Some(Box::new(host_call)))?))
    }

    pub fn validate_settings(
        &self,
        settings: &Value,
        capabilities: &Arc<Capabilities>,
    ) -> Result<()> {
        let instance = self.instantiate(capabilities)?;
        let reply = instance.call("validate_settings", settings.to_string().as_bytes())?;
        match serde_json::from_slice(&reply)? {
            SettingsValidationResponse { valid: true, .. } => Ok(()),
            SettingsValidationResponse { message, .. } => bail!(message.unwrap_or_default()),
        }
    }

    /// Evaluates an AdmissionRequest on a fresh instance.
    pub fn validate(
        &self,
        request: &Value,
        settings: &Value,
        capabilities: &Arc<Capabilities>,
    ) -> AdmissionResponse {
        let instance = self.instantiate(capabilities);
        let reply = instance.and_then(|it| it.call("validate", &payload(request, settings)));
        AdmissionResponse::from_reply(request, reply)
    }
}

impl Instance {
    pub fn call(&self, operation: &str, payload: &[u8]) -> Result<Vec<u8>> {
        Ok(self.0.call(operation, payload)?)
    }
}

/// The one engine, whose clock ticks for as long as the process runs.
fn engine() -> Result<Engine> {
    static ENGINE: OnceLock<Result<Engine, String>> = OnceLock::new();
    let engine = ENGINE.get_or_init(|| {
        let engine = Engine::new(wasmtime::Config::new().epoch_interruption(true));
        let engine = engine.map_err(|error| error.to_string())?;
        let clock = engine.clone();
        thread::spawn(move || {
            loop {
                thread::sleep(Duration::from_secs(1));
                clock.increment_epoch();
            }
        });
        Ok(engine)
    });
    engine.clone().map_err(|error| anyhow!(error))
}
