//! Getting the program and finding your way in it: installers, `self-update`, help, completions.
//!
//! Tests that need PowerShell, zsh, fish or npm are ignored by default. `.ci/run` installs those and
//! runs them.

mod completions;
mod flags;
mod help;
#[cfg(unix)]
mod install_ps1;
#[cfg(unix)]
mod install_sh;
#[cfg(unix)]
mod installers;
#[cfg(unix)]
mod machine;
#[cfg(unix)]
mod npm;
mod old_commands;
mod reference;
#[cfg(unix)]
mod self_update;
#[cfg(unix)]
mod server;
