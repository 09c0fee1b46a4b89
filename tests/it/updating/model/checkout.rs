//! What is in a checkout, read from its files and from git.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::steps::Item;
use crate::support::Sandbox;

pub(super) struct Host {
    pub id: &'static str,
    skills: &'static str,
    agent: &'static str,
    /// The files that may hold the rule. It is in one of them.
    rule: &'static [&'static str],
    /// The file of its servers.
    pub servers: &'static str,
    /// The folders that git tracks or ignores together.
    pub folders: &'static [&'static str],
}

pub(super) const HOSTS: [Host; 3] = [
    Host {
        id: "claude",
        skills: ".claude/skills",
        agent: ".claude/agents/a.md",
        rule: &[".claude/rules/skillfoundry/r.md"],
        servers: ".mcp.json",
        folders: &[".claude", ".mcp.json"],
    },
    Host {
        id: "codex",
        skills: ".agents/skills",
        agent: ".codex/agents/a.toml",
        rule: &["AGENTS.md", ".codex/config.toml"],
        servers: ".codex/config.toml",
        folders: &[".agents", ".codex"],
    },
    Host {
        id: "gemini",
        skills: ".agents/skills",
        agent: ".gemini/agents/a.md",
        rule: &[".gemini/rules/r.md"],
        servers: ".gemini/settings.json",
        folders: &[".gemini"],
    },
];

const HOOK: &str = ".skillfoundry/files/_hooks/h/hook.json";

pub(super) type Lines = BTreeSet<String>;

/// The unique lines in a text, in order. They are found inside JSON strings too.
pub(super) fn lines_in(text: &str) -> Vec<String> {
    static LINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(User|Upstream) [0-9]+ says so\.").unwrap());
    LINE.find_iter(text).map(|found| found.as_str().to_owned()).collect()
}

/// The unique lines of each file at or below a path. Links within it are not followed.
pub(super) fn read_lines(path: &Path) -> BTreeMap<PathBuf, Vec<String>> {
    let Ok(real) = path.canonicalize() else { return BTreeMap::new() };
    let entries = walkdir::WalkDir::new(real).into_iter();
    let entries = entries.filter_entry(|entry| entry.file_name() != ".git").flatten();
    let files =
        entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
    files.map(|file| (file.clone(), lines_in(&fs::read_to_string(file).unwrap()))).collect()
}

pub(super) fn all_lines(path: &Path) -> Lines {
    read_lines(path).into_values().flatten().collect()
}

#[derive(Clone, Copy)]
pub(super) struct Checkout<'a> {
    pub sandbox: &'a Sandbox,
    /// Relative to the project.
    pub folder: &'a str,
}

impl Checkout<'_> {
    pub(super) fn path(&self, path: &str) -> PathBuf {
        self.sandbox.path(self.folder).join(path).components().collect()
    }

    pub(super) fn has_host(&self, host: &Host) -> bool {
        fs::read_to_string(self.path("skillfoundry.toml"))
            .unwrap()
            .contains(&format!("\"{}\"", host.id))
    }

    /// The copies that the chosen hosts load.
    pub(super) fn copies(&self, item: Item) -> Vec<PathBuf> {
        let mut copies = BTreeSet::new();
        for host in HOSTS.iter().filter(|host| self.has_host(host)) {
            match item {
                Item::Agent => copies.extend([self.path(host.agent)]),
                Item::Rule => {
                    // Codex leaves `AGENTS.md` to Claude, which reads it too.
                    let is_beside_claude = self.has_host(&HOSTS[0]);
                    let file = self
                        .path(host.rule[if is_beside_claude { host.rule.len() - 1 } else { 0 }]);
                    if !all_lines(&file).is_empty() {
                        copies.insert(file);
                    }
                }
                Item::Hook => copies.extend([self.path(HOOK)]),
                Item::Skill => {
                    let entries = fs::read_dir(self.path(host.skills)).into_iter().flatten();
                    copies.extend(entries.map(|entry| entry.unwrap().path()));
                }
            }
        }
        copies.into_iter().filter(|copy| main_file(copy).is_file()).collect()
    }

    /// How many copies of an item the chosen hosts need.
    pub(super) fn copies_needed(&self, item: Item) -> usize {
        let hosts = HOSTS.iter().filter(|host| self.has_host(host));
        let places = hosts.map(|host| match item {
            Item::Skill => host.skills,
            Item::Agent | Item::Rule => host.id,
            Item::Hook => HOOK,
        });
        places.collect::<BTreeSet<_>>().len()
    }

    /// The lines in any host's folder, chosen or not.
    pub(super) fn lines_in_hosts(&self) -> Lines {
        let folders = HOSTS.iter().flat_map(|host| host.folders).chain(&["AGENTS.md", HOOK]);
        folders.flat_map(|folder| all_lines(&self.path(folder))).collect()
    }

    /// The files that `git add -A` would commit.
    pub(super) fn committable(&self) -> BTreeSet<PathBuf> {
        let listed =
            self.sandbox.git(&format!("-C {} ls-files -co --exclude-standard", self.folder));
        let paths = listed.lines().map(|path| self.path(path));
        paths
            .filter(|path| path.canonicalize().is_ok_and(|real| real == *path) && path.is_file())
            .collect()
    }
}

pub(super) fn main_file(copy: &Path) -> PathBuf {
    if copy.extension().is_some() { copy.to_owned() } else { copy.join("SKILL.md") }
}
