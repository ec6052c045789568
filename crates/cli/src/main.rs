fn main() -> std::process::ExitCode {
    podwright_cli::run(std::env::args_os())
}
