//! What a person should know about an item that is installed all the same: what was repaired,
//! what was left out, and what a host will not enforce.

use std::fmt;

use serde::{Serialize, Serializer};

use super::copy_warning::CopyWarning;
use super::gap::Gap;
use super::item::ItemId;
use super::platform::Platform;
use super::requirement::Requirement;
use crate::base::diagnostic::Diagnostic;
use crate::base::rel_path::RelPath;
use crate::base::text::short_list;

/// The host that a warning is about. Code compares the id, and messages show the name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HostRef {
    pub id: String,
    pub name: String,
}

impl From<&Platform> for HostRef {
    fn from(platform: &Platform) -> Self {
        Self { id: platform.id.clone(), name: platform.name.clone() }
    }
}

impl fmt::Display for HostRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// JSON output has each warning as the words of its `Display`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Warning {
    /// A fault in the frontmatter that the installed copies do not have.
    Repaired(Box<Diagnostic>),
    ReservedName {
        host: HostRef,
    },
    NonAsciiName,
    DescriptionShortened {
        host: HostRef,
        length: usize,
        limit: usize,
    },
    /// A skill's own settings file was changed to follow a key of the frontmatter.
    SettingsCompleted(RelPath),
    /// A skill's own settings file contradicts the frontmatter.
    SettingsDisagree(RelPath),
    EmptyPrompt,
    PromptTooLong {
        host: HostRef,
        limit: usize,
    },
    /// An id under a contract's `platforms`.
    UnknownPlatform(String),
    UnknownModel(String),
    /// A key of no contract and no host.
    UnknownKey(String),
    /// A key that goes only to the host which the contract was written for.
    KeyKept {
        host: HostRef,
        key: String,
    },
    KeyRejected {
        host: HostRef,
        key: String,
    },
    /// Tools that only one host knows, which the others do not get.
    ToolsLeftOut,
    Unenforced {
        host: HostRef,
        limit: Limit,
    },
    Copy(CopyWarning),
    /// A `SKILL.md` below a skill's own, by its path in the source.
    NestedSkill(String),
    LfsPointer(String),
    /// A file of the item that was not taken from its source.
    LeftOut {
        path: String,
        why: &'static str,
    },
    /// References to something outside the item that lead nowhere once it is installed.
    BrokenReferences(Vec<String>),
    /// Its new scripts are accepted, but this held item runs them too.
    ScriptsWaitFor(ItemId),
    /// An item that this one requires, and that is not installed.
    Unmet {
        requirement: Requirement,
        is_excluded: bool,
    },
    /// What some hosts cannot do with a rule, a server or a hook.
    Gap {
        hosts: Vec<HostRef>,
        gap: Gap,
    },
    /// A rule's globs that start with `!`.
    ExclusionsIgnored(Vec<String>),
    RuleKeyLeftOut(String),
    /// A remark that is only ever shown. Give it a variant before code needs to tell it apart.
    Message(String),
}

/// A limit on an agent that a host does not keep, and why.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Limit {
    /// The whole tool list, for every agent. `caveat` is the platform file's explanation.
    ToolList { caveat: Option<String> },
    /// A limiting key of another host.
    Key(String),
    /// A denied tool that the host has no name for.
    Denial(String),
    /// The host's nearest tools, which allow more than the contract.
    WiderTools(Vec<String>),
    /// The host was not chosen, so it reads the file written for `owner`, and grants every tool.
    ForeignFile { owner: HostRef },
}

impl From<CopyWarning> for Warning {
    fn from(warning: CopyWarning) -> Self {
        Self::Copy(warning)
    }
}

impl Warning {
    /// Whether one line can stand for both. Free-form remarks, and those on the user's
    /// own edits, are never alike.
    pub fn is_like(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
            && !matches!(self, Self::Message(_) | Self::Copy(_))
    }
}

