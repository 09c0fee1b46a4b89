use std::process::ExitCode;

fn main() -> ExitCode {
    skillfoundry::cli::main()
}
