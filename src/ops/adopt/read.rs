//! Reads what is to be adopted, and leaves out the files that are private.

use std::path::Path;

use walkdir::WalkDir;

use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::rel_path::{RelPath, is_git_folder};
use crate::base::text::short_list;
use crate::model::item::{SKILL_FILE, is_litter};
use crate::scan::secrets;
use crate::state::git::{Git, Tracking};
use crate::state::git_view::GitView;
use crate::state::installation::Installation;
use crate::sys::files;

pub(super) struct SkillFolder {
    pub files: Tree,
    /// The files that stay where they are, and reach no other folder.
    private: Vec<RelPath>,
    /// Whether git ignores the whole skill.
    pub is_ignored: bool,
}

impl SkillFolder {
    /// `stock` are upstream's files, none of which is private.
    pub(super) fn read(installation: &Installation, folder: &Path, stock: &Tree) -> Result<Self> {
        let main = folder.join(SKILL_FILE);
        if read_file(&main)?.is_none() {
            return Err(Error::new(format!(
                "`{}` has no `{SKILL_FILE}`",
                installation.label(folder)
            )));
        }
        let git = GitView::new(installation);
        let is_ignored = |file: &Path| Ok::<_, Error>(git.tracking(file)? == Tracking::Ignored);
        let mut read =
            Self { files: Tree::new(), private: Vec::new(), is_ignored: is_ignored(&main)? };
        // Where git would commit no file of the skill, it cannot tell the private ones from the rest.
        let is_outside_git = read.is_ignored || !git.sees(folder);
        for path in list(installation, folder)? {
            let file = path.under(folder);
            let is_private = if path.as_str() == SKILL_FILE || stock.contains_key(&path) {
                false
            } else if is_outside_git {
                git.ignores_anywhere(&path)?
                    || (is_owner_only(&file) && !is_owner_only(&main))
                    || looks_private(&path, &Blob::read(&file)?)
            } else {
                is_ignored(&file)?
            };
            if is_private {
                read.private.push(path);
            } else {
                read.files.insert(path, Blob::read(&file)?);
            }
        }
        Ok(read)
    }

    pub(super) fn note_on_private_files(&self, label: &str) -> Option<String> {
        let names: Vec<&str> = self.private.iter().map(RelPath::as_str).collect();
        let note = format!("left as private, in `{label}` only: {}", short_list(&names, 5));
        (!names.is_empty()).then_some(note)
    }
}

/// A regular file's content, if that is what lies at the path.
pub(super) fn read_file(path: &Path) -> Result<Option<Blob>> {
    let metadata = files::optional(fs_err::symlink_metadata(path))?;
    if metadata.is_some_and(|it| it.is_file()) { Blob::read(path).map(Some) } else { Ok(None) }
}

/// Every file below a folder, apart from litter.
pub(super) fn list(installation: &Installation, folder: &Path) -> Result<Vec<RelPath>> {
    let is_wanted = |name: &str| !is_litter(name) && !is_git_folder(name);
    let walk = WalkDir::new(folder).min_depth(1).into_iter();
    let mut paths = Vec::new();
    for entry in walk.filter_entry(|entry| is_wanted(&entry.file_name().to_string_lossy())) {
        let entry = entry.map_err(|error| Error::new(error.to_string()))?;
        if entry.file_type().is_dir() {
            continue;
        }
        let path = RelPath::from_native(entry.relative_path())
            .map_err(|error| error.context(installation.label(folder)).hint("rename it"))?;
        if !entry.file_type().is_file() {
            return Err(Error::new(format!("`{}/{path}` is a link", installation.label(folder)))
                .hint("replace it with the file that it leads to"));
        }
        if paths.len() == limits::FILES_PER_ITEM {
            let message =
                format!("`{}` has more than {} files", installation.label(folder), paths.len());
            return Err(Error::new(message).hint("move out those that the skill does not need"));
        }
        paths.push(path);
    }
    paths.sort();
    Ok(paths)
}

/// A hidden file, an environment file, or one that holds a secret.
fn looks_private(path: &RelPath, blob: &Blob) -> bool {
    let is_hidden = |part: &str| {
        part.starts_with('.')
            && !part.starts_with(".git")
            && part.rsplit('.').next() != Some("example")
    };
    path.as_str().split('/').any(is_hidden)
        || path.as_str().rsplit('.').next() == Some("env")
        || blob.text().is_some_and(|text| !secrets::find(text).is_empty())
}

#[cfg(unix)]
fn is_owner_only(file: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    file.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o044 == 0)
}

#[cfg(not(unix))]
fn is_owner_only(_: &Path) -> bool {
    false
}
