//! From a source's files to its offers, and to what it cannot offer.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use super::candidate::{self, Candidate};
use super::discover::proof::Proof;
use super::discover::{Found, Rank, Shape, discover};
use super::filter::Filter;
use super::folder_names;
use super::header::Flag;
use super::listing::{Listing, Omission};
use super::naming::{self};
use super::offer::{Offer, Unreadable};
use super::plugin::{self, Plugin, Plugins};
use crate::base::error::{Error, Result};
use crate::base::rel_path::{below, resolve_dots, split};
use crate::base::{limits, text, toml};
use crate::manifest::LOCK_FILE;
use crate::model::item::{BUILT_IN_NAME, ItemId, Kind, SKILL_FILE};
use crate::model::name::Name;
use crate::model::reference::SHARED_FILES;
use crate::model::{document, json};
use crate::sys::ignores::Patterns;
use crate::sys::memo::Memo;

const IGNORE_FILE: &str = ".skillignore";

/// Where in a listing to look, and what is installed from there.
pub(super) struct Scope<'a> {
    /// Empty for the top.
    pub folder: &'a str,
    /// Stands in for the name of that folder.
    pub name: &'a str,
    pub filter: &'a Filter,
}

#[derive(Default)]
pub(super) struct Collected {
    pub offers: Vec<Offer>,
    pub unreadable: Vec<Unreadable>,
    pub passed_over: Vec<(ItemId, String)>,
    pub plugins: Vec<Plugin>,
    pub notes: Vec<String>,
}

pub(super) fn collect(listing: &mut Listing, scope: &Scope, memo: &Memo) -> Result<Collected> {
    remove_excluded(listing, scope)?;
    let listing = &*listing;
    let range = listing.range_below(scope.folder);
    let paths: Vec<&str> = (listing.files[range.clone()].iter())
        .filter_map(|file| below(scope.folder, file.path.as_str()))
        .collect();
    let plugins = read_plugins(listing, &range, &paths, scope.name)?;
    let found = discover(&paths, &plugins.all, scope.name);
    let found = found.into_iter().map(|found| in_listing(found, scope.folder, range.start));
    let (server_files, found): (Vec<_>, Vec<_>) = found.partition(|it| it.shape == Shape::Entries);
    let hook_files = found.iter().filter(|it| it.proof == Proof::ClaudeHooks);
    let settings_files: Vec<Found> = hook_files.chain(&server_files).cloned().collect();
    let mut candidates = candidate::read_all(listing, found, memo);
    let mut broken_files = Vec::new();
    for file in server_files {
        match candidate::read_servers(listing, &file) {
            Ok(servers) => candidates.extend(servers),
            Err(error) => {
                let plugins = file.plugins.iter().map(|at| plugins.all[*at].name.clone()).collect();
                broken_files.push(Unreadable { path: file.path, id: None, plugins, error });
            }
        }
    }
    if candidates.is_empty() && broken_files.is_empty() {
        broken_files.extend(settings_files.iter().filter_map(|file| unrecognised(listing, file)));
    }
    // That name is our own instruction block's, hooks' and server's.
    candidates
        .retain(|it| it.found.kind.loads_on_demand() || it.header.name.as_str() != BUILT_IN_NAME);
    remove_installed_copies(listing, &mut candidates);

    let mut collected =
        Collected { notes: plugins.faults, unreadable: broken_files, ..Collected::default() };
    report_omissions(listing, scope, &candidates, &mut collected);
    let naming = naming::name_all(listing, &plugins.all, &scope.filter.installed, candidates);
    for named in naming.offered {
        match Offer::new(named, listing, &plugins.all) {
            Ok(offer) => collected.offers.push(offer),
            Err(unreadable) => collected.unreadable.push(*unreadable),
        }
    }
    collected.offers.sort_by(|a, b| a.id.cmp(&b.id));
    collected.unreadable.sort_by(|a, b| a.path.cmp(&b.path));
    for Candidate { found, header, .. } in naming.passed_over {
        if !header.has(Flag::NotAgent) && found.kind.loads_on_demand() {
            collected
                .passed_over
                .push((ItemId { kind: found.kind, name: header.name }, found.path));
        }
    }
    collected.plugins = plugins.all;
    Ok(collected)
}

/// Applies the manifest's `exclude-files`, and the source's own `.skillignore` files.
fn remove_excluded(listing: &mut Listing, scope: &Scope) -> Result<()> {
    let top = Path::new("/");
    let mut patterns = Patterns::default();
    let is_ignore_file = |index: &usize| listing.files[*index].path.file_name() == IGNORE_FILE;
    let ignore_files: Vec<usize> =
        listing.range_below(scope.folder).filter(is_ignore_file).collect();
    for (path, source) in read_texts(listing, &ignore_files)? {
        patterns = patterns.with(&top.join(split(path).0), text::without_bom(&source).lines());
    }
    let excluded = Patterns::default()
        .with(&top.join(scope.folder), scope.filter.exclude_files.iter().map(String::as_str));
    for patterns in [patterns, excluded].iter().filter(|patterns| !patterns.is_empty()) {
        let is_wanted = |path: &str| !patterns.match_file_or_folder(&top.join(path));
        listing.files.retain(|file| is_wanted(file.path.as_str()));
        listing.omitted.retain(|(path, _)| is_wanted(path));
    }
    Ok(())
}

