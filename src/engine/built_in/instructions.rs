//! The instruction block's text, and the files that carry it.

use std::collections::BTreeMap;

use serde_json::json;

use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::engine::Workspace;
use crate::form::section;
use crate::manifest::Instructions;
use crate::model::item::Kind;
use crate::model::platform;
use crate::model::slot::Slot;
use crate::render::Renderer;
use crate::render::frame::BODY_PLACEHOLDER;
use crate::render::targets::Targets;
use crate::state::lock::Lock;
use crate::state::shared_files::SharedFiles;

/// `notes` gains a warning for each likely slip in a skill's name.
pub(super) fn text(
    settings: &Instructions,
    renderer: &Renderer,
    lock: &Lock,
    notes: &mut Vec<String>,
) -> Result<String> {
    let skills: Vec<&str> = lock
        .entries
        .keys()
        .filter(|id| id.kind == Kind::Skill)
        .map(|id| id.name.as_str())
        .collect();
    for word in settings.always.iter().chain(settings.when.values()) {
        if !skills.contains(&word.as_str())
            && let Some(meant) = text::closest(word, skills.iter().copied())
        {
            notes.push(format!(
                "`[instructions]` names `{word}`, which is not installed; did you mean `{meant}`?"
            ));
        }
    }
    let when: Vec<_> = settings.when.iter().collect();
    let context = json!({ "settings": settings, "when": when, "skills": skills });
    let text = renderer.templates.render("instructions.md", &context)?;
    Ok(format!("{}\n", text.trim_end()))
}

/// A section in each file that a chosen host needs the block in.
pub(super) fn frames(
    workspace: &Workspace,
    targets: &Targets,
    files: &SharedFiles,
    failures: &mut Vec<Error>,
) -> BTreeMap<Slot, Blob> {
    let hosts: Vec<_> =
        targets.0.iter().filter_map(|target| target.platform.instructions.as_ref()).collect();
    let mut frames = BTreeMap::new();
    for host in &hosts {
        match file_for(workspace, files, host, &hosts) {
            Ok(Some(label)) => {
                frames.insert(Slot::section(label, None), Blob::new(BODY_PLACEHOLDER.to_string()));
            }
            Ok(None) => {}
            Err(error) => failures.push(error.context("cannot keep the instruction block")),
        }
    }
    failures.dedup();
    frames
}

/// `None` if the user's own file already imports one that has the block.
fn file_for(
    workspace: &Workspace,
    files: &SharedFiles,
    host: &platform::Instructions,
    hosts: &[&platform::Instructions],
) -> Result<Option<String>> {
    let gets_block = |file: &str| file != host.file && hosts.iter().any(|other| other.file == file);
    if let Some(own) = users_text(workspace, files, &host.file)? {
        let imports = |file: &str| {
            let import = host.import.as_ref().map(|line| line.replace("{file}", file));
            own.lines().any(|line| Some(line.trim()) == import.as_deref())
        };
        if hosts.iter().any(|other| gets_block(&other.file) && imports(&other.file)) {
            return Ok(None);
        }
    } else if let Some(hidden) = &host.hides
        && (gets_block(hidden) || users_text(workspace, files, hidden)?.is_some())
    {
        // The host reads that file as long as its own does not exist, so we do not make its own.
        return workspace.site.relabel(hidden).map(Some);
    }
    workspace.site.relabel(&host.file).map(Some)
}

/// The file without our sections. `None` if it is absent, or exists only because we made it.
fn users_text(workspace: &Workspace, files: &SharedFiles, file: &str) -> Result<Option<String>> {
    let label = workspace.site.relabel(file)?;
    let is_ours = workspace.lock.shared_files.get(&label).is_some_and(|file| file.created);
    let own = files.snapshot(&label)?.text.as_deref().map(section::outside);
    Ok(own.filter(|own| !is_ours || !own.is_empty()))
}
