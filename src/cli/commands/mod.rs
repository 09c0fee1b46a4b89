//! The commands, one file each: an `Args` whose doc comment is the help, and a `run`.
#![expect(clippy::needless_pass_by_value, reason = "every command has one signature")]

mod add;
mod adopt;
mod build;
mod cache;
pub(super) mod completions;
mod dashboard;
mod diff;
mod disable;
mod doctor;
mod enable;
mod eval;
mod forge;
mod gate;
mod health;
mod history;
mod hook;
mod init;
mod lint;
mod list;
mod man;
mod map;
mod mcp;
mod memory;
mod new;
mod outdated;
mod prd;
mod projects;
mod proposals;
mod push;
mod remove;
mod restore;
mod search;
mod self_update;
mod show;
mod status;
mod story;
mod sync;
mod undo;
mod uninstall;
mod update;

use super::{Context, Exit};
use crate::base::error::Result;

/// The commands that `--help` leads with.
pub const FIRST_STEPS: [&str; 6] = ["init", "add", "update", "status", "undo", "lint"];

/// Declares `Command` and `HEADINGS` from one table of help headings and their commands.
macro_rules! commands {
    ($($heading:literal { $($variant:ident => $module:ident,)* })*) => {
        #[derive(Debug, clap::Subcommand)]
        pub(crate) enum Command {
            $($($variant($module::Args),)*)*
        }

        impl Command {
            pub(crate) fn run(self, context: &Context) -> Result<Exit> {
                match self {
                    $($(Self::$variant(args) => $module::run(args, context),)*)*
                }
            }
        }

        /// Each heading of `--help`, with the module names of the commands under it.
        pub const HEADINGS: &[(&str, &[&str])] = &[$(($heading, &[$(stringify!($module)),*]),)*];
    };
}

commands! {
    "Install and update" {
        Init => init,
        Add => add,
        Update => update,
        Outdated => outdated,
        Sync => sync,
        Remove => remove,
        Disable => disable,
        Enable => enable,
        Adopt => adopt,
        Uninstall => uninstall,
    }
    "Your edits" {
        Status => status,
        Diff => diff,
        Push => push,
        Restore => restore,
        History => history,
        Undo => undo,
    }
    "Library and projects" {
        List => list,
        Show => show,
        Search => search,
        Projects => projects,
        Dashboard => dashboard,
        Doctor => doctor,
    }
    "Write skills and agents" {
        New => new,
        Lint => lint,
        Eval => eval,
        Health => health,
        Build => build,
    }
    "Check a change" {
        Gate => gate,
        Map => map,
        Hook => hook,
    }
    "Plan and remember" {
        Prd => prd,
        Story => story,
        Forge => forge,
        Memory => memory,
    }
    "Serve agents" {
        Mcp => mcp,
        Proposals => proposals,
    }
    "This program" {
        Cache => cache,
        SelfUpdate => self_update,
        Completions => completions,
        Man => man,
    }
}
