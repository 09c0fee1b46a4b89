//! Which languages and tools a project uses, told from its files. Nothing here runs a program of the
//! project's.

mod commands;
mod folder;
mod tools;

use std::path::Path;

use serde::Serialize;
use serde_json::Value as Json;

use crate::base::error::Result;
use crate::manifest::gate::Tier;
use crate::manifest::{Manifest, edit};
use crate::sys::env::Env;
pub(crate) use folder::IDS;
use folder::project_folders;
pub(crate) use tools::{MissingTool, missing_tools, missing_tools_warning};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(crate) struct Stack {
    /// One of [`IDS`].
    pub id: &'static str,
    /// The file that shows it, from the project's root.
    pub evidence: String,
}

/// The stacks in `root` and in the projects up to two folders below it, each once.
pub(crate) fn detect(root: &Path) -> Vec<Stack> {
    let folders = project_folders(root);
    let stack = |id| {
        let evidence =
            folders.iter().find_map(|folder| Some(folder.shown(folder.evidence(id)?)))?;
        Some(Stack { id, evidence })
    };
    IDS.into_iter().filter_map(stack).collect()
}

/// The manifest's text, with commands added to each tier of `[gate]` that has none.
pub(crate) fn propose_gate(manifest_text: &str, root: &Path, env: &Env) -> Result<String> {
    let current = Manifest::parse(manifest_text)?.gate;
    let proposed =
        commands::propose(&project_folders(root), &|name| env.find_program(name).is_some());
    let mut text = manifest_text.to_owned();
    for tier in Tier::ALL.into_iter().filter(|tier| current.commands(*tier).is_empty()) {
        let commands: Vec<&str> =
            proposed.iter().filter(|(of, _)| *of == tier).map(|(_, command)| &**command).collect();
        let value = match commands[..] {
            [] => continue,
            [command] => Json::from(command),
            _ => Json::from(commands),
        };
        text = edit::set(&text, &["gate", tier.name()], &value)?;
    }
    Ok(text)
}

#[cfg(test)]
mod tests;
