//! The schema of `platforms/<id>.toml`: all that we know of one host.
//!
//! Project paths are relative to the project. User paths start with `~/`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::hand_written::HandWritten;
use super::headless::Headless;
use super::hook_protocol::HookProtocol;
use super::item::Kind;
use super::plugin_layout::PluginLayout;
use super::rule_routes::{Route, RuleRoutes};
pub use super::settings_file::SettingsFile;
use super::slot::Slot;
use super::tools::{Abilities, Ability};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Platform {
    #[serde(skip)]
    pub id: String,
    /// Whether it is one of ours, perhaps overridden, and not one that a project added.
    #[serde(skip)]
    pub is_built_in: bool,
    pub name: String,
    pub aliases: Vec<String>,
    /// Whether `--platform all` means it too. If not, it is chosen by name or by detection.
    #[serde(default = "yes")]
    pub in_all: bool,
    /// What the user must do in the host before it loads a project's files.
    pub trust: Option<String>,
    /// What to type to use a skill, with `{name}`.
    pub invoke: Option<String>,
    pub detect: Detect,
    pub home: Option<Home>,
    /// How `forge` runs it.
    pub headless: Option<Headless>,
    pub skills: Option<Skills>,
    pub agents: Option<Agents>,
    pub switches: Vec<Switch>,
    pub instructions: Option<Instructions>,
    pub rules: RuleRoutes,
    /// Where hooks go.
    pub hooks: Vec<SettingsFile>,
    pub hook_protocol: HookProtocol,
    /// Where MCP servers go.
    pub mcp: Vec<SettingsFile>,
    pub plugin: Option<PluginLayout>,
    pub hand_written: HandWritten,
    /// From project files that look meant for this host, and that it never loads, to the remedy.
    /// Each is a folder, `/*` and an ending.
    pub dead_files: BTreeMap<Slot, String>,
}