/// The path and text of each file, apart from those that are too large or not text.
fn read_texts<'a>(listing: &'a Listing, indexes: &[usize]) -> Result<Vec<(&'a str, String)>> {
    let is_small = |index: &usize| listing.files[*index].size <= limits::DOCUMENT_BYTES;
    let indexes: Vec<usize> = indexes.iter().copied().filter(is_small).collect();
    let mut texts = Vec::new();
    for (index, blob) in indexes.iter().zip(listing.read(&indexes)) {
        if let Some(text) = blob?.text() {
            texts.push((listing.files[*index].path.as_str(), text.to_owned()));
        }
    }
    Ok(texts)
}

fn read_plugins(
    listing: &Listing,
    range: &Range<usize>,
    paths: &[&str],
    name: &str,
) -> Result<Plugins> {
    let manifests = range.clone().zip(paths).filter(|(_, path)| plugin::is_manifest(path));
    let manifests: Vec<usize> = manifests.map(|(index, _)| index).collect();
    let texts = read_texts(listing, &manifests)?;
    let prefix =
        paths.first().map_or(0, |it| listing.files[range.start].path.as_str().len() - it.len());
    let texts: Vec<_> = texts.iter().map(|(path, text)| (&path[prefix..], text.as_str())).collect();
    Ok(Plugins::new(paths, &texts, name))
}

/// Turns paths and indexes within `folder` into those of the whole listing.
fn in_listing(mut found: Found, folder: &str, first_index: usize) -> Found {
    found.path = resolve_dots(folder, &found.path).unwrap_or_default();
    found.main += first_index;
    for index in &mut found.files {
        *index += first_index;
    }
    found
}

/// A source may be a project itself. What its lock lists was installed there, not written there.
fn remove_installed_copies(listing: &Listing, candidates: &mut Vec<Candidate>) {
    let is_lock = |index: &usize| listing.files[*index].path.file_name() == LOCK_FILE;
    let locks: Vec<usize> = (0..listing.files.len()).filter(is_lock).collect();
    for (path, source) in read_texts(listing, &locks).unwrap_or_default() {
        let shared_files = resolve_dots(split(path).0, SHARED_FILES).unwrap_or_default();
        candidates.retain(|candidate| below(&shared_files, &candidate.found.path).is_none());
        let Ok(lock) = toml::parse::<serde_json::Value>(&source, LOCK_FILE) else { continue };
        candidates.retain(|Candidate { found, header, .. }| {
            let rest = below(split(path).0, &found.path);
            let is_a_copy = rest.is_some_and(|rest| {
                rest.starts_with('.') && below(".skillfoundry", rest).is_none()
            });
            !is_a_copy || lock[found.kind.as_str()][header.name.as_str()].is_null()
        });
    }
}

/// Why a file of hooks or servers gave no item, in a source that has nothing else.
fn unrecognised(listing: &Listing, found: &Found) -> Option<Unreadable> {
    let path = &found.path;
    if path.starts_with(".skillfoundry/") {
        return None;
    }
    let blob = listing.read_one(found.main).ok()?;
    let error = match document::decode(blob.bytes()).and_then(json::parse_object) {
        Err(fault) => fault.in_file(path).into(),
        Ok(_) if found.shape == Shape::Entries => Error::new(format!("`{path}` has no server"))
            .hint("list each by its name under `mcpServers`, with a `command` or a `url`"),
        Ok(_) => Error::new(format!("`{path}` is not in Claude's format of hooks"))
            .hint("use its events, such as `PreToolUse`; `skillfoundry adopt` takes other hosts' hooks from a project"),
    };
    Some(Unreadable { path: path.clone(), id: None, plugins: Vec::new(), error })
}

/// Reports what was not listed beside the items. An item's own remarks cover what lies within it.
fn report_omissions(
    listing: &Listing,
    scope: &Scope,
    candidates: &[Candidate],
    collected: &mut Collected,
) {
    let has_real_items = candidates
        .iter()
        .any(|it| it.found.kind.loads_on_demand() && it.found.rank <= Rank::DeclaredInHostFolder);
    let mut ignored = BTreeSet::new();
    for (path, omission) in &listing.omitted {
        let Some(within) = below(scope.folder, path) else { continue };
        let (folder, name) = split(path);
        let is_installed =
            scope.filter.installed.iter().any(|it| it.path == *path || it.path == folder);
        let is_secondary =
            folder_names::is_in_host_folder(within) || folder_names::is_set_aside(split(within).0);
        let is_in_item = candidates.iter().any(|it| below(&it.found.path, path).is_some());
        if (is_secondary && has_real_items && !is_installed) || (is_in_item && name != SKILL_FILE) {
            continue;
        }
        match omission {
            Omission::Skipped(why) if name == SKILL_FILE => {
                let name = Name::from_text(split(folder).1);
                collected.unreadable.push(Unreadable {
                    path: folder.to_owned(),
                    id: name.map(|name| ItemId { kind: Kind::Skill, name }),
                    error: Error::new(format!("`{path}` {why}")).hint("put the file itself there"),
                    plugins: Vec::new(),
                });
            }
            Omission::Skipped(why) => {
                collected.notes.push(format!("`{path}` {why}, and was not read"));
            }
            Omission::Failed(error) => collected.unreadable.push(Unreadable {
                path: path.clone(),
                id: None,
                error: error.clone(),
                plugins: Vec::new(),
            }),
            Omission::Ignored => {
                if [split(folder).1, name].into_iter().any(folder_names::is_item_folder)
                    || name == SKILL_FILE
                {
                    ignored.insert(path.as_str());
                }
            }
        }
    }
    if !ignored.is_empty() {
        let paths = text::short_list(&Vec::from_iter(ignored), 3);
        collected.notes.push(format!("what git ignores is private, and not installed: {paths}"));
    }
}
