//! What a module cannot do, because it only sees requests and cannot write.
//!
//! Each job has its own caches, readiness and rights. [`runtime`] is what they share.

pub mod liveness;
pub mod placement;
pub mod runtime;
