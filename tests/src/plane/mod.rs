//! A real control plane on loopback, and the servers that tests put beside it.

mod api;
pub mod chart;
mod control_plane;
mod controller;
mod process;
mod webhooks;

pub use api::{Api, eventually, plural};
pub use control_plane::ControlPlane;
pub use controller::Controller;
pub use process::{Process, free_port, memory_of};
pub use webhooks::{PolicyServer, Served};
