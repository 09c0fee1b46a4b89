//! Which items a path on the command line means.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::Request;
use super::folders::{HostFolders, with_slashes};
use super::walk::{self, Entry, Project, Walked};
use crate::base::error::{Error, Result};
use crate::lint::subject::{Place, split};
use crate::model::item::{Kind, SKILL_FILE};
use crate::source::discover::discover;
use crate::sys::files;

/// An item that has not been read yet.
pub(crate) struct Candidate {
    pub kind: Kind,
    /// The skill's folder or the agent's file.
    pub path: PathBuf,
    /// The main file comes first.
    pub files: Vec<Entry>,
    pub place: Option<Place>,
    pub proof: Proof,
    pub project: Arc<Project>,
    /// Whether a linked folder may lie on the way to it.
    pub may_be_linked: bool,
}

/// What a file must hold to count, where its path leaves a doubt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Proof {
    Nothing,
    Frontmatter,
    NameAndDescription,
    NameOfFolder,
}

impl Candidate {
    /// Where a fix to one of its files would land, unless a link takes that out of the project.
    pub(crate) fn real_file_in_project(&self, index: usize) -> Option<PathBuf> {
        files::resolve_inside(&self.project.real, &self.files[index].path).ok()
    }
}

pub(crate) fn below(
    typed: &Path,
    request: &Request,
    folders: &HostFolders,
) -> Result<Vec<Candidate>> {
    let joined = request.cwd.join(typed);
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
    let project = Arc::new(Project::around(folder, request.cwd));
    let agent = |place| Candidate {
        kind: Kind::Agent,
        path: path.clone(),
        files: vec![Entry { path: path.clone(), is_link: path.is_symlink() }],
        place,
        proof: Proof::Nothing,
        project: project.clone(),
        may_be_linked: false,
    };
    if let Some(place) = folders.place_of(Kind::Agent, &path).filter(|_| !is_folder) {
        return Ok(vec![agent(Some(place))]);
    }
    let is_skill_file = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(SKILL_FILE));
    let mut enclosing = folder.ancestors().take_while(|it| it.starts_with(&project.typed));
    let enclosing =
        enclosing.find(|it| it.join(SKILL_FILE).is_file() && (!is_folder || *it != project.typed));
    let root = match enclosing {
        _ if is_skill_file && !is_folder => folder,
        Some(skill) => skill,
        None if is_folder => folder,
        None if path.extension().is_some_and(|it| it == "md") => {
            let is_flat_skill =
                folders.place_of(Kind::Skill, &path).is_some_and(|it| !it.rest.contains('/'));
            return Ok(vec![Candidate {
                kind: if is_flat_skill { Kind::Skill } else { Kind::Agent },
                ..agent(None)
            }]);
        }
        None => {
            return Err(Error::new(format!(
                "`{}` is neither part of a skill nor an agent",
                typed.display()
            )));
        }
    };
    let mut walked = walk::walk(root, &project, &request.excluded, true);
    // What is named is linted, even if git ignores it.
    let main = root.join(SKILL_FILE);
    let lacks_main = || main.is_file() && !walked.entries.iter().any(|entry| entry.path == main);
    if root != project.typed && (walked.entries.is_empty() || lacks_main()) {
        walked = walk::walk(root, &project, &super::Excluded::default(), false);
    }
    let mut found = sort_out(root, walked, &project, folders)?;
    if !is_folder {
        found.retain(|candidate| candidate.path == root);
        found.iter_mut().for_each(|candidate| candidate.proof = Proof::Nothing);
    }
    Ok(found)
}

