//! Returns the object with one key added, and parses nothing: the floor for any mutation.
#![cfg(target_family = "wasm")]

use wapc_guest::{CallResult, register_function};

// The name cannot clash: it is the module's one entry point.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
pub extern "C" fn wapc_init() {
    register_function("validate", echo);
    register_function("validate_settings", |_| Ok(br#"{"valid":true}"#.to_vec()));
    register_function("protocol_version", |_| Ok(br#""v1""#.to_vec()));
}

/// The host sorts keys, so in a CREATE the object lies between these two marks, which are
/// near the ends of the payload.
fn echo(payload: &[u8]) -> CallResult {
    const OPENING: &[u8] = br#""object":{"#;
    const CLOSING: &[u8] = br#","operation":"CREATE""#;
    let start = payload.windows(OPENING.len()).position(|it| it == OPENING);
    let end = payload.windows(CLOSING.len()).rposition(|it| it == CLOSING);
    let (start, end) = start.zip(end).ok_or("not a CREATE")?;
    let members = &payload[start + OPENING.len()..end];
    Ok([br#"{"accepted":true,"mutated_object":{"echo":true,"#, members, b"}"].concat())
}
