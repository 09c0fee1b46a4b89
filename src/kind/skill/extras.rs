//! Files that follow from a skill's frontmatter for one host, such as Codex's policy.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::own_settings;
use crate::base::content::{Blob, Tree};
use crate::base::error::Result;
use crate::base::text;
use crate::model::frontmatter::without_leading_blank_lines;
use crate::model::item::SKILL_FILE;
use crate::model::name::Name;
use crate::model::platform::Extra;
use crate::model::skill::Skill;
use crate::model::slot::Slot;
use crate::model::warning::Warning;
use crate::render::Renderer;

/// The extras of a skill whose files, edits included, are `files`.
pub(super) fn derive(
    renderer: &Renderer,
    name: &Name,
    files: &Tree,
) -> Result<BTreeMap<Slot, Blob>> {
    let mut made = BTreeMap::new();
    for (folder, slot, extra) in all(renderer) {
        let has_own = slot.within_folder().is_some_and(|(_, path)| files.contains_key(&path));
        if !has_own && let Some(skill) = skill_that_needs(extra, name, files) {
            let text = render_extra(renderer, extra, &skill, name, folder, files)?;
            made.insert(slot.clone(), Blob::new(text));
        }
    }
    Ok(made)
}

/// Where a skill ships its own YAML file at an extra's path, makes that file follow the
/// frontmatter in `files`. `upstream` is the same skill without the user's edits.
pub(super) fn follow_frontmatter(
    renderer: &Renderer,
    name: &Name,
    upstream: &Tree,
    files: &mut Tree,
) -> Result<Vec<Warning>> {
    let mut warnings = Vec::new();
    for (folder, slot, extra) in all(renderer) {
        let Some((_, path)) = slot.within_folder() else { continue };
        let Some(own) = files.get(&path).and_then(Blob::text) else { continue };
        let (now, before) =
            (skill_that_needs(extra, name, files), skill_that_needs(extra, name, upstream));
        let change = own_settings::Change { is_set: now.is_some(), was_set: before.is_some() };
        let wanted = match now.or(before) {
            Some(skill) => render_extra(renderer, extra, &skill, name, folder, files)?,
            None => String::new(),
        };
        match own_settings::follow(own, &wanted, change) {
            Some(text) if text == own => {}
            Some(text) => {
                warnings.push(Warning::SettingsCompleted(path.clone()));
                files.entry(path).and_modify(|file| *file = file.with_text(text));
            }
            None => warnings.push(Warning::SettingsDisagree(path)),
        }
    }
    Ok(warnings)
}

/// Each chosen host's extras, with the slot of its skills.
pub(super) fn all(renderer: &Renderer) -> impl Iterator<Item = (Option<&Slot>, &Slot, &Extra)> {
    renderer.targets.0.iter().flat_map(|target| {
        target.extras.iter().map(|(slot, extra)| (target.skills.as_ref(), slot, extra))
    })
}

fn render_extra(
    renderer: &Renderer,
    extra: &Extra,
    skill: &Skill,
    name: &Name,
    folder: Option<&Slot>,
    files: &Tree,
) -> Result<String> {
    let context = json!({
        "name": name,
        "description": skill.description,
        "body": text::to_lf(without_leading_blank_lines(skill.document.body())),
        "folder": folder.map(|folder| folder.path(name)),
        "has_files": files.len() > 1,
        "frontmatter": skill.document.fields,
    });
    renderer.templates.render(&extra.template, &context)
}

/// The parsed skill, if it sets one of the keys that call for the extra.
fn skill_that_needs<'a>(extra: &Extra, name: &Name, files: &'a Tree) -> Option<Skill<'a>> {
    let main = files.get(SKILL_FILE)?.text()?;
    // Most skills have none of the keys, and can be spared the parse.
    if !extra.when.iter().any(|key| main.contains(key)) {
        return None;
    }
    let skill = Skill::parse(main, name.as_str()).ok()?;
    let is_set = |key: &String| match skill.document.fields.get(key) {
        None | Some(Value::Null | Value::Bool(false)) => false,
        Some(value) => value != "false",
    };
    extra.when.iter().any(is_set).then_some(skill)
}
