//! The `wiretime` command.

fn main() -> std::process::ExitCode {
    wiretime_cli::main(std::env::args_os()).into()
}
