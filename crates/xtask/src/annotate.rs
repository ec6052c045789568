//! Does what `kwctl annotate` does, so that building needs no kwctl.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use wasm_encoder::{CustomSection, Section};

#[derive(clap::Args)]
pub struct Annotate {
    #[arg(long)]
    metadata: PathBuf,
    /// The README to embed.
    #[arg(long)]
    usage: Option<PathBuf>,
    #[arg(long, default_value = "")]
    source_url: String,
    input: PathBuf,
    output: PathBuf,
}

impl Annotate {
    pub fn run(self) -> Result<()> {
        let mut metadata = crate::read_yaml(&self.metadata)?;
        metadata["protocolVersion"] = "v1".into();
        let annotations = &mut metadata["annotations"];
        annotations["io.kubewarden.policy.version"] = env!("CARGO_PKG_VERSION").into();
        if let Some(usage) = &self.usage {
            annotations["io.kubewarden.policy.usage"] = crate::read(usage)?.into();
        }
        if !self.source_url.is_empty() {
            annotations["io.kubewarden.policy.source"] = self.source_url.as_str().into();
            annotations["io.kubewarden.policy.url"] = self.source_url.as_str().into();
        }

        let mut wasm = fs::read(&self.input).with_context(|| self.input.display().to_string())?;
        let (name, data) = ("io.kubewarden.metadata".into(), serde_json::to_vec(&metadata)?.into());
        CustomSection { name, data }.append_to(&mut wasm);
        crate::write(&self.output, wasm)
    }
}