/// An id names one platform, whatever an override makes of it.
impl PartialEq for Platform {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

fn yes() -> bool {
    true
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Detect {
    pub paths: Vec<String>,
    pub programs: Vec<String>,
}

/// A variable that, when set, stands in for the start of the host's user paths.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Home {
    pub variable: String,
    pub replaces: String,
    /// Files beside that folder which move into the new one.
    #[serde(default)]
    pub gathers: Vec<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Skills {
    pub project: Option<String>,
    pub user: Option<String>,
    pub loading: Loading,
    /// In characters. A skill with a longer one is not loaded.
    pub max_description: Option<usize>,
    /// Characters of names and descriptions that the model is shown in all.
    pub listing_budget: Option<usize>,
    /// Characters of one description that the model is shown.
    pub listed_description: Option<usize>,
    /// Text in a body that this host replaces with the user's arguments or a path.
    pub placeholders: Vec<String>,
    /// Files that follow from a skill, by a name of their own.
    pub extras: BTreeMap<String, Extra>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Extra {
    /// Made for a skill that sets any of these keys.
    pub when: Vec<String>,
    pub template: String,
    /// A path within the skill's folder. Otherwise `project` and `user` give it, with `{name}`.
    pub inside: Option<String>,
    pub project: Option<String>,
    pub user: Option<String>,
}

/// The entry in a person's own settings that turns one item off, in one project.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Switch {
    pub kind: Kind,
    /// A project path or a user path.
    pub file: String,
    /// A JSON pointer, with `{name}`. One that ends in `/-` means an element of a list.
    pub pointer: String,
    /// Its strings may hold `{name}`, and `{copy}` for the full path of a copy.
    pub value: Value,
}

/// How a host finds and judges items of one kind.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Loading {
    /// Every project and user folder that it reads. Within a scope, the first wins a name.
    pub reads: Vec<String>,
    pub same_name: SameName,
    /// Names that the host has built in.
    pub reserved: Vec<String>,
    /// Lint rules whose fault stops the host from loading the item.
    pub rejects: Vec<String>,
    /// Lint rules whose fault makes the host misread the item.
    pub garbles: Vec<String>,
}

/// What happens when the project and the user have an item of one name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SameName {
    #[default]
    ProjectWins,
    UserWins,
    /// The project's and the user's are both listed.
    BothScopes,
    /// Every copy in every folder is listed.
    EveryCopy,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Agents {
    pub project: Option<String>,
    pub user: Option<String>,
    pub loading: Loading,
    /// Follows the name in the file's name.
    pub suffix: String,
    pub template: String,
    pub format: Format,
    /// In TOML, the key that holds the body.
    pub body_key: Option<String>,
    /// In characters.
    pub max_body: Option<usize>,
    /// Whether the host's own agent files are valid contracts.
    pub writes_contracts: bool,
    /// Keys that the host accepts beyond `name`, `description`, `tools` and `model`.
    pub keys: Vec<String>,
    /// Whether any other key makes the host reject the file.
    pub rejects_unknown_keys: bool,
    /// Of `keys`, those that limit the agent in a way that other hosts cannot be told.
    pub limiting_keys: Vec<String>,
    /// The key that lists tools to deny.
    pub deny_key: Option<String>,
    /// Keys and values that make an agent read-only.
    pub read_only_when: BTreeMap<String, Value>,
    /// The host's tool names for each ability. Empty if it has no tool list.
    pub tools: BTreeMap<Ability, Vec<String>>,
    /// Further names that the host's own files use.
    pub tool_aliases: BTreeMap<String, Vec<Ability>>,
    /// What to list for an agent with no tools, if an empty list would grant them all.
    pub no_tools: Vec<String>,
    /// Whether a name that it does not know makes the host grant every tool.
    pub unknown_tool_grants_all: bool,
    /// Why a tool list may not hold in this host.
    pub tools_caveat: Option<String>,
    /// The host's stable alias for each tier that has one.
    pub models: BTreeMap<String, String>,
    /// The tier of any model whose name holds one of these words.
    pub model_words: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// Markdown with YAML frontmatter.
    #[default]
    Yaml,
    /// Markdown with `key: value` lines that are taken as they stand.
    Lines,
    /// Text with no frontmatter.
    Plain,
    Toml,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Instructions {
    pub file: String,
    /// A file that the host reads only while `file` is absent.
    pub hides: Option<String>,
    /// The line that pulls in another file, with `{file}`.
    pub import: Option<String>,
    /// Further files whose presence stops the host from reading `hides`.
    #[serde(default)]
    pub also_hidden_by: Vec<String>,
    /// Other hosts' instruction files that it always reads too.
    #[serde(default)]
    pub also_reads: Vec<String>,
}

impl Instructions {
    /// Whether the host reads a file in some project.
    pub fn may_read(&self, file: &str) -> bool {
        [&self.file].into_iter().chain(&self.hides).chain(&self.also_reads).any(|it| it == file)
    }

    /// Whether `text`, as the host's own file, has a line that makes it read `file` too.
    pub fn imports(&self, text: &str, file: &str) -> bool {
        let Some(line) = &self.import else { return false };
        let spellings =
            [line.replace("{file}", file), line.replace("{file}", &format!("./{file}"))];
        text.lines().any(|found| spellings.iter().any(|import| found.trim() == import))
    }
}

/// Whether files go into a project or under the user's home.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Project,
    Global,
}

impl Scope {
    pub fn is_global(self) -> bool {
        self == Self::Global
    }

    pub fn route(self, route: &Route) -> Option<&Slot> {
        if self.is_global() { route.user.as_ref() } else { route.project.as_ref() }
    }

    pub fn pick<'a>(
        self,
        project: &'a Option<String>,
        user: &'a Option<String>,
    ) -> Option<&'a str> {
        match self {
            Self::Project => project.as_deref(),
            Self::Global => user.as_deref(),
        }
    }
}

