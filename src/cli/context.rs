//! What a command is given, and how it ends.

use super::reference::Reference;
use super::ui::Ui;
use crate::sys::env::Env;

/// What every command is given.
pub(crate) struct Context {
    pub env: Env,
    pub ui: Ui,
    pub global: bool,
    pub offline: bool,
    pub started: jiff::Timestamp,
    /// Builds the help of every command, for the command that prints it.
    pub reference: fn() -> Reference,
}

/// How a command that ran has ended. One that could not run returns an error, and exits 2.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Done = 0,
    /// Findings, a held or skipped item, or pending work under `--check`.
    Findings = 1,
}

impl Exit {
    pub(crate) fn findings_if(found: bool) -> Self {
        if found { Self::Findings } else { Self::Done }
    }
}
