//! `adopt`.

mod all;
mod by_hand;
mod generators;
mod nothing_lost;
mod shell_install;
#[cfg(unix)]
mod skills_lock;
