//! How `podwright status` learns which settings are in force.
//!
//! Kubewarden calls a policy active all through an upgrade, and another webhook may make the same
//! edit as ours. So a module answers a marked dry run with a warning that only it could give.

/// Marks a dry run as a probe.
pub const ANNOTATION: &str = "podwright.io/probe";
/// The start of each answer.
pub const ANSWER: &str = "podwright answers with settings";

/// The warning of a module whose settings have this compact JSON, with sorted keys.
pub fn answer(settings: &str) -> String {
    format!("{ANSWER} {:08x}", crate::names::fingerprint(settings))
}
