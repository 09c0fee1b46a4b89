//! The gate, which judges a change as pass, warn or block. Whatever it cannot check does not pass.

mod activity;
mod checks;
mod criteria;
mod declared;
mod doctests;
mod evidence;
mod flags;
mod input;
mod leaks;
mod lessons;
mod old_tests;
mod placeholders;
mod red_first;
mod report;
mod reviews;
mod run;
mod scope;
mod setup;
mod stubs;
mod suppression;
mod test_sources;
mod text_rules;
mod tiers;

pub(crate) use super::change::Scope;
pub(crate) use evidence::{Freshness, base_of_unjudged_commits, freshness};
pub(crate) use input::{GateInput, Options};
pub(crate) use report::{Report, TierReport, TierStatus, Verdict};
pub(crate) use run::{commands, run, run_with};
pub(crate) use setup::{Setup, setup};
pub(crate) use suppression::is_excused;
