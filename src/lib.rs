//! The admission logic of podwright's Kubewarden policies. It does no I/O of its own.
//!
//! Data flows one way: bytes, [`Request`](admission::Request), [`Policy`](admission::Policy),
//! [`Verdict`](admission::Verdict), bytes. The same code runs in a single module, in the
//! combined one, in the CLI and in tests.

#![deny(missing_docs)]

pub mod admiralty;
pub mod admission;
pub mod cluster;
pub mod document;
pub mod kruise;
pub mod log;
pub mod names;
pub mod ordinals;
pub mod pod;
pub mod policies;
pub mod probe_backup;
pub mod reach;
pub mod settings;
pub mod yaml;
