//! Which files may be items, judged by their paths and the source's manifests. No I/O.
//!
//! Sources, `lint`, the library and `adopt` all find items here.

mod configuration;
pub(crate) mod proof;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};

use super::folder_names::{self, is_item_folder};
use super::plugin::{Component, Plugin};
use crate::base::rel_path::{below, split};
use crate::model::item::{Kind, SKILL_FILE};
use proof::Proof;

/// Files that may be an item. Files are given by their index in the list that was searched.
#[derive(Debug, Clone)]
pub(crate) struct Found {
    pub kind: Kind,
    pub shape: Shape,
    /// The skill's folder, which is empty at the top, or the item's one file.
    pub path: String,
    /// The name that its path gives it.
    pub stem: String,
    pub main: usize,
    pub files: Vec<usize>,
    pub proof: Proof,
    pub rank: Rank,
    /// The plugins that it belongs to, by index.
    pub plugins: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Folder,
    File,
    /// A file of MCP servers, each of which is an item.
    Entries,
    /// One server of such a file. Its path is the file's, and then its name.
    Entry,
    /// A slash command, which becomes a skill.
    Command,
    /// A folder with a `SKILL.md` in the wrong letter case, which no host loads.
    Miscased,
    /// `skills/NAME.md`, which no host loads.
    Flat,
}

/// How good an item's claim is to be offered, the best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    /// A manifest declares it, or it lies in a conventional folder.
    Declared,
    Searched,
    /// Its plugin lists such items, and leaves this one out.
    Unlisted,
    /// A manifest declares it, and it lies in a folder such as `.claude`.
    DeclaredInHostFolder,
    InHostFolder,
    /// A test, a fixture, an example, a template or a translation.
    SetAside,
}

impl Found {
    /// Whether it is an agent that hosts load without frontmatter, as they do in a plugin.
    pub(crate) fn may_be_bare(&self) -> bool {
        self.kind == Kind::Agent
            && self.shape == Shape::File
            && self.proof == Proof::Nothing
            && !self.plugins.is_empty()
    }
}

/// `paths` are relative to the folder that is searched, with forward slashes. `top_name` is that
/// folder's own name, or else empty.
///
/// A `SKILL.md` inside a skill's folder is that skill's content. Only a skill at the top of the
/// source or of a plugin can have other items below it.
pub(crate) fn discover(paths: &[&str], plugins: &[Plugin], top_name: &str) -> Vec<Found> {
    let search = Search::new(paths, plugins, top_name);
    let mut found = Vec::new();
    let mut skills: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, path) in paths.iter().enumerate() {
        let skill = search.skill_around(path);
        if let Some(skill) = skill {
            skills.entry(skill).or_default().push(index);
        }
        if skill.is_none_or(|skill| search.roots.contains(skill)) {
            let configuration = search.configuration(index, path, skill.is_some());
            if configuration.is_empty() {
                found.extend(search.single_file(index, path, skill.is_some()));
            }
            found.extend(configuration);
        }
    }
    for (folder, files) in skills {
        let is_main = |index: &&usize| split(paths[**index]) == (folder, SKILL_FILE);
        let Some(&main) = files.iter().find(is_main) else { continue };
        let skill = search.found(Kind::Skill, Shape::Folder, folder, main, Proof::Nothing);
        found.push(Found { files, ..skill });
    }
    found
}

/// What a file that a user names is, and the name that its path gives it. `None` if it is no
/// kind of item.
pub(crate) fn identify_file(path: &str) -> Option<(Kind, Shape, String)> {
    let (folder, file) = split(path);
    let in_commands = path.rsplit_once("commands/").map(|(_, rest)| rest);
    let in_rules = format!("/{path}").rsplit_once("/rules/").map(|(_, rest)| rest.to_owned());
    match (extension(file), in_commands) {
        ("json", _) if matches!(file, ".mcp.json" | "mcp.json") => {
            Some((Kind::Mcp, Shape::Entries, String::new()))
        }
        ("json", _) if split(folder).1 == "hooks" => {
            Some((Kind::Hook, Shape::File, file_stem(file).to_owned()))
        }
        ("md" | "toml", Some(rest)) => Some((Kind::Skill, Shape::Command, command_stem(rest))),
        ("md", _)
            if file.ends_with(".prompt.md") || ["prompts", "skills"].contains(&split(folder).1) =>
        {
            Some((Kind::Skill, Shape::Command, command_stem(file)))
        }
        ("md" | "mdc", _)
            if in_rules.is_some()
                || extension(file) == "mdc"
                || file.ends_with(".instructions.md") =>
        {
            Some((Kind::Rule, Shape::File, rule_stem(in_rules.as_deref().unwrap_or(file))))
        }
        ("md", _) => Some((Kind::Agent, Shape::File, file_stem(file).to_owned())),
        _ => None,
    }
}

/// `review` for `review.md`, `review.agent.md`, `review.prompt.md` and `review.toml`.
pub(crate) fn file_stem(file: &str) -> &str {
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    stem.trim_end_matches(".agent").trim_end_matches(".prompt")
}

