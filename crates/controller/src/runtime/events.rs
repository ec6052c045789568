//! Warning Events, for what a user must know or act on.

use std::{collections::HashMap, hash::Hash, sync::Mutex, time::Duration};

use k8s_openapi::api::core::v1::ObjectReference;
use kube::runtime::events::{Event, EventType, Recorder};
use tokio::time::Instant;
use tracing::warn;

use super::{CONTROLLER, Error, Runtime, in_time, lock};

/// Kubernetes' limit on the text of an Event.
const MAX_NOTE: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub about: ObjectReference,
    pub reason: &'static str,
    pub text: String,
}

impl Runtime {
    /// Logs the notice, and emits it as an Event.
    pub async fn warn(&self, Notice { about, reason, text }: &Notice) -> Result<(), Error> {
        warn!(kind = about.kind, namespace = about.namespace, name = about.name, reason, "{text}");
        let event = Event {
            type_: EventType::Warning,
            reason: (*reason).to_owned(),
            note: Some(text[..text.floor_char_boundary(MAX_NOTE)].to_owned()),
            action: "Reconcile".to_owned(),
            secondary: None,
        };
        self.health.wrote("event");
        // A recorder that has seen this reason before would send its old text again.
        let recorder = Recorder::new(self.api.client.clone(), CONTROLLER.into());
        in_time(recorder.publish(&event, about)).await
    }
}

type Standing<K> = HashMap<K, Vec<(Notice, Instant)>>;

/// The notices that still have cause, by the task that gave them, so that none is repeated.
pub struct Notices<K>(Mutex<Standing<K>>);

impl<K> Default for Notices<K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + Eq + Hash> Notices<K> {
    /// The API server forgets an Event after an hour, so a notice this old is emitted again.
    pub const REPEAT_AFTER: Duration = Duration::from_secs(30 * 60);

    /// Makes `notices` all that stands for `task`, and emits those that are news.
    pub async fn set(
        &self,
        runtime: &Runtime,
        task: &K,
        notices: Vec<Notice>,
    ) -> Result<(), Error> {
        let mut standing = lock(&self.0).remove(task).unwrap_or_default();
        standing.retain(|(it, since)| notices.contains(it) && since.elapsed() < Self::REPEAT_AFTER);
        let mut result = Ok(());
        for notice in notices {
            if result.is_ok() && standing.iter().all(|(it, _)| *it != notice) {
                result = runtime.warn(&notice).await;
                standing.extend(result.is_ok().then(|| (notice, Instant::now())));
            }
        }
        if !standing.is_empty() {
            lock(&self.0).insert(task.clone(), standing);
        }
        result
    }
}
