//! Events for the host's log.

use serde::Serialize;

/// One line of the log. Each costs a host call, even when its level is filtered out.
#[derive(Debug, Serialize)]
pub struct Event<'a> {
    /// What happened, for a person.
    pub message: &'static str,
    /// What happened, as a fixed name to search for.
    pub event: &'static str,
    /// The request's uid.
    pub uid: &'a str,
    /// The PriorityClass that was assigned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<&'a str>,
}

/// Where a policy's events go.
pub trait Log {
    /// Logging never fails a request.
    fn info(&self, event: &Event);
}

/// Discards every event.
pub struct NoLog;

impl Log for NoLog {
    fn info(&self, _: &Event) {}
}
