//! Does what `kwctl annotate` does, so that building needs no kwctl.
//!
//! It is apart from `xtask` so that building one module does not also build the library natively.

use std::{env, fs};

use anyhow::{Context, Result, bail};
use serde_json::Value;
use wasm_encoder::{CustomSection, Section};

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [input, output, metadata, readme @ ..] = &arguments[..] else {
        bail!("usage: [SOURCE_URL=URL] podwright-annotate INPUT OUTPUT METADATA [README]");
    };
    let read = |path| fs::read_to_string(path).with_context(|| format!("cannot read {path}"));

    let mut metadata: Value = serde_saphyr::from_str(&read(metadata)?)?;
    metadata["protocolVersion"] = "v1".into();
    let annotations = &mut metadata["annotations"];
    annotations["io.kubewarden.policy.version"] = env!("CARGO_PKG_VERSION").into();
    if let [readme] = readme {
        annotations["io.kubewarden.policy.usage"] = read(readme)?.into();
    }
    if let Some(url) = env::var("SOURCE_URL").ok().filter(|url| !url.is_empty()) {
        annotations["io.kubewarden.policy.source"] = url.as_str().into();
        annotations["io.kubewarden.policy.url"] = url.into();
    }

    let mut wasm = fs::read(input).with_context(|| format!("cannot read {input}"))?;
    let (name, data) = ("io.kubewarden.metadata".into(), serde_json::to_vec(&metadata)?.into());
    CustomSection { name, data }.append_to(&mut wasm);
    fs::write(output, wasm).with_context(|| format!("cannot write {output}"))
}
