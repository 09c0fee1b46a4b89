//! Each source file's outline, from the cache or from the parser.
//!
//! The cache is keyed by content and takes no lock. It is in the user's cache folder, where no
//! clone can plant one, and a run that cannot write it is only slower.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::manifest::Manifest;
use crate::syntax::{self, Language, Outline, Source};
use crate::sys::files;
use crate::user::activity;
use crate::workflow::change::paths::Paths;
use crate::workflow::change::role::{self, Tooling};
use crate::workflow::change::snapshot::Snapshot;
use crate::workflow::change::texts;
use crate::workflow::project::Project;

/// Goes up whenever the same file would give another outline.
const CACHE_VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "-1");
/// Other people's code.
const VENDORED: [&str; 4] = ["node_modules/", "vendor/", "third_party/", "*.min.js"];

/// A source file that is missing from the map, wholly or in part.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Unread {
    pub path: String,
    pub reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reason {
    #[strum(to_string = "cannot be opened")]
    Unreadable,
    #[strum(to_string = "too large")]
    TooLarge,
    #[strum(to_string = "not UTF-8")]
    NotText,
    #[strum(to_string = "syntax that is not understood, so read in part")]
    Syntax,
    #[strum(to_string = "in a language that is not parsed")]
    Language,
}

#[derive(Default)]
pub(crate) struct Outlines {
    /// Sorted by path.
    pub files: Vec<(String, Outline)>,
    pub unread: Vec<Unread>,
}

impl Outlines {
    pub(crate) fn read(project: &Project, content: &Snapshot) -> Result<Self> {
        let (paths, cached) =
            rayon::join(|| source_files(project, content), || read_cache(project));
        let paths = paths?;
        let key = |path: &str| format!("{}.{}", content.0[path].id, role::extension(path));
        let outline = |path: &&str| match cached.get(&key(path)) {
            Some(outline) => Ok(outline.clone()),
            None => parse(&project.root, path),
        };
        let results: Vec<_> = paths.par_iter().map(outline).collect();

        let mut all = Self::default();
        for (path, result) in paths.into_iter().zip(results) {
            let unread = |reason| Unread { path: path.to_owned(), reason };
            match result {
                Ok(outline) => {
                    if outline.has_errors {
                        all.unread.push(unread(Reason::Syntax));
                    }
                    all.files.push((path.to_owned(), outline));
                }
                Err(reason) => all.unread.push(unread(reason)),
            }
        }
        all.unread.sort_by_key(|unread| unread.reason);
        if all.files.iter().any(|(path, _)| !cached.contains_key(&key(path))) {
            let entries: HashMap<_, _> =
                all.files.iter().map(|(path, it)| (key(path), it)).collect();
            if let (Some(file), Ok(json)) = (cache_file(project), serde_json::to_vec(&entries)) {
                // Replacing a file makes some file systems flush it, which a cache can spare.
                let _ = std::fs::remove_file(&file);
                let _ = files::write_atomically(&file, &json);
            }
        }
        Ok(all)
    }
}

fn source_files<'a>(project: &Project, content: &'a Snapshot) -> Result<Vec<&'a str>> {
    let mut patterns = VENDORED.map(String::from).to_vec();
    // A manifest with an error is no reason to withhold the map.
    patterns.extend(Manifest::read(&project.root).ok().flatten().unwrap_or_default().gate.ignore);
    let ignored = Paths::new(&patterns);
    let tooling = Tooling::read(&project.root)?;
    let files =
        content.0.iter().filter(|(_, entry)| entry.is_file()).map(|(path, _)| path.as_str());
    Ok(files
        .filter(|path| tooling.is_code(path) && role::is_source(path) && !ignored.contains(path))
        .collect())
}

fn parse(root: &Path, path: &str) -> std::result::Result<Outline, Reason> {
    Language::from_path(path).ok_or(Reason::Language)?;
    let file = root.join(path);
    if file.metadata().is_ok_and(|metadata| metadata.len() > syntax::MAX_BYTES as u64) {
        return Err(Reason::TooLarge);
    }
    let text =
        texts::read_file(&file).map_err(|_| Reason::Unreadable)?.map_err(|_| Reason::NotText)?;
    Ok(Source::parse(path, &text).ok_or(Reason::TooLarge)?.outline())
}

fn cache_file(project: &Project) -> Option<PathBuf> {
    // One for all the work trees of a clone, so that a fresh one starts warm and leaves no file.
    let clone = activity::folder(&project.env, Some(&project.root)).ok()?;
    let name = Digest::of_all([CACHE_VERSION, &clone.to_string_lossy()]).to_string();
    Some(project.env.cache_folder().ok()?.join("map").join(&name[..32]))
}

fn read_cache(project: &Project) -> HashMap<String, Outline> {
    let json = cache_file(project).and_then(|file| std::fs::read_to_string(file).ok());
    json.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
}
