//! The objects of one kind as they change, through every failure of the watch.

use std::{collections::HashSet, hash::Hash, time::Duration};

use futures::{StreamExt, stream::BoxStream};
use kube::{
    api::ApiResource,
    runtime::{
        utils::Backoff,
        watcher::{self, Config, DefaultBackoff, Event, watcher},
    },
};
use tracing::warn;

use super::{Part, Runtime, Wire};

/// While a watch is down, a Pod may come and go unseen.
const LONGEST_DELAY: Duration = Duration::from_secs(15);

pub enum Update<Object, Key> {
    Present(Object),
    Deleted(Object),
    /// A whole list has been read, and it lacks these.
    Listed(HashSet<Key>),
    /// The failure is logged and counted, and the pause before the next try is over.
    Failed(watcher::Error),
}

pub struct Updates<'u, Object, Key> {
    runtime: &'u Runtime,
    kind: String,
    events: BoxStream<'static, watcher::Result<Event<Object>>>,
    key: fn(&Object) -> Key,
    unlisted: HashSet<Key>,
    /// kube's own `default_backoff` starts over with each attempt to list.
    delays: DefaultBackoff,
}

impl<'u, Spec: Part, Status: Part, Key: Eq + Hash> Updates<'u, Wire<Spec, Status>, Key> {
    pub fn new(
        runtime: &'u Runtime,
        resource: &ApiResource,
        config: Config,
        key: fn(&Wire<Spec, Status>) -> Key,
    ) -> Self {
        let events = watcher(runtime.api.of(resource, ""), config).boxed();
        let kind = format!("{}/{}", resource.api_version, resource.kind);
        Self {
            runtime,
            kind,
            events,
            key,
            unlisted: HashSet::new(),
            delays: DefaultBackoff::default(),
        }
    }

    /// `known` gives the objects that the caller holds, when a new list begins.
    pub async fn next(
        &mut self,
        known: impl Fn() -> HashSet<Key>,
    ) -> Option<Update<Wire<Spec, Status>, Key>> {
        loop {
            let event = self.events.next().await?;
            // An error inside a watch, such as an expired version, shows that the server is back.
            if matches!(
                event,
                Ok(Event::InitDone | Event::Apply(_)) | Err(watcher::Error::WatchError(_))
            ) {
                self.delays.reset();
            }
            return Some(match event {
                Ok(Event::Init) => {
                    self.unlisted = known();
                    continue;
                }
                Ok(Event::InitApply(object) | Event::Apply(object)) => {
                    self.unlisted.remove(&(self.key)(&object));
                    Update::Present(object)
                }
                Ok(Event::Delete(object)) => Update::Deleted(object),
                Ok(Event::InitDone) => Update::Listed(std::mem::take(&mut self.unlisted)),
                Err(error) => {
                    warn!(kind = self.kind, %error, "watch failed; retrying");
                    self.runtime.health.watch_failed(&self.kind);
                    let delay = self.delays.next().unwrap_or(LONGEST_DELAY);
                    tokio::time::sleep(delay.min(LONGEST_DELAY)).await;
                    Update::Failed(error)
                }
            });
        }
    }
}
