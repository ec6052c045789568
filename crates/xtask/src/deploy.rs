//! A module's plain manifest, as the chart renders it.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use podwright::policies::{ALL, Combined};

use crate::modules::Published;

/// In the order in which they must be applied.
const TEMPLATES: [&str; 3] = ["policy-server-rights", "waiting", "policies"];

pub fn manifest(module: &Published) -> Result<String> {
    let mut helm = Command::new("helm");
    helm.args(["template", "podwright", "charts/podwright", "--namespace=podwright"]);
    helm.args(["--set=registry=registry.example/podwright", "--set=controller.enabled=false"]);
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
        let source = format!("# Source: podwright/templates/{template}.yaml\n");
        for document in rendered.split("---\n").filter_map(|it| it.strip_prefix(&source)) {
            // The labels would say that Helm manages these objects.
            let lines =
                document.lines().filter(|it| !it.is_empty() && !it.starts_with("  labels:"));
            documents.push(lines.map(|line| format!("{line}\n")).collect::<String>());
        }
    }
    let note = "# Replace registry.example/podwright by the REGISTRY that you gave `make push`.\n";
    Ok(format!("{note}{}", documents.join("---\n")))
}
