mod conflicts;
mod edits;
#[cfg(debug_assertions)]
mod faults;
mod git_merges;
mod identity;
mod manifest;
#[cfg(unix)]
mod model;
mod ownership;
mod patches;
mod privacy;
mod teams;
mod undo;
mod upstream;
