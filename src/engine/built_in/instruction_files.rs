//! Chooses the files that carry the instruction block, so that each chosen host reads it once.
//!
//! `AGENTS.md`, `CLAUDE.md` and `GEMINI.md` need no trust, and reach editors and cloud agents, so
//! they serve as many hosts as they can. But several hosts read more than one of them. A host that
//! they cannot serve once takes the block as it takes any rule.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::{Error, Result};
use crate::engine::Workspace;
use crate::form::section;
use crate::model::platform::{Instructions, Platform};
use crate::model::rule_routes::Route;
use crate::model::slot::Slot;
use crate::render::routes::RulePlace;
use crate::state::shared_files::SharedFiles;

/// Every subset of the files is tried, so past this many each host simply gets its own.
const MAX_FILES: usize = 8;

/// What is known of the files, by their names in the platform files.
struct Project<'a> {
    hosts: Vec<(&'a Platform, &'a Instructions)>,
    /// The real file, since one may be a link to another.
    labels: BTreeMap<&'a str, String>,
    /// The files that the user has, without our sections.
    own_texts: BTreeMap<&'a str, String>,
}

/// `rule_places` are those of the chosen hosts.
pub(super) fn choose(
    workspace: &Workspace,
    files: &SharedFiles,
    hosts: &[&Platform],
    rule_places: &[RulePlace],
    failures: &mut Vec<Error>,
) -> Vec<RulePlace> {
    let hosts =
        hosts.iter().filter_map(|host| Some((*host, host.instructions.as_ref()?))).collect();
    let mut project = Project { hosts, labels: BTreeMap::new(), own_texts: BTreeMap::new() };
    let mut candidates = BTreeSet::new();
    for (_, host) in project.hosts.clone() {
        if let Err(error) = project.read(workspace, files, &host.file) {
            failures.push(error.context("cannot keep the instruction block"));
        }
        for file in host.hides.iter().chain(&host.also_reads).chain(&host.also_hidden_by) {
            // One that cannot be read is not written either, unless it is some host's own.
            project.read(workspace, files, file).ok();
        }
        candidates.extend(project.labels.get(host.file.as_str()).cloned());
        if let Some(hidden) = host.hides.as_deref().filter(|it| project.own_texts.contains_key(it))
        {
            candidates.insert(project.labels[hidden].clone());
        }
    }
    failures.dedup();
    let candidates: Vec<&str> = candidates.iter().map(String::as_str).collect();
    let subsets = if candidates.len() > MAX_FILES { 0 } else { 1_u32 << candidates.len() };
    let layouts = (0..subsets).filter_map(|bits| {
        let chosen = candidates.iter().enumerate().filter(|(index, _)| bits >> index & 1 == 1);
        let carriers: Vec<&str> = chosen.map(|(_, label)| *label).collect();
        project.complete(&carriers, rule_places).map(|private| (carriers, private))
    });
    let best = layouts.min_by_key(|(carriers, private)| {
        (private.iter().map(|place| place.readers.len()).sum::<usize>(), carriers.len())
    });
    let (carriers, private) = best.unwrap_or((candidates, Vec::new()));
    let section = |label: &str| RulePlace {
        slot: Slot::section(label, None),
        listing: None,
        route: Route::default(),
        readers: Vec::new(),
    };
    carriers.into_iter().map(section).chain(private.into_iter().cloned()).collect()
}

impl<'a> Project<'a> {
    fn read(&mut self, workspace: &Workspace, files: &SharedFiles, file: &'a str) -> Result<()> {
        let label = workspace.installation.relabel(file)?;
        let is_ours = workspace.lock.shared_files.get(&label).is_some_and(|file| file.created);
        if let Some(own) = files.snapshot(&label)?.text.as_deref().map(section::outside)
            && !(is_ours && own.is_empty())
        {
            self.own_texts.insert(file, own);
        }
        self.labels.insert(file, label);
        Ok(())
    }

    /// The rule places that the hosts need beside `carriers`. `None` if a host would then read the
    /// block twice or not at all, or would stop reading a file of the user's.
    fn complete<'p>(
        &self,
        carriers: &[&str],
        places: &'p [RulePlace],
    ) -> Option<Vec<&'p RulePlace>> {
        let is_reader =
            |place: &RulePlace, host: &Platform| place.readers.iter().any(|it| it.id == host.id);
        let mut copies = Vec::new();
        for (host, instructions) in &self.hosts {
            let read = self.files_read(instructions, carriers);
            let read_before = self.files_read(instructions, &[]);
            if read_before.difference(&read).any(|file| self.own_texts.contains_key(file)) {
                return None;
            }
            let labels: BTreeSet<&str> =
                read.iter().filter_map(|file| Some(self.labels.get(file)?.as_str())).collect();
            copies.push((*host, labels.iter().filter(|label| carriers.contains(label)).count()));
        }
        let is_needed = |place: &&RulePlace| {
            let is_instruction_file = place.slot.is_in_shared_file()
                && self.labels.values().any(|label| label == place.slot.location());
            !is_instruction_file
                && copies.iter().any(|(host, count)| *count == 0 && is_reader(place, host))
        };
        let private: Vec<&RulePlace> = places.iter().filter(is_needed).collect();
        let is_once = |(host, count): &(&Platform, usize)| {
            count + private.iter().filter(|place| is_reader(place, host)).count() == 1
        };
        copies.iter().all(is_once).then_some(private)
    }

    /// The files that a host would look at, once `carriers` exist.
    fn files_read(&self, host: &'a Instructions, carriers: &[&str]) -> BTreeSet<&'a str> {
        let exists = |file: &String| {
            let label = self.labels.get(file.as_str());
            self.own_texts.contains_key(file.as_str())
                || label.is_some_and(|label| carriers.contains(&label.as_str()))
        };
        let mut read: BTreeSet<&str> = host.also_reads.iter().map(String::as_str).collect();
        read.insert(&host.file);
        if !exists(&host.file) && !host.also_hidden_by.iter().any(exists) {
            read.extend(host.hides.as_deref());
        }
        if let Some(own) = self.own_texts.get(host.file.as_str()) {
            read.extend(self.labels.keys().filter(|file| host.imports(own, file)));
        }
        read
    }
}