/// The name that a file in a host's folder gives its item. `None` if no host takes it for one.
pub(crate) fn stem_in_host_folder(file: &str) -> Option<&str> {
    (matches!(extension(file), "md" | "toml") && !is_about_its_folder(file))
        .then(|| file_stem(file))
}

/// `git-release` for `git/release.md`.
fn command_stem(path: &str) -> String {
    file_stem(path).replace('/', "-")
}

fn extension(file: &str) -> &str {
    file.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// `README.md` and its like.
pub(crate) fn is_about_its_folder(file: &str) -> bool {
    const STEMS: [&str; 9] = [
        "agents",
        "changelog",
        "claude",
        "contributing",
        "gemini",
        "index",
        "license",
        "readme",
        "skill",
    ];
    let stem = file.split('.').next().unwrap_or(file);
    let is_capitals = stem.bytes().any(|byte| byte.is_ascii_uppercase())
        && !stem.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_usual = STEMS.iter().any(|usual| stem.eq_ignore_ascii_case(usual));
    (is_capitals && is_usual) || stem.to_ascii_lowercase().starts_with("readme")
}

struct Search<'a> {
    plugins: &'a [Plugin],
    top_name: &'a str,
    skill_folders: HashSet<&'a str>,
    /// The top, and each plugin's folder.
    roots: HashSet<&'a str>,
}

