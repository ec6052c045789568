//! The options of `preview`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use glob::Pattern;

pub const EXAMPLES: &str = "\
Examples:
  podwright preview apps/
  helm template podwright charts/podwright -n podwright -f values.yaml | podwright preview - apps/
  kubectl get clusteradmissionpolicies,namespaces,priorityclasses,pods -A -o json | podwright preview --changed -
  podwright preview app.yaml --cluster cluster.yaml --output yaml

Exit codes of preview: 0 passed, 1 failed by --fail-on, 2 bad input or usage.";

#[derive(Args)]
pub struct Options {
    /// YAML or JSON files, folders, or - for standard input [default: -]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The namespace of objects that name none
    #[arg(short, long, default_value = "default", value_parser = namespace)]
    pub namespace: String,
    /// More ClusterAdmissionPolicies, Namespaces, PriorityClasses, Targets, PersistentPodStates and Nodes
    #[arg(long, value_name = "FILE")]
    pub cluster: Vec<PathBuf>,
    /// The combined module's settings, or those of --module [default: those of the ClusterAdmissionPolicies, else every policy with its defaults]
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// Run this Wasm module in place of the built-in policies (needs the `wasm` feature)
    #[arg(long, value_name = "FILE")]
    pub module: Option<PathBuf>,
    /// Leave out the files and folders that match, such as 'vendor' or '*.tmpl.yaml'
    #[arg(long, value_name = "GLOB", value_parser = pattern)]
    pub exclude: Vec<Pattern>,
    /// What gives exit code 1. Each choice includes those before it
    #[arg(long, value_enum, value_name = "WHAT", default_value_t = Severity::Denied)]
    pub fail_on: Severity,
    /// Leave out the unchanged objects, but not their warnings
    #[arg(long)]
    pub changed: bool,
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
    /// A line of JSON for each object: where it is, and what each policy did or why not
    Report,
}

/// The gravest comes first.
#[derive(Clone, Copy, PartialEq, PartialOrd, ValueEnum)]
pub enum Severity {
    /// An object is denied
    Denied,
    /// An object has a warning, or something that makes Pods was skipped
    Warning,
    /// A policy changes an object
    Changed,
}

fn pattern(text: &str) -> Result<Pattern, glob::PatternError> {
    Pattern::new(text.trim_start_matches("./").trim_end_matches('/'))
}

pub fn namespace(text: &str) -> Result<String, String> {
    let name = serde_json::from_value::<podwright::names::ObjectName>(text.into());
    name.map(|name| name.to_string()).map_err(|error| error.to_string())
}