impl Platform {
    /// The folder that we write items of this kind to.
    pub fn folder(&self, kind: Kind, scope: Scope) -> Option<&str> {
        match kind {
            Kind::Skill => self.skills.as_ref().and_then(|it| scope.pick(&it.project, &it.user)),
            Kind::Agent => self.agents.as_ref().and_then(|it| scope.pick(&it.project, &it.user)),
            Kind::Rule | Kind::Hook | Kind::Mcp | Kind::Files => None,
        }
    }

    pub fn loading(&self, kind: Kind) -> Option<&Loading> {
        match kind {
            Kind::Skill => self.skills.as_ref().map(|skills| &skills.loading),
            Kind::Agent => self.agents.as_ref().map(|agents| &agents.loading),
            Kind::Rule | Kind::Hook | Kind::Mcp | Kind::Files => None,
        }
    }

    /// Claude's name for one of this host's hook events, in any letter case.
    pub fn claude_event(&self, name: &str) -> Option<&str> {
        let mut events = self.hook_protocol.events.iter();
        let found = events.find(|(claude, event)| {
            event.name.as_ref().unwrap_or(claude).eq_ignore_ascii_case(name)
        });
        found.map(|(claude, _)| claude).or(self.hand_written.events.get(name)).map(String::as_str)
    }

    /// The folders that hold its copies and the files generated from them, as its platform file
    /// spells them.
    pub fn item_folders(&self, scope: Scope) -> impl Iterator<Item = &str> {
        let folders = Kind::ALL.into_iter().filter_map(move |kind| self.folder(kind, scope));
        let extras = self.skills.iter().flat_map(|skills| skills.extras.values());
        let extras = extras.filter_map(move |extra| {
            Some(scope.pick(&extra.project, &extra.user)?.split_once("/{name}")?.0)
        });
        folders.chain(extras)
    }

    /// Every folder and shared file that we may write for this host, as its platform file spells it.
    pub fn written_paths(&self, scope: Scope) -> impl Iterator<Item = &str> {
        let settings = self.hooks.iter().chain(&self.mcp);
        let settings = settings.filter_map(move |file| scope.pick(&file.project, &file.user));
        let instructions = if scope.is_global() { None } else { self.instructions.as_ref() };
        let instructions = instructions.map(|it| it.file.as_str());
        let rules = self.rules.routes.iter().filter_map(move |route| {
            let listing = route.listed_in.as_ref().map(|listing| &listing.slot);
            Some([scope.route(route)?].into_iter().chain(listing).map(Slot::location))
        });
        self.item_folders(scope).chain(settings).chain(instructions).chain(rules.flatten())
    }
}

impl Agents {
    /// What one of this host's tool names allows, if the host knows it.
    pub fn abilities_of(&self, tool: &str) -> Option<Abilities> {
        let alias = self.tool_aliases.get(tool);
        let mut abilities: Abilities = alias.into_iter().flatten().copied().collect();
        for (ability, names) in &self.tools {
            if names.iter().any(|name| name == tool) {
                abilities.insert(*ability);
            }
        }
        (alias.is_some() || !abilities.is_empty()).then_some(abilities)
    }

    /// This host's tool names for some abilities.
    pub fn names_for(&self, abilities: &Abilities) -> Vec<String> {
        abilities.iter().filter_map(|ability| self.tools.get(ability)).flatten().cloned().collect()
    }

    /// The tier of one of this host's models, by a word in its name.
    pub fn tier_of(&self, model: &str) -> Option<&str> {
        let model = model.to_lowercase();
        let mut words = model.split(|c: char| !c.is_alphanumeric());
        words.find_map(|word| self.model_words.get(word)).map(String::as_str)
    }

    /// Whether a contract may set this key for this host, under `platforms.<id>`.
    pub fn accepts_key(&self, key: &str) -> bool {
        match key {
            "name" => false,
            "description" | "model" => true,
            "tools" if !self.tools.is_empty() => true,
            _ => !self.rejects_unknown_keys || self.keys.iter().any(|known| known == key),
        }
    }
}