impl From<String> for Warning {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Repaired(diagnostic) => write!(f, "{diagnostic}; repaired in the installed copies"),
            Self::ReservedName { host } => {
                write!(f, "{host} has a built-in of the same name; `add --as` gives another")
            }
            Self::NonAsciiName => f.write_str(
                "some hosts refuse a name with letters outside a-z; `add --as` gives another",
            ),
            Self::DescriptionShortened { host, length, limit } => write!(
                f,
                "the description has {length} characters and {host} loads none past {limit}, \
                 so it was shortened"
            ),
            Self::SettingsCompleted(path) => {
                write!(f, "`{path}` was changed to agree with the frontmatter")
            }
            Self::SettingsDisagree(path) => write!(
                f,
                "the skill's own `{path}` disagrees with its frontmatter, and was left as it is"
            ),
            Self::EmptyPrompt => f.write_str(
                "the contract has no body, which some hosts refuse, so its description is the prompt",
            ),
            Self::PromptTooLong { host, limit } => write!(
                f,
                "the prompt is past the {limit} characters that {host} documents as its limit"
            ),
            Self::UnknownPlatform(id) => {
                write!(f, "`platforms.{id}` names no platform, and was left out")
            }
            Self::UnknownModel(model) => {
                write!(f, "the model `{model}` is of no known tier, so each host uses its default")
            }
            Self::UnknownKey(key) => write!(
                f,
                "`{key}` is no key of a contract, and was left out; \
                 `platforms.<id>` gives one host a key"
            ),
            Self::KeyKept { host, key } => {
                write!(f, "`{key}` is kept for {host} and left out for other hosts")
            }
            Self::KeyRejected { host, key } => {
                write!(f, "{host} rejects an agent with the key `{key}`, so it was left out")
            }
            Self::ToolsLeftOut => f.write_str(
                "tools that only one host knows are left out for the others, \
                 which narrows the agent there",
            ),
            Self::Unenforced { host, limit } => limit.explain(host, f),
            Self::Copy(warning) => warning.fmt(f),
            Self::NestedSkill(path) => write!(
                f,
                "`{path}` is installed as this skill's content, \
                 and some hosts load it as a skill of its own"
            ),
            Self::LfsPointer(path) => write!(f, "`{path}` is a Git LFS pointer, not the file itself"),
            Self::LeftOut { path, why } => write!(f, "`{path}` {why}, and was left out"),
            Self::BrokenReferences(references) => {
                let references = short_list(references, 3);
                write!(f, "broken references, to what is not installed: {references}")
            }
            Self::ScriptsWaitFor(id) => {
                write!(f, "its scripts stay as they were while {id}, which uses them too, is held")
            }
            Self::Unmet { requirement, is_excluded } => {
                let why =
                    if *is_excluded { "the manifest excludes" } else { "its source does not have" };
                write!(f, "it needs {requirement}, which {why}")
            }
            Self::Gap { hosts, gap } => {
                let names: Vec<&str> = hosts.iter().map(|host| host.name.as_str()).collect();
                match names.split_last() {
                    Some((last, rest)) if !rest.is_empty() => write!(f, "in {} and {last}, {gap}", rest.join(", ")),
                    _ => write!(f, "in {}, {gap}", names.concat()),
                }
            }
            Self::ExclusionsIgnored(globs) => {
                write!(f, "no host obeys `!` in a glob, so the rule also applies to {}", short_list(globs, 3))
            }
            Self::RuleKeyLeftOut(key) => write!(f, "`{key}` is no key of a rule, and was left out"),
            Self::Message(message) => f.write_str(message),
        }
    }
}

impl Limit {
    fn explain(&self, host: &HostRef, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ToolList { caveat: Some(caveat) } => write!(f, "{host} {caveat}"),
            Self::ToolList { caveat: None } => {
                write!(f, "{host} has no tool list, so the limit is not enforced there")
            }
            Self::Key(key) => {
                write!(f, "{host} has no `{key}`, so that limit is not enforced there")
            }
            Self::Denial(tool) => {
                write!(f, "{host} cannot be told to deny `{tool}`, so that is not enforced there")
            }
            Self::WiderTools(tools) => write!(
                f,
                "in {host}, {} allows more than the contract does, so that part is not enforced there",
                short_list(tools, 6)
            ),
            Self::ForeignFile { owner } => write!(
                f,
                "{host} also reads {owner}'s agents, and the tool list is not enforced there; \
                 if you use it, run `skillfoundry init --platform {}`",
                host.id
            ),
        }
    }
}

impl Serialize for Warning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
