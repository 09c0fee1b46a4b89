//! The figures of `docs/performance.md`. `cargo bench -- WORD` runs the rows whose name has WORD.
#![expect(
    clippy::print_stdout,
    clippy::disallowed_methods,
    reason = "a benchmark prints, and takes its settings from the environment"
)]

mod dashboard;
mod inputs;
mod peers;
mod scale;
mod workbench;

fn main() {
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    peers::run(&filter);
    scale::run(&filter);
    dashboard::run(&filter);
}
