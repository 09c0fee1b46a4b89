//! What an agent may do, in terms that every host's tool names map to.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Finer than a contract's words, so that `Edit` without `Write` stays that narrow elsewhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ability {
    Read,
    Grep,
    Glob,
    Change,
    Create,
    Shell,
    Fetch,
    WebSearch,
    Delegate,
}

pub type Abilities = BTreeSet<Ability>;

/// The words of a contract's `tools`.
pub const WORDS: [(&str, &[Ability]); 6] = [
    ("read", &[Ability::Read]),
    ("search", &[Ability::Grep, Ability::Glob]),
    ("edit", &[Ability::Change, Ability::Create]),
    ("shell", &[Ability::Shell]),
    ("web", &[Ability::Fetch, Ability::WebSearch]),
    ("delegate", &[Ability::Delegate]),
];

pub fn all() -> Abilities {
    WORDS.iter().flat_map(|(_, abilities)| abilities.iter().copied()).collect()
}

pub fn from_word(word: &str) -> Option<Abilities> {
    let (_, abilities) = WORDS.iter().find(|(known, _)| *known == word)?;
    Some(abilities.iter().copied().collect())
}

/// `Bash` for `Bash(git:*)`.
pub fn without_scope(name: &str) -> &str {
    name.split_once('(').map_or(name, |(tool, _)| tool)
}

/// Reads a YAML list, or text split at commas or spaces outside parentheses.
pub fn names_in(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::Array(values) => {
            values.iter().map(|value| Some(value.as_str()?.trim().to_owned())).collect()
        }
        Value::String(text) => {
            let mut depth = 0_usize;
            let names = text.split(|c: char| {
                match c {
                    '(' => depth += 1,
                    ')' => depth = depth.saturating_sub(1),
                    _ => {}
                }
                depth == 0 && (c == ',' || c.is_whitespace())
            });
            Some(names.filter(|name| !name.is_empty()).map(str::to_owned).collect())
        }
        _ => None,
    }
}
