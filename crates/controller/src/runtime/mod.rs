//! What any job needs. Nothing here knows of either job.

mod api;
pub mod cache;
mod events;
mod health;
pub mod http;
pub mod lease;
pub mod queue;
mod updates;
pub mod watch;
mod wire;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use api::{ApiServer, CONTROLLER, Error, in_time};
pub use events::{Notice, Notices};
pub use health::{Health, Readiness};
pub use updates::{Update, Updates};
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

/// A panic ends the process, so no lock is ever found poisoned.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
