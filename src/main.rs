//! The `rioroute` command.

fn main() -> std::process::ExitCode {
    rioroute::cli::main()
}
