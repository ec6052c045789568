//! `artifacthub-pkg.yml`, in the form that `kwctl scaffold artifacthub` gives it.

use anyhow::Result;
use serde_json::{Value, json};

use crate::{modules::Published, questions};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The date of this version. It is not read from the clock, so that the files are reproducible.
const CREATED_AT: &str = "2027-01-02T00:00:00Z";

/// `source_url` may be empty, which leaves out the links.
pub fn package(module: &Published, registry: &str, source_url: &str) -> Result<Value> {
    let metadata = crate::read_yaml(&module.file("metadata.yml"))?;
    let about = &metadata["annotations"];
    let keywords = about["io.artifacthub.keywords"].as_str().unwrap_or_default();
    let mut package = json!({
        "name": module.name,
        "version": VERSION,
        "createdAt": CREATED_AT,
        "displayName": about["io.artifacthub.displayName"],
        "description": about["io.kubewarden.policy.description"],
        "license": about["io.kubewarden.policy.license"],
        "keywords": keywords.split(", ").collect::<Vec<_>>(),
        // Artifact Hub rejects a Kubewarden package that has no image of this name.
        "containersImages": [{"name": "policy", "image": format!("{registry}/{}:v{VERSION}", module.name)}],
        "provider": {"name": "podwright"},
        "recommendations": [{"url": "https://artifacthub.io/packages/helm/kubewarden/kubewarden-controller"}],
        "annotations": {
            "kubewarden/mutation": metadata["mutating"].to_string(),
            "kubewarden/resources": about["io.artifacthub.resources"],
            "kubewarden/rules": serde_saphyr::to_string(&metadata["rules"])?,
            "kubewarden/questions-ui": serde_saphyr::to_string(&questions::for_module(module))?,
        },
    });
    let reads = &metadata["contextAwareResources"];
    if reads.get(0).is_some() {
        package["annotations"]["kubewarden/contextAwareResources"] =
            serde_saphyr::to_string(reads)?.into();
    }
    if !source_url.is_empty() {
        package["homeURL"] = source_url.into();
        package["links"] = json!([{"name": "source", "url": source_url}]);
    }
    Ok(package)
}
