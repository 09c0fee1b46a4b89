//! Every file of a project by its content: in a commit, in the index or on disk.
//!
//! Files on disk get the ids that `git add` would give them, and nothing is written to `.git`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::BufRead;
use std::io::ErrorKind::NotFound;
use std::path::Path;

use rayon::prelude::*;

use super::repo::Repo;
use super::role;
use crate::base::content;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::sys::background::both;
use crate::sys::{files, git, process};

/// The ids of the tree with no files, which every repository knows.
const EMPTY_SHA1: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const EMPTY_SHA256: &str = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Snapshot(pub BTreeMap<String, Entry>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Entry {
    pub mode: Mode,
    pub id: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    File,
    Executable,
    Link,
    Repository,
}

impl Entry {
    fn new(mode: &str, id: &str) -> Self {
        let mode = match mode {
            "100755" => Mode::Executable,
            "120000" => Mode::Link,
            "160000" => Mode::Repository,
            _ => Mode::File,
        };
        Self { mode, id: id.to_owned() }
    }

    pub(crate) fn is_file(&self) -> bool {
        matches!(self.mode, Mode::File | Mode::Executable)
    }
}

impl Snapshot {
    pub(crate) fn from_commit(repo: &Repo, commit: Option<&str>) -> Result<Self> {
        let Some(commit) = commit else { return Ok(Self::default()) };
        // Unlike `ls-tree`, a comparison with the empty tree can leave folders out.
        let empty = if commit.len() == EMPTY_SHA1.len() { EMPTY_SHA1 } else { EMPTY_SHA256 };
        let args = ["diff-tree", "-r", "-z", "--relative", "--ignore-submodules=none"];
        let listing = git::output(repo.git().args(args).args([empty, commit]).args(repo.paths()))?;
        let listing = String::from_utf8_lossy(&listing);
        let mut parts = listing.split_terminator('\0');
        let mut files = Vec::new();
        while let (Some(change), Some(path)) = (parts.next(), parts.next()) {
            let [_, mode, _, id] = fields(change);
            files.push((path.to_owned(), Entry::new(mode, id)));
        }
        Ok(Self(files.into_iter().collect()))
    }

    pub(crate) fn from_index(repo: &Repo) -> Result<Self> {
        let index = Index::read(repo, &[])?;
        match index.conflict {
            Some(path) => Err(Error::new(format!("`{path}` has an unresolved merge conflict"))
                .hint("resolve it, and stage the file")),
            None => Ok(index.files),
        }
    }

    pub(crate) fn from_work_tree(repo: &Repo) -> Result<Self> {
        Ok(Self::read_work_tree(repo)?.0)
    }

    /// The files on disk, and whether they are surely those of `HEAD`.
    pub(super) fn read_work_tree(repo: &Repo) -> Result<(Self, bool)> {
        let (index, status) =
            both(|| Index::read(repo, &repo.untracked_options()), || Status::read(repo));
        let Index { mut files, unwatched, .. } = index?;
        let Status { edited, is_clean } = status?;
        let is_committed = is_clean && unwatched.is_empty();
        let mut to_hash = Vec::new();
        let mut trusts_modes = None;
        for path in edited.into_iter().chain(unwatched).collect::<BTreeSet<_>>() {
            let known = files.0.remove(&path);
            let on_disk = repo.root.join(&path);
            let Some(metadata) = files::optional(fs_err::symlink_metadata(&on_disk))? else {
                continue;
            };
            if metadata.is_symlink() {
                let Some(target) = files::optional(fs_err::read_link(&on_disk))? else { continue };
                let id = hash(repo, "--stdin", target.as_os_str().as_encoded_bytes())?.concat();
                files.0.insert(path, Entry { mode: Mode::Link, id });
            } else if metadata.is_dir() {
                files.0.extend(nested_repository(repo, &on_disk)?.map(|entry| (path, entry)));
            } else if metadata.is_file() {
                let mut executable = known.is_some_and(|entry| entry.mode == Mode::Executable);
                if executable != content::is_executable(&metadata) {
                    executable ^= *trusts_modes.get_or_insert_with(|| {
                        let setting = repo.ask(&["config", "--bool", "core.fileMode"]);
                        content::HAS_EXECUTABLE_BIT && setting != Ok(Some("false".to_owned()))
                    });
                }
                to_hash.push((path, if executable { Mode::Executable } else { Mode::File }));
            }
        }
        files.0.extend(hash_files(repo, to_hash)?);
        Ok((files, is_committed))
    }

    /// For a project that is in no repository. Its own `.gitignore` files still count.
    pub(crate) fn from_folder(root: &Path) -> Result<Self> {
        let mut walk = ignore::WalkBuilder::new(root);
        walk.standard_filters(false).git_ignore(true).require_git(false);
        let base = root.to_owned();
        walk.filter_entry(move |entry| {
            let path = files::shown(entry.path(), &base);
            entry.file_name() != ".git" && !role::is_installed_or_built(&base, &(path + "/"))
        });
        let mut paths = Vec::new();
        for entry in walk.build() {
            let entry = match entry {
                Ok(entry) => entry,
                // Another program has just removed a folder of its own.
                Err(error) if error.io_error().is_some_and(|it| it.kind() == NotFound) => continue,
                Err(error) => return Err(Error::new(error.to_string())),
            };
            if entry.file_type().is_some_and(|kind| kind.is_file()) {
                paths.push(entry.into_path());
            }
        }
        let entry = |path: &std::path::PathBuf| {
            let Some(file) = files::optional(fs_err::File::open(path))? else { return Ok(None) };
            let id = Digest::of_stream(file)?.to_string();
            Ok(Some((files::shown(path, root), Entry { mode: Mode::File, id })))
        };
        paths.par_iter().filter_map(|path| entry(path).transpose()).collect::<Result<_>>().map(Self)
    }

    /// Adds, replaces or removes one file.
    pub(crate) fn set(&mut self, path: &str, entry: Option<&Entry>) {
        match entry {
            Some(entry) => self.0.insert(path.to_owned(), entry.clone()),
            None => self.0.remove(path),
        };
    }

    /// The digest that evidence is tied to. The workflow's own records are left out, since it writes them.
    pub(crate) fn fingerprint(&self) -> Digest {
        let mut listing = Vec::with_capacity(self.0.len() * 96);
        for (path, entry) in self.0.iter().filter(|(path, _)| role::is_checked(path)) {
            for part in [path.as_bytes(), &[0, entry.mode as u8], entry.id.as_bytes(), &[0]] {
                listing.extend_from_slice(part);
            }
        }
        Digest::exact(&listing)
    }

    /// The sorted paths at which two snapshots differ.
    pub(crate) fn differences<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let mut ours = self.0.iter().peekable();
        let mut paths = Vec::new();
        for (path, entry) in &other.0 {
            while let Some((gone, _)) = ours.next_if(|(ours, _)| *ours < path) {
                paths.push(gone.as_str());
            }
            if ours.next_if(|(ours, _)| *ours == path).is_none_or(|(_, ours)| ours != entry) {
                paths.push(path);
            }
        }
        paths.extend(ours.map(|(gone, _)| gone.as_str()));
        paths
    }
}

