//! The public packs of `catalog.toml`, which are only ever suggested.

use serde::{Deserialize, Serialize};

use crate::base::toml;
use crate::scan::rank::{self, Weights};
use crate::stack::Stack;

/// For a pack's name and stacks, and for its description and skills.
const WEIGHTS: Weights<2> = Weights { fields: [3.0, 1.0], saturation: 1.2 };
/// The share of a query's words that a pack must have, unless the query names the pack.
const MIN_COVERAGE: f64 = 0.5;

#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pack {
    pub name: String,
    pub description: String,
    pub stacks: Vec<String>,
    pub source: String,
    pub skills: Vec<String>,
    pub license: String,
    /// The commit at which it was installed and linted.
    pub checked: String,
}

#[derive(Deserialize)]
struct Catalog {
    pack: Vec<Pack>,
}

impl Pack {
    pub(crate) fn add_command(&self) -> String {
        format!("skillfoundry add {} --skill {}", self.source, self.skills.join(","))
    }
}

fn all() -> Vec<Pack> {
    let catalog = toml::parse::<Catalog>(include_str!("../../catalog.toml"), "catalog.toml");
    catalog.expect("a test reads the catalogue").pack
}

pub(crate) fn for_stacks(stacks: &[Stack]) -> Vec<Pack> {
    let mut packs = all();
    packs.retain(|pack| stacks.iter().any(|stack| pack.stacks.iter().any(|id| id == stack.id)));
    packs
}

/// Best first.
pub(crate) fn search(query: &str) -> Vec<Pack> {
    let packs = all();
    let fields = |pack: &Pack| {
        let names = format!("{} {}", pack.name, pack.stacks.join(" "));
        [names, format!("{} {}", pack.description, pack.skills.join(" "))]
    };
    let is_named = |pack: &Pack| query.split(' ').any(|word| word.eq_ignore_ascii_case(&pack.name));
    let hits = rank::rank_fields(query, &packs, &WEIGHTS, fields).into_iter();
    let hits = hits.filter(|hit| hit.coverage >= MIN_COVERAGE || is_named(&packs[hit.index]));
    hits.map(|hit| packs[hit.index].clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_names_known_stacks_and_is_found_by_its_subject() {
        for pack in all() {
            assert!(pack.stacks.iter().all(|id| crate::stack::IDS.contains(&id.as_str())));
            assert!(!pack.license.is_empty() && !pack.skills.is_empty(), "{}", pack.name);
        }
        for (query, name) in [
            ("ios", "swiftui"),
            ("react", "react"),
            ("react native", "react-native"),
            ("front-end design", "frontend-design"),
            ("rust", "rust"),
            ("python", "python"),
            ("go", "go"),
            ("pdf", "documents"),
            ("infrastructure", "terraform"),
        ] {
            assert_eq!(search(query).first().map(|pack| &*pack.name), Some(name), "{query}");
        }
    }
}
