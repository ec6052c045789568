//! The tests beside the real Admiralty and OpenKruise.

fn main() -> std::process::ExitCode {
    podwright_tests::scenario::run(Vec::new())
}
