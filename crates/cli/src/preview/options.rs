//! The options of `preview`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

pub const EXAMPLES: &str = "\
Examples:
  podwright preview deploy/
  helm template ./chart | podwright preview -n shop --explain -
  kubectl get namespaces,priorityclasses -o yaml > cluster.yaml
  podwright preview app.yaml --cluster cluster.yaml --output yaml

Exit codes: 0 all admitted, 1 something denied, 2 bad input or usage.";

#[derive(Args)]
pub struct Options {
    /// YAML or JSON files, folders, or - for standard input [default: -]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The namespace of objects that name none
    #[arg(short, long, default_value = "default", value_parser = namespace)]
    pub namespace: String,
    /// More Namespaces, PriorityClasses, Targets, PersistentPodStates and Nodes
    #[arg(long, value_name = "FILE")]
    pub cluster: Vec<PathBuf>,
    /// The combined module's settings, or those of --module [default: every policy, with its defaults]
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// Run this Wasm module in place of the built-in policies (needs the `wasm` feature)
    #[arg(long, value_name = "FILE")]
    pub module: Option<PathBuf>,
    /// What to print
    #[arg(short, long, value_enum, value_name = "FORMAT", default_value_t = Format::Diff)]
    pub output: Format,
    /// Say why each policy left a Pod alone (not with --module)
    #[arg(long, conflicts_with = "module")]
    pub explain: bool,
    /// Also show the Pod that Admiralty would run in the target cluster
    #[arg(long)]
    pub delegate: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// A YAML diff for each Pod
    Diff,
    /// The resulting objects
    Yaml,
    /// The resulting objects, one after another
    Json,
    /// A JSON patch for each object, one to a line
    Patch,
    /// An AdmissionResponse for each object, one to a line
    Response,
}

fn namespace(text: &str) -> Result<String, String> {
    let name = serde_json::from_value::<podwright::names::ObjectName>(text.into());
    name.map(|name| name.to_string()).map_err(|error| error.to_string())
}
