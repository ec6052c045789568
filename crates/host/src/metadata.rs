//! The custom section in which a module describes itself.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use wasmparser::{Parser, Payload};

use crate::Grant;

const SECTION: &str = "io.kubewarden.metadata";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub annotations: BTreeMap<String, String>,
    pub context_aware_resources: Vec<Grant>,
}

impl Metadata {
    pub fn of(wasm: &[u8]) -> Result<Self> {
        for payload in Parser::new(0).parse_all(wasm) {
            if let Payload::CustomSection(section) =
                payload.ok().context("it is not a WebAssembly module")?
                && section.name() == SECTION
            {
                return serde_json::from_slice(section.data()).context(SECTION);
            }
        }
        bail!("it has no {SECTION} section, so policy-server would refuse it")
    }
}
