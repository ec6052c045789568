//! The harness of the test suites and the benchmarks. It panics on anything unexpected.

pub mod case;
pub mod corpus;
pub mod docs;
pub mod evaluate;
pub mod peers;
pub mod plane;
pub mod pods;
pub mod scenario;

use std::{
    env, fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use podwright::{
    policies::{ALL, Combined},
    yaml::Documents,
};
use serde_json::Value;

pub const COMBINED: &str = Combined::NAME;

/// The single modules and their keys in the combined one, in its order.
pub fn policies() -> impl Iterator<Item = (&'static str, &'static str)> {
    ALL.iter().map(|policy| (policy.name, policy.key))
}

pub fn modules() -> impl Iterator<Item = &'static str> {
    policies().map(|(name, _)| name).chain([COMBINED])
}

/// A path in the checkout.
pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(relative)
}

pub fn read(relative: &str) -> String {
    fs::read_to_string(path(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
}

/// One of our programs, built with the same profile as the running test or benchmark.
pub fn program(name: &str) -> Command {
    let running = env::current_exe().unwrap();
    let mut candidates = running.ancestors().skip(1).take(2).map(|folder| folder.join(name));
    Command::new(candidates.find(|it| it.is_file()).expect("built by `make programs`"))
}

pub fn wasm(module: &str) -> PathBuf {
    let file = path(&format!("dist/{module}.wasm"));
    assert!(file.exists(), "dist/{module}.wasm is missing; run `make modules`");
    file
}

pub fn on_path(program: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap()).any(|folder| folder.join(program).is_file())
}

/// Tells the reader of the test log something, past the harness's capture.
pub fn announce(message: &str) {
    std::io::stderr().write_all(format!("note: {message}\n").as_bytes()).unwrap();
}

pub fn yaml_documents(text: &str) -> Vec<Value> {
    let documents = Documents::in_file(text);
    documents.map(|node| serde_json::to_value(node.unwrap().to_json()).unwrap()).collect()
}

pub fn yaml(text: &str) -> Value {
    let [document] = yaml_documents(text).try_into().expect("one document");
    document
}

/// `base` after a JSON merge patch.
pub fn merged(mut base: Value, patch: &Value) -> Value {
    json_patch::merge(&mut base, patch);
    base
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn run(command: &mut Command, input: &[u8]) -> Output {
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        // The program may exit without reading it all.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    })
}

/// The output of a command that must succeed.
pub fn stdout(command: &mut Command, input: &str) -> String {
    let output = run(command, input.as_bytes());
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
