//! Accepts without reading: what the host spends on any module.
#![cfg(target_family = "wasm")]

// The name cannot clash: it is the module's one entry point.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
pub extern "C" fn wapc_init() {
    wapc_guest::register_function("protocol_version", |_| Ok(br#""v1""#.to_vec()));
    wapc_guest::register_function("validate_settings", |_| Ok(br#"{"valid":true}"#.to_vec()));
    wapc_guest::register_function("validate", |_| Ok(br#"{"accepted":true}"#.to_vec()));
}
