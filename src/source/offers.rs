//! From a source's files to its named items, and the ones that cannot be read.

use std::collections::HashSet;
use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::discover::{discover, reads_like_contract};
use super::listing::{File, Listing, Omission};
use super::{Filter, Offer, Revision, Source, Unreadable};
use crate::base::content::Blob;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::base::{limits, text};
use crate::model::agent::Agent;
use crate::model::document::{self, Document, Parsed};
use crate::model::frontmatter;
use crate::model::item::{CONTRACT_FILE, ItemId, Kind, SKILL_FILE};
use crate::model::name::Name;
use crate::model::skill::Skill;
use crate::sys::ignores::Ignores;
use crate::sys::memo::Memo;

/// Files that may be an item.
struct Candidate {
    kind: Kind,
    path: Option<RelPath>,
    /// The name of its folder or file.
    fallback: String,
    /// Whether failing to read it is a fault, and not a sign that it is something else.
    is_certain: bool,
    main: usize,
    files: Vec<(RelPath, usize)>,
}

/// Looks below `folder`, or everywhere. `name` stands in for the folder of a skill at the top.
pub(crate) fn collect(
    mut listing: Listing,
    revision: Revision,
    folder: Option<&RelPath>,
    name: &str,
    filter: &Filter,
    memo: &Memo,
) -> Source {
    let prefix = folder.map_or_else(String::new, |folder| format!("{folder}/"));
    let excluded = Ignores::default()
        .with_patterns(Path::new(""), filter.exclude_files.iter().map(String::as_str));
    let is_wanted = |path: &str| {
        path.strip_prefix(&prefix)
            .is_some_and(|rest| !excluded.matches_below(Path::new(""), Path::new(rest)))
    };
    listing.files.retain(|file| is_wanted(file.path.as_str()));
    listing.omitted.retain(|(path, _)| is_wanted(path));
    let mut source =
        Source { revision, offers: Vec::new(), unreadable: Vec::new(), notes: Vec::new(), listing };
    let candidates = candidates(&mut source, &prefix, name);
    report_omissions(&mut source, &candidates);

    let listing = &source.listing;
    let key = |candidate: &Candidate| {
        let main = &listing.files[candidate.main];
        Some(Digest::of_all([
            main.path.as_str().as_bytes(),
            candidate.fallback.as_bytes(),
            &main.stamp?,
        ]))
    };
    let remembered: Vec<Option<&str>> =
        candidates.iter().map(|candidate| memo.get(key(candidate)?)).collect();
    let is_small =
        |candidate: &Candidate| listing.files[candidate.main].size <= limits::DOCUMENT_BYTES;
    let needs_reading =
        |index: &usize| remembered[*index].is_none() && is_small(&candidates[*index]);
    let unread: Vec<usize> = (0..candidates.len()).filter(needs_reading).collect();
    let mut mains: Vec<Option<Result<Blob>>> = vec![None; candidates.len()];
    let read =
        listing.read(&unread.iter().map(|index| candidates[*index].main).collect::<Vec<_>>());
    unread.into_iter().zip(read).for_each(|(index, blob)| mains[index] = Some(blob));

    let named: Vec<_> = (candidates.into_par_iter().zip(remembered).zip(mains))
        .filter_map(|((candidate, remembered), main)| {
            let (key, main) = (key(&candidate), main.transpose());
            let text = main.as_ref().ok().and_then(|main| main.as_ref()?.text());
            let unreadable = |error| Box::new(candidate.unreadable(listing, text, error));
            let heading = match remembered {
                Some(heading) => Ok(heading.to_owned()),
                None => main.clone().and_then(|main| candidate.heading(listing, main.as_ref())),
            };
            if let (Some(key), Ok(heading), None) = (key, &heading, remembered) {
                memo.put(key, heading.clone());
            }
            match heading.and_then(|heading| candidate.check(listing).map(|()| heading)) {
                Ok(heading) => candidate.into_offer(listing, &heading, main.ok().flatten()).map(Ok),
                Err(error) => Some(Err(unreadable(error))),
            }
        })
        .collect();
    for result in named {
        match result {
            Ok(offer) => source.offers.push(offer),
            Err(unreadable) => source.unreadable.push(*unreadable),
        }
    }
    drop_installed_copies(&mut source);
    drop_duplicates(&mut source);
    source
}

