//! Reads a skill's folder, and a command's, a rule's or an instruction file.

use std::path::Path;

use super::found::{Found, Original, named};
use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::engine::Workspace;
use crate::form::section;
use crate::model::item::{ItemId, Kind, SKILL_FILE};
use crate::model::platform::Platform;
use crate::model::rule::{self, Rule};
use crate::model::skill::Skill;
use crate::model::{command, document, frontmatter};
use crate::ops::adopt::read::{SkillFolder, read_file};
use crate::ops::adopt::record;

/// A text file that may be an item.
pub(super) struct TextFile<'a> {
    pub path: &'a Path,
    pub label: String,
    pub text: String,
    pub blob: Blob,
}

impl<'a> TextFile<'a> {
    pub(super) fn read(workspace: &Workspace, path: &'a Path) -> Result<Self> {
        let label = record::label(workspace, path);
        let blob = read_file(path)?.ok_or_else(|| Error::new(format!("there is no `{label}`")))?;
        let text =
            document::decode(blob.bytes()).map_err(|fault| fault.in_file(&label))?.to_owned();
        Ok(Self { path, label, text, blob })
    }

    pub(super) fn name(&self) -> &str {
        crate::base::rel_path::split(&self.label).1
    }

    /// The item that this file is, with `main` as its text from now on.
    pub(super) fn found<'h>(&self, id: ItemId, main: &str) -> Found<'h> {
        let main = if main == self.text { self.blob.clone() } else { Blob::new(main) };
        Found::new(id, main, self.path, Original::File(self.blob.clone()))
    }
}

pub(super) fn skill<'h>(workspace: &Workspace, path: &Path) -> Result<Found<'h>> {
    let label = record::label(workspace, path);
    let folder = SkillFolder::read(&workspace.installation, path, &Tree::new())?;
    let folder_name = path.file_name().unwrap_or_default().to_string_lossy();
    let skill = document::decode(folder.files[SKILL_FILE].bytes())
        .and_then(|text| Skill::parse(text, &folder_name))
        .map_err(|fault| fault.in_file(format!("{label}/{SKILL_FILE}")))?;
    Ok(Found {
        id: ItemId { kind: Kind::Skill, name: skill.name },
        path: path.to_owned(),
        host: None,
        loss: None,
        note: folder.note_on_private_files(&label),
        files: folder.files.clone(),
        original: Original::Folder(folder.files),
    })
}

pub(super) fn command<'h>(file: &TextFile, stem: &str) -> Result<Found<'h>> {
    let id = named(Kind::Skill, stem, &file.label)?;
    let skill = command::to_skill(&file.text, file.name(), &id.name)
        .map_err(|fault| fault.in_file(&file.label))?;
    Ok(Found { loss: command::lost_in_skill(&file.text, file.name()), ..file.found(id, &skill) })
}

pub(super) fn rule<'h>(file: &TextFile, stem: &str, host: Option<&Platform>) -> Result<Found<'h>> {
    let id = named(Kind::Rule, stem, &file.label)?;
    let rule = Rule::parse(&file.text).map_err(|fault| fault.in_file(&file.label))?;
    let mut own_keys = host.iter().flat_map(|host| &host.hand_written.rule_keys);
    let own_key = own_keys.find(|key| rule.unknown_keys.contains(key));
    let import = first_import(file, &rule).map(|import| format!("its import of `{import}`"));
    let loss = own_key.map(|key| format!("its `{key}`")).or(import);
    // In a folder whose rules can be on request, that is what one without a scope is.
    let mut routes = host.iter().flat_map(|host| &host.rules.routes).filter(|it| it.on_request);
    let is_on_request = rule.written_globs.is_empty()
        && routes.any(|it| it.project.as_ref().is_some_and(|it| file.label.ends_with(it.suffix())));
    let main = if is_on_request {
        with_default(&file.text, "alwaysApply", "false")
    } else {
        file.text.clone()
    };
    Ok(Found { loss, ..file.found(id, &main) })
}

/// The text with a key in its frontmatter, unless that has the key already.
pub(super) fn with_default(text: &str, key: &str, value: &str) -> String {
    let newline = text::newline_of(text);
    let line = format!("{key}: {value}{newline}");
    let Ok(layout) = frontmatter::locate(text) else {
        return format!("---{newline}{line}---{newline}{}", text::without_bom(text));
    };
    if frontmatter::entries(text, layout.header()).iter().any(|entry| entry.key == key) {
        return text.to_owned();
    }
    let (head, rest) = text.split_at(layout.close.start);
    format!("{head}{line}{rest}")
}

/// The user's own text in `AGENTS.md` or its like, as a rule that is always on.
pub(super) fn instructions<'h>(file: &TextFile) -> Result<Found<'h>> {
    section::read(&file.text).map_err(|error| error.context(&file.label))?;
    let mut own = section::outside(&file.text);
    if own != file.text {
        own = format!("{}{}", own.trim_end(), text::newline_of(&own));
    }
    let rule = Rule::parse(&own).map_err(|fault| fault.in_file(&file.label))?;
    if let Some(import) = first_import(file, &rule) {
        let message =
            format!("`{}` imports `{import}`, which a rule cannot do in every host", file.label);
        return Err(Error::new(message).hint("put the text itself there, or adopt that file"));
    }
    let id = named(Kind::Rule, file.name().trim_end_matches(".md"), &file.label)?;
    Ok(Found::new(id, Blob::new(own.clone()), file.path, Original::Instructions(own)))
}

/// The first `@path` that leads to a file from where the text is now.
fn first_import<'a>(file: &TextFile, rule: &Rule<'a>) -> Option<&'a str> {
    let body = rule.body;
    let mut mentions = rule::bare_mentions(body).into_iter().map(|span| &body[span]);
    mentions.find(|word| file.path.with_file_name(&word[1..]).is_file())
}
