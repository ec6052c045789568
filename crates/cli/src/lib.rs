//! The `podwright` command.
//!
//! This is a library only so that the fuzzer can call it.

mod escape;
mod preview;
mod terminal;

use std::{ffi::OsString, process::ExitCode};

use clap::{CommandFactory, Parser};

/// Shows what podwright's admission policies would do to Kubernetes manifests
#[derive(Parser)]
#[command(name = "podwright", version, after_help = preview::EXAMPLES)]
enum Command {
    /// Run the policies on the Pods that manifests would create
    #[command(after_help = preview::EXAMPLES)]
    Preview(preview::Options),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs a command line, the first word of which is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let result = match Command::parse_from(arguments) {
        Command::Preview(options) => preview::run(&options),
        Command::Completions { shell } => {
            let mut out = terminal::stdout();
            clap_complete::generate(shell, &mut Command::command(), "podwright", &mut out);
            Ok(ExitCode::SUCCESS)
        }
    };
    result.unwrap_or_else(|error| terminal::fail(&error))
}
