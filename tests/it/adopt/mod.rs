//! `adopt`.

mod all;
mod by_hand;
mod generators;
mod shell_install;
#[cfg(unix)]
mod skills_lock;
