//! Which of a source's files make up skills, and which may be contracts. No I/O.

use std::collections::{BTreeMap, HashSet};

use crate::model::frontmatter;
use crate::model::item::SKILL_FILE;

/// Files are given by their index in the list that was searched.
#[derive(Debug, Default)]
pub struct Discovered {
    /// From each skill's folder (empty for the root) to its files.
    pub skills: BTreeMap<String, Vec<usize>>,
    /// Markdown files whose place or name says that they are contracts.
    pub contracts: Vec<usize>,
    /// Markdown files that are contracts if [`reads_like_contract`] says so.
    pub maybe_contracts: Vec<usize>,
    /// A `SKILL.md` in the wrong letter case, which no host loads.
    pub miscased: Vec<usize>,
}

/// Folders whose Markdown also has a name and a description, but is something else.
const NOT_AGENTS: [&str; 13] = [
    "ISSUE_TEMPLATE",
    "commands",
    "docs",
    "examples",
    "fixtures",
    "instructions",
    "memory",
    "output-styles",
    "prompts",
    "references",
    "rules",
    "skills",
    "templates",
];

const NOT_CONTRACTS: [&str; 7] = [
    "AGENTS.md",
    "CHANGELOG.md",
    "CLAUDE.md",
    "CONTRIBUTING.md",
    "GEMINI.md",
    "LICENSE.md",
    "README.md",
];

/// `paths` are relative to the source's root, with forward slashes.
///
/// A `SKILL.md` inside a skill's folder is that skill's content. Under a root `SKILL.md`, each is
/// a skill of its own, which the root one leaves out.
pub fn discover(paths: &[impl AsRef<str>]) -> Discovered {
    let folders: HashSet<&str> = (paths.iter().map(|path| split(path.as_ref())))
        .filter_map(|(folder, name)| (name == SKILL_FILE).then_some(folder))
        .collect();
    let mut found = Discovered::default();
    for (index, path) in paths.iter().map(AsRef::as_ref).enumerate() {
        let ancestors = path.match_indices('/').map(|(end, _)| &path[..end]);
        let (folder, name) = split(path);
        if let Some(skill) = ancestors.chain([""]).find(|folder| folders.contains(folder)) {
            match found.skills.get_mut(skill) {
                Some(files) => files.push(index),
                None => drop(found.skills.insert(skill.to_owned(), vec![index])),
            }
        } else if name.eq_ignore_ascii_case(SKILL_FILE) {
            found.miscased.push(index);
        } else if name.ends_with(".md")
            && !NOT_CONTRACTS.iter().any(|other| other.eq_ignore_ascii_case(name))
        {
            // The folder nearest to the file decides.
            match folder.rsplit('/').find(|part| *part == "agents" || NOT_AGENTS.contains(part)) {
                _ if name.ends_with(".agent.md") => found.contracts.push(index),
                Some("agents") if !folder.starts_with("docs/") => found.contracts.push(index),
                Some("agents") | None => found.maybe_contracts.push(index),
                Some(_) => {}
            }
        }
    }
    found
}

/// Whether the frontmatter has both a `name` and a `description`, valid or not.
pub fn reads_like_contract(text: &str) -> bool {
    frontmatter::locate(text).is_ok_and(|layout| {
        let entries = frontmatter::entries(text, layout.header());
        ["name", "description"].iter().all(|key| entries.iter().any(|entry| entry.key == *key))
    })
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
