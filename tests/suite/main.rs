//! The tests that need only Rust and `make build`.

mod bad_input;
mod cases;
mod cli;
mod docs;
mod document;
mod modules;
mod properties;
mod random;
mod round_trip;
