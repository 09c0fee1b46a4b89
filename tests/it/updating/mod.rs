mod conflicts;
mod edits;
#[cfg(debug_assertions)]
mod faults;
mod identity;
mod manifest;
mod model;
mod patches;
mod teams;
mod undo;
mod upstream;
