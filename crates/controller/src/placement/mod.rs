//! Records where each StatefulSet Pod ran, for the persistent-pod-state policy.
//!
//! Watches fill the [`world`], [`routing`] turns its changes into tasks, one for each workload,
//! and [`reconcile`] carries out what the pure functions in [`generation`], [`recording`] and
//! [`pins`] ask for.

pub mod crd;
mod generation;
mod kinds;
mod memory;
pub mod model;
pub mod pins;
mod reconcile;
mod recording;
mod routing;
pub mod store;
mod world;

use std::time::Duration;

use self::{
    reconcile::{Gauges, Reconciler},
    world::World,
};
use crate::runtime::{ObjectKey, Runtime, queue::Queue};

#[derive(clap::Args)]
#[group(id = "placement")]
pub struct Options {
    /// The ConfigMap that lists custom workload kinds
    #[arg(
        long,
        value_name = "NAMESPACE/NAME",
        default_value = "kruise-system/kruise-configuration"
    )]
    pub config_map: ObjectKey,
    /// Evict a pending Pod that is pinned to a deleted Node; use with the policy's
    /// releaseWhenNodeGone
    #[arg(long)]
    pub release_when_node_gone: bool,
}

/// Never returns.
pub async fn run(runtime: &Runtime, options: &Options) {
    let (readiness, gauges) = (runtime.health.job("placement"), Gauges::new(&runtime.health));
    let (sender, mut kinds) = tokio::sync::watch::channel(None);
    // The kinds decide which Pods are cached, so the work starts afresh whenever they change.
    let work = async {
        // A short wait for the ConfigMap saves listing every Pod twice.
        let _ = tokio::time::timeout(Duration::from_secs(2), kinds.changed()).await;
        loop {
            let world = World::new(kinds.borrow_and_update().as_ref());
            let (queue, workers) = Queue::new();
            let reconciler = Reconciler::new(runtime, options, &world, &gauges);
            readiness.set(false);
            tokio::select! {
                () = world.follow(runtime, &queue, &readiness) => {}
                () = workers.run(&queue, async |workload| reconciler.run(workload).await) => {}
                Ok(()) = kinds.changed() => {}
            }
        }
    };
    tokio::join!(kinds::follow(runtime.api.client.clone(), &options.config_map, sender), work);
}