struct Index {
    files: Snapshot,
    /// Untracked files, and those that git was told to assume unchanged, which can hide an edit.
    unwatched: Vec<String>,
    conflict: Option<String>,
}

impl Index {
    /// `options` are further ones of `git ls-files`.
    fn read(repo: &Repo, options: &[String]) -> Result<Self> {
        let args = ["ls-files", "-z", "--stage", "-v"];
        let listing = git::output(repo.git().args(args).args(options).args(repo.paths()))?;
        let mut files = Vec::new();
        let mut unwatched = Vec::new();
        let mut conflict = None;
        for row in listing.split(|byte| *byte == 0) {
            if let Some(untracked) = row.strip_prefix(b"? ") {
                let path = unicode_name(untracked)?;
                if !role::is_installed_or_built(&repo.root, path) {
                    unwatched.push(path.trim_end_matches('/').to_owned());
                }
            } else if let Some((tracked, path)) = String::from_utf8_lossy(row).split_once('\t') {
                let [tag, mode, id, stage] = fields(tracked);
                let is_sparse = tag.eq_ignore_ascii_case("S") && !repo.root.join(path).exists();
                if tag != "H" && !is_sparse {
                    unwatched.push(path.to_owned());
                }
                if stage != "0" {
                    conflict = Some(path.to_owned());
                }
                files.push((path.to_owned(), Entry::new(mode, id)));
            }
        }
        Ok(Self { files: Snapshot(files.into_iter().collect()), unwatched, conflict })
    }
}

