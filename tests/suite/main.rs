//! The tests that need only Rust and the built modules.

mod bad_input;
mod cli;
mod docs;
mod document;
mod hold;
mod invariants;
mod modules;
mod properties;
mod random;
mod released;
mod round_trip;
