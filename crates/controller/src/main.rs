//! Records where each StatefulSet Pod ran, for the persistent-pod-state policy.
//!
//! Watches fill the [`world`], its changes are routed into the [`queue`], and [`reconcile`]
//! carries out what the pure functions in [`decide`] ask for.

mod api;
mod cache;
mod crd;
mod decide;
mod http;
mod kinds;
mod metrics;
mod model;
mod queue;
mod reconcile;
mod watch;
mod world;

use std::{io::Write, net::SocketAddr, sync::Arc};

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

use crate::{
    api::Cluster, metrics::Metrics, model::Name, queue::Queue, reconcile::Reconciler, world::World,
};

/// Records where each StatefulSet Pod ran, for podwright's persistent-pod-state policy
///
/// It finds its cluster through KUBECONFIG, ~/.kube/config or its service account.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// Serve /healthz, /readyz and /metrics here, such as 0.0.0.0:8080
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// The ConfigMap that lists custom workload kinds
    #[arg(
        long,
        value_name = "NAMESPACE/NAME",
        default_value = "kruise-system/kruise-configuration"
    )]
    config_map: Name,
    /// What to log, such as `debug` or `info,kube=debug`
    #[arg(long, value_name = "FILTER", env = "RUST_LOG", default_value = "info,kube_client=error")]
    log: String,
    #[command(subcommand)]
    command: Option<Command>,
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
        return Ok(
            std::io::stdout().write_all(serde_saphyr::to_string(&crd::definition())?.as_bytes())?
        );
    }
    let filter = EnvFilter::try_new(&options.log).context("--log")?;
    tracing_subscriber::fmt().json().flatten_event(true).with_env_filter(filter).init();

    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let cluster = Cluster::find().await.context("cannot find a cluster; set KUBECONFIG")?;
    let metrics = Arc::new(Metrics::new());
    let (kinds, latest_kinds) = tokio::sync::watch::channel(kinds::built_in());
    // Each write is one conditional request, so the work can stop anywhere.
    tokio::select! {
        result = http::serve(options.listen, Arc::clone(&metrics)) => result?,
        () = kinds::follow(cluster.client().clone(), &options.config_map, kinds) => {}
        () = run(&cluster, latest_kinds, &metrics) => {}
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    tracing::info!("stopped");
    Ok(())
}

/// Starts afresh whenever the kinds change, since they decide which Pods are cached.
async fn run(
    cluster: &Cluster,
    mut kinds: tokio::sync::watch::Receiver<kinds::Kinds>,
    metrics: &Metrics,
) {
    // A short wait for the ConfigMap saves listing every Pod twice.
    let _ = tokio::time::timeout(std::time::Duration::from_secs(2), kinds.changed()).await;
    loop {
        let world = World::new(&kinds.borrow_and_update());
        let (queue, workers) = Queue::new();
        let reconciler = Reconciler::new(cluster, &world, metrics);
        metrics.set_ready(false);
        tokio::select! {
            () = watch::everything(cluster, &world, &queue, metrics) => {}
            () = workers.run(&queue, async |task| reconciler.run(task).await) => {}
            Ok(()) = kinds.changed() => {}
        }
    }
}
