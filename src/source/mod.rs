//! Where items come from: the bundled pack, a folder or a git repository.
//!
//! ```text
//! listing ─▶ plugin, discover ─▶ candidate ─▶ naming ─▶ offer
//! ```
//!
//! A source's files are listed, its items are discovered and named, and each is read only when wanted.

mod candidate;
mod collect;
pub(crate) mod discover;
mod filter;
mod folder;
pub(crate) mod folder_names;
pub(crate) mod git;
mod header;
mod listing;
mod naming;
mod offer;
pub(crate) mod plugin;
pub(crate) mod references;
mod remarks;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

pub(crate) use filter::Filter;
pub(crate) use naming::Installed;
pub(crate) use offer::{Availability, Offer, Unreadable};

use crate::base::content::{Blob, Tree};
use crate::base::embedded;
use crate::base::error::{Error, Result};
use crate::base::rel_path::{RelPath, below, resolve_dots, split};
use crate::base::text::{count, short_list};
use crate::model::evals::TRIGGERS_FILE;
use crate::model::item::{Item, ItemId, Kind, SKILL_FILE};
use crate::model::license::{Licenses, is_license_file};
use crate::model::name::Name;
use crate::model::requirement::Requirement;
pub(crate) use crate::model::revision::Revision;
use crate::model::warning::Warning;
use crate::sys::files;
use crate::sys::memo::Memo;
use collect::{Collected, Scope};
use header::Flag;
use listing::{Listing, Reader};
use plugin::Plugin;

/// The version of the bundled pack, which moves only with the binary.
pub(crate) const RELEASE: &str = env!("CARGO_PKG_VERSION");

pub(crate) struct Source {
    pub revision: Revision,
    /// The tag that a range of versions led to.
    pub tag: Option<String>,
    /// Sorted by id.
    pub offers: Vec<Offer>,
    pub unreadable: Vec<Unreadable>,
    /// The id and path of each mirror, translation, fixture and the like.
    pub passed_over: Vec<(ItemId, String)>,
    pub plugins: Vec<Plugin>,
    /// What could not be read outside any item.
    pub notes: Vec<String>,
    /// The folder of the listing that was searched, which is empty for the top.
    folder: String,
    /// Stands in for the name of that folder.
    name: String,
    listing: Listing,
}

impl Source {
    pub(crate) fn bundled(filter: &Filter) -> Self {
        let files = ["agents", "skills"].into_iter().flat_map(embedded::folder);
        // The pack's own test cases would only be clutter in a project.
        let files = files.map(|(_, file)| file).filter(|it| !it.path.ends_with(TRIGGERS_FILE));
        let listing = Listing::from_embedded(files);
        let revision = Revision::Release(RELEASE.to_owned());
        let mut source = Self::new(listing, revision, ("", "bundled"), filter, &Memo::default())
            .expect("embedded files can be read");
        for offer in source.offers.iter_mut().filter(|it| it.candidate.header.has(Flag::OnRequest))
        {
            offer.availability = Availability::OnRequest;
        }
        source
    }

    /// `root` is a real path.
    pub(crate) fn folder(root: &Path, filter: &Filter, memo: &Memo) -> Result<Self> {
        if !root.is_dir() {
            return Err(Error::new(format!("there is no folder `{}`", root.display()))
                .hint("restore it, or correct the source's `path` in `skillfoundry.toml`"));
        }
        let name = files::shown(root, root.parent().unwrap_or(root));
        Self::new(folder::list(root, filter)?, Revision::None, ("", &name), filter, memo)
    }

    /// The project's own items, which lie in `folders` below its real path.
    pub(crate) fn own(root: &Path, folders: &[&str], filter: &Filter) -> Result<Self> {
        let listing = folder::list_subfolders(root, folders, filter)?;
        let mut source = Self::new(listing, Revision::None, ("", ""), filter, &Memo::default())?;
        source.offer_all_by_default();
        Ok(source)
    }

    /// The project's own items are installed without being named, whatever their kind.
    pub(crate) fn offer_all_by_default(&mut self) {
        for offer in &mut self.offers {
            offer.availability = Availability::Default;
        }
    }

