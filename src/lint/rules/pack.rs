//! Rules that compare items with each other.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use crate::base::rel_path::split;
use crate::base::text::closest;
use crate::base::{embedded, graph};
use crate::lint::checked::{Checked, Summary};
use crate::lint::finding::{Failure, Finding};
use crate::lint::input::Input;
use crate::lint::rule::{Level, rules};
use crate::lint::settings::Settings;
use crate::lint::subject::Subject;
use crate::model::item::Kind;
use crate::model::platform::{Platform, SameName};
use crate::model::requirement::{self, Requirement};
use crate::model::tools;

rules! {
    DUPLICATE_NAME = "duplicate-name", Warning, [
        "Of two items with one name in one folder, most hosts load one. Two in one pack cannot both be \
         installed. One host lists a skill twice if it finds it in two of its folders.",
        "skills/deploy/SKILL.md     name: deploy\nskills/release/SKILL.md    name: deploy",
        "Rename or delete one of them.",
    ];
    SIMILAR = "similar-description", Warning, [
        "The model cannot choose between two items whose descriptions share four words in five.",
        "description: Use when you deploy the web service to the staging cluster\n\
         description: Use when you deploy the web service to the testing cluster",
        "Say what sets each apart, or merge them.",
    ];
    LISTING_BUDGET = "listing-budget", Warning, [
        "Every skill's name and description is in every prompt. Past its budget, a host lists names only.",
        "(40 skills with descriptions of 300 characters)",
        "Shorten descriptions, split the pack, or set `disable-model-invocation: true` on commands.",
    ];
    UNKNOWN_SKILL = "unknown-skill", Warning, [
        "An agent is told to load a skill that is neither near it, installed nor bundled.",
        "skills: [reveiw-diff]",
        "Correct the name, or add the skill.",
    ];
    MISSING_DEPENDENCY = "missing-dependency", Warning, [
        "`metadata.requires` names an item that is neither near this one, installed nor bundled.",
        "metadata:\n  requires: verfy-change",
        "Correct the name, or add the item.",
    ];
    DEPENDENCY_CYCLE = "dependency-cycle", Warning, [
        "Items that require each other can only be installed and removed together.",
        "a requires b, and b requires a",
        "Move what both need into a third item, or drop one requirement.",
    ];
}

/// The names and descriptions that a host puts in every prompt.
#[derive(Debug, Default, Clone, Copy, Serialize)]
pub(crate) struct Listing {
    pub characters: usize,
    /// An estimate, at four bytes each.
    pub tokens: usize,
}

pub(crate) fn summary(input: &Input) -> Summary {
    let header = input.header;
    let description = header.string("description").unwrap_or("");
    let fnv = |word: &str| {
        word.bytes().fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        })
    };
    let mut words: Vec<u64> = super::quality::words(&description.to_lowercase()).map(fnv).collect();
    words.sort_unstable();
    words.dedup();
    let skills =
        if input.is_skill() { None } else { header.fields.get("skills").and_then(tools::names_in) };
    let with_span =
        |name: String| (name.clone(), header.word_span(input.page.text, "skills", &name));
    let words_required = input.document.map(requirement::declared_words).unwrap_or_default();
    let required = |word: &String| {
        Some((Requirement::parse(word)?, header.word_span(input.page.text, "metadata", word)))
    };
    Summary {
        requires: words_required.iter().filter_map(required).collect(),
        name: header.string("name").unwrap_or(&input.subject.stem).to_owned(),
        name_span: header.value_span("name"),
        description: description.to_owned(),
        description_span: header.value_span("description"),
        word_bits: words.iter().fold(0, |bits, word| bits | 1 << (word % 127)),
        words,
        is_listed: input.is_skill() && !header.is_true("disable-model-invocation"),
        skills: skills.into_iter().flatten().map(with_span).collect(),
    }
}

impl Summary {
    /// Whether the two descriptions share four fifths of their words.
    fn is_like(&self, other: &Self) -> bool {
        let both = self.words.len() + other.words.len();
        // That leaves a ninth of all words unshared at most, which the bits mostly rule out at once.
        if (self.word_bits ^ other.word_bits).count_ones() as usize * 9 > both {
            return false;
        }
        let is_shared = |word: &&u64| self.words.binary_search(word).is_ok();
        let shared = other.words.iter().filter(is_shared).count();
        shared * 5 >= (both - shared) * 4
    }
}

