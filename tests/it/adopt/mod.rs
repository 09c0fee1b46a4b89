//! `adopt`.

mod by_hand;
mod shell_install;
#[cfg(unix)]
mod skills_lock;
