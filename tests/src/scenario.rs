//! Tests that need root, or programs or sources that may be absent, each run in namespaces of its own.
//!
//! One whose needs are not met is reported as ignored, with the reason. `PODWRIGHT_REQUIRE=root`
//! makes it fail instead if only root is missing, and `PODWRIGHT_REQUIRE=all` if anything is.

use std::{
    env, fs,
    os::unix::fs::MetadataExt,
    path::PathBuf,
    process::{Command, ExitCode},
};

use libtest_mimic::{Arguments, Completion, Trial};

use crate::{on_path, stdout};

/// Names the scenario that this process was started to run.
const INSIDE: &str = "PODWRIGHT_SCENARIO";

pub struct Scenario {
    pub name: &'static str,
    /// What must be on PATH, beyond the tools that `make cluster-tests` installs. A name that ends
    /// in `/` is a folder in the one that `PODWRIGHT_PEERS` names. `PODWRIGHT_TEST_DATA` is that variable.
    pub needs: &'static [&'static str],
    pub body: fn(),
}

/// `scenarios!(NEEDS => first, second)` is a [`Scenario`] for each function, under its name.
#[macro_export]
macro_rules! scenarios {
    ($needs:expr => $($body:path),+ $(,)?) => {
        vec![$($crate::scenario::Scenario {
            name: stringify!($body),
            needs: $needs,
            body: $body,
        }),+]
    };
}

/// The `main` of a test program.
pub fn run(scenarios: Vec<Scenario>) -> ExitCode {
    if let Some(name) = inside() {
        (scenarios.iter().find(|it| it.name == name).unwrap().body)();
        return ExitCode::SUCCESS;
    }
    let trial = |Scenario { name, needs, .. }| {
        Trial::ignorable_test(name, move || {
            if let Some(reason) = unmet(needs) {
                return Ok(Completion::ignored_with(reason));
            }
            let output = isolated(name).output()?;
            let log = String::from_utf8_lossy(&output.stderr);
            if output.status.success() { Ok(Completion::Completed) } else { Err(log.into()) }
        })
    };
    let trials = scenarios.into_iter().map(trial).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// Why something that needs root and `needs` cannot run here.
pub fn unmet(needs: &[&str]) -> Option<String> {
    if let Some(reason) = needs.iter().find_map(|need| absence(need)) {
        return Some(reason);
    }
    let is_root = fs::metadata("/proc/self").unwrap().uid() == 0;
    assert!(is_root || required().is_empty(), "PODWRIGHT_REQUIRE is set, and this needs root");
    (!is_root).then(|| "it needs root".to_owned())
}

/// Whether an optional program is on PATH. Under `PODWRIGHT_REQUIRE=all` none is optional.
pub fn is_present(program: &str) -> bool {
    absence(program).is_none()
}

/// A file or folder below `PODWRIGHT_PEERS`, if it is there.
pub fn peer_source(relative: &str) -> Option<PathBuf> {
    Some(PathBuf::from(env::var_os("PODWRIGHT_PEERS")?).join(relative)).filter(|it| it.exists())
}

fn absence(need: &str) -> Option<String> {
    let (is_there, place) = match need {
        "PODWRIGHT_TEST_DATA" => (env::var_os(need).is_some(), "set"),
        _ if need.ends_with('/') => (peer_source(need).is_some(), "in PODWRIGHT_PEERS"),
        _ => (on_path(need), "on PATH"),
    };
    assert!(is_there || required() != "all", "{need} is required, but not {place}");
    (!is_there).then(|| format!("{need} is not {place}"))
}

fn required() -> String {
    env::var("PODWRIGHT_REQUIRE").unwrap_or_default()
}

/// This program again, in namespaces that nothing can reach out of or outlive.
pub fn isolated(name: &str) -> Command {
    let mut command = Command::new("unshare");
    command.args(["--net", "--mount", "--pid", "--cgroup", "--uts"]);
    command.args(["--fork", "--kill-child", "--mount-proc"]);
    command.arg(env::current_exe().unwrap()).env(INSIDE, name);
    command
}

/// The name that [`isolated`] started this process for, if it did. Loopback is then up.
pub fn inside() -> Option<String> {
    let name = env::var(INSIDE).ok()?;
    stdout(Command::new("busybox").args(["ip", "link", "set", "lo", "up"]), "");
    Some(name)
}
