//! Events for the host's log.

use serde::Serialize;

/// One line of the log. Each costs a host call, even when its level is filtered out.
#[derive(Debug, Serialize)]
pub struct Event<'a> {
    pub message: &'static str,
    pub event: &'static str,
    /// The request's uid.
    pub uid: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<&'a str>,
}

pub trait Log {
    /// Logging never fails a request.
    fn info(&self, event: &Event);
}

/// Discards every event.
pub struct NoLog;

impl Log for NoLog {
    fn info(&self, _: &Event) {}
}
