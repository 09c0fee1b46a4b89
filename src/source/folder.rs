//! Lists a folder as git would see it: without what its own `.gitignore` files leave out.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::listing::{Content, File, Listing, Omission, Reader};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::rel_path::{RelPath, is_git_folder};
use crate::model::item::is_litter;
use crate::sys::ignores::Ignores;
use crate::sys::{files, memo};

struct Walk<'a> {
    root: &'a Path,
    own_paths: &'a [PathBuf],
}

#[derive(Default)]
struct Seen {
    files: Vec<File>,
    links: Vec<(RelPath, Option<RelPath>)>,
    omitted: Vec<(String, Omission)>,
}

pub(crate) fn list(root: &Path, only: Option<&[&str]>, own_paths: &[PathBuf]) -> Result<Listing> {
    let walk = Walk { root, own_paths };
    let seen = match only {
        None => walk.folder(None, &Ignores::default())?,
        Some(names) => {
            let mut seen = Seen::default();
            for name in names.iter().filter(|name| root.join(name).exists()) {
                // These are named, not found, so a link is followed as far as the project reaches.
                files::resolve_inside(root, &root.join(name))?;
                seen = seen.and(walk.folder(Some(&RelPath::new(*name)?), &Ignores::default())?);
            }
            seen
        }
    };
    let mut listing =
        Listing { files: seen.files, omitted: seen.omitted, reader: Reader::Disk(root.to_owned()) };
    listing.follow_links(seen.links);
    Ok(listing)
}

impl Walk<'_> {
    fn folder(&self, folder: Option<&RelPath>, ignores: &Ignores) -> Result<Seen> {
        let path = folder.map_or_else(|| self.root.to_owned(), |folder| folder.under(self.root));
        if folder.is_some_and(|folder| folder.as_str().matches('/').count() > 2 * limits::DEPTH) {
            return Err(Error::new(format!(
                "`{}` is more than {} levels deep",
                path.display(),
                limits::DEPTH
            )));
        }
        let entries = fs_err::read_dir(&path)?.collect::<Result<Vec<_>, _>>()?;
        let has_rules = entries.iter().any(|entry| entry.file_name() == ".gitignore");
        let ignores =
            if has_rules { &ignores.with_file(&path, &path.join(".gitignore")) } else { ignores };
        let (mut seen, mut folders) = (Seen::default(), Vec::new());
        for entry in &entries {
            let os_name = entry.file_name();
            let name = os_name.to_string_lossy();
            let shown =
                folder.map_or_else(|| name.to_string(), |folder| format!("{folder}/{name}"));
            let kind = entry.file_type()?;
            if is_git_folder(&name)
                || is_litter(&name)
                || (!self.own_paths.is_empty() && self.own_paths.contains(&entry.path()))
            {
                continue;
            }
            if !ignores.is_empty() && ignores.matches(&entry.path(), kind.is_dir()) {
                seen.omitted.push((shown, Omission::Ignored));
                continue;
            }
            let named = os_name
                .to_str()
                .ok_or_else(|| Error::new(format!("the name `{shown}` is not Unicode")));
            match named.and_then(|_| RelPath::new(shown.as_str())) {
                Err(error) => seen.omitted.push((shown, Omission::Failed(error))),
                Ok(path) if kind.is_dir() => folders.push(path),
                Ok(path) if kind.is_symlink() => {
                    seen.links.push((path, self.target_of(&entry.path())));
                }
                Ok(path) if kind.is_file() => {
                    let metadata = entry.metadata()?;
                    seen.files.push(File {
                        path,
                        size: metadata.len(),
                        stamp: memo::stamp(&metadata),
                        content: Content::Disk(None),
                    });
                }
                Ok(_) => seen.omitted.push((shown, Omission::Skipped("is not a regular file"))),
            }
        }
        drop(entries);
        let below = folders.par_iter().map(|folder| {
            let failed = |error| Seen {
                omitted: vec![(folder.to_string(), Omission::Failed(error))],
                ..Seen::default()
            };
            self.folder(Some(folder), ignores).unwrap_or_else(failed)
        });
        Ok(seen.and(below.reduce(Seen::default, Seen::and)))
    }

    fn target_of(&self, link: &Path) -> Option<RelPath> {
        RelPath::from_native(dunce::canonicalize(link).ok()?.strip_prefix(self.root).ok()?).ok()
    }
}

impl Seen {
    fn and(mut self, mut other: Self) -> Self {
        self.files.append(&mut other.files);
        self.links.append(&mut other.links);
        self.omitted.append(&mut other.omitted);
        self
    }
}
