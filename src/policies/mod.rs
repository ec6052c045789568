//! The policies. Each type holds its policy's settings.

mod combined;
pub mod delegate_pod;
mod liveness_backup;
mod namespace_priority;
mod persistent_pod_state;
mod proxy_pod;

pub use combined::{ALL, Combined, Listing};
pub use delegate_pod::DelegatePod;
pub use liveness_backup::LivenessBackup;
pub use namespace_priority::NamespacePriority;
pub use persistent_pod_state::StickyPlacement;
pub use proxy_pod::ProxyPod;
