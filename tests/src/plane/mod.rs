//! A real control plane on loopback, and the servers that tests put beside it.

mod api;
mod authority;
pub mod chart;
mod control_plane;
mod controller;
pub mod guard;
mod kubelet;
mod kubelet_runtime;
mod kubelet_stand_in;
pub mod kubewarden;
mod process;
mod registry;
mod webhooks;

pub use api::{Api, eventually, plural};
pub use authority::{Authority, Identity};
pub use control_plane::ControlPlane;
pub use controller::Controller;
pub use kubelet::Kubelet;
pub use kubelet_runtime::ContainerRuntime;
pub use kubelet_stand_in::{Fault, StandIn};
pub use process::{Process, free_port, memory_of};
pub use registry::Registry;
pub use webhooks::{PolicyServer, Served};
