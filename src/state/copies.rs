//! What is really on disk at each of an item's places.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::git_view::GitView;
use super::site::Site;
use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::rel_path::{RelPath, is_git_folder};
use crate::model::item::{SKILL_FILE, is_litter};
use crate::model::name::Name;
use crate::model::place::Place;
use crate::sys::files;

/// One item's copies and extras, by place.
pub(crate) type Actual = BTreeMap<Place, Spot>;

#[derive(Debug, Clone)]
pub(crate) struct Spot {
    pub path: PathBuf,
    pub content: Content,
    /// Whether git ignores the file, or the folder's `SKILL.md`.
    pub is_ignored: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum Content {
    Absent,
    File(Blob),
    Folder(Folder),
    /// Where it really leads, if anywhere.
    Link(Option<PathBuf>),
    /// A folder where a file belongs, or the reverse, or a device.
    Other,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Folder {
    pub files: Tree,
    /// Of the files that are or should be there, those that git ignores.
    pub ignored: BTreeSet<RelPath>,
    /// The user's own git-ignored files and folders, which are not read.
    pub strays: Vec<RelPath>,
    /// Links and devices, which are not read either.
    pub links: Vec<RelPath>,
    /// How many folders it has below its top.
    pub subfolders: usize,
}

impl Spot {
    pub(crate) fn file(&self) -> Option<&Blob> {
        if let Content::File(blob) = &self.content { Some(blob) } else { None }
    }

    pub(crate) fn folder(&self) -> Option<&Folder> {
        if let Content::Folder(folder) = &self.content { Some(folder) } else { None }
    }
}

pub(crate) struct Observer<'a> {
    pub site: &'a Site,
    pub git: &'a GitView,
}

impl Observer<'_> {
    /// `expected` are the files that the skill has or will have.
    pub(crate) fn observe<'a>(
        &self,
        name: &Name,
        places: impl IntoIterator<Item = &'a Place>,
        expected: &BTreeSet<&RelPath>,
    ) -> Result<Actual> {
        let mut actual = Actual::new();
        // An extra inside a skill is seen with the skill's folder.
        for place in places.into_iter().filter(|place| place.within_skill().is_none()) {
            if !actual.contains_key(place) {
                actual.insert(
                    place.clone(),
                    self.spot(self.site.path(&place.of(name)), place.tail().is_empty(), expected)?,
                );
            }
        }
        Ok(actual)
    }

    pub(crate) fn spot(
        &self,
        path: PathBuf,
        is_skill: bool,
        expected: &BTreeSet<&RelPath>,
    ) -> Result<Spot> {
        let parent = path.parent().unwrap_or(&path);
        let main = if is_skill { path.join(SKILL_FILE) } else { path.clone() };
        let is_ignored = self.git.is_ignored_below(&self.git.rules(parent), parent, &main);
        let content = match files::optional(fs_err::symlink_metadata(&path))?
            .map(|metadata| metadata.file_type())
        {
            None => Content::Absent,
            Some(kind) if kind.is_symlink() => Content::Link(files::resolve(&path).ok()),
            Some(kind) if kind.is_dir() && is_skill => {
                Content::Folder(self.folder(&path, is_ignored, expected)?)
            }
            Some(kind) if kind.is_file() && !is_skill => Content::File(Blob::read(&path)?),
            Some(_) => Content::Other,
        };
        Ok(Spot { path, content, is_ignored })
    }

    fn folder(
        &self,
        top: &Path,
        is_ignored: bool,
        expected: &BTreeSet<&RelPath>,
    ) -> Result<Folder> {
        let (mut folder, parent) = (Folder::default(), top.parent().unwrap_or(top));
        let entries;
        (entries, folder.subfolders) = list(top)?;
        let mut rules = self.git.rules(parent);
        // In a copy that is ignored whole, only a pattern that would hold anywhere marks a stray.
        let (anywhere, mut own_rules) =
            (self.site.root.join("skill"), self.git.rules(&self.site.root).ignores);
        for (path, _) in entries.iter().filter(|(path, _)| path.file_name() == ".gitignore") {
            let (file, moved) = (path.under(top), path.under(&anywhere));
            rules.ignores = rules.ignores.with_file(file.parent().unwrap_or(top), &file);
            own_rules = own_rules.with_file(moved.parent().unwrap_or(top), &file);
        }
        let ignores = |path: &RelPath| {
            (rules.ignores_all || !rules.ignores.is_empty())
                && self.git.is_ignored_below(&rules, parent, &path.under(top))
        };
        folder.ignored =
            expected.iter().filter(|path| ignores(path)).map(|path| (*path).clone()).collect();
        for (path, is_file) in entries {
            if !is_file {
                folder.links.push(path);
                continue;
            }
            if !expected.contains(&path) && ignores(&path) {
                if !is_ignored || own_rules.matches_below(&anywhere, &path.under(&anywhere)) {
                    folder.strays.push(path);
                    continue;
                }
                folder.ignored.insert(path.clone());
            }
            if folder.files.len() == limits::FILES_PER_ITEM {
                let message = format!(
                    "`{}` has more than {} files",
                    self.site.label(top),
                    limits::FILES_PER_ITEM
                );
                return Err(Error::new(message).hint("move them out, or list them in `.gitignore`"));
            }
            let blob = Blob::read(&path.under(top))?;
            folder.files.insert(path, blob);
        }
        Ok(folder)
    }
}

/// Everything but folders and litter, each with whether it is a regular file, outermost first.
/// Then the number of folders.
fn list(top: &Path) -> Result<(Vec<(RelPath, bool)>, usize)> {
    let is_wanted = |name: &str| !is_litter(name) && !is_git_folder(name);
    let walk = WalkDir::new(top).min_depth(1).into_iter();
    let (mut entries, mut folders) = (Vec::new(), 0);
    for entry in walk.filter_entry(|entry| is_wanted(&entry.file_name().to_string_lossy())) {
        let entry = entry.map_err(|error| Error::new(error.to_string()))?;
        if entry.depth() > limits::DEPTH + 1 {
            return Err(Error::new(format!(
                "`{}` is more than {} levels deep",
                top.display(),
                limits::DEPTH
            )));
        }
        if entry.file_type().is_dir() {
            folders += 1;
        } else {
            let path = RelPath::from_native(entry.relative_path())
                .map_err(|error| error.context(top.display()).hint("rename it"))?;
            entries.push((path, entry.file_type().is_file()));
        }
    }
    entries.sort_by_key(|(path, _)| path.as_str().matches('/').count());
    Ok((entries, folders))
}
