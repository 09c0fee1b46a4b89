//! Decides which candidates a source offers, and under which names.
//!
//! Candidates with one name are either copies of one item, of which the best is offered, or
//! namesakes, which are all offered under longer names. An installed item is always offered, and
//! keeps its name.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::candidate::Candidate;
use super::discover::{Rank, Shape};
use super::folder_names::{self, is_item_folder};
use super::header::Flag;
use super::listing::Listing;
use super::plugin::Plugin;
use crate::base::content::digest_of;
use crate::base::rel_path::{below, split};
use crate::model::item::{ItemId, Kind};
use crate::model::name::Name;

/// An item that the lock has from this source.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Installed {
    /// Its id in the source.
    pub id: ItemId,
    /// Empty for a skill at the source's top.
    pub path: String,
}

pub(super) struct Named {
    pub name: Name,
    /// The names that it has with and without namesakes.
    pub other_names: Vec<Name>,
    pub candidate: Candidate,
}

#[derive(Default)]
pub(super) struct Naming {
    pub offered: Vec<Named>,
    pub passed_over: Vec<Candidate>,
}

struct Namer<'a> {
    listing: &'a Listing,
    plugins: &'a [Plugin],
    installed: HashMap<(Kind, &'a str), &'a Name>,
}

pub(super) fn name_all(
    listing: &Listing,
    plugins: &[Plugin],
    installed: &[Installed],
    candidates: Vec<Candidate>,
) -> Naming {
    let installed = installed.iter().map(|it| ((it.id.kind, it.path.as_str()), &it.id.name));
    let namer = Namer { listing, plugins, installed: installed.collect() };
    // A repository's `.mcp.json` says nothing about where it keeps its skills.
    let companies = [false, true].map(|on_demand| Company::new(&candidates, plugins, on_demand));
    let mut naming = Naming::default();
    let mut groups: BTreeMap<ItemId, Vec<Candidate>> = BTreeMap::new();
    for candidate in candidates {
        let company = &companies[usize::from(candidate.found.kind.loads_on_demand())];
        if company.admits(&candidate) || namer.locked_name(&candidate).is_some() {
            let id = ItemId { kind: candidate.found.kind, name: candidate.header.name.clone() };
            groups.entry(id).or_default().push(candidate);
        } else {
            naming.passed_over.push(candidate);
        }
    }
    for group in groups.into_values() {
        let namesakes = namer.without_copies(group, &mut naming.passed_over);
        let spellings: Vec<_> = namesakes.iter().map(|it| namer.names(it, &namesakes)).collect();
        for (candidate, (name, other_names)) in namesakes.into_iter().zip(spellings) {
            naming.offered.push(Named { name, other_names, candidate });
        }
    }
    namer.number_clashes(&mut naming.offered);
    naming
}

/// What else a source has, which decides whether its doubtful candidates are offered.
struct Company {
    /// The best rank among the candidates that surely are items.
    best: Option<Rank>,
    has_declared_plugin: bool,
}

impl Company {
    /// Of the candidates that load on demand, or of the others.
    fn new(candidates: &[Candidate], plugins: &[Plugin], on_demand: bool) -> Self {
        let is_sure = |it: &&Candidate| {
            let is_alike = it.found.kind.loads_on_demand() == on_demand;
            (is_alike || (!on_demand && it.found.rank < Rank::SetAside))
                && !it.header.has(Flag::MaybeAgent)
                && !it.header.has(Flag::NotAgent)
        };
        let mut owners = candidates.iter().flat_map(|it| &it.found.plugins);
        Self {
            best: candidates.iter().filter(is_sure).map(|it| it.found.rank).min(),
            has_declared_plugin: owners.any(|plugin| plugins[*plugin].is_declared),
        }
    }

    fn admits(&self, candidate: &Candidate) -> bool {
        let rank = candidate.found.rank;
        let is_among_best = self.best.is_none_or(|best| best >= rank);
        match rank {
            _ if candidate.header.has(Flag::NotAgent) => false,
            _ if candidate.header.has(Flag::MaybeAgent) => is_among_best && rank < Rank::SetAside,
            Rank::SetAside => is_among_best,
            // Beside what a repository publishes, these are the tools of its own maintainers.
            Rank::InHostFolder if candidate.found.shape == Shape::Command => is_among_best,
            Rank::InHostFolder => !self.has_declared_plugin,
            _ => true,
        }
    }
}