impl<'a> Search<'a> {
    fn new(paths: &[&'a str], plugins: &'a [Plugin], top_name: &'a str) -> Self {
        let mains = paths.iter().map(|path| split(path)).filter(|(_, file)| *file == SKILL_FILE);
        Self {
            plugins,
            top_name,
            skill_folders: mains.map(|(folder, _)| folder).collect(),
            roots: plugins.iter().filter_map(Plugin::root).chain([""]).collect(),
        }
    }

    /// The outermost skill that holds a file, where a root counts only if no other does.
    fn skill_around<'p>(&self, path: &'p str) -> Option<&'p str> {
        let mut root_skill = self.skill_folders.contains("").then_some("");
        for folder in path.match_indices('/').map(|(end, _)| &path[..end]) {
            if self.skill_folders.contains(folder) {
                if !self.roots.contains(folder) {
                    return Some(folder);
                }
                root_skill = Some(folder);
            }
        }
        root_skill
    }

    /// A path as the names of its folders are judged: `--path agents` still leads to agents.
    fn with_top(&self, path: &str) -> String {
        if is_item_folder(self.top_name) {
            format!("{}/{path}", self.top_name)
        } else {
            path.to_owned()
        }
    }

    /// The item that one file may be. Within a skill, that takes more evidence.
    fn single_file(&self, index: usize, path: &str, is_in_skill: bool) -> Option<Found> {
        let (folder, file) = split(path);
        if !matches!(extension(file), "md" | "toml" | "MD") || file == SKILL_FILE {
            return None;
        }
        let full = self.with_top(path);
        let parent = split(&full).0;
        if file.eq_ignore_ascii_case(SKILL_FILE) && !is_in_skill {
            let is_among_skills = split(split(parent).0).1 == "skills";
            let proof = if is_among_skills { Proof::Nothing } else { Proof::NameOfFolder };
            return Some(self.found(Kind::Skill, Shape::Miscased, folder, index, proof));
        }
        if is_about_its_folder(file) {
            return None;
        }
        if let Some(stem) = self.command_stem(path, is_in_skill) {
            let command = self.found(Kind::Skill, Shape::Command, path, index, Proof::Nothing);
            return Some(Found { stem, ..command });
        }
        if extension(file) != "md" {
            return None;
        }
        if split(parent).1 == "skills" && !is_in_skill {
            let proof = Proof::NameAndDescription;
            return Some(self.found(Kind::Skill, Shape::Flat, path, index, proof));
        }
        let proof = self.agent_proof(path, is_in_skill)?;
        let mut agent = self.found(Kind::Agent, Shape::File, path, index, proof);
        if proof == Proof::LooseAgent && folder_names::holds_no_agents(folder) {
            agent.rank = Rank::SetAside;
        }
        Some(agent)
    }

    fn command_stem(&self, path: &str, is_in_skill: bool) -> Option<String> {
        for plugin in self.plugins {
            if let Some(rest) =
                plugin.listed_paths(Component::Commands).find_map(|it| below(it, path))
            {
                return Some(command_stem(if rest.is_empty() { split(path).1 } else { rest }));
            }
        }
        let is_declared = self.plugins.iter().any(|it| it.declares(Component::Commands, path));
        if is_in_skill && !is_declared {
            return None;
        }
        if path.ends_with(".prompt.md") {
            return Some(command_stem(split(path).1));
        }
        let full = self.with_top(path);
        let (owner, rest) = full.split_once("commands/")?;
        let owner = if owner.is_empty() { owner } else { owner.strip_suffix('/')? };
        // Programs keep their own commands, and the pages about them, in such folders too.
        let is_for_hosts = self.roots.contains(owner) || split(owner).1.starts_with('.');
        is_for_hosts.then(|| command_stem(rest))
    }

    fn agent_proof(&self, path: &str, is_in_skill: bool) -> Option<Proof> {
        let full = self.with_top(path);
        let (folder, file) = split(&full);
        let (owner, parent) = split(folder);
        let mut listed = self.plugins.iter().flat_map(|it| it.listed_paths(Component::Agents));
        let is_listed = listed.any(|listed| below(listed, path).is_some());
        let is_conventional =
            parent == "agents" && (self.roots.contains(owner) || split(owner).1.starts_with('.'));
        if is_in_skill {
            (is_conventional || is_listed).then_some(Proof::NameAndDescription)
        } else if file.ends_with(".agent.md")
            || (is_conventional && !file.contains(char::is_uppercase))
        {
            Some(Proof::Nothing)
        } else if parent == "agents" || is_listed {
            Some(Proof::Frontmatter)
        } else if folder.split('/').any(|part| part == "agents") {
            Some(Proof::NameAndDescription)
        } else {
            Some(Proof::LooseAgent)
        }
    }

    fn found(&self, kind: Kind, shape: Shape, path: &str, main: usize, proof: Proof) -> Found {
        let is_folder = matches!(shape, Shape::Folder | Shape::Miscased);
        let stem = match split(path).1 {
            "" => self.top_name,
            name if is_folder => name,
            file => file_stem(file),
        };
        let component = match (kind, shape) {
            (_, Shape::Command) => Component::Commands,
            (Kind::Agent, _) => Component::Agents,
            (Kind::Rule, _) => Component::Rules,
            (Kind::Mcp, _) => Component::McpServers,
            (Kind::Hook, _) => Component::Hooks,
            _ => Component::Skills,
        };
        let (rank, plugins) = self.rank(component, path);
        let path = path.to_owned();
        Found {
            kind,
            shape,
            path,
            stem: stem.to_owned(),
            main,
            files: vec![main],
            proof,
            rank,
            plugins,
        }
    }

    /// An item's rank, and the plugins that it belongs to.
    fn rank(&self, component: Component, path: &str) -> (Rank, Vec<usize>) {
        let indexed = || self.plugins.iter().enumerate();
        let declaring = indexed().filter(|(_, plugin)| plugin.declares(component, path));
        let declaring: Vec<usize> = declaring.map(|(index, _)| index).collect();
        let around =
            indexed().filter(|(_, it)| it.root().is_some_and(|it| below(it, path).is_some()));
        let innermost = around.max_by_key(|(_, plugin)| plugin.root().map(str::len));

        // A manifest vouches for the folders that it names, whatever they are called.
        let listed =
            declaring.iter().flat_map(|index| self.plugins[*index].listed_paths(component));
        let vouched = listed.chain(innermost.and_then(|(_, plugin)| plugin.root()));
        let rest = vouched.filter_map(|folder| below(folder, path)).min_by_key(|rest| rest.len());
        let rest = rest.unwrap_or(path);
        let is_in_list = declaring.iter().any(|index| {
            self.plugins[*index].listed_paths(component).any(|it| below(it, path) == Some(rest))
        });
        let rest = if is_in_list { format!("skills/{rest}") } else { self.with_top(rest) };
        let is_set_aside = folder_names::is_item_set_aside(&rest);
        let own_folder = path.strip_prefix(".skillfoundry/").unwrap_or(path);
        let is_conventional = below(component.key(), &self.with_top(own_folder)).is_some();
        if is_set_aside && own_folder == path {
            return (Rank::SetAside, Vec::new());
        }
        if folder_names::is_in_host_folder(&self.with_top(path)) {
            let rank =
                if declaring.is_empty() { Rank::InHostFolder } else { Rank::DeclaredInHostFolder };
            return (rank, declaring);
        }
        match innermost {
            _ if !declaring.is_empty() => (Rank::Declared, declaring),
            Some((_, plugin)) if self.lists_elsewhere(plugin, component, path) => {
                (Rank::Unlisted, Vec::new())
            }
            Some((index, plugin)) if !plugin.is_exclusive => (Rank::Searched, vec![index]),
            _ if is_conventional || path.is_empty() => (Rank::Declared, Vec::new()),
            _ => (Rank::Searched, Vec::new()),
        }
    }

    /// Whether a plugin says where its items of one sort are. A list for a host's own mirror does
    /// not, and nor can a list leave out the skill that the plugin's root is.
    fn lists_elsewhere(&self, plugin: &Plugin, component: Component, path: &str) -> bool {
        !self.roots.contains(path)
            && plugin.listed_paths(component).any(|it| !folder_names::is_in_host_folder(it))
    }
}

/// `web-react` for `web/react.md`, which is a path below a folder of rules.
fn rule_stem(path: &str) -> String {
    let stem = file_stem(path.trim_start_matches("skillfoundry/"));
    stem.trim_end_matches(".instructions").replace('/', "-")
}