fn candidates(source: &mut Source, prefix: &str, top_name: &str) -> Vec<Candidate> {
    let files = &source.listing.files;
    let inner: Vec<&str> = files.iter().map(|file| &file.path.as_str()[prefix.len()..]).collect();
    let found = discover(&inner);
    let mut candidates = Vec::new();
    for (folder, indexes) in found.skills {
        let path = RelPath::new(format!("{prefix}{folder}").trim_end_matches('/')).ok();
        let within = |file: &File| {
            path.as_ref().map_or_else(|| Some(file.path.clone()), |path| file.path.below(path))
        };
        let own: Vec<_> =
            indexes.into_iter().filter_map(|index| Some((within(&files[index])?, index))).collect();
        let Some((_, main)) = own.iter().find(|(path, _)| path.as_str() == SKILL_FILE) else {
            continue;
        };
        let fallback = path.as_ref().map_or(top_name, RelPath::file_name).to_owned();
        candidates.push(Candidate {
            kind: Kind::Skill,
            path,
            fallback,
            is_certain: true,
            main: *main,
            files: own,
        });
    }
    for (indexes, is_certain) in [(found.contracts, true), (found.maybe_contracts, false)] {
        candidates.extend(indexes.into_iter().map(|main| {
            Candidate {
                kind: Kind::Agent,
                path: Some(files[main].path.clone()),
                fallback: files[main]
                    .path
                    .file_name()
                    .trim_end_matches(".md")
                    .trim_end_matches(".agent")
                    .to_owned(),
                is_certain,
                main,
                files: vec![(RelPath::fixed(CONTRACT_FILE), main)],
            }
        }));
    }
    for file in found.miscased.into_iter().map(|index| &files[index].path) {
        let folder = file.parent();
        let name = Name::from_text(folder.as_ref().map_or(top_name, RelPath::file_name));
        let error = Error::new(format!("{file}: no host loads a skill by this file name"))
            .hint("rename it to `SKILL.md`");
        let path = folder.map_or_else(String::new, String::from);
        match name {
            Some(name) if !path.split('/').any(|part| part == "docs") => {
                source.unreadable.push(Unreadable {
                    path,
                    id: Some(ItemId { kind: Kind::Skill, name }),
                    error,
                });
            }
            _ => source.notes.push(error.message),
        }
    }
    candidates
}

/// Reports what was left out beside the items. `remarks` and `check` cover what lies within one.
fn report_omissions(source: &mut Source, candidates: &[Candidate]) {
    for (path, omission) in &source.listing.omitted {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        if name != SKILL_FILE && candidates.iter().any(|candidate| candidate.holds(path)) {
            continue;
        }
        match omission {
            Omission::Skipped(why) if name == SKILL_FILE => {
                let id = Name::from_text(folder.rsplit('/').next().unwrap_or(""))
                    .map(|name| ItemId { kind: Kind::Skill, name });
                let error = Error::new(format!("`{path}` {why}")).hint("put the file itself there");
                source.unreadable.push(Unreadable { path: folder.to_owned(), id, error });
            }
            Omission::Skipped(why) => {
                source.notes.push(format!("`{path}` {why}, and was not read"));
            }
            Omission::Failed(error) => source.unreadable.push(Unreadable {
                path: path.clone(),
                id: None,
                error: error.clone(),
            }),
            Omission::Ignored => {}
        }
    }
}

impl Candidate {
    fn holds(&self, path: &str) -> bool {
        let below = |folder: &RelPath| {
            path.strip_prefix(folder.as_str()).is_some_and(|rest| rest.starts_with('/'))
        };
        self.kind == Kind::Skill && self.path.as_ref().is_none_or(below)
    }

    /// What an offer needs from the main file, as one line that can be remembered: the name,
    /// whether it is installed on request, and what it requires. Empty if this is no item.
    fn heading(&self, listing: &Listing, main: Option<&Blob>) -> Result<String> {
        if !self.is_certain && !main.and_then(Blob::text).is_some_and(reads_like_contract) {
            return Ok(String::new());
        }
        let line = |name: &Name, document: &Document, skills: &[String]| {
            let install = if document.metadata("install") == Some("on-request") {
                "on-request"
            } else {
                "default"
            };
            text::one_line(&format!(
                "{name} {install} {} {}",
                skills.join(" "),
                document.metadata("requires").unwrap_or("").replace(',', " ")
            ))
        };
        let parse = |text: &str| -> Parsed<String> {
            Ok(match self.kind {
                Kind::Skill => Skill::parse(text, &self.fallback)
                    .map(|skill| line(&skill.name, &skill.document, &[]))?,
                Kind::Agent => Agent::parse(text, &self.fallback)
                    .map(|agent| line(&agent.name, &agent.document, &agent.skills))?,
            })
        };
        let path = listing.files[self.main].path.as_str();
        if main.is_some_and(|main| main.bytes().is_some_and(|bytes| bytes.contains(&0))) {
            return Err(Error::new(format!(
                "{path}:1:1: the file holds NUL bytes, as UTF-16 does"
            ))
            .hint("save it as UTF-8"));
        }
        document::decode(main.and_then(Blob::bytes))
            .and_then(parse)
            .map_err(|fault| fault.in_file(path).into())
    }

