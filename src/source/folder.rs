//! Lists a folder as git would see it: without what git ignores.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::Filter;
use super::listing::{Content, File, Listing, Omission, Reader};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::rel_path::{RelPath, is_git_folder};
use crate::model::item::is_litter;
use crate::sys::background::both;
use crate::sys::git::Repository;
use crate::sys::ignores::{Ignores, Patterns};
use crate::sys::{files, stamp};

/// One walk of the real folder `top`, which is `prefix` in the source.
struct Walk<'a> {
    root: &'a Path,
    top: &'a Path,
    prefix: &'a str,
    filter: &'a Filter,
}

#[derive(Default)]
struct Seen {
    files: Vec<File>,
    links: Vec<(RelPath, Option<RelPath>)>,
    omitted: Vec<(String, Omission)>,
}

pub(super) fn list(root: &Path, filter: &Filter) -> Result<Listing> {
    Ok(Walk { root, top: root, prefix: "", filter }.run()?.into_listing(root))
}

/// Lists only some subfolders. They are named, not found, so each may be a link within `root`.
pub(super) fn list_subfolders(root: &Path, names: &[&str], filter: &Filter) -> Result<Listing> {
    let walk = |name: &&str| {
        let top = files::resolve_inside(root, &root.join(name))?;
        match (top.parent(), name.rsplit_once('/')) {
            (Some(parent), Some((folder, _))) if top.is_file() => {
                Walk { root, top: parent, prefix: &format!("{folder}/"), filter }.one_file(&top)
            }
            _ => Walk { root, top: &top, prefix: &format!("{name}/"), filter }.run(),
        }
    };
    let present = names.par_iter().filter(|name| root.join(name).exists());
    Ok(present.map(walk).try_reduce(Seen::default, |a, b| Ok(a.and(b)))?.into_listing(root))
}

impl Walk<'_> {
    /// Walks while git works out what it ignores, and then drops what the walk saw too early.
    fn run(&self) -> Result<Seen> {
        if Repository::find(self.top).is_none() {
            return self.folder(self.top, self.prefix, &Ignores::Files(Patterns::default()));
        }
        let cell = Arc::new(OnceLock::new());
        let ask = || {
            let answer = Ignores::below(self.top, self.filter.baselines.as_deref());
            let paths = match &answer {
                Ok(Ignores::Git(paths)) => paths.get().cloned().unwrap_or_default(),
                _ => [self.top.to_owned()].into(),
            };
            cell.get_or_init(|| paths);
            answer
        };
        let (answer, seen) =
            both(ask, || self.folder(self.top, self.prefix, &Ignores::Git(cell.clone())));
        match answer? {
            Ignores::Git(_) => Ok(self.without(seen?, cell.wait().iter())),
            outside @ Ignores::Files(_) => self.folder(self.top, self.prefix, &outside),
        }
    }

    /// Lists one file of the top folder, and nothing else of it.
    fn one_file(&self, file: &Path) -> Result<Seen> {
        let ignores = Ignores::below(self.top, self.filter.baselines.as_deref())?;
        let mut seen = Seen::default();
        for entry in fs_err::read_dir(self.top)? {
            let entry = entry?;
            if entry.path() == file {
                self.entry(&entry, self.prefix, &ignores, &mut seen)?;
            }
        }
        Ok(seen)
    }

    fn without<'p>(&self, mut seen: Seen, ignored: impl Iterator<Item = &'p PathBuf>) -> Seen {
        let shown = |path: &PathBuf| {
            let within =
                if path == self.top { String::new() } else { files::shown(path, self.top) };
            format!("{}{within}", self.prefix).trim_end_matches('/').to_owned()
        };
        let ignored: std::collections::BTreeSet<String> = ignored.map(shown).collect();
        if ignored.is_empty() {
            return seen;
        }
        let is_kept = |path: &str| {
            let mut above = path.match_indices('/').map(|(end, _)| &path[..end]).chain(["", path]);
            !above.any(|path| ignored.contains(path))
        };
        seen.files.retain(|file| is_kept(file.path.as_str()));
        seen.links.retain(|(link, _)| is_kept(link.as_str()));
        seen.omitted.retain(|(path, _)| is_kept(path));
        let is_content = |path: &&String| !path.split('/').any(is_litter);
        let is_outermost = |path: &&String| path.rsplit_once('/').is_none_or(|it| is_kept(it.0));
        let outermost = ignored.iter().filter(is_content).filter(is_outermost);
        seen.omitted.extend(outermost.map(|path| (path.clone(), Omission::Ignored)));
        seen
    }

    /// `prefix` is the folder's path in the source, with a final slash unless it is empty.
    fn folder(&self, folder: &Path, prefix: &str, ignores: &Ignores) -> Result<Seen> {
        if prefix.matches('/').count() > 2 * limits::DEPTH {
            let depth = limits::DEPTH;
            return Err(Error::new(format!(
                "`{}` is more than {depth} levels deep",
                folder.display()
            )));
        }
        let entries = fs_err::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
        // Git has been asked about the top already.
        let has = |name: &str| {
            (name != ".git" || folder != self.top)
                && entries.iter().any(|it| it.file_name() == name)
        };
        let ignores = ignores.enter(folder, has)?;
        let mut seen = Seen::default();
        let mut folders = Vec::new();
        for entry in entries {
            folders.extend(self.entry(&entry, prefix, &ignores, &mut seen)?);
        }
        let below = folders.into_par_iter().map(|(real, path)| {
            self.folder(&real, &format!("{path}/"), &ignores).unwrap_or_else(|error| Seen {
                omitted: vec![(path.to_string(), Omission::Failed(error))],
                ..Seen::default()
            })
        });
        Ok(seen.and(below.reduce(Seen::default, Seen::and)))
    }

    /// Records one entry, or returns it if it is a folder to walk.
    fn entry(
        &self,
        entry: &fs_err::DirEntry,
        prefix: &str,
        ignores: &Ignores,
        seen: &mut Seen,
    ) -> Result<Option<(PathBuf, RelPath)>> {
        let os_name = entry.file_name();
        let name = os_name.to_string_lossy();
        let real = entry.path();
        if is_git_folder(&name) || is_litter(&name) || self.filter.own_paths.contains(&real) {
            return Ok(None);
        }
        let shown = format!("{prefix}{name}");
        let file_type = entry.file_type()?;
        if ignores.matches(&real, file_type.is_dir()) {
            seen.omitted.push((shown, Omission::Ignored));
            return Ok(None);
        }
        let path = match os_name.to_str() {
            Some(_) => RelPath::new(shown.as_str()),
            None => Err(Error::new(format!("the name `{shown}` is not Unicode"))),
        };
        match path {
            Err(error) => seen.omitted.push((shown, Omission::Failed(error))),
            Ok(path) if file_type.is_dir() => return Ok(Some((real, path))),
            Ok(path) if file_type.is_symlink() => seen.links.push((path, self.target_of(&real))),
            Ok(path) if file_type.is_file() => {
                let metadata = entry.metadata()?;
                let stamp = stamp::from_metadata(&metadata);
                seen.files.push(File::new(path, metadata.len(), stamp, Content::Disk(None)));
            }
            Ok(_) => seen.omitted.push((shown, Omission::Skipped("is not a regular file"))),
        }
        Ok(None)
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

    fn into_listing(self, root: &Path) -> Listing {
        Listing::new(self.files, self.links, self.omitted, Reader::Disk(root.to_owned()))
    }
}
