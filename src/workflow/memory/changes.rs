//! Adding, confirming, correcting and forgetting. Each appends one line.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;

use super::bank::{Bank, CORRECTION_WEIGHT, FIRST_WEIGHT};
use super::line::{Line, Lineage};
use super::types::{Kind, Memory};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::sys::random::random_id;
use crate::workflow::store;

const MAX_CHARACTERS: usize = 4000;

#[derive(Debug, Clone, Default)]
pub(crate) struct NewMemory {
    pub kind: Kind,
    pub content: String,
    pub tags: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Saved {
    pub memory: Memory,
    /// False if the memory had this already.
    pub changed: bool,
}

pub(crate) fn add(bank: &Bank, new: &NewMemory) -> Result<Saved> {
    let line = entry(new, None)?;
    let _lock = bank.lock()?;
    let plain = text::one_line(&new.content);
    let is_same =
        |memory: &Memory| memory.kind == new.kind && text::one_line(&memory.content) == plain;
    let mut same: Vec<Memory> = bank.read()?.memories.into_iter().filter(is_same).collect();
    same.sort_by_key(|memory| memory.corrected_by.is_none());
    match same.pop() {
        Some(memory) => refuse_corrected(&memory).map(|()| Saved { memory, changed: false }),
        None => save(bank, new.kind, &line),
    }
}

/// Raises an entry's weight, because it was of use or because `test` shows it to be true.
pub(crate) fn confirm(banks: &[Bank], id: &str, test: Option<&str>) -> Result<Saved> {
    if test.is_some_and(|name| name.trim().is_empty()) {
        return Err(Error::new("the test's name is empty").hint("name the test that confirms it"));
    }
    store::refuse_unsafe(test.unwrap_or_default(), "the test's name")?;
    let (bank, memory, _lock) = find(banks, id)?;
    refuse_corrected(&memory)?;
    let test = test.map(|name| store::shortened(name, 200));
    save(bank, memory.kind, &Line { confirms: Some(memory.id), test, ..new_line("confirmation") })
}

/// Adds an entry that replaces another, which stays at a low weight.
pub(crate) fn correct(banks: &[Bank], id: &str, content: &str) -> Result<Saved> {
    let (bank, old, _lock) = find(banks, id)?;
    refuse_corrected(&old)?;
    let new = NewMemory { kind: old.kind, content: content.to_owned(), tags: old.tags };
    save(bank, new.kind, &entry(&new, Some(old.id))?)
}

/// Hides an entry from every command, with the entries that it corrected, which would otherwise
/// count as true again. Returns them.
pub(crate) fn forget(banks: &[Bank], id: &str) -> Result<Vec<Memory>> {
    let (bank, memory, _lock) = find(banks, id)?;
    let lines = bank.read_lines()?.lines;
    let mut ids = BTreeSet::new();
    let mut queue = vec![memory.id];
    while let Some(id) = queue.pop() {
        if ids.insert(id.clone()) {
            let entries = lines.iter().filter(|line| line.id.as_ref() == Some(&id));
            queue.extend(entries.flat_map(Line::supersedes).cloned());
        }
    }
    let mut memories = bank.read()?.memories;
    memories.retain(|memory| ids.contains(&memory.id));
    let line = Line { forgets: Some(ids.into_iter().collect()), ..new_line("forgetting") };
    bank.append(memory.kind, &[&line])?;
    Ok(memories.into_iter().map(Memory::redacted).collect())
}

pub(super) fn entry(new: &NewMemory, supersedes: Option<String>) -> Result<Line> {
    let content = text::to_lf(text::without_bom(&new.content)).trim().to_owned();
    let tags: Vec<String> =
        new.tags.iter().map(|tag| text::one_line(tag)).filter(|tag| !tag.is_empty()).collect();
    let all = format!("{content}\n{}", tags.join("\n"));
    if content.is_empty() {
        return Err(Error::new("the memory is empty"));
    } else if all.chars().count() > MAX_CHARACTERS + 1 {
        return Err(Error::new(format!("the memory is longer than {MAX_CHARACTERS} characters"))
            .hint("keep one lesson to an entry, and put the detail in the project's docs"));
    }
    store::refuse_unsafe(&all, "the memory")?;
    Ok(Line {
        content: Some(content),
        weight: Some(if supersedes.is_some() { CORRECTION_WEIGHT } else { FIRST_WEIGHT }),
        tags: Some(tags),
        lineage: supersedes.map(|old| Lineage { supersedes: Some(vec![old]) }),
        ..new_line(&new.kind.to_string())
    })
}

fn new_line(kind: &str) -> Line {
    let created_at = Some(store::to_the_second(Timestamp::now()));
    Line { id: Some(random_id(12)), kind: Some(kind.to_owned()), created_at, ..Line::default() }
}

/// Appends a line, and gives the entry that it makes or confirms as it now reads.
fn save(bank: &Bank, kind: Kind, line: &Line) -> Result<Saved> {
    bank.append(kind, &[line])?;
    let id = line.confirms.as_ref().or(line.id.as_ref());
    let memory = bank.read()?.memories.into_iter().find(|memory| Some(&memory.id) == id);
    let memory = memory
        .ok_or_else(|| Error::new("the memory's files changed meanwhile").hint("try again"))?;
    Ok(Saved { memory: memory.redacted(), changed: true })
}

/// The entry whose id starts like this, with its bank locked.
fn find<'a>(
    banks: &'a [Bank],
    id: &str,
) -> Result<(&'a Bank, Memory, crate::sys::file_lock::FileLock)> {
    for bank in banks {
        let mut found = bank.read()?.memories;
        let is_exact = found.iter().any(|memory| memory.id == id);
        let is_prefix = !is_exact && id.len() >= 4;
        found.retain(|memory| memory.id == id || (is_prefix && memory.id.starts_with(id)));
        if found.len() > 1 {
            return Err(
                Error::new(format!("several ids start with `{id}`")).hint("give more of it")
            );
        } else if let Some(memory) = found.pop() {
            return Ok((bank, memory, bank.lock()?));
        }
    }
    Err(Error::new(format!("there is no memory `{id}`"))
        .hint("`skillfoundry memory recall WORDS` shows ids"))
}

fn refuse_corrected(memory: &Memory) -> Result<()> {
    let Some(newer) = &memory.corrected_by else { return Ok(()) };
    Err(Error::new(format!("that is `{}`, which `{newer}` has corrected", memory.id))
        .hint(format!("confirm the correction, or run `skillfoundry memory correct {newer} TEXT`")))
}
