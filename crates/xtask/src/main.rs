//! The build steps that the Makefile leaves to Rust. Paths are relative to the checkout.

mod artifacthub;
mod chart;
mod deploy;
mod metadata;
mod modules;
mod questions;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use podwright::{
    policies::Combined,
    yaml::{RepeatedKeys, Yaml},
};
use serde_json::Value;

#[derive(Parser)]
enum Task {
    /// Write the files that follow from the settings types and the metadata.
    Generate {
        /// Write nothing, and fail if a file is out of date.
        #[arg(long)]
        check: bool,
    },
    /// Write Artifact Hub packages that point at a registry.
    Artifacthub {
        #[arg(long)]
        registry: String,
        #[arg(long, default_value = "")]
        source_url: String,
        output: PathBuf,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Generate { check } => generate(&|path, text| {
            if !check {
                return write(path, text);
            }
            let is_current = fs::read_to_string(path).is_ok_and(|old| old == text);
            ensure!(is_current, "{} is out of date; run `make generate`", path.display());
            Ok(())
        }),
        Task::Artifacthub { registry, source_url, output } => {
            for module in modules::all() {
                let package = artifacthub::package(&module, &registry, &source_url)?;
                let folder = output.join(module.name).join(artifacthub::VERSION);
                write(&folder.join("artifacthub-pkg.yml"), serde_saphyr::to_string(&package)?)?;
                let readme = read(&module.readme())?;
                write(&folder.join("README.md"), deploy::with_registry(&readme, &registry))?;
            }
            Ok(())
        }
    }
}

/// Hands each file to `keep`, in an order in which later ones may be made from earlier ones.
fn generate(keep: &dyn Fn(&Path, String) -> Result<()>) -> Result<()> {
    const WRITTEN: &str = "# Written by `make generate`";
    let yaml = |value: Value| serde_saphyr::to_string(&value);
    for (file, value) in
        [("values.schema.json", chart::values_schema()), ("files/policies.json", chart::policies())]
    {
        keep(&Path::new("charts/podwright").join(file), format!("{value:#}\n"))?;
    }
    for module in &modules::all() {
        let metadata = yaml(metadata::for_module(module)?)?;
        keep(
            &module.file("metadata.yml"),
            format!("{WRITTEN}, except for the annotations.\n{metadata}"),
        )?;
        let manifest = deploy::manifest(module)?;
        keep(format!("deploy/{}.yaml", module.name).as_ref(), format!("{WRITTEN}.\n{manifest}"))?;
        keep(&module.readme(), deploy::readme(&read(&module.readme())?, &manifest))?;

        // Kubewarden's tools look for these at the top. `make push` writes every module's package.
        if module.name == Combined::NAME {
            let questions = yaml(questions::for_module(module))?;
            keep("questions-ui.yml".as_ref(), format!("{WRITTEN}.\n{questions}"))?;
            let package = yaml(artifacthub::package(module, deploy::REGISTRY, "")?)?;
            let note = deploy::registry_note();
            keep("artifacthub-pkg.yml".as_ref(), format!("{WRITTEN}.\n{note}{package}"))?;
        }
    }
    Ok(())
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

fn read_yaml(path: &Path) -> Result<Value> {
    let text = read(path)?;
    let yaml =
        Yaml::parse(&text, RepeatedKeys::Refuse).with_context(|| path.display().to_string())?;
    Ok(serde_json::to_value(yaml.to_json())?)
}

fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    fs::write(path, content).with_context(|| format!("cannot write {}", path.display()))
}
