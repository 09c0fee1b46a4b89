//! What choosing an item needs of its main file. The memo keeps it between runs.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::discover::proof::{self, Proof};
use super::discover::{Found, Shape};
use crate::base::content::Blob;
use crate::base::diagnostic::Diagnostic;
use crate::model::agent::Agent;
use crate::model::command;
use crate::model::document::{self, Document, Parsed};
use crate::model::hook::Hook;
use crate::model::item::Kind;
use crate::model::name::Name;
use crate::model::requirement::{self, Requirement};
use crate::model::rule::Rule;
use crate::model::skill::Skill;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Header {
    pub name: Name,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requires: Vec<Requirement>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Flag>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Flag {
    /// `metadata.install` is `on-request`.
    OnRequest,
    /// `metadata.internal` is true.
    Internal,
    /// It is a command, or a plugin's agent without frontmatter, and gets its frontmatter from us.
    Converted,
    /// It refers to its plugin's files, so the same text in another plugin is another item.
    UsesPluginRoot,
    /// Loose Markdown that only its description marks as an agent.
    MaybeAgent,
    /// Loose Markdown with a name and a description, and no other sign of an agent.
    NotAgent,
}

impl Header {
    /// `None` if the file turns out to be no item.
    pub(super) fn parse(found: &Found, main: Option<&Blob>) -> Parsed<Option<Self>> {
        if !found.proof.is_met(main.and_then(Blob::text).unwrap_or(""), &found.stem) {
            return Ok(None);
        }
        let text = document::decode(main.and_then(Blob::bytes))?;
        let is_bare = found.may_be_bare() && !Proof::Frontmatter.is_met(text, "");
        let shape = if is_bare { Shape::Command } else { found.shape };
        let mut header = match (shape, found.kind) {
            (Shape::Flat, _) => return Ok(None),
            (Shape::Miscased, _) => {
                let message = "no host loads a skill by this file name";
                let fault = Diagnostic::error("miscased-skill-file", message);
                return Err(fault.hint("rename it to `SKILL.md`").into());
            }
            (Shape::Command, _) => {
                let name = Name::from_text(&found.stem).ok_or_else(no_name)?;
                let skill = command::to_skill(text, &found.path, &name)?;
                let mut header = Self::new(name, &Skill::parse(&skill, &found.stem)?.document);
                header.flags.push(Flag::Converted);
                header
            }
            (_, Kind::Rule | Kind::Hook | Kind::Mcp) => {
                match found.kind {
                    Kind::Rule => Rule::parse(text).map(drop)?,
                    Kind::Hook => Hook::parse(text).map(drop)?,
                    _ => {}
                }
                let name = Name::from_text(&found.stem).ok_or_else(no_name)?;
                Self { name, requires: Vec::new(), flags: Vec::new() }
            }
            (_, Kind::Agent) => {
                let agent = Agent::parse(text, &found.stem)?;
                let mut header = Self::new(agent.name, &agent.document);
                let skills = agent.skills.iter().filter_map(|word| Requirement::parse(word));
                let skills = skills.map(|skill| Requirement { kind: Some(Kind::Skill), ..skill });
                header.requires.extend(skills);
                header
            }
            _ => {
                let skill = Skill::parse(text, &found.stem)?;
                Self::new(skill.name, &skill.document)
            }
        };
        if text.contains("PLUGIN_ROOT") {
            header.flags.push(Flag::UsesPluginRoot);
        }
        header.flags.extend(doubt(found, text));
        Ok(Some(header))
    }

    /// The best guess for a file that does not parse.
    pub(super) fn guess(found: &Found, text: &str) -> Option<Self> {
        let declared = if found.shape == Shape::Command || !found.kind.loads_on_demand() {
            None
        } else {
            proof::declared_name(text)
        };
        let name = declared.or_else(|| Name::from_text(&found.stem))?;
        Some(Self { name, requires: Vec::new(), flags: doubt(found, text).into_iter().collect() })
    }

    fn new(name: Name, document: &Document) -> Self {
        let words = requirement::declared_words(document);
        let requires = words.iter().filter_map(|word| Requirement::parse(word)).collect();
        let mut flags = Vec::new();
        if document.metadata("install") == Some("on-request") {
            flags.push(Flag::OnRequest);
        }
        let internal = document.fields.get("metadata").and_then(|it| it.get("internal"));
        if internal == Some(&Value::Bool(true)) || document.metadata("internal") == Some("true") {
            flags.push(Flag::Internal);
        }
        Self { name, requires, flags }
    }

    pub(crate) fn has(&self, flag: Flag) -> bool {
        self.flags.contains(&flag)
    }
}

fn no_name() -> Diagnostic {
    Diagnostic::error("missing-name", "the file's name has no letters or digits")
}

fn doubt(found: &Found, text: &str) -> Option<Flag> {
    if found.proof != Proof::LooseAgent || proof::reads_like_agent(text) {
        None
    } else if proof::says_when_to_use(text) {
        Some(Flag::MaybeAgent)
    } else {
        Some(Flag::NotAgent)
    }
}