fn sort_out(
    root: &Path,
    walked: Walked,
    project: &Arc<Project>,
    folders: &HostFolders,
) -> Result<Vec<Candidate>> {
    let Walked { entries, followed_links, faults } = walked;
    if let Some((path, reason)) = faults.first() {
        return Err(Error::new(format!(
            "cannot list `{}`: {reason}",
            files::shown(path, &project.typed)
        ))
        .hint(
            "correct its permissions, or add it to `.gitignore` or to `exclude` under `[lint]`",
        ));
    }
    // A folder's own name says what it holds, but a checkout may be called anything.
    let is_checkout = walk::is_project(root) || root.join("skills").is_dir();
    let base = root.parent().filter(|_| !is_checkout).unwrap_or(root);
    let names: Vec<String> = entries
        .iter()
        .map(|it| with_slashes(it.path.strip_prefix(base).unwrap_or(&it.path)))
        .collect();
    let mut discovered = discover(&names);
    let candidate = |kind, path: PathBuf, files: &[usize], proof| Candidate {
        kind,
        place: folders.place_of(kind, &path),
        path,
        files: files.iter().map(|index| entries[*index].clone()).collect(),
        proof,
        project: project.clone(),
        may_be_linked: followed_links,
    };
    let lone =
        |kind, index: usize, proof| candidate(kind, entries[index].path.clone(), &[index], proof);
    let in_skills = discovered.skills.iter().filter(|(folder, _)| !folder.is_empty());
    let mut taken: HashSet<usize> = in_skills.flat_map(|(_, files)| files).copied().collect();
    let mut found = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let (folder, file) = split(name);
        let may_be_item = [".md", ".toml"].iter().any(|end| file.ends_with(end));
        if !may_be_item || is_about_its_folder(file) || taken.contains(&index) {
            continue;
        }
        let agent = lone(Kind::Agent, index, Proof::Nothing);
        if agent.place.is_some() {
            taken.insert(index);
            found.push(agent);
        } else if split(folder).1 == "skills"
            && file.ends_with(".md")
            && !discovered.skills.contains_key("")
        {
            let flat = lone(Kind::Skill, index, Proof::NameAndDescription);
            found.push(if flat.place.is_some() {
                Candidate { proof: Proof::Nothing, ..flat }
            } else {
                flat
            });
        }
    }
    for (folder, files) in &mut discovered.skills {
        files.retain(|index| !folder.is_empty() || !taken.contains(index));
        files.sort_by_key(|index| split(&names[*index]) != (folder, SKILL_FILE));
        let path = entries[files[0]].path.parent().unwrap_or(base).to_owned();
        found.push(candidate(Kind::Skill, path, files, Proof::Nothing));
    }
    for &index in &discovered.miscased {
        let (folder, path) = (split(&names[index]).0, entries[index].path.parent().unwrap_or(base));
        let is_among_skills = path.parent().is_some_and(|it| it.ends_with("skills"));
        let inside =
            |other: &usize| *other != index && names[*other].starts_with(&format!("{folder}/"));
        let first = names.partition_point(|name| name.as_str() < folder);
        let near = (first..names.len()).take_while(|other| names[*other].starts_with(folder));
        let files: Vec<usize> = [index].into_iter().chain(near.filter(inside)).collect();
        let proof = if is_among_skills { Proof::Nothing } else { Proof::NameOfFolder };
        found.push(candidate(Kind::Skill, path.to_owned(), &files, proof));
    }
    for index in discovered.contracts.into_iter().filter(|index| !taken.contains(index)) {
        // Programs keep prompts and notes in folders called `agents` too.
        let folder = split(&names[index]).0;
        let is_plain = split(folder).1 == "agents" && !folder.split('/').any(|part| part == "src");
        let is_sure = names[index].ends_with(".agent.md")
            || (is_plain && !is_about_its_folder(split(&names[index]).1));
        found.push(lone(
            Kind::Agent,
            index,
            if is_sure { Proof::Nothing } else { Proof::Frontmatter },
        ));
    }
    let doubtful = discovered.maybe_contracts.into_iter().filter(|index| !taken.contains(index));
    found.extend(doubtful.map(|index| lone(Kind::Agent, index, Proof::NameAndDescription)));
    Ok(found)
}

/// `README.md` and its like.
fn is_about_its_folder(file: &str) -> bool {
    let stem = file.split('.').next().unwrap_or(file);
    let is_capitals =
        stem.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_' || byte == b'-');
    is_capitals || ["readme", "index", "skill"].iter().any(|word| stem.eq_ignore_ascii_case(word))
}