    /// `name` is the repository's, which a skill at its root falls back on.
    pub(crate) fn git(
        repository: Arc<git::Repository>,
        commit: String,
        folder: Option<&RelPath>,
        name: &str,
        filter: &Filter,
        memo: &Memo,
    ) -> Result<Self> {
        let listing = Listing::from_commit(repository, &commit)?;
        let place = folder.map_or(("", name), |folder| (folder.as_str(), folder.file_name()));
        Self::new(listing, Revision::Commit(commit), place, filter, memo)
    }

    fn new(
        mut listing: Listing,
        revision: Revision,
        (folder, name): (&str, &str),
        filter: &Filter,
        memo: &Memo,
    ) -> Result<Self> {
        let scope = Scope { folder, name, filter };
        let Collected { offers, unreadable, passed_over, plugins, notes } =
            collect::collect(&mut listing, &scope, memo)?;
        let (folder, name, tag) = (folder.to_owned(), name.to_owned(), None);
        Ok(Self {
            revision,
            tag,
            offers,
            unreadable,
            passed_over,
            plugins,
            notes,
            folder,
            name,
            listing,
        })
    }

    /// What its licence files say.
    pub(crate) fn licenses(&self) -> Licenses {
        if matches!(self.revision, Revision::Release(_)) {
            return Self::bundled_licenses();
        }
        let files = &self.listing.files;
        let is_license = |index: &usize| is_license_file(files[*index].path.as_str());
        let found: Vec<usize> = (0..files.len()).filter(is_license).collect();
        let mut licenses = Licenses::default();
        for (index, blob) in found.iter().zip(self.listing.read(&found)) {
            if let Some(text) = blob.as_ref().ok().and_then(Blob::text) {
                licenses.insert(files[*index].path.as_str(), text);
            }
        }
        licenses
    }

    pub(crate) fn bundled_licenses() -> Licenses {
        let mut licenses = Licenses::default();
        licenses.insert("LICENSE", include_str!("../../LICENSE"));
        licenses
    }

    /// Whether it has a file or a folder at a path.
    pub(crate) fn has_path(&self, path: &str) -> bool {
        self.listing.position(path).is_some() || !self.listing.range_below(path).is_empty()
    }

    /// Every item that it lists and that can be read.
    pub(crate) fn listed_items(&self) -> Vec<&Item> {
        let offers = self.offers.iter().filter(|it| it.availability != Availability::Internal);
        let offers: Vec<&Offer> = offers.collect();
        self.prefetch(&offers);
        offers.into_iter().filter_map(|offer| self.item(offer).ok()).collect()
    }

    /// A file, by its path within the folder that was searched.
    pub(crate) fn file(&self, path: &str) -> Option<Blob> {
        let index = self.listing.position(&resolve_dots(&self.folder, path)?)?;
        self.listing.read_one(index).ok()
    }

    /// The source as it would be if that folder had these files too.
    pub(crate) fn with_files(mut self, files: Tree, filter: &Filter) -> Result<Self> {
        if files.is_empty() {
            return Ok(self);
        }
        let folder = RelPath::new(self.folder.as_str()).ok();
        let within = |path: RelPath| folder.as_ref().map_or(path.clone(), |it| it.join(&path));
        self.listing.add(files.into_iter().map(|(path, blob)| (within(path), blob)));
        let place = (self.folder.as_str(), self.name.as_str());
        let source = Self::new(self.listing, self.revision, place, filter, &Memo::default())?;
        Ok(Self { tag: self.tag, ..source })
    }

    /// Whether a path lies in the folder that was searched.
    pub(crate) fn searches(&self, path: &str) -> bool {
        below(&self.folder, path).is_some()
    }

    /// The main file of whatever lies at an item's path, be it offered or not.
    pub(crate) fn main_file_at(&self, path: &str) -> Option<String> {
        let in_folder = format!("{path}/{SKILL_FILE}").trim_start_matches('/').to_owned();
        let mut files = [path.to_owned(), in_folder].into_iter();
        files.find(|file| self.searches(path) && self.listing.position(file).is_some())
    }

