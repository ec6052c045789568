//! A child process that ends with its test.

use std::{
    collections::BTreeSet,
    fs,
    net::TcpListener,
    process::{Child, Command, ExitStatus, Stdio},
    sync::Mutex,
    time::Duration,
};

use tempfile::NamedTempFile;

/// A port below the ephemeral range, so that no outgoing connection takes it meanwhile.
pub fn free_port() -> u16 {
    static GIVEN: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());
    let mut candidates = std::iter::repeat_with(|| fastrand::u16(20_000..32_000));
    candidates
        .find(|&port| {
            TcpListener::bind(("127.0.0.1", port)).is_ok() && GIVEN.lock().unwrap().insert(port)
        })
        .unwrap()
}

pub struct Process {
    child: Child,
    name: String,
    log: NamedTempFile,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let (name, log) =
            (command.get_program().to_string_lossy().into_owned(), NamedTempFile::new().unwrap());
        let output = || log.as_file().try_clone().unwrap();
        let child = command.stdin(Stdio::null()).stdout(output()).stderr(output()).spawn();
        let child = child.unwrap_or_else(|error| {
            panic!("cannot start {name}: {error}; `make cluster-tests` installs it")
        });
        Self { child, name, log }
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap()).into_owned()
    }

    /// Sends a signal such as `TERM`.
    pub fn signal(&self, signal: &str) {
        crate::stdout(
            Command::new("sh").args(["-c", &format!("kill -s {signal} {}", self.child.id())]),
            "",
        );
    }

    pub fn wait(&mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }

    /// The CPU time of the threads that it has now.
    pub fn cpu(&self) -> Duration {
        let threads = fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap();
        let stats =
            threads.filter_map(|it| fs::read_to_string(it.ok()?.path().join("schedstat")).ok());
        Duration::from_nanos(stats.filter_map(|it| it.split(' ').next()?.parse::<u64>().ok()).sum())
    }

    pub fn memory(&self, measure: &str) -> f64 {
        memory_of(self.child.id(), measure).unwrap()
    }
}

/// `VmRSS` or `VmHWM` of a running process, in megabytes.
pub fn memory_of(pid: u32, measure: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status.lines().find(|line| line.starts_with(measure))?;
    Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let log = self.log();
            let last: Vec<_> = log
                .lines()
                .rev()
                .take(8)
                .map(|line| &line[..line.floor_char_boundary(400)])
                .collect();
            eprintln!(
                "--- last lines of {}\n{}",
                self.name,
                last.into_iter().rev().collect::<Vec<_>>().join("\n")
            );
        }
    }
}
