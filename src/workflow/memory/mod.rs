//! What a project has learned, as append-only JSONL in `memory_bank/knowledge/`.

mod bank;
mod changes;
mod line;
mod promote;
mod recall;
mod remote;
mod sync;
mod types;

pub(crate) use bank::Bank;
pub(crate) use changes::{NewMemory, add, confirm, correct, forget};
pub(crate) use promote::{Lesson, PromoteOptions, promote};
pub(crate) use recall::{Query, recall, stats};
pub(crate) use sync::sync;
pub(crate) use types::{GATE_TAG, Kind, Memory, Owner};
