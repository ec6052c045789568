//! The controller's decisions, as pure functions.

pub mod generation;
pub mod recording;
pub mod routing;
