//! Runs a Kubewarden module as policy-server 1.36 does: a fresh instance for each request, the
//! same JSON diff, the same host calls and error texts.
//!
//! It is for tests and previews. It has none of the real server's caches, and is no server.

mod calls;
#[cfg(feature = "live")]
mod live;
#[cfg(feature = "wasm")]
mod metadata;
#[cfg(feature = "wasm")]
mod module;
mod response;

pub use calls::{Capabilities, Grant};
#[cfg(feature = "live")]
pub use live::LiveCluster;
#[cfg(feature = "wasm")]
pub use module::{Instance, LoadedModule};
pub use response::{AdmissionResponse, Status, payload};
