//! Recognises an item's elements of a list after the user has changed what they run.
//!
//! Otherwise they would count as missing, and be put back beside the changed ones.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{editor, to_blob};
use crate::base::digest::Digest;

/// The keys that say what an element does.
const ACTION_KEYS: [&str; 5] = ["command", "bash", "args", "prompt", "url"];
const SCRIPT_ENDINGS: [&str; 12] =
    ["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "ps1", "php", "pl"];
/// The share of their words that two versions of one command have in common, at the least.
const MIN_PERCENT: usize = 70;

/// The elements most like those that the item has had in the list. `others` are the digests of other
/// items' entries there, whose elements are never taken.
pub(crate) fn find_rewritten(
    file: &Value,
    pointer: &str,
    known: &[Value],
    others: &[Digest],
) -> Option<Value> {
    let elements = editor::elements(file.pointer(editor::list_of(pointer)?)?);
    let mut free: BTreeSet<usize> = (0..elements.len()).collect();
    for start in 0..elements.len() {
        for end in start + 1..=elements.len() {
            if others.contains(&to_blob(&elements[start..end].into()).digest()) {
                free.retain(|index| !(start..end).contains(index));
            }
        }
    }
    let mut found = BTreeSet::new();
    for ours in known.iter().flat_map(editor::elements).map(action) {
        let score = |index: &usize| Some((likeness(&ours, &action(&elements[*index]))?, *index));
        found.extend(free.iter().filter_map(score).max().map(|(_, index)| index));
    }
    if found.is_empty() {
        return None;
    }
    Some(found.into_iter().map(|index| elements[index].clone()).collect())
}

/// What an element runs, as one text.
fn action(value: &Value) -> String {
    let mut texts = Vec::new();
    for value in ACTION_KEYS.iter().filter_map(|key| value.get(key)) {
        let words = [value].into_iter().chain(editor::elements(value));
        texts.extend(words.filter_map(Value::as_str).map(str::to_owned));
    }
    texts.extend(editor::elements(&value["hooks"]).iter().map(action));
    texts.join(" ")
}

/// The percentage of words that two actions share. `None` if `found` is no version of `ours`.
fn likeness(ours: &str, found: &str) -> Option<usize> {
    let [our_words, found_words] = [ours, found].map(words);
    let shared: Vec<&&str> = our_words.intersection(&found_words).collect();
    let percent = (200 * shared.len()).checked_div(our_words.len() + found_words.len())?;
    let runs_same_script = shared.iter().any(|word| {
        word.rsplit_once('.').is_some_and(|(_, ending)| SCRIPT_ENDINGS.contains(&ending))
    });
    let lacks_only_our_prefix = ours.ends_with(&format!("; {found}"));
    (percent >= MIN_PERCENT || runs_same_script || lacks_only_our_prefix).then_some(percent)
}

/// A path is one word, spelled from the project's root, so two scripts with one name stay apart.
fn words(text: &str) -> BTreeSet<&str> {
    text.split(|c: char| !c.is_alphanumeric() && !"._-/".contains(c))
        .map(|word| word.trim_start_matches("CLAUDE_PROJECT_DIR"))
        .map(|word| word.trim_start_matches("./").trim_start_matches('/'))
        .filter(|word| word.contains(char::is_alphanumeric))
        .collect()
}
