//! The whole command line, and the options for every command.

use std::path::PathBuf;

use clap::{Args, ColorChoice, Parser};

use super::commands::Command;

/// Compile and install skills and agents for AI coding hosts, with updates that keep your edits
#[derive(Debug, Parser)]
#[command(name = "skillfoundry", bin_name = "skillfoundry", version, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    pub(super) command: Command,
    #[command(flatten)]
    pub(super) options: Options,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Options for every command")]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub(super) struct Options {
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR")]
    pub(super) folder: Option<PathBuf>,
    /// Work on your user-level library, not a project
    #[arg(short, long, global = true)]
    pub(super) global: bool,
    /// Ask nothing; this never discards an edit
    #[arg(short, long, global = true)]
    pub(super) yes: bool,
    /// Print one JSON object on stdout
    #[arg(long, global = true)]
    pub(super) json: bool,
    /// Use only what is already fetched
    #[arg(long, global = true)]
    pub(super) offline: bool,
    /// Print only data and errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub(super) quiet: bool,
    /// Print every detail
    #[arg(short, long, global = true)]
    pub(super) verbose: bool,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub(super) color: ColorChoice,
}
