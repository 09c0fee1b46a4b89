use std::process::ExitCode;

/// Most commands make many small values, and this allocator takes a fifth off their time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    skillfoundry::cli::main()
}
