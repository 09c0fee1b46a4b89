//! One remembered entry, as it reads with its confirmations and corrections.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::base::error::{Error, Result};
use crate::scan::secrets;

/// Marks the entries that the gate writes.
pub(crate) const GATE_TAG: &str = "gate";

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Kind {
    #[default]
    Fact,
    Decision,
    Error,
    Preference,
}

impl Kind {
    pub(super) fn file_name(self) -> String {
        format!("{self}s.jsonl")
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        let word = word.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase();
        let found = Self::VARIANTS
            .iter()
            .copied()
            .find(|kind| kind.to_string() == word.trim_end_matches('s'));
        found.ok_or_else(|| Error::new("use `fact`, `decision`, `error` or `preference`"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Owner {
    Project,
    User,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Memory {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub content: String,
    pub tags: Vec<String>,
    /// From 0 to 1.
    pub weight: f64,
    pub confirmations: usize,
    pub created_at: Option<String>,
    /// The entry that replaces it.
    pub corrected_by: Option<String>,
    pub owner: Owner,
}

impl Memory {
    /// Files from other tools may hold what we would have refused.
    pub(super) fn redacted(mut self) -> Self {
        for text in self.tags.iter_mut().chain([&mut self.content]) {
            *text = secrets::redact(text).into_owned();
        }
        self
    }
}
