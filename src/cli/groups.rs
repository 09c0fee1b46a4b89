//! The commands, in the groups that `--help` shows.
//!
//! A group is a folder. Each command is a file in it, with an `Args` whose doc comment is the
//! help, and a `run`.

use super::{Context, Exit};
use crate::base::error::Result;

/// The commands that `--help` leads with.
pub const FIRST_STEPS: [&str; 5] = ["init", "add", "update", "status", "lint"];

/// Declares a group's `Command` from lines of `Variant => module,`.
macro_rules! commands {
    ($($variant:ident => $module:ident,)*) => {
        #[derive(Debug, clap::Subcommand)]
        pub enum Command {
            $($variant($module::Args),)*
        }

        impl Command {
            pub fn run(self, _context: &$crate::cli::Context) -> $crate::base::error::Result<$crate::cli::Exit> {
                match self {
                    $(Self::$variant(args) => $module::run(args, _context),)*
                }
            }
        }
    };
}
pub(super) use commands;

macro_rules! groups {
    ($($variant:ident => $module:ident, $heading:literal;)*) => {
        #[derive(Debug, clap::Subcommand)]
        pub enum Command {
            $(#[command(flatten)] $variant(super::$module::Command),)*
        }

        impl Command {
            pub fn run(self, context: &Context) -> Result<Exit> {
                match self {
                    $(Self::$variant(command) => command.run(context),)*
                }
            }
        }

        /// Each heading, with the test for whether a command's name belongs under it.
        pub const HEADINGS: &[(&str, fn(&str) -> bool)] =
            &[$(($heading, <super::$module::Command as clap::Subcommand>::has_subcommand),)*];
    };
}

groups! {
    Install => install, "Install and update";
    Edits => edits, "Your edits";
    Library => library, "Library and projects";
    Authoring => authoring, "Write skills and agents";
    Gates => gates, "Check a change";
    Planning => planning, "Plan and remember";
    Server => server, "Serve agents";
    Program => program, "This program";
}