/// An item that parsed, with its index.
type Member<'a> = (usize, &'a Subject, &'a Summary);

pub(crate) fn check_together(
    all: &mut [Checked],
    other_skills: &HashSet<String>,
    settings: &Settings,
) -> Listing {
    let members: Vec<Member> = all
        .iter()
        .enumerate()
        .filter_map(|(index, it)| Some((index, &it.subject, it.summary.as_ref()?)))
        .collect();
    let mut seen = HashSet::new();
    let distinct: Vec<Member> = members
        .iter()
        .copied()
        .filter(|(_, subject, it)| seen.insert((subject.kind, &it.name)))
        .collect();
    let mut found = duplicates(&members, settings);
    for kind in Kind::ALL {
        found.extend(similar(
            distinct.iter().copied().filter(|(_, subject, _)| subject.kind == kind).collect(),
        ));
    }
    let listing = listing(&distinct, settings, &mut found);
    let skills = all
        .iter()
        .filter(|it| it.subject.kind == Kind::Skill)
        .flat_map(|it| [it.name(), &it.subject.stem]);
    let bundled = embedded::folder("skills").filter_map(|(path, _)| path.strip_suffix("/SKILL.md"));
    let known = skills.chain(bundled).chain(other_skills.iter().map(String::as_str)).collect();
    found.extend(unknown_skills(&members, &known));
    found.extend(dependencies(&distinct, &known));
    for (index, finding) in found {
        all[index].findings.push(finding);
    }
    listing
}

fn duplicates(members: &[Member], settings: &Settings) -> Vec<(usize, Finding)> {
    let mut in_folder = HashMap::new();
    let mut in_scope = HashMap::new();
    let mut in_host = HashMap::new();
    let mut found = Vec::new();
    for &(index, subject, summary) in members {
        let kind = subject.kind;
        let name = &summary.name;
        let place = subject.place.as_ref();
        let other = |first: &'_ Subject| {
            (!std::ptr::eq(first, subject)).then(|| {
                let message = format!("`{name}` is also the name of `{}`", first.path);
                DUPLICATE_NAME.at(summary.name_span.clone(), message)
            })
        };
        let sibling = *in_folder.entry((kind, name, split(&subject.path).0)).or_insert(subject);
        let first = *in_scope
            .entry((kind, name, place.map(|it| (&it.root, &it.folder))))
            .or_insert(subject);
        let is_same_text = first.files[0].bytes() == subject.files[0].bytes();
        let mut finding = match other(sibling) {
            // A linked folder beside its target is a second name for one item.
            Some(_) if place.is_none() && subject.link.is_some() => None,
            Some(finding) => Some(finding.case("same-folder")),
            None if place.is_some() => other(first).map(|finding| finding.case("same-folder")),
            None if is_same_text => None,
            None => other(first),
        };
        let lists_each = |host: &&&Platform| {
            host.loading(kind).is_some_and(|it| it.same_name == SameName::EveryCopy)
        };
        for host in settings.hosts.iter().filter(lists_each) {
            let Some(place) = place.filter(|place| place.readers.contains(&host.id)) else {
                continue;
            };
            let first = *in_host.entry((kind, name, &host.id, &place.root)).or_insert(subject);
            let twice = other(first)
                .map(|it| it.fails_in([(*host, Failure::Garbles)]).level(Level::HostsOnly));
            finding = finding
                .or(twice.map(|it| it.hint(format!("{} lists both, so keep one", host.name))));
        }
        found.extend(finding.map(|finding| (index, finding)));
    }
    found
}

