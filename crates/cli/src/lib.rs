//! The `podwright` command.
//!
//! This is a library only so that the fuzzer can call it.

mod escape;
#[cfg(feature = "live")]
mod live;
mod preview;
mod terminal;

use std::{ffi::OsString, process::ExitCode};

use clap::{CommandFactory, Parser};

/// Previews, checks and operates podwright's admission policies
#[derive(Parser)]
#[command(name = "podwright", version, after_help = preview::EXAMPLES)]
enum Command {
    /// Run the policies on the Pods that manifests would create
    #[command(after_help = preview::EXAMPLES)]
    Preview(preview::Options),
    /// Show and change where StatefulSet Pods are pinned, in a cluster
    #[cfg(feature = "live")]
    Pins(live::pins::Options),
    /// Check that podwright is working in a cluster
    #[cfg(feature = "live")]
    Status(live::status::Options),
    #[cfg(not(feature = "live"))]
    #[command(hide = true, alias = "status", disable_help_flag = true)]
    Pins {
        #[arg(allow_hyphen_values = true)]
        _arguments: Vec<OsString>,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs a command line, the first word of which is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let result = match Command::parse_from(arguments) {
        Command::Preview(options) => preview::run(&options),
        #[cfg(feature = "live")]
        Command::Pins(options) => live::pins::run(&options),
        #[cfg(feature = "live")]
        Command::Status(options) => live::status::run(&options),
        #[cfg(not(feature = "live"))]
        Command::Pins { .. } => Err(anyhow::anyhow!(
            "`pins` and `status` need a build with the `live` feature, such as that of `make build`"
        )),
        Command::Completions { shell } => {
            let mut out = terminal::stdout();
            clap_complete::generate(shell, &mut Command::command(), "podwright", &mut out);
            Ok(ExitCode::SUCCESS)
        }
    };
    result.unwrap_or_else(|error| terminal::fail(&error))
}
