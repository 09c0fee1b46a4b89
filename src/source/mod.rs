//! Where items come from: the bundled pack, a folder or a git repository.
//!
//! A source is listed, its items are discovered and named, and each is read only when wanted.

pub mod discover;
mod folder;
pub mod git;
mod listing;
mod offers;
pub mod overrides;
mod remarks;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::base::content::{Blob, Tree};
use crate::base::digest::Digest;
use crate::base::embedded;
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::model::item::{Item, ItemId};
use crate::sys::files;
use crate::sys::memo::Memo;
use listing::{Listing, Reader};

/// The version of the bundled pack, which moves only with the binary.
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

pub struct Source {
    pub revision: Revision,
    /// Sorted by id.
    pub offers: Vec<Offer>,
    pub unreadable: Vec<Unreadable>,
    /// What was passed over outside any item.
    pub notes: Vec<String>,
    listing: Listing,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Revision {
    /// A folder has none.
    #[default]
    None,
    Commit(String),
    Release(String),
}

/// An item that a source has, named but not yet read.
pub struct Offer {
    pub id: ItemId,
    /// As in [`Item::path`].
    pub path: Option<RelPath>,
    /// Names of the items that it needs.
    pub requires: Vec<String>,
    /// Whether it is left out of the source's default set.
    pub on_request: bool,
    /// Equal between two runs only if its files are.
    pub stamp: Option<Digest>,
    /// From each file's path in the item to its index in the listing.
    files: Vec<(RelPath, usize)>,
    main: Option<Blob>,
    item: OnceLock<Result<Item>>,
}

#[derive(Debug, Clone)]
pub struct Unreadable {
    pub path: String,
    /// The item's likely id. `None` if this is a folder that could hold any number of them.
    pub id: Option<ItemId>,
    pub error: Error,
}

/// The part of a source to look at.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Filter {
    /// Patterns of files to leave out of the skills.
    pub exclude_files: Vec<String>,
    /// Real paths that are the project's own, and so never part of a source.
    pub own_paths: Vec<PathBuf>,
}

impl Source {
    pub fn bundled(filter: &Filter) -> Self {
        let mut listing = Listing::new(Reader::Memory);
        for file in
            ["agents", "skills"].into_iter().flat_map(embedded::folder).map(|(_, file)| file)
        {
            // The pack's own test cases would only be clutter in a project.
            if !file.path.ends_with(crate::model::evals::TRIGGERS_FILE) {
                listing.add_embedded(file);
            }
        }
        offers::collect(
            listing,
            Revision::Release(RELEASE.to_owned()),
            None,
            "bundled",
            filter,
            &Memo::default(),
        )
    }

    /// `root` is a real path. With `only`, just those of its subfolders are read.
    pub fn folder(
        root: &Path,
        only: Option<&[&str]>,
        filter: &Filter,
        memo: &Memo,
    ) -> Result<Self> {
        if only.is_none() && !root.is_dir() {
            let error = Error::new(format!("there is no folder `{}`", root.display()));
            return Err(
                error.hint("restore it, or correct the source's `path` in `skillfoundry.toml`")
            );
        }
        let name = files::shown(root, root.parent().unwrap_or(root));
        let mut source = offers::collect(
            folder::list(root, only, &filter.own_paths)?,
            Revision::None,
            None,
            &name,
            filter,
            memo,
        );
        source.offers.iter_mut().for_each(|offer| offer.on_request = false);
        Ok(source)
    }

    /// `name` is the repository's, which a skill at its root falls back on.
    pub fn git(
        repository: Arc<git::Repository>,
        commit: String,
        folder: Option<&RelPath>,
        name: &str,
        filter: &Filter,
        memo: &Memo,
    ) -> Result<Self> {
        let listing = Listing::of_commit(repository, &commit)?;
        let name = folder.map_or(name, RelPath::file_name);
        let mut source =
            offers::collect(listing, Revision::Commit(commit), folder, name, filter, memo);
        source.offers.iter_mut().for_each(|offer| offer.on_request = false);
        Ok(source)
    }

    /// For a folder or a repository, whose listing is sorted.
    pub fn has_file(&self, path: &RelPath) -> bool {
        self.listing.files.binary_search_by(|file| file.path.cmp(path)).is_ok()
    }

    pub fn offer(&self, id: &ItemId) -> Option<&Offer> {
        self.offers.binary_search_by(|offer| offer.id.cmp(id)).ok().map(|index| &self.offers[index])
    }

    /// Reads many items at once, where that is cheaper than one by one.
    pub fn prefetch(&self, offers: &[&Offer]) {
        if !matches!(self.listing.reader, Reader::Git(_)) {
            return;
        }
        let unread: Vec<_> = offers.iter().filter(|offer| offer.item.get().is_none()).collect();
        let indexes: Vec<usize> = unread.iter().flat_map(|offer| offer.unread_files()).collect();
        let mut blobs = self.listing.read(&indexes).into_iter();
        for offer in unread {
            let own: Vec<_> = blobs.by_ref().take(offer.unread_files().count()).collect();
            let _ = offer.item.set(offer.assemble(own));
        }
    }

    pub fn item<'a>(&self, offer: &'a Offer) -> Result<&'a Item> {
        let read =
            || offer.assemble(self.listing.read_in_turn(&offer.unread_files().collect::<Vec<_>>()));
        offer.item.get_or_init(read).as_ref().map_err(Error::clone)
    }

    /// What a person should know about how one item was read.
    pub fn remarks(&self, item: &Item) -> Vec<String> {
        remarks::on(self, item)
    }
}

impl Offer {
    fn is_read(&self, path: &RelPath) -> Option<&Blob> {
        self.main.as_ref().filter(|_| path.as_str() == self.id.kind.main_file())
    }

    fn unread_files(&self) -> impl Iterator<Item = usize> {
        self.files.iter().filter(|(path, _)| self.is_read(path).is_none()).map(|(_, index)| *index)
    }

    fn assemble(&self, unread: Vec<Result<Blob>>) -> Result<Item> {
        let mut unread = unread.into_iter();
        let file = |(path, _): &(RelPath, usize)| {
            let blob = self.is_read(path).cloned().map(Ok).or_else(|| unread.next());
            Ok((path.clone(), blob.expect("one blob was read for each file")?))
        };
        let files = self.files.iter().map(file).collect::<Result<Tree>>()?;
        Ok(Item { id: self.id.clone(), path: self.path.clone(), files })
    }
}
