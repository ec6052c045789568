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
    // FNV-1a. It only has to tell two versions of the settings apart.
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{ANSWER} {:016x}", settings.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}