/// Two sets that share four fifths of their words must share one of each other's rarest fifth, so
/// only those words are indexed.
fn similar(members: Vec<Member>) -> Vec<(usize, Finding)> {
    const MAX_CANDIDATES: usize = 32;
    let mut frequency: HashMap<u64, usize> = HashMap::new();
    members
        .iter()
        .flat_map(|(.., it)| &it.words)
        .for_each(|word| *frequency.entry(*word).or_default() += 1);
    let mut by_word: HashMap<u64, Vec<Member>> = HashMap::new();
    let mut found = Vec::new();
    for member @ (index, _, summary) in members.into_iter().filter(|(.., it)| it.words.len() >= 5) {
        let mut rarest: Vec<(usize, u64)> =
            summary.words.iter().map(|word| (frequency[word], *word)).collect();
        rarest.sort_unstable();
        rarest.truncate(summary.words.len() / 5 + 1);
        rarest.retain(|(frequency, _)| *frequency > 1);
        let mut candidates = rarest
            .iter()
            .filter_map(|(_, word)| by_word.get(word))
            .flat_map(|it| it.iter().rev().take(MAX_CANDIDATES));
        if let Some((.., other)) = candidates.find(|(.., other)| summary.is_like(other)) {
            let message = format!("the description is nearly that of `{}`", other.name);
            found.push((index, SIMILAR.at(summary.description_span.clone(), message)));
        } else {
            for (_, word) in rarest {
                by_word.entry(word).or_default().push(member);
            }
        }
    }
    found
}

fn listing(members: &[Member], settings: &Settings, found: &mut Vec<(usize, Finding)>) -> Listing {
    let listed = || members.iter().filter(|(.., it)| it.is_listed);
    let characters = |it: &Summary| it.name.chars().count() + it.description.chars().count();
    let bytes: usize = listed().map(|(.., it)| it.name.len() + it.description.len()).sum();
    let listing = Listing {
        characters: listed().map(|(.., it)| characters(it)).sum(),
        tokens: crate::model::cost::tokens(bytes),
    };
    for host in &settings.hosts {
        let Some(budget) = host.skills.as_ref().and_then(|skills| skills.listing_budget) else {
            continue;
        };
        let mut spent = 0;
        let first_past = listed().find(|(.., it)| {
            spent += characters(it);
            spent > budget
        });
        let Listing { characters, tokens } = listing;
        let message = format!(
            "listing the skills takes {characters} characters (about {tokens} tokens), and {} drops descriptions past {budget}",
            host.name
        );
        found.extend(first_past.map(|(index, _, it)| {
            (*index, LISTING_BUDGET.at(it.description_span.clone(), message))
        }));
    }
    listing
}

fn unknown_skills(members: &[Member], known: &HashSet<&str>) -> Vec<(usize, Finding)> {
    let mut hints = HashMap::new();
    let wanted = members
        .iter()
        .flat_map(|(index, _, it)| it.skills.iter().map(move |skill| (*index, skill)));
    // A plugin's skill is written `plugin:name`.
    let unknown = wanted
        .filter(|(_, (name, _))| !known.contains(name.rsplit([':', '/']).next().unwrap_or(name)));
    let mut found = Vec::new();
    for (index, (name, span)) in unknown {
        let near = known.iter().copied().filter(|known| known.len().abs_diff(name.len()) <= 2);
        let meant = *hints.entry(name).or_insert_with(|| closest(name, near));
        let finding = UNKNOWN_SKILL.at(span.clone(), format!("there is no skill `{name}`"));
        found.push((
            index,
            Finding { hint: meant.map(|it| format!("did you mean `{it}`?")), ..finding },
        ));
    }
    found
}

fn dependencies(members: &[Member], skills: &HashSet<&str>) -> Vec<(usize, Finding)> {
    let mut found = Vec::new();
    let mut edges = vec![Vec::new(); members.len()];
    for (at, (index, _, summary)) in members.iter().enumerate() {
        for (requirement, span) in &summary.requires {
            let name = requirement.name.as_str();
            let is_meant = |(_, (_, subject, it)): &(usize, &Member)| {
                requirement.accepts(subject.kind) && (it.name == name || subject.stem == name)
            };
            let meant = members
                .iter()
                .enumerate()
                .filter(is_meant)
                .min_by_key(|(other, it)| (*other == at, it.1.kind));
            if let Some((other, _)) = meant {
                edges[at].push(other);
            } else if !(requirement.accepts(Kind::Skill) && skills.contains(name)) {
                found.push((
                    *index,
                    MISSING_DEPENDENCY.at(span.clone(), format!("there is no {requirement}")),
                ));
            }
        }
    }
    for cycle in graph::cycles(&edges) {
        let (index, _, summary) = members[cycle[0]];
        let circle = graph::describe(&cycle, |at| &members[at].2.name);
        let message = format!("these require each other: {circle}");
        found.push((index, DEPENDENCY_CYCLE.at(summary.requires[0].1.clone(), message)));
    }
    found
}
