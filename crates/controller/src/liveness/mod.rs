//! The guard: replaces Pods whose held liveness probes fail, within a budget.

use crate::runtime::Runtime;

/// The guard's flags.
#[derive(clap::Args)]
#[group(id = "liveness")]
pub struct Options {}

/// Returns only on an error.
pub async fn run(_: &Runtime, _: &Options) -> anyhow::Result<()> {
    anyhow::bail!("this build has no guard")
}
