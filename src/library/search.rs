//! Finding the items for a request in a user's own words.

use std::borrow::Cow;

use super::{Entry, Library};
use crate::base::embedded;
use crate::base::error::{Error, Result};
use crate::manifest::source::BUNDLED;
use crate::model::evals::{self, TRIGGERS_FILE};
use crate::model::frontmatter;
use crate::model::item::{Item, Kind};
use crate::scan::rank::{self, Weights};
use crate::sys::files;

/// For an item's name, description, trigger cases and body. The saturation is high, so that a word
/// which many of the cases use outweighs one that a single case happens to have.
const WEIGHTS: Weights<4> = Weights { fields: [3.0, 2.0, 1.0, 0.25], saturation: 4.0 };
/// A match that scores less than this share of the best one shares only a stray word.
const MIN_SHARE_OF_BEST: f64 = 0.2;
/// How many times the runner-up's score makes a clear leader.
const CLEAR_LEAD: f64 = 1.5;

pub(crate) struct Found<'a> {
    pub entry: &'a Entry,
    pub score: f64,
    coverage: f64,
}

/// The entries that match and that nothing shadows, best first.
pub(crate) fn search<'a>(
    library: &'a Library,
    query: &str,
    kind: Option<Kind>,
) -> Result<Vec<Found<'a>>> {
    if !query.contains(char::is_alphanumeric) {
        return Err(Error::new("there are no words to look for"));
    }
    let is_wanted = |entry: &&Entry| kind.is_none_or(|kind| entry.id.kind == kind);
    let entries: Vec<&Entry> = library.winners().filter(is_wanted).collect();
    let hits = rank::rank_fields(query, &entries, &WEIGHTS, |entry| fields(entry));
    let floor = hits.first().map_or(0.0, |best| best.score * MIN_SHARE_OF_BEST);
    let found = |hit: rank::Hit| Found {
        entry: entries[hit.index],
        score: hit.score,
        coverage: hit.coverage,
    };
    Ok(hits.into_iter().take_while(|hit| hit.score >= floor).map(found).collect())
}

/// A source's items that match, best first, ranked as if they were installed.
pub(crate) fn search_items<'a>(items: &[&'a Item], query: &str) -> Result<Vec<&'a Item>> {
    let entries = items.iter().map(|item| Entry::from_item(item, None)).collect();
    let library = Library { entries, ..Library::default() };
    let item_of = |found: Found| items.iter().copied().find(|item| item.id == found.entry.id);
    Ok(search(&library, query, None)?.into_iter().filter_map(item_of).collect())
}

/// The best match, if it has most of the query's words and is far ahead of the next.
pub(crate) fn clear_leader<'a>(found: &[Found<'a>]) -> Option<&'a Entry> {
    let best = found.first()?;
    let is_ahead = found.get(1).is_none_or(|next| best.score >= CLEAR_LEAD * next.score);
    (is_ahead && best.coverage > 0.5).then_some(best.entry)
}

/// The trigger cases of a bundled skill. They stay in the binary when it is installed.
pub(crate) fn bundled_triggers(entry: &Entry) -> Option<&'static str> {
    if entry.source.as_ref()?.as_str() != BUNDLED || entry.id.kind != Kind::Skill {
        return None;
    }
    embedded::text(&format!("skills/{}/{TRIGGERS_FILE}", entry.id.name))
}

/// A description without its sentences that say what the item is not for.
pub(crate) fn purpose(description: &str) -> String {
    let excludes = |sentence: &str| {
        let sentence = sentence.trim_start().to_lowercase();
        ["not ", "do not use", "don't use", "never use"].iter().any(|it| sentence.starts_with(it))
    };
    description.split_inclusive(". ").filter(|sentence| !excludes(sentence)).collect()
}

fn fields(entry: &Entry) -> [String; 4] {
    let main = read(entry, entry.id.kind.main_file()).unwrap_or_default();
    let json = read(entry, TRIGGERS_FILE).or_else(|| bundled_triggers(entry).map(Cow::from));
    // `eval` reports a file of cases that does not parse. A search can do without it.
    let cases = json.and_then(|json| evals::parse_triggers(&json).ok()).unwrap_or_default();
    let wanted = cases.into_iter().filter(|case| case.should_trigger);
    [
        entry.id.name.to_string(),
        purpose(&entry.description),
        wanted.map(|case| case.query + "\n").collect(),
        frontmatter::body(&main).to_owned(),
    ]
}

/// One of an item's files, from its first copy. That is far quicker than comparing the copies.
pub(crate) fn read<'a>(entry: &'a Entry, file: &str) -> Option<Cow<'a, str>> {
    if let Some(known_files) = &entry.known_files {
        return known_files.get(file)?.text().map(Cow::from);
    }
    let copy = entry.copies.first()?;
    let is_main = file == entry.id.kind.main_file();
    let path = if is_main && copy.is_file() { copy.clone() } else { copy.join(file) };
    files::read_text(&path).ok()?.map(Cow::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_description_excludes_is_not_searched() {
        let description = "Use to deploy. Not for rollbacks. Note it. Do NOT use on Fridays.";
        assert_eq!(purpose(description), "Use to deploy. Note it. ");
    }

    /// Each case is ranked as if no skill had it, so this measures requests that were never seen.
    #[test]
    fn a_trigger_case_that_is_left_out_still_finds_its_skill() {
        let mut entries = super::super::scan::bundled(&[]);
        entries.retain(|entry| entry.id.kind == Kind::Skill);
        let documents: Vec<[String; 4]> = entries.iter().map(fields).collect();
        let mut places = Vec::new();
        for (index, document) in documents.iter().enumerate() {
            for query in document[2].lines().skip(index % 7).step_by(7) {
                let without =
                    |document: &[String; 4]| document.clone().map(|it| it.replace(query, ""));
                let hits = rank::rank_fields(query, &documents, &WEIGHTS, without);
                places.push(hits.iter().position(|hit| hit.index == index).unwrap_or(usize::MAX));
            }
        }
        let percent =
            |top| 100 * places.iter().filter(|place| **place < top).count() / places.len();
        assert!(percent(1) >= 60 && percent(3) >= 75, "{} and {}", percent(1), percent(3));
    }
}
