//! The command line: one file a command, each turning flags into a call and a result into text.

mod all_projects;
pub mod caps;
pub mod commands;
mod conflict_prompt;
mod connect;
mod diagnostics;
mod driver;
mod gate_report;
pub mod help;
mod library_entry;
mod next_step;
mod patch;
mod paths;
mod report;
mod spinner;
mod ui;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{Args, ColorChoice, Parser};

use crate::base::error::Result;
use crate::sys::env::Env;
use commands::Command;
use ui::Ui;

/// Compile and install skills and agents for AI coding hosts, with updates that keep your edits
#[derive(Debug, Parser)]
#[command(name = "skillfoundry", bin_name = "skillfoundry", version, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Options for every command")]
struct Options {
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Work on your user-level library, not a project
    #[arg(short, long, global = true)]
    global: bool,
    /// Ask nothing; this never discards an edit
    #[arg(short, long, global = true)]
    yes: bool,
    /// Print one JSON object on stdout
    #[arg(long, global = true)]
    json: bool,
    /// Use only what is already fetched
    #[arg(long, global = true)]
    offline: bool,
    /// Print only data and errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,
    /// Print every detail
    #[arg(short, long, global = true)]
    verbose: bool,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

/// What every command is given.
pub(crate) struct Context {
    pub env: Env,
    pub ui: Ui,
    pub global: bool,
    pub offline: bool,
}

/// How a command that ran has ended. One that could not run returns an error, and exits 2.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Done = 0,
    /// Findings, a held or skipped item, or pending work under `--check`.
    Findings = 1,
}

impl Exit {
    pub fn findings_if(found: bool) -> Self {
        if found { Self::Findings } else { Self::Done }
    }
}

pub fn main() -> ExitCode {
    if commands::completions::answer_shell() {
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
    let usage = match error.kind() {
        ErrorKind::DisplayVersion => error,
        _ => help::grouped().try_get_matches().err().unwrap_or(error),
    };
    let written = usage.print().and_then(|()| std::io::stdout().flush());
    if let Err(error) = written.or_else(|error| ui::check_write_error(&error)) {
        let _ = writeln!(std::io::stderr(), "error: {error}");
        return ExitCode::from(2);
    }
    ExitCode::from(if usage.use_stderr() { 2 } else { 0 })
}

fn run(command: Command, options: &Options, ui: Ui) -> Result<Exit> {
    let env = Env::capture(options.folder.as_deref())?;
    command.run(&Context { env, ui, global: options.global, offline: options.offline })
}
