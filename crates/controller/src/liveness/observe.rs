//! Keeps the fleet up to date, from the API server and from the kubelets.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use futures::{StreamExt, stream::FuturesUnordered};
use k8s_openapi::api::core::v1::{self, ObjectReference};
use kube::{ResourceExt, api::ApiResource, runtime::watcher::Config};
use podwright::probe_backup::{HELD, LABEL};
use tokio::sync::{Barrier, Semaphore};

use super::{
    Guard,
    kubelets::Kubelets,
    model::{HeldPod, Node},
};
use crate::runtime::{Notice, Part, Update, Updates, Wire};

/// The Pods in one answer to a list, all of which are in memory at once.
const PAGE: u32 = 100;
const TICK: Duration = Duration::from_millis(100);
/// The most that are started while the process keeps up.
const VISITS_PER_TICK: usize = 100;

/// When all kubelets fail at once, their Events must not crowd out the Lease's renewal.
static EVENTS: Semaphore = Semaphore::const_new(4);

impl Guard {
    /// The watches of Pods and of Nodes each meet `synced` after their first list. Never returns.
    pub async fn watch(&self, backup_annotation: &str, synced: &Barrier) {
        let pods = self.follow(
            ApiResource::erase::<v1::Pod>(&()),
            Config::default().labels(&format!("{LABEL}={HELD}")).page_size(PAGE),
            |pod| pod.uid().unwrap_or_default(),
            || self.fleet().pods.keys().map(|uid| uid.to_string()).collect(),
            |uid, pod| {
                self.fleet().put_pod(uid, pod.and_then(|it| HeldPod::read(it, backup_annotation)))
            },
            synced,
        );
        let nodes = self.follow(
            ApiResource::erase::<v1::Node>(&()),
            Config::default(),
            ResourceExt::name_any,
            || self.fleet().nodes.keys().cloned().collect(),
            |name, node| self.fleet().put_node(name, node.as_ref().and_then(Node::read)),
            synced,
        );
        tokio::join!(pods, nodes);
    }

    async fn follow<Spec: Part, Status: Part>(
        &self,
        resource: ApiResource,
        config: Config,
        key: fn(&Wire<Spec, Status>) -> String,
        known: impl Fn() -> HashSet<String>,
        put: impl Fn(&str, Option<Wire<Spec, Status>>),
        synced: &Barrier,
    ) {
        let (mut updates, mut synced) =
            (Updates::new(&self.runtime, &resource, config, key), Some(synced));
        while let Some(update) = updates.next(&known).await {
            match update {
                Update::Present(object) => put(&key(&object), Some(object)),
                Update::Deleted(object) => put(&key(&object), None),
                Update::Listed(gone) => {
                    gone.iter().for_each(|key| put(key, None));
                    if let Some(synced) = synced.take() {
                        synced.wait().await;
                    }
                }
                Update::Failed(_) => {}
            }
        }
    }

    /// Reads each kubelet when it is due. No visit waits for another. Never returns.
    pub async fn read_kubelets(&self, kubelets: &Kubelets) {
        let (mut unreadable, mut most) = (HashSet::new(), 1);
        let (mut visits, mut ticks) = (FuturesUnordered::new(), tokio::time::interval(TICK));
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                tick = ticks.tick() => {
                    // Short of CPU, more visits would only make all of them time out.
                    most = if tick.elapsed() > TICK / 4 { most / 2 + 5 } else { VISITS_PER_TICK.min(most + 2) };
                    let due = self.fleet().start_visits(Instant::now(), most);
                    visits.extend(due.into_iter().map(|(name, address)| self.visit(kubelets, name, address)));
                    let gone: Vec<_> = unreadable.extract_if(|it| !self.fleet().nodes.contains_key(it)).collect();
                    for name in gone {
                        self.tell(&name, Vec::new()).await;
                    }
                }
                Some(failed) = visits.next() => unreadable.extend(failed),
            }
        }
    }

    /// Gives the Node's name back if a notice now stands for it.
    async fn visit(&self, kubelets: &Kubelets, name: String, address: String) -> Option<String> {
        let outcome = kubelets.read(&address).await;
        let outcome =
            outcome.map_err(|cause| format!("cannot read the kubelet at {address}: {cause}"));
        let result = if outcome.is_ok() { "ok" } else { "failed" };
        self.metrics.readings.get_or_create(&[("result", result)]).inc();
        let notice = |text: &String| Notice {
            about: ObjectReference {
                api_version: Some("v1".to_owned()),
                kind: Some("Node".to_owned()),
                name: Some(name.clone()),
                uid: self.fleet().nodes.get(&name).map(|(node, _)| node.uid.clone()),
                ..ObjectReference::default()
            },
            reason: "KubeletUnreadable",
            text: text.clone(),
        };
        let notices = outcome.as_ref().err().map(notice).into_iter().collect();
        let has_failed = outcome.is_err();
        let _turn = if has_failed { EVENTS.acquire().await.ok() } else { None };
        self.tell(&name, notices).await;
        self.fleet().end_visit(&name, outcome, Instant::now());
        has_failed.then_some(name)
    }
}
