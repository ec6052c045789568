//! `podwright preview`: what the policies would do to your manifests.
//!
//! This is a library only so that the fuzzer can call it.

mod args;
mod delegate;
mod engine;
mod escape;
mod files;
mod gates;
mod input;
mod output;
mod preview;
mod settings;
mod state;
mod subject;
#[cfg(feature = "wasm")]
mod wasm;
mod workload;

use std::{ffi::OsString, io::Write, process::ExitCode};

use clap::{CommandFactory, Parser};

use crate::args::Command;

const DENIED: u8 = 1;
const BAD_INPUT: u8 = 2;

/// Runs a command line, the first word of which is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let result = match Command::parse_from(arguments) {
        Command::Preview(options) => preview::run(&options),
        Command::Completions { shell } => {
            clap_complete::generate(
                shell,
                &mut Command::command(),
                "podwright",
                &mut output::stdout(),
            );
            Ok(true)
        }
    };
    match result {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(DENIED),
        Err(error) => {
            // If standard error is gone too, the exit code is all that is left.
            let _ =
                writeln!(std::io::stderr(), "error: {}", escape::escaped(&format!("{error:#}")));
            ExitCode::from(BAD_INPUT)
        }
    }
}