/// The first fields of a row in one of git's listings.
fn fields<const N: usize>(row: &str) -> [&str; N] {
    let mut fields = row.split_ascii_whitespace();
    std::array::from_fn(|_| fields.next().unwrap_or_default())
}

/// What git says of the tracked files.
struct Status {
    /// Those that differ from the index, or are gone.
    edited: Vec<String>,
    /// Whether there are none of those, and nothing is staged.
    is_clean: bool,
}

impl Status {
    fn read(repo: &Repo) -> Result<Self> {
        let args =
            ["status", "--porcelain", "-z", "-uno", "--no-renames", "--ignore-submodules=none"];
        let rows = git::output(repo.git().args(args).args(repo.paths()))?;
        let mut edited = Vec::new();
        for row in rows.split(|byte| *byte == 0).filter(|row| row.len() > 3 && row[1] != b' ') {
            let path = unicode_name(&row[3..])?;
            edited.push(path.strip_prefix(&repo.prefix).unwrap_or(path).to_owned());
        }
        Ok(Self { edited, is_clean: rows.is_empty() })
    }
}

fn unicode_name(path: &[u8]) -> Result<&str> {
    std::str::from_utf8(path).map_err(|_| {
        let path = String::from_utf8_lossy(path);
        Error::new(format!("the name `{path}` is not Unicode")).hint("rename or ignore the file")
    })
}

/// A submodule stands for its commit, or for its content once that is edited. Another work
/// tree of `outer` is no part of the project, wherever it lies.
fn nested_repository(outer: &Repo, folder: &Path) -> Result<Option<Entry>> {
    if !crate::sys::git::is_top(folder) {
        return Ok(None);
    }
    let repo = Repo::open(folder)?;
    if repo.common == outer.common {
        return Ok(None);
    }
    let content = Snapshot::from_work_tree(&repo)?;
    let is_clean = content == Snapshot::from_commit(&repo, repo.head.as_deref())?;
    let id = match repo.head {
        Some(commit) if is_clean => commit,
        _ => content.fingerprint().to_string(),
    };
    Ok(Some(Entry { mode: Mode::Repository, id }))
}

/// Leaves out a file that is gone by the time git reads it, such as another program's temporary one.
fn hash_files(repo: &Repo, mut files: Vec<(String, Mode)>) -> Result<Vec<(String, Entry)>> {
    let is_gone = |path: &str| matches!(files::optional(repo.root.join(path).metadata()), Ok(None));
    loop {
        let paths: String = files.iter().map(|(path, _)| quoted(&repo.prefix, path)).collect();
        match hash(repo, "--stdin-paths", paths.as_bytes()) {
            Ok(ids) => {
                let entry = |((path, mode), id)| (path, Entry { mode, id });
                return Ok(files.into_iter().zip(ids).map(entry).collect());
            }
            Err(error) => {
                let listed = files.len();
                files.retain(|(path, _)| !is_gone(path));
                if files.len() == listed {
                    return Err(error);
                }
            }
        }
    }
}

fn hash(repo: &Repo, how: &str, input: &[u8]) -> Result<Vec<String>> {
    if input.is_empty() {
        return Ok(Vec::new());
    }
    let mut git = repo.git();
    git.arg("-C").arg(&repo.top).args(["hash-object", how]);
    let (ids, output) =
        process::converse(&mut git, input, |ids| ids.lines().collect::<std::io::Result<_>>())
            .map_err(git::cannot_start)?;
    git::stdout_of(output)?;
    Ok(ids?)
}

/// A path as a line that git reads back exactly.
fn quoted(prefix: &str, path: &str) -> String {
    let escaped = format!("{prefix}{path}").replace('\\', r"\\").replace('"', "\\\"");
    format!("\"{}\"\n", escaped.replace('\n', r"\n").replace('\r', r"\r"))
}
