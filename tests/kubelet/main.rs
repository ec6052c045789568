//! The tests on a real kubelet, with real containers.

fn main() -> std::process::ExitCode {
    podwright_tests::scenario::run(Vec::new())
}
