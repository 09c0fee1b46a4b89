//! Reading memory. Nothing here writes.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use strum::VariantArray;

use super::bank::Contents;
use super::{Bank, Kind, Memory};
use crate::base::error::{Error, Result};
use crate::scan::rank;

#[derive(Debug, Clone)]
pub(crate) struct Query {
    pub words: String,
    pub kind: Option<Kind>,
    pub limit: usize,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Recalled {
    /// Best first.
    pub memories: Vec<Memory>,
    /// How many matched, before the limit.
    pub matches: usize,
    /// Lines that could not be read, as `file:line`.
    pub damaged: Vec<String>,
}

/// Ranks by relevance times weight.
pub(crate) fn recall(banks: &[Bank], query: &Query) -> Result<Recalled> {
    if !query.words.contains(char::is_alphanumeric) {
        return Err(Error::new("there are no words to look for"));
    }
    let Contents { mut memories, damaged } = read_all(banks)?;
    memories.retain(|memory| query.kind.is_none_or(|kind| memory.kind == kind));
    let text = |memory: &Memory| format!("{} {}", memory.content, memory.tags.join(" "));
    let ranked = rank::rank(&query.words, &memories.iter().map(text).collect::<Vec<_>>());
    let mut relevance: HashMap<usize, f64> = ranked.iter().copied().collect();

    // Whoever finds a mistake must find its correction, even if that shares no word with the query.
    let mistakes: Vec<_> =
        ranked.iter().filter(|(at, _)| memories[*at].corrected_by.is_some()).collect();
    if !mistakes.is_empty() {
        let places: HashMap<&str, usize> = memories.iter().map(|it| &*it.id).zip(0..).collect();
        let correction = |at: usize| places.get(memories[at].corrected_by.as_deref()?).copied();
        for &(mut at, score) in mistakes {
            while let Some(newer) = correction(at).filter(|it| relevance.get(it) < Some(&score)) {
                relevance.insert(newer, score);
                at = newer;
            }
        }
    }
    let mut scored: Vec<(usize, f64)> =
        relevance.into_iter().map(|(at, score)| (at, score * memories[at].weight)).collect();
    scored.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    let best = scored.iter().take(query.limit).map(|(at, _)| memories[*at].clone().redacted());
    Ok(Recalled { memories: best.collect(), matches: scored.len(), damaged })
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Stats {
    pub total: usize,
    pub types: BTreeMap<Kind, usize>,
    pub confirmed: usize,
    pub corrected: usize,
    /// 0 if there is no entry.
    pub mean_weight: f64,
    pub damaged: Vec<String>,
}

pub(crate) fn stats(bank: &Bank) -> Result<Stats> {
    let Contents { memories, damaged } = bank.read()?;
    let count =
        |test: &dyn Fn(&Memory) -> bool| memories.iter().filter(|memory| test(memory)).count();
    let weight = memories.iter().fold(0.0, |sum, memory| sum + memory.weight);
    Ok(Stats {
        total: memories.len(),
        types: Kind::VARIANTS.iter().map(|&kind| (kind, count(&|it| it.kind == kind))).collect(),
        confirmed: count(&|memory| memory.confirmations > 0),
        corrected: count(&|memory| memory.corrected_by.is_some()),
        mean_weight: (weight / f64::from(u32::try_from(memories.len().max(1)).unwrap_or(u32::MAX))
            * 100.0)
            .round()
            / 100.0,
        damaged,
    })
}

fn read_all(banks: &[Bank]) -> Result<Contents> {
    let mut all = Contents::default();
    for bank in banks {
        let contents = bank.read()?;
        all.memories.extend(contents.memories);
        all.damaged.extend(contents.damaged);
    }
    Ok(all)
}
