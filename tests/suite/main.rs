//! The tests that need only Rust and `make build`.

mod bad_input;
mod cases;
mod cli;
mod docs;
mod document;
mod invariants;
mod modules;
mod properties;
mod random;
mod round_trip;
