//! Which items a path on the command line means.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::folders::{HostFolders, with_slashes};
use super::walk::{self, Entry, Project, Walked};
use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::base::rel_path::{self, split};
use crate::lint::subject::Place;
use crate::model::item::{Kind, SKILL_FILE};
use crate::source::discover::proof::Proof;
use crate::source::discover::{self, Found, Rank, Shape};
use crate::source::plugin::{self, Plugins};
use crate::sys::files;
use crate::sys::ignores::Patterns;

/// An item that has not been read yet.
pub(crate) struct Candidate {
    pub kind: Kind,
    pub shape: Shape,
    /// The skill's folder or the agent's file.
    pub path: PathBuf,
    /// The main file comes first.
    pub files: Vec<Entry>,
    pub place: Option<Place>,
    pub proof: Proof,
    /// Whether hosts load it without frontmatter too.
    pub may_be_bare: bool,
    pub project: Arc<Project>,
    /// Whether a linked folder may lie on the way to it.
    pub may_be_linked: bool,
}

impl Candidate {
    /// Whether a path from its folder leads to something in the project.
    pub(super) fn leads_to_file(&self, path: &str) -> bool {
        dunce::canonicalize(self.path.join(path)).is_ok_and(|it| it.starts_with(&self.project.real))
    }

    /// Where a fix to one of its files would land, unless a link takes that out of the project.
    pub(crate) fn real_file_in_project(&self, index: usize) -> Option<PathBuf> {
        files::resolve_inside(&self.project.real, &self.files[index].path).ok()
    }
}

pub(super) fn below(
    typed: &Path,
    cwd: &Path,
    excluded: &Patterns,
    folders: &HostFolders,
) -> Result<Vec<Candidate>> {
    let joined = cwd.join(typed);
    if files::optional(fs_err::symlink_metadata(&joined))?.is_none() {
        return Err(Error::new(format!("there is no `{}`", typed.display()))
            .hint("name a skill, an agent's file, or a folder that holds some"));
    }
    // A link keeps its own name, which says which hosts read it.
    let goes_up = joined.components().any(|part| part == Component::ParentDir);
    let path: PathBuf =
        if goes_up { files::resolve(&joined)? } else { joined.components().collect() };
    let is_folder = path.is_dir();
    let folder = if is_folder { &path } else { path.parent().unwrap_or(&path) };
    let project = Arc::new(Project::around(folder, cwd));
    let is_skill_file = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(SKILL_FILE));
    let mut enclosing = folder.ancestors().take_while(|it| it.starts_with(&project.typed));
    let enclosing =
        enclosing.find(|it| it.join(SKILL_FILE).is_file() && (!is_folder || *it != project.typed));
    let is_host_agent = folders.place_of(Kind::Agent, &path).is_some();
    if !is_folder && (is_host_agent || (!is_skill_file && enclosing.is_none())) {
        let candidate = named_file(&path, project, folders).ok_or_else(|| {
            Error::new(format!("`{}` is neither part of a skill nor an agent", typed.display()))
        })?;
        return Ok(vec![candidate]);
    }
    let root = if is_skill_file && !is_folder { folder } else { enclosing.unwrap_or(folder) };
    let mut walked = walk::walk(root, &project, Some(excluded))?;
    // What is named is linted, even if git ignores it.
    let main = root.join(SKILL_FILE);
    let lacks_main = || main.is_file() && !walked.entries.iter().any(|entry| entry.path == main);
    if root != project.typed && (walked.entries.is_empty() || lacks_main()) {
        walked = walk::walk(root, &project, None)?;
    }
    let mut found = candidates(root, &walked, &project, folders);
    if !is_folder {
        found.retain(|candidate| candidate.path == root);
        for candidate in &mut found {
            candidate.proof = Proof::Nothing;
        }
    }
    Ok(found)
}

/// A file outside any skill. Since the user named it, it needs no proof.
fn named_file(path: &Path, project: Arc<Project>, folders: &HostFolders) -> Option<Candidate> {
    let place = folders.place_of(Kind::Agent, path);
    let (kind, shape) = if place.is_some() {
        (Kind::Agent, Shape::File)
    } else {
        let (kind, shape, _) = discover::identify_file(&with_slashes(path))?;
        let is_flat = path.parent().is_some_and(|folder| folder.ends_with("skills"));
        (kind, if is_flat { Shape::Flat } else { shape })
    };
    let files = vec![Entry { path: path.to_owned(), is_link: path.is_symlink() }];
    let path = path.to_owned();
    Some(Candidate {
        kind,
        shape,
        path,
        files,
        place,
        proof: Proof::Nothing,
        project,
        may_be_bare: false,
        may_be_linked: false,
    })
}