impl Namer<'_> {
    fn locked_name(&self, candidate: &Candidate) -> Option<&Name> {
        self.installed.get(&(candidate.found.kind, candidate.found.path.as_str())).copied()
    }

    /// Keeps the best copy of each distinct item among candidates of one name.
    fn without_copies(
        &self,
        mut group: Vec<Candidate>,
        passed_over: &mut Vec<Candidate>,
    ) -> Vec<Candidate> {
        if group.len() == 1 {
            return group;
        }
        group.sort_by_cached_key(|it| {
            let found = &it.found;
            (
                self.locked_name(it).is_none(),
                found.rank > Rank::Unlisted,
                found.shape == Shape::Command,
                found.rank,
                self.listing.files[found.main].is_linked,
                folder_names::variant_order(&found.path),
                found.path.matches('/').count(),
                found.path.clone(),
            )
        });
        let mut distinct: Vec<Candidate> = Vec::new();
        for candidate in group {
            let original = distinct.iter_mut().find(|it| self.are_copies(it, &candidate));
            match original {
                Some(original) if self.locked_name(&candidate).is_none() => {
                    let plugins = &mut original.found.plugins;
                    plugins.extend(&candidate.found.plugins);
                    passed_over.push(candidate);
                }
                _ => distinct.push(candidate),
            }
        }
        distinct
    }

    fn are_copies(&self, a: &Candidate, b: &Candidate) -> bool {
        let [first, second] = [&a.found, &b.found];
        let [(first_folder, _), (second_folder, _)] = [split(&first.path), split(&second.path)];
        let are_neighbours = first_folder == second_folder && first.stem != second.stem;
        let are_in_other_plugins = !first.plugins.is_empty()
            && !second.plugins.is_empty()
            && !first.plugins.iter().any(|plugin| second.plugins.contains(plugin));
        if folder_names::are_variants(&first.path, &second.path) {
            return true;
        }
        if !are_neighbours && first.rank.max(second.rank) > Rank::Unlisted {
            return true;
        }
        // A command of the plugin around all others is a short way to their skill.
        let is_shortcut = [first, second]
            .iter()
            .any(|it| it.shape == Shape::Command && below("commands", &it.path).is_some());
        if are_in_other_plugins && !is_shortcut {
            return !a.header.has(Flag::UsesPluginRoot) && self.have_same_files(a, b);
        }
        let are_one_command = first.shape == Shape::Command && first_folder == second_folder;
        first.shape != second.shape
            || first.rank != second.rank
            || (are_one_command && !are_neighbours)
            || self.have_same_files(a, b)
    }

    fn have_same_files(&self, a: &Candidate, b: &Candidate) -> bool {
        if a.found.shape != Shape::Entry
            && let Some(are_same) = self.listing.have_same_content(&a.found.files, &b.found.files)
        {
            return are_same;
        }
        let digest = |it: &Candidate| it.read(self.listing).ok().map(|files| digest_of(&files));
        a.fault.is_none() && b.fault.is_none() && digest(a) == digest(b)
    }

    /// The name that a candidate is offered under, and the others that it could have.
    fn names(&self, candidate: &Candidate, namesakes: &[Candidate]) -> (Name, Vec<Name>) {
        let plain = &candidate.header.name;
        let owner = self.owner(candidate);
        let qualified = match owner {
            Some(owner) if owner != plain.as_str() => Name::from_text(&format!("{owner}-{plain}")),
            _ => None,
        };
        let others = || namesakes.iter().filter(|it| it.found.path != candidate.found.path);
        let is_the_only_skill = candidate.found.shape != Shape::Command
            && others().all(|other| other.found.shape == Shape::Command);
        let name = if others().next().is_none() || is_the_only_skill {
            None
        } else if others().any(|other| self.owner(other) == owner) {
            self.name_from_path(candidate, namesakes)
        } else {
            qualified.clone()
        };
        let mut names: Vec<Name> =
            name.into_iter().chain([plain.clone()]).chain(qualified).collect();
        let is_still_apt = |locked: &&Name| {
            names.contains(locked) || (others().next().is_some() || candidate.fault.is_some())
        };
        let name = self.locked_name(candidate).filter(is_still_apt).unwrap_or(&names[0]).clone();
        names.retain(|other| *other != name);
        (name, names)
    }

    /// The name of its plugin, or else of the nearest folder above it that says anything.
    fn owner<'c>(&'c self, candidate: &'c Candidate) -> Option<&'c str> {
        let plugin = candidate.found.plugins.first().map(|at| self.plugins[*at].name.as_str());
        plugin.or_else(|| category(&candidate.found.path))
    }

    /// Within one plugin, the file's name tells namesakes apart, or else the folder's.
    fn name_from_path(&self, candidate: &Candidate, namesakes: &[Candidate]) -> Option<Name> {
        let stem = &candidate.found.stem;
        if namesakes.iter().filter(|it| it.found.stem == *stem).count() == 1 {
            return Name::from_text(stem);
        }
        let owner = category(&candidate.found.path).or_else(|| self.owner(candidate))?;
        Name::from_text(&format!("{owner}-{}", candidate.header.name))
    }

    /// Where two items would still have one name, the second gets a number.
    fn number_clashes(&self, offered: &mut [Named]) {
        offered.sort_by_key(|it| {
            let is_installed = self.locked_name(&it.candidate) == Some(&it.name);
            (!is_installed, it.name != it.candidate.header.name)
        });
        let mut taken = HashSet::new();
        for named in offered {
            let base = named.name.clone();
            let mut number = 1;
            while !taken.insert((named.candidate.found.kind, named.name.clone())) {
                number += 1;
                let start: String = base.as_str().chars().take(56).collect();
                named.name = Name::from_text(&format!("{start}-{number}")).unwrap_or(base.clone());
            }
        }
    }
}

fn category(path: &str) -> Option<&str> {
    let mut folders = split(path).0.rsplit('/');
    folders
        .find(|folder| !is_item_folder(folder) && !folder.is_empty() && *folder != ".skillfoundry")
}
