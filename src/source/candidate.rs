//! Reads the header of each file that may be an item, and checks the item against the limits.

use std::collections::HashSet;

use rayon::prelude::*;

use super::discover::{Found, Shape};
use super::header::Header;
use super::listing::{Listing, Omission};
use crate::base::content::{Blob, Tree};
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::rel_path::{RelPath, below};
use crate::model::document;
use crate::model::name::Name;
use crate::model::server::{self, Server};
use crate::sys::memo::Memo;

/// An item that has no name of its own in the source yet. Its paths and indexes are the listing's.
pub(super) struct Candidate {
    pub found: Found,
    /// A guess, if there is a fault.
    pub header: Header,
    pub fault: Option<Error>,
    /// The main file, if the memo did not spare reading it.
    main: Option<Blob>,
}

pub(super) fn read_all(listing: &Listing, found: Vec<Found>, memo: &Memo) -> Vec<Candidate> {
    let key = |found: &Found| {
        let main = &listing.files[found.main];
        let place = format!(
            "header {:?} {:?} {} {} {}",
            found.shape,
            found.proof,
            found.may_be_bare(),
            found.stem,
            main.path
        );
        Some(Digest::of_all([place.as_bytes(), &main.stamp?]))
    };
    let remembered: Vec<Option<Option<Header>>> =
        found.iter().map(|found| serde_json::from_str(memo.get(key(found)?)?).ok()).collect();
    let needs_reading = |at: &usize| {
        remembered[*at].is_none() && listing.files[found[*at].main].size <= limits::DOCUMENT_BYTES
    };
    let unread: Vec<usize> = (0..found.len()).filter(needs_reading).collect();
    let blobs = listing.read(&unread.iter().map(|at| found[*at].main).collect::<Vec<_>>());
    let mut mains: Vec<Result<Option<Blob>>> = vec![Ok(None); found.len()];
    for (at, blob) in unread.into_iter().zip(blobs) {
        mains[at] = blob.map(Some);
    }
    let parse = |found: &Found, main: &Result<Option<Blob>>| {
        let header = Header::parse(found, main.clone()?.as_ref())
            .map_err(|fault| fault.in_file(listing.files[found.main].path.as_str()))?;
        if let (Some(key), Ok(json)) = (key(found), serde_json::to_string(&header)) {
            memo.put(key, json);
        }
        Ok(header)
    };
    let candidate = |((found, remembered), main): ((Found, Option<_>), _)| {
        let parsed = remembered.map_or_else(|| parse(&found, &main), Ok);
        Candidate::new(listing, found, parsed, main.ok().flatten())
    };
    found.into_par_iter().zip(remembered).zip(mains).filter_map(candidate).collect()
}

/// A candidate for each server of a file. Its main file is a file of servers with that one alone.
pub(super) fn read_servers(listing: &Listing, found: &Found) -> Result<Vec<Candidate>> {
    let blob = listing.read_one(found.main)?;
    let entries = document::decode(blob.bytes()).and_then(server::entries);
    let mut candidates = Vec::new();
    for (key, entry) in entries.map_err(|fault| fault.in_file(&found.path))? {
        let Some(name) = Name::from_text(&key) else { continue };
        let fault = Server::parse(&entry).err().map(|fault| {
            let error = Error::new(format!("{}: `{key}`: {}", found.path, fault.message));
            Error { hint: fault.hint, ..error }
        });
        let path = format!("{}/{name}", found.path);
        let found = Found { shape: Shape::Entry, path, stem: name.to_string(), ..found.clone() };
        let main = Blob::new(server::to_text(name.as_str(), &entry));
        let header = Header::parse(&found, Some(&main))?.expect("a server needs no proof");
        candidates.push(Candidate { found, header, fault, main: Some(main) });
    }
    Ok(candidates)
}

impl Candidate {
    fn new(
        listing: &Listing,
        found: Found,
        parsed: Result<Option<Header>>,
        main: Option<Blob>,
    ) -> Option<Self> {
        let (header, fault) = match parsed {
            Ok(header) => (header?, check_limits(listing, &found).err()),
            Err(error) => {
                let text = main.as_ref().and_then(Blob::text).unwrap_or("");
                (Header::guess(&found, text)?, Some(error))
            }
        };
        Some(Self { found, header, fault, main })
    }

    /// Changes whenever one of its files may have.
    pub(super) fn stamp(&self, listing: &Listing) -> Option<Digest> {
        listing.stamp(&self.found.files)
    }

    /// The files that [`Self::assemble`] needs.
    pub(super) fn unread_files(&self) -> impl Iterator<Item = usize> {
        let is_unread = |index: &usize| self.main.is_none() || *index != self.found.main;
        self.found.files.iter().copied().filter(is_unread)
    }

    pub(super) fn read(&self, listing: &Listing) -> Result<Tree> {
        self.assemble(listing, listing.read_in_turn(&self.unread_files().collect::<Vec<_>>()))
    }

    /// Its files under their paths within the item.
    pub(super) fn assemble(&self, listing: &Listing, unread: Vec<Result<Blob>>) -> Result<Tree> {
        let main = self.main.clone().map(|main| (self.found.main, Ok(main)));
        let mut files = Tree::new();
        for (index, blob) in self.unread_files().zip(unread).chain(main) {
            let path = match below(&self.found.path, listing.files[index].path.as_str()) {
                Some(within) if self.found.shape == Shape::Folder => RelPath::new(within)?,
                _ => RelPath::fixed(self.found.kind.main_file()),
            };
            files.insert(path, blob?);
        }
        Ok(files)
    }
}

/// Refuses an item past the limits before any more of it is read.
pub(super) fn check_limits(listing: &Listing, found: &Found) -> Result<()> {
    let refuse = |message: String| {
        let hint = "leave files out with `exclude-files` under the source in `skillfoundry.toml`";
        Err(Error::new(message).hint(hint))
    };
    let main = &listing.files[found.main].path;
    if found.files.len() > limits::FILES_PER_ITEM {
        let count = found.files.len();
        let limit = limits::FILES_PER_ITEM;
        return refuse(format!("{main}: the skill has {count} files, and the limit is {limit}"));
    }
    let mut lower_case = HashSet::new();
    for file in found.files.iter().map(|index| &listing.files[*index]) {
        let path = &file.path;
        let within = below(&found.path, path.as_str()).unwrap_or("");
        if file.size > limits::FILE_BYTES {
            return refuse(format!("`{path}` is larger than {} MiB", limits::FILE_BYTES >> 20));
        }
        if within.matches('/').count() > limits::DEPTH {
            return refuse(format!("`{path}` is more than {} levels deep", limits::DEPTH));
        }
        if cfg!(any(windows, target_os = "macos")) && !lower_case.insert(within.to_lowercase()) {
            let fault = "differs from another file's name only in case";
            return refuse(format!("{main}: `{within}` {fault}"));
        }
    }
    for (path, omission) in &listing.omitted {
        if let Omission::Failed(error) = omission
            && below(&found.path, path).is_some()
        {
            return Err(error.clone());
        }
    }
    Ok(())
}
