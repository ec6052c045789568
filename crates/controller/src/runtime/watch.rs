//! Keeps a cache filled, also for a kind whose CRD comes and goes.

use std::{rc::Rc, time::Duration};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::{
    api::{ApiResource, GroupVersionKind},
    runtime::watcher,
};
use tracing::{info, warn};

use super::{
    Error, ObjectKey, Part, Runtime, Update, Updates, Wire,
    cache::{Cache, Cached, Progress},
    in_time,
};

/// How often to look for a kind that is not served.
const DISCOVERY_INTERVAL: Duration = Duration::from_secs(5);

/// What happened to one object, once the cache has synced.
pub struct Change<'c, T> {
    pub key: &'c ObjectKey,
    pub old: Option<&'c Rc<T>>,
    pub new: Option<&'c Rc<T>>,
    /// The object's latest metadata, unless it went while nothing was watching.
    pub metadata: Option<&'c ObjectMeta>,
}

pub struct Watch<'w, T: Cached> {
    pub runtime: &'w Runtime,
    pub kind: GroupVersionKind,
    pub cache: &'w Cache<T>,
    /// Called after each whole list, and when the kind is refused or goes.
    pub on_progress: &'w dyn Fn(),
}

impl<T: Cached> Watch<'_, T> {
    /// `keep` gives what to cache of an object, given what was cached of it. Never returns.
    pub async fn run<Spec: Part, Status: Part>(
        self,
        keep: impl Fn(&Wire<Spec, Status>, Option<&T>) -> Option<T>,
        on_change: impl Fn(Change<T>),
    ) {
        let put = |key: &ObjectKey, new: Option<Rc<T>>, metadata: Option<&ObjectMeta>| {
            let old = self.cache.put(key, new.clone());
            if (old.is_some() || new.is_some()) && self.cache.synced().is_some() {
                on_change(Change { key, old: old.as_ref(), new: new.as_ref(), metadata });
            }
        };
        loop {
            let resource = self.discover().await;
            let key = |object: &Wire<Spec, Status>| ObjectKey::of(&object.metadata);
            let mut updates =
                Updates::new(self.runtime, &resource, watcher::Config::default(), key);
            let known = || self.cache.all().into_iter().map(|(key, _)| key).collect();
            while let Some(update) = updates.next(known).await {
                match update {
                    Update::Present(object) => {
                        let key = key(&object);
                        let new = keep(&object, self.cache.get(&key).as_deref());
                        put(&key, new.map(Rc::new), Some(&object.metadata));
                    }
                    Update::Deleted(object) => put(&key(&object), None, Some(&object.metadata)),
                    Update::Listed(gone) => {
                        gone.iter().for_each(|key| put(key, None, None));
                        self.cache.advance(Progress::Synced(resource.clone()));
                        info!(kind = self.label(), "cache synced");
                        (self.on_progress)();
                    }
                    Update::Failed(error) if is_forbidden(&error) => break,
                    // kube cannot parse a watch's own 404, so discovery has to tell.
                    Update::Failed(_) if self.find().await.is_err_and(|it| it.is_not_served()) => {
                        break;
                    }
                    Update::Failed(_) => {}
                }
            }
            self.refuse();
            self.cache.all().iter().for_each(|(key, _)| put(key, None, None));
            tokio::time::sleep(DISCOVERY_INTERVAL).await;
        }
    }

    fn label(&self) -> String {
        format!("{}/{}", self.kind.api_version(), self.kind.kind)
    }

    fn refuse(&self) {
        if self.cache.advance(Progress::Refused) {
            (self.on_progress)();
        }
    }

    async fn find(&self) -> Result<ApiResource, Error> {
        Ok(in_time(kube::discovery::pinned_kind(&self.runtime.api.client, &self.kind)).await?.0)
    }

    /// Waits until the kind is served, and logs each new reason why it is not.
    async fn discover(&self) -> ApiResource {
        let mut logged = String::new();
        loop {
            match self.find().await {
                Ok(resource) => return resource,
                Err(error) if error.to_string() != logged => {
                    logged = error.to_string();
                    if error.is_not_served() {
                        warn!(kind = self.label(), "kind is not served; waiting for its CRD");
                        self.refuse();
                    } else {
                        warn!(kind = self.label(), %error, "discovery failed; retrying");
                    }
                }
                Err(_) => {}
            }
            tokio::time::sleep(DISCOVERY_INTERVAL).await;
        }
    }
}

fn is_forbidden(error: &watcher::Error) -> bool {
    use watcher::Error::{InitialListFailed, WatchFailed, WatchStartFailed};
    let (InitialListFailed(cause) | WatchStartFailed(cause) | WatchFailed(cause)) = error else {
        return false;
    };
    matches!(cause, kube::Error::Api(status) if status.code == 403)
}
