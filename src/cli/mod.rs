//! The command line: one file a command, each turning flags into a call and a result into text.

mod adoption;
mod all_projects;
mod args;
mod caps;
pub mod commands;
mod conflict_prompt;
mod connect;
mod context;
mod diagnostics;
mod driver;
mod format;
mod gate_report;
pub mod help;
mod library_entry;
mod next_step;
mod patch;
mod paths;
mod personal;
mod picker;
pub mod reference;
mod report;
mod review;
mod source_arg;
mod spinner;
mod ui;

use std::io::Write;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{ColorChoice, CommandFactory, Parser};

use crate::base::error::Result;
use crate::sys::env::Env;
pub use args::Cli;
use args::Options;
use commands::Command;
pub(crate) use context::{Context, Exit};
use ui::Ui;

pub fn main() -> ExitCode {
    if commands::completions::answer_shell(Cli::command) {
        return ExitCode::SUCCESS;
    }
    let Cli { command, options } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return print_usage(error),
    };
    match options.color {
        ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        ColorChoice::Auto => {}
    }
    let Options { quiet, verbose, json, yes, .. } = options;
    let ui = Ui { quiet, verbose, json, yes, shared: Box::leak(Box::default()) };
    let result = run(command, &options, ui);
    crate::sys::temp_folder::wait_for_removals();
    match result.and_then(|exit| ui.check_stdout().map(|()| exit)) {
        Ok(exit) => ExitCode::from(exit as u8),
        Err(error) => {
            ui.error(&error);
            if json {
                ui.print_json(&serde_json::json!({ "error": error.message, "kind": error.kind, "hint": error.hint }));
            }
            ExitCode::from(2)
        }
    }
}

/// Prints the help, the version or a mistake. Only then is the grouped help worth building.
fn print_usage(error: clap::Error) -> ExitCode {
    // Parsing stops at `--help`, so clap does not say whether `--verbose` was given.
    let is_verbose = std::env::args_os().any(|word| word == "-v" || word == "--verbose");
    let mut usage = match error.kind() {
        ErrorKind::DisplayVersion => error,
        _ => help::grouped(is_verbose).try_get_matches().err().unwrap_or(error),
    };
    // Other tools have an `install`, and the name that is spelled most like it is `uninstall`.
    if usage.get(ContextKind::InvalidSubcommand) == Some(&ContextValue::String("install".into())) {
        let meant = ["init", "add", "sync"].map(String::from).to_vec();
        usage.insert(ContextKind::SuggestedSubcommand, ContextValue::Strings(meant));
    }
    let written = usage.print().and_then(|()| std::io::stdout().flush());
    if let Err(error) = written.or_else(|error| ui::check_write_error(&error)) {
        let _ = writeln!(std::io::stderr(), "error: {error}");
        return ExitCode::from(2);
    }
    ExitCode::from(if usage.use_stderr() { 2 } else { 0 })
}

fn run(command: Command, options: &Options, ui: Ui) -> Result<Exit> {
    let env = Env::capture(options.folder.as_deref())?;
    command.run(&Context {
        env,
        ui,
        global: options.global,
        offline: options.offline,
        started: jiff::Timestamp::now(),
        reference: help::reference,
    })
}