/// What a source at `root` would offer, and all that a host would load there.
fn candidates(
    root: &Path,
    walked: &Walked,
    project: &Arc<Project>,
    folders: &HostFolders,
) -> Vec<Candidate> {
    let entries = &walked.entries;
    let names: Vec<String> = entries
        .iter()
        .map(|it| with_slashes(it.path.strip_prefix(root).unwrap_or(&it.path)))
        .collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let candidate = |kind, shape, path: PathBuf, files: &[usize], proof| {
        let place = folders.place_of(kind, &path);
        let is_loaded = place.is_some() && shape != Shape::Miscased;
        Candidate {
            kind,
            shape,
            path,
            files: files.iter().map(|index| entries[*index].clone()).collect(),
            place,
            proof: if is_loaded { Proof::Nothing } else { proof },
            project: project.clone(),
            may_be_bare: false,
            may_be_linked: walked.followed_links,
        }
    };
    let found = discover_with_plugins(root, entries, &names);
    let in_skills = found.iter().filter(|it| it.shape == Shape::Folder && !it.path.is_empty());
    let in_skills: HashSet<usize> = in_skills.flat_map(|it| &it.files).copied().collect();
    let is_host_agent = |index: &usize| {
        let file = split(names[*index]).1;
        discover::stem_in_host_folder(file).is_some()
            && !in_skills.contains(index)
            && folders.place_of(Kind::Agent, &entries[*index].path).is_some()
    };
    let host_agents: HashSet<usize> = (0..names.len()).filter(is_host_agent).collect();
    let agent = |index: &usize| {
        candidate(Kind::Agent, Shape::File, entries[*index].path.clone(), &[*index], Proof::Nothing)
    };
    let mut candidates: Vec<Candidate> =
        host_agents.iter().map(agent).filter(|it| !is_part_of_settings(&it.path)).collect();
    let has_real_items =
        found.iter().any(|it| it.rank < Rank::SetAside && it.proof != Proof::LooseAgent);
    for item in found.iter().filter(|it| !host_agents.contains(&it.main)) {
        let path = if item.path.is_empty() { root.to_owned() } else { root.join(&item.path) };
        let is_loaded =
            folders.place_of(item.kind, &path).is_some_and(|it| Path::new(&it.root) == root);
        if item.rank == Rank::SetAside
            && !is_loaded
            && (has_real_items || item.proof == Proof::LooseAgent)
        {
            continue;
        }
        let others: Vec<usize> = if item.shape == Shape::Miscased {
            (0..names.len())
                .filter(|at| rel_path::below(&item.path, names[*at]).is_some())
                .collect()
        } else {
            item.files.clone()
        };
        let others = others.into_iter().filter(|at| *at != item.main && !host_agents.contains(at));
        let files: Vec<usize> = [item.main].into_iter().chain(others).collect();
        let found = candidate(item.kind, item.shape, path, &files, item.proof);
        candidates.push(Candidate { may_be_bare: item.may_be_bare(), ..found });
    }
    candidates
}

/// A TOML file that the host's `config.toml` names holds settings for an agent that is declared there.
fn is_part_of_settings(file: &Path) -> bool {
    let Some(folder) = file.ancestors().nth(2) else { return false };
    file.extension().is_some_and(|it| it == "toml")
        && files::read_text(&folder.join("config.toml")).is_ok_and(|text| {
            text.unwrap_or_default().contains(&format!("{}\"", files::shown(file, folder)))
        })
}

fn discover_with_plugins(root: &Path, entries: &[Entry], names: &[&str]) -> Vec<Found> {
    let manifests =
        names.iter().zip(entries).filter(|(name, it)| plugin::is_manifest(name) && !it.is_link);
    let read = |(name, entry): (&&str, &Entry)| {
        Some(((*name).to_owned(), Blob::read(&entry.path).ok()?.text()?.to_owned()))
    };
    let manifests: Vec<(String, String)> = manifests.filter_map(read).collect();
    let manifests: Vec<(&str, &str)> =
        manifests.iter().map(|(path, text)| (&**path, &**text)).collect();
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    discover::discover(names, &Plugins::new(names, &manifests, &name).all, &name)
}
