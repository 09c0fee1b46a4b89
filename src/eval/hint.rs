//! Ranking trigger cases by their words, with no model. It sees what a host's model would see when
//! it chooses, which is names and descriptions, but it knows no meanings.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::suite::{Subject, Suite};
use crate::library::search;
use crate::model::evals::TriggerCase;
use crate::model::name::Name;
use crate::scan::rank::{self, Hit, Weights};

/// For a name and a description.
const WEIGHTS: Weights<2> = Weights { fields: [3.0, 2.0], saturation: 4.0 };
/// A rival must come first for at least one in this many of a skill's requests.
const RIVAL_ONE_IN: usize = 5;
/// Or it must score this share of the skill's own score, with the skill's description as the query.
const MIN_RIVAL_LIKENESS: f64 = 0.5;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Hint {
    pub results: Vec<Ranked>,
    pub competing: Vec<Rival>,
}

/// It has the fields of a host's result, as if the ranking were a host that ran once.
#[derive(Debug, Serialize)]
pub(crate) struct Ranked {
    pub skill: Name,
    host: (),
    pub query: String,
    pub should_trigger: bool,
    runs: usize,
    /// 1 if the skill ranks first.
    pub triggered: usize,
    errors: usize,
    /// The skill's place, from 1. `None` if it shares no word with the query.
    pub rank: Option<usize>,
    pub first: Option<Name>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Rival {
    pub skill: Name,
    #[serde(rename = "rival")]
    pub name: Name,
    /// The rival's.
    pub description: String,
    /// How many of the skill's own requests put the rival first.
    pub queries: usize,
}

struct Listing<'a>(Vec<(&'a Name, String)>);

pub(crate) fn rank_cases(suite: &Suite) -> Hint {
    let purposes = suite.descriptions.iter().map(|(name, text)| (name, search::purpose(text)));
    let listing = Listing(purposes.collect());
    let mut hint = Hint::default();
    for subject in &suite.subjects {
        let results: Vec<Ranked> =
            subject.triggers.iter().map(|case| listing.rank_case(&subject.name, case)).collect();
        hint.competing.extend(rivals(suite, &listing, subject, &results));
        hint.results.extend(results);
    }
    hint
}

impl Listing<'_> {
    fn rank(&self, query: &str) -> Vec<(&Name, f64)> {
        let hits =
            rank::rank_fields(query, &self.0, &WEIGHTS, |(name, text)| [name.as_str(), text]);
        hits.iter().map(|hit: &Hit| (self.0[hit.index].0, hit.score)).collect()
    }

    fn rank_case(&self, skill: &Name, case: &TriggerCase) -> Ranked {
        let ranking = self.rank(&case.query);
        let rank = ranking.iter().position(|(name, _)| *name == skill).map(|index| index + 1);
        Ranked {
            skill: skill.clone(),
            host: (),
            query: case.query.clone(),
            should_trigger: case.should_trigger,
            runs: 1,
            triggered: usize::from(rank == Some(1)),
            errors: 0,
            rank,
            first: ranking.first().map(|(name, _)| (*name).clone()),
        }
    }

    /// The other skills whose descriptions have much the same words as this one's.
    fn lookalikes(&self, skill: &Name, description: &str) -> Vec<&Name> {
        let ranking = self.rank(&search::purpose(description));
        let own = ranking.iter().find(|(name, _)| *name == skill).map_or(f64::MAX, |(_, it)| *it);
        let is_alike =
            |(name, score): &(&Name, f64)| *name != skill && *score >= MIN_RIVAL_LIKENESS * own;
        ranking.into_iter().filter(is_alike).map(|(name, _)| name).collect()
    }
}

fn rivals(suite: &Suite, listing: &Listing, subject: &Subject, results: &[Ranked]) -> Vec<Rival> {
    let skill = &subject.name;
    let wanted: Vec<&Ranked> = results.iter().filter(|result| result.should_trigger).collect();
    let mut taken: BTreeMap<&Name, usize> = BTreeMap::new();
    for winner in wanted.iter().filter_map(|it| it.first.as_ref()).filter(|name| *name != skill) {
        *taken.entry(winner).or_default() += 1;
    }
    let lookalikes = listing.lookalikes(skill, &suite.descriptions[skill]);
    taken.retain(|name, count| *count * RIVAL_ONE_IN >= wanted.len() || lookalikes.contains(name));
    for name in lookalikes {
        taken.entry(name).or_default();
    }
    let rival = |(name, queries): (&Name, usize)| Rival {
        skill: skill.clone(),
        name: name.clone(),
        description: suite.descriptions[name].clone(),
        queries,
    };
    let mut rivals: Vec<Rival> = taken.into_iter().map(rival).collect();
    rivals.sort_by_key(|rival| Reverse(rival.queries));
    rivals
}
