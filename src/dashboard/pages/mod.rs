//! One file for each view, with its actions. Each gives a template its data.

pub(super) mod conflict;
mod graph;
pub(super) mod health;
pub(super) mod held;
pub(super) mod item;
mod item_row;
pub(super) mod library;
pub(super) mod map;
pub(super) mod project;
pub(super) mod projects;
pub(super) mod review;
pub(super) mod run;
mod run_log;
pub(super) mod runs;
mod stories;
pub(super) mod update;
