//! What any job needs. Nothing here knows of either job.

mod api;
pub mod cache;
mod events;
mod health;
pub mod http;
pub mod lease;
pub mod queue;
pub mod watch;
mod wire;

use std::sync::Arc;

pub use api::{ApiServer, CONTROLLER, Error, in_time};
pub use events::{Notice, Notices};
pub use health::{Health, Readiness};
pub use wire::{ObjectKey, Part, Wire};

/// The API server, and what the process reports about itself.
#[derive(Clone)]
pub struct Runtime {
    pub api: ApiServer,
    pub health: Arc<Health>,
}

impl Runtime {
    pub fn new(api: ApiServer) -> Self {
        Self { api, health: Arc::default() }
    }
}
