//! Lists the files that may be items.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::model::item::is_litter;
use crate::source::discover::is_about_its_folder;

/// A file or a link below a folder.
pub(super) struct Listed {
    pub path: PathBuf,
    /// Its path below the folder without the ending, as `git-release` for `git/release.md`.
    pub stem: String,
}

/// Those with this ending, at any depth. With no ending, `folder` is itself the one file.
pub(super) fn files(folder: &Path, ending: &str) -> Vec<Listed> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    if ending.is_empty() {
        let file = Listed { path: folder.to_owned(), stem: name(folder) };
        return if folder.is_file() { vec![file] } else { Vec::new() };
    }
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    let mut listed = Vec::new();
    for entry in
        walk.filter_entry(|entry| is_visible(&entry.file_name().to_string_lossy())).flatten()
    {
        let below = entry.relative_path().to_string_lossy().replace(['/', '\\'], "-");
        if let Some(stem) = below.strip_suffix(ending)
            && !entry.file_type().is_dir()
            && !is_about_its_folder(&entry.file_name().to_string_lossy())
        {
            listed.push(Listed { stem: stem.to_owned(), path: entry.into_path() });
        }
    }
    listed
}

/// The folders, and the links to folders, that hold `main`.
pub(super) fn folders_with(folder: &Path, main: &str) -> Vec<Listed> {
    let mut listed = Vec::new();
    let mut walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let Ok(entry) = entry else { continue };
        let stem = entry.file_name().to_string_lossy().into_owned();
        let is_skill = is_visible(&stem) && entry.path().join(main).is_file();
        if entry.file_type().is_dir() && (is_skill || !is_visible(&stem)) {
            walk.skip_current_dir();
        }
        if is_skill {
            listed.push(Listed { path: entry.into_path(), stem });
        }
    }
    listed
}

fn is_visible(name: &str) -> bool {
    !name.starts_with('.') && !is_litter(name)
}