    pub(crate) fn offer_at(&self, kind: Kind, path: &str) -> Option<&Offer> {
        self.offers.iter().find(|offer| offer.id.kind == kind && offer.path_text() == path)
    }

    /// The names of the offers that would have this id, were it not for each other.
    pub(crate) fn namesakes(&self, id: &ItemId) -> Vec<&Name> {
        let namesakes = self.offers.iter().filter(|it| it.other_ids().any(|other| other == *id));
        namesakes.map(|offer| &offer.id.name).collect()
    }

    pub(crate) fn offer(&self, id: &ItemId) -> Option<&Offer> {
        self.offers.binary_search_by(|offer| offer.id.cmp(id)).ok().map(|index| &self.offers[index])
    }

    /// The offer that one of the source's items means by a name. One of its own plugin comes first.
    pub(crate) fn resolve(&self, requirement: &Requirement, from: &Offer) -> Option<&Offer> {
        let is_meant = |offer: &&Offer| {
            requirement.accepts(offer.id.kind)
                && offer.is_called(&requirement.name)
                && requirement.plugin.as_ref().is_none_or(|it| offer.plugins.contains(it))
        };
        self.offers.iter().filter(is_meant).min_by_key(|offer| {
            let is_near = offer.plugins.iter().any(|plugin| from.plugins.contains(plugin));
            (offer.id == from.id, offer.id.kind, !is_near, offer.id.name != requirement.name)
        })
    }

    /// Reads many items at once, where that is cheaper than one by one.
    pub(crate) fn prefetch(&self, offers: &[&Offer]) {
        if self.repository().is_none() {
            return;
        }
        let unread: Vec<_> = offers.iter().filter(|offer| offer.item.get().is_none()).collect();
        let indexes: Vec<usize> =
            unread.iter().flat_map(|it| it.candidate.unread_files()).collect();
        let mut blobs = self.listing.read(&indexes).into_iter();
        for offer in unread {
            let own = blobs.by_ref().take(offer.candidate.unread_files().count()).collect();
            let files = offer.candidate.assemble(&self.listing, own);
            offer.item.get_or_init(|| files.and_then(|files| offer.to_item(files)));
        }
    }

    pub(crate) fn item<'a>(&self, offer: &'a Offer) -> Result<&'a Item> {
        let read = || offer.to_item(offer.candidate.read(&self.listing)?);
        offer.item.get_or_init(read).as_ref().map_err(Error::clone)
    }

    /// What a person should know about how one item was read.
    pub(crate) fn remarks(&self, item: &Item) -> Vec<Warning> {
        remarks::on(&self.listing, item)
    }

    /// One line on the mirrors, translations and fixtures, if there are any.
    pub(crate) fn passed_over_note(&self) -> Option<String> {
        let folders: BTreeSet<&str> = (self.passed_over.iter())
            .filter_map(|(_, path)| below(&self.folder, path)?.split('/').next())
            .collect();
        (!folders.is_empty()).then(|| {
            format!(
                "left out {} in {}, as mirrors, translations, examples or tests; `--path` leads to one",
                count(self.passed_over.len(), "item"),
                short_list(&Vec::from_iter(folders), 3)
            )
        })
    }

    pub(crate) fn repository(&self) -> Option<&git::Repository> {
        match &self.listing.reader {
            Reader::Git(repository) => Some(repository),
            Reader::Memory | Reader::Disk(_) => None,
        }
    }

    /// The path of every file, and of every skill, that a git source had at another commit.
    pub(crate) fn paths_at(&self, commit: &str) -> Option<HashSet<String>> {
        let repository = self.repository()?;
        repository.ensure(commit).ok()?;
        let mut paths = HashSet::new();
        for entry in repository.list(commit).ok()? {
            let path = entry.path_text().into_owned();
            if let (folder, SKILL_FILE) = split(&path) {
                paths.insert(folder.to_owned());
            }
            paths.insert(path);
        }
        Some(paths)
    }
}
