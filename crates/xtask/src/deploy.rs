//! A module's plain manifest, as the chart renders it, for `deploy/` and for its README.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use podwright::policies::{ALL, Combined};

use crate::modules::Published;

/// In the order in which they must be applied.
const TEMPLATES: [&str; 3] = ["policy-server-rights", "waiting", "policies"];
/// What the chart would deploy beside a policy, and how the manifest says that it is missing.
const LEFT_OUT: [(&str, &str); 2] = [
    (
        "guard",
        "# `probes: Hold` needs the guard, which comes with the Helm chart. Without the guard, the kubelet\n\
         # restarts a failing container 10 to 20 minutes late.\n",
    ),
    (
        "controller",
        "# The records are written by podwright's controller, which comes with the Helm chart, or by OpenKruise.\n",
    ),
];

/// Stands for the user's registry in the committed files.
pub const REGISTRY: &str = "registry.example/podwright";

const HEADING: &str = "\n## Manifest\n";
const INTRODUCTION: &str = "\
To deploy this module without the Helm chart, apply the manifest below. Do not use
`kwctl scaffold manifest`. That command gives no selectors, so every request would wait for the policy
server, even in `kube-system`. It also grants no reads, and gives empty settings. With those,
liveness-backup removes probes instead of holding them, and the combined module refuses to start.";

pub fn registry_note() -> String {
    format!("# Replace {REGISTRY} by the REGISTRY that you gave `make push`.\n")
}

/// A text that holds a manifest, for a module that is published in `registry`.
pub fn with_registry(text: &str, registry: &str) -> String {
    text.replace(&registry_note(), "").replace(REGISTRY, registry)
}

/// A README with `manifest` in its last section. The text before that section stays.
pub fn readme(old: &str, manifest: &str) -> String {
    let prose = old.split_once(HEADING).map_or(old, |(prose, _)| prose).trim_end();
    let written = "<!-- `make generate` writes everything from here on. -->";
    format!("{prose}\n{HEADING}\n{written}\n{INTRODUCTION}\n\n```yaml\n{manifest}```\n")
}

pub fn manifest(module: &Published) -> Result<String> {
    let mut helm = Command::new("helm");
    helm.args(["template", "podwright", "charts/podwright", "--namespace=podwright"]);
    helm.arg(format!("--set=registry={REGISTRY}"));
    if module.name != Combined::NAME {
        helm.arg("--set=combined=false");
        for policy in ALL {
            helm.arg(format!(
                "--set=policies.{}.enabled={}",
                policy.key,
                policy.name == module.name
            ));
        }
    }
    let output = helm.output().context("cannot run helm")?;
    ensure!(output.status.success(), "helm: {}", String::from_utf8_lossy(&output.stderr));
    let rendered = String::from_utf8(output.stdout)?;

    let mut documents = Vec::new();
    for template in TEMPLATES {
        let source = source(template);
        for document in rendered.split("---\n").filter_map(|it| it.strip_prefix(&source)) {
            // The labels would say that Helm manages these objects.
            let lines =
                document.lines().filter(|it| !it.is_empty() && !it.starts_with("  labels:"));
            documents.push(lines.map(|line| format!("{line}\n")).collect::<String>());
        }
    }
    let mut notes = registry_note();
    for (template, note) in LEFT_OUT {
        if rendered.contains(&source(template)) {
            notes += note;
        }
    }
    Ok(format!("{notes}{}", documents.join("---\n")))
}

/// The line that Helm puts before each object of a template.
fn source(template: &str) -> String {
    format!("# Source: podwright/templates/{template}.yaml\n")
}