    /// Refuses an item past the limits before any more of it is read.
    fn check(&self, listing: &Listing) -> Result<()> {
        let too_much = |message: String| {
            Err(Error::new(message).hint(
                "leave files out with `exclude-files` under the source in `skillfoundry.toml`",
            ))
        };
        let main = &listing.files[self.main].path;
        if self.files.len() > limits::FILES_PER_ITEM {
            return too_much(format!(
                "{main}: the skill has {} files, and the limit is {}",
                self.files.len(),
                limits::FILES_PER_ITEM
            ));
        }
        for (within, file) in
            self.files.iter().map(|(within, index)| (within, &listing.files[*index]))
        {
            if file.size > limits::FILE_BYTES {
                return too_much(format!(
                    "`{}` is larger than {} MiB",
                    file.path,
                    limits::FILE_BYTES >> 20
                ));
            } else if within.as_str().matches('/').count() > limits::DEPTH {
                return too_much(format!(
                    "`{}` is more than {} levels deep",
                    file.path,
                    limits::DEPTH
                ));
            }
        }
        if cfg!(any(windows, target_os = "macos")) {
            let mut seen = HashSet::new();
            if let Some((path, _)) =
                self.files.iter().find(|(path, _)| !seen.insert(path.as_str().to_lowercase()))
            {
                return too_much(format!(
                    "{main}: `{path}` differs from another file's name only in case"
                ));
            }
        }
        match listing
            .omitted
            .iter()
            .find(|(path, omission)| matches!(omission, Omission::Failed(_)) && self.holds(path))
        {
            Some((_, Omission::Failed(error))) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    fn into_offer(self, listing: &Listing, heading: &str, main: Option<Blob>) -> Option<Offer> {
        let mut words = heading.split(' ');
        let id = ItemId { kind: self.kind, name: Name::new(words.next()?).ok()? };
        let on_request = words.next()? == "on-request";
        let stamps: Option<Vec<[&[u8]; 2]>> =
            (self.files.iter().map(|(_, index)| &listing.files[*index]))
                .map(|file| Some([file.path.as_str().as_bytes(), file.stamp.as_ref()?]))
                .collect();
        let stamp = stamps.map(|stamps| Digest::of_all(stamps.as_flattened()));
        let requires = words.map(str::to_owned).collect();
        Some(Offer {
            id,
            path: self.path,
            requires,
            on_request,
            stamp,
            files: self.files,
            main,
            item: OnceLock::new(),
        })
    }

    fn unreadable(&self, listing: &Listing, text: Option<&str>, error: Error) -> Unreadable {
        let declared = text.and_then(|text| {
            let entries = frontmatter::entries(text, frontmatter::locate(text).ok()?.header());
            let value = entries.iter().find(|entry| entry.key == "name")?.value.clone();
            // A broken key on the next line reads as more of the name.
            Name::from_text(text[value].lines().next()?)
        });
        let id = declared
            .or_else(|| Name::from_text(&self.fallback))
            .map(|name| ItemId { kind: self.kind, name });
        let path = self.path.as_ref().unwrap_or(&listing.files[self.main].path).to_string();
        Unreadable { path, id, error }
    }
}

/// Of several items with one name, the one outside hidden folders and nearest the top stands.
fn drop_duplicates(source: &mut Source) {
    let path_of = |offer: &Offer| offer.path.as_ref().map_or_else(String::new, RelPath::to_string);
    let is_hidden =
        |path: &str| path.split('/').any(|part| part.starts_with('.') && part != ".skillfoundry");
    let mut offers = std::mem::take(&mut source.offers);
    offers.sort_by_cached_key(|offer| {
        let path = path_of(offer);
        (offer.id.clone(), is_hidden(&path), path.matches('/').count(), path)
    });
    offers.dedup_by(|later, first| {
        if later.id != first.id {
            return false;
        }
        let digest = |offer: &Offer| source.item(offer).ok().map(super::super::model::item::Item::digest);
        let is_same = digest(later) == digest(first);
        let (id, later, first) = (&later.id, path_of(later), path_of(first));
        if !is_same {
            let message = format!("`{later}` has the same name as `{first}`, {id}, and was left out");
            if is_hidden(&later) { source.notes.push(message) } else {
                let hint = "add it as a source of its own with `--path` and `--as`, or leave it out with `exclude-files`";
                source.unreadable.push(Unreadable { path: later, id: Some(id.clone()), error: Error::new(message).hint(hint) });
            }
        }
        true
    });
    source.offers = offers;
}

/// A source may be a project itself. What its lock lists was installed there, not written there.
fn drop_installed_copies(source: &mut Source) {
    let files = source.listing.files.iter().enumerate();
    for (index, lock) in
        files.filter(|(_, file)| file.path.file_name() == crate::manifest::LOCK_FILE)
    {
        let Some(Ok(blob)) = source.listing.read_in_turn(&[index]).pop() else { continue };
        let tables: HashSet<&str> =
            blob.text().unwrap_or("").lines().filter(|line| line.starts_with('[')).collect();
        let hidden =
            lock.path.parent().map_or_else(|| ".".to_owned(), |project| format!("{project}/."));
        source.offers.retain(|offer| {
            let rest = offer.path.as_ref().and_then(|path| path.as_str().strip_prefix(&hidden));
            let is_in_host_folder = rest.is_some_and(|rest| !rest.starts_with("skillfoundry/"));
            !is_in_host_folder
                || !tables.contains(&*format!("[{}.{}]", offer.id.kind, offer.id.name))
        });
    }
}
