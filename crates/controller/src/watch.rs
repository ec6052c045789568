//! Keeps the caches filled. Every kind goes through the one loop here.

use std::{pin::pin, rc::Rc, time::Duration};

use futures::{StreamExt, future::join_all};
use kube::{
    api::{ApiResource, GroupVersionKind},
    runtime::watcher::{self, Event, watcher},
};
use podwright::kruise;
use tracing::{info, warn};

use crate::{
    api::{Cluster, Error, Part, Wire, in_time},
    cache::{Cache, Cached},
    metrics::Metrics,
    model::{Name, WireWorkload, WorkloadKey},
    queue::{Queue, Task},
    world::World,
};

/// How often to look for a kind that is not served.
const DISCOVERY_INTERVAL: Duration = Duration::from_secs(5);
const RETRY_DELAY: Duration = Duration::from_secs(2);

/// Never returns.
pub async fn everything(cluster: &Cluster, world: &World, queue: &Queue, metrics: &Metrics) {
    let watches = &Watches { cluster, world, queue, metrics };
    let workloads = world.workloads.iter().map(|(kind, (served_as, cache))| {
        watches.mirror(
            served_as.clone(),
            cache,
            |it: WireWorkload| Some(it.into()),
            |name, old, new| {
                World::after_workload(
                    &WorkloadKey { kind: kind.clone(), name: name.clone() },
                    old,
                    new,
                )
            },
        )
    });
    let core = |kind| GroupVersionKind::gvk("", "v1", kind);
    let states = GroupVersionKind::gvk(kruise::GROUP, "v1alpha1", kruise::KIND);
    futures::join!(
        watches.mirror(
            core("Pod"),
            &world.pods,
            |it| Some(it.into()).filter(|pod| world.concerns(pod)),
            |name, old, new| world.after_pod(name, old, new)
        ),
        watches.mirror(core("Node"), &world.nodes, |it| Some(it.into()), |_, _, _| Vec::new()),
        watches.mirror(
            states,
            &world.states,
            |it| Some(it.into()),
            |name, old, new| world.after_state(name, old, new)
        ),
        join_all(workloads),
    );
}

struct Watches<'w> {
    cluster: &'w Cluster,
    world: &'w World,
    queue: &'w Queue,
    metrics: &'w Metrics,
}

impl Watches<'_> {
    /// `keep` gives what to cache of an object, and `route` the tasks that follow from a change.
    async fn mirror<Spec: Part, Status: Part, T: Cached + From<Wire<Spec, Status>>>(
        &self,
        kind: GroupVersionKind,
        cache: &Cache<T>,
        keep: impl Fn(Wire<Spec, Status>) -> Option<T>,
        route: impl Fn(&Name, Option<&T>, Option<&T>) -> Vec<Task>,
    ) {
        let label = format!("{}/{}", kind.api_version(), kind.kind);
        let change = |name: Name, new: Option<Rc<T>>| {
            let old = cache.put(&name, new.clone());
            self.queue.extend(route(&name, old.as_deref(), new.as_deref()));
        };
        loop {
            let resource = self.discover(&kind, &label, cache).await;
            let mut events = pin!(watcher(
                self.cluster.api::<Wire<Spec, Status>>(&resource, ""),
                watcher::Config::default()
            ));
            let mut listed = Cache::default();
            while let Some(event) = events.next().await {
                match event {
                    Ok(Event::Init) => listed = Cache::default(),
                    Ok(Event::InitApply(it)) => {
                        drop(listed.put(&Name::of(&it.metadata), keep(it).map(Rc::new)))
                    }
                    Ok(Event::InitDone) => {
                        cache.replace(std::mem::take(&mut listed), Some(resource.clone()));
                        info!(kind = label, "cache synced");
                        self.metrics.set_ready(self.world.is_ready());
                        self.queue.extend(self.world.after_list());
                    }
                    Ok(Event::Apply(it)) => change(Name::of(&it.metadata), keep(it).map(Rc::new)),
                    Ok(Event::Delete(it)) => change(Name::of(&it.metadata), None),
                    Err(error) => {
                        warn!(kind = label, %error, "watch failed; retrying");
                        self.metrics.watch_failed(&label);
                        if matches!(&error, watcher::Error::InitialListFailed(kube::Error::Api(status)) if status.code == 403)
                        {
                            self.refused(cache);
                        }
                        tokio::time::sleep(RETRY_DELAY).await;
                        // kube cannot parse a watch's own 404, so discovery has to tell.
                        if self.find(&kind).await.is_err_and(|error| error.is_not_served()) {
                            break;
                        }
                    }
                }
            }
            cache.replace(Cache::default(), None);
            self.metrics.set_ready(self.world.is_ready());
        }
    }

    /// Lets the PersistentPodStates that wait for this kind say so.
    fn refused(&self, cache: &Cache<impl Cached>) {
        if cache.mark_refused() {
            self.queue.extend(self.world.after_list());
        }
    }

    async fn find(&self, kind: &GroupVersionKind) -> Result<ApiResource, Error> {
        Ok(in_time(kube::discovery::pinned_kind(self.cluster.client(), kind)).await?.0)
    }

    /// Waits until the kind is served, and logs each new reason why it is not.
    async fn discover(
        &self,
        kind: &GroupVersionKind,
        label: &str,
        cache: &Cache<impl Cached>,
    ) -> ApiResource {
        let mut logged = String::new();
        loop {
            match self.find(kind).await {
                Ok(resource) => return resource,
                Err(error) if error.to_string() != logged => {
                    logged = error.to_string();
                    if error.is_not_served() {
                        warn!(kind = label, "kind is not served; waiting for its CRD");
                        self.refused(cache);
                    } else {
                        warn!(kind = label, %error, "discovery failed; retrying");
                    }
                }
                Err(_) => {}
            }
            tokio::time::sleep(DISCOVERY_INTERVAL).await;
        }
    }
}
