//! Reads the flags, and runs the jobs until a signal comes.

use std::{io::Write, net::SocketAddr};

use anyhow::{Context, Result};
use clap::{Parser, Subcommand, ValueEnum};
use podwright_controller::{
    liveness, placement,
    runtime::{ApiServer, Runtime, http},
};
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

/// Records where StatefulSet Pods ran, and replaces Pods whose held liveness probes fail
///
/// It finds its cluster through KUBECONFIG, ~/.kube/config or its service account.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// The jobs to run
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "placement")]
    jobs: Vec<Job>,
    /// Serve /healthz, /readyz and /metrics here, such as 127.0.0.1:8080, or :8080 for every
    /// IPv4 and IPv6 address
    #[arg(long, value_name = "ADDR", value_parser = http::addresses)]
    listen: Option<Box<[SocketAddr]>>,
    /// What to log, such as `debug` or `info,kube=debug`
    #[arg(long, value_name = "FILTER", env = "RUST_LOG", default_value = "info,kube_client=error")]
    log: String,
    #[command(flatten, next_help_heading = "The job placement")]
    placement: placement::Options,
    #[command(flatten, next_help_heading = "The job liveness")]
    liveness: liveness::Options,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Job {
    /// Record where Pods ran, for the persistent-pod-state policy
    Placement,
    /// The guard: replace Pods whose held liveness probes fail
    Liveness,
}

#[derive(Subcommand)]
enum Command {
    /// Print the PersistentPodState CRD
    Crd,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(Command::Crd) = options.command {
        let crd = serde_saphyr::to_string(&placement::crd::definition())?;
        return Ok(std::io::stdout().write_all(crd.as_bytes())?);
    }
    let filter = EnvFilter::try_new(&options.log).context("--log")?;
    tracing_subscriber::fmt().json().flatten_event(true).with_env_filter(filter).init();

    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let config = kube::Config::infer().await.context("cannot find a cluster; set KUBECONFIG")?;
    let runtime = Runtime::new(ApiServer::connect(config)?);
    let runs = |job| options.jobs.contains(&job);
    // Each write is one conditional request, so the work can stop anywhere.
    tokio::select! {
        result = http::serve(options.listen.as_deref(), &runtime.health) => result?,
        () = runtime.health.follow(&runtime.api) => {}
        () = placement::run(&runtime, &options.placement), if runs(Job::Placement) => {}
        result = liveness::run(&runtime, &options.liveness), if runs(Job::Liveness) => result?,
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    tracing::info!("stopped");
    Ok(())
}
