//! Files that follow from a skill for one host, such as a command file or a policy.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Rendered, Renderer};
use crate::base::content::{Blob, Tree};
use crate::base::error::Result;
use crate::base::text;
use crate::model::agent::without_leading_blank_lines;
use crate::model::item::SKILL_FILE;
use crate::model::name::Name;
use crate::model::place::Place;
use crate::model::platform::Extra;
use crate::model::skill::Skill;
use crate::model::warning::Warning;
use crate::model::yaml;

impl Renderer {
    /// The extras of a skill whose files, edits included, are `files`.
    pub fn extras(&self, name: &Name, files: &Tree) -> Result<BTreeMap<Place, Blob>> {
        let main = files.get(SKILL_FILE).and_then(Blob::text).unwrap_or("");
        let extras = self.targets.0.iter().flat_map(|target| &target.extras);
        // Most skills have none, and can be spared the parse.
        let may_have = extras.flat_map(|(_, extra)| &extra.when).any(|key| main.contains(key));
        let Some(skill) = may_have.then(|| Skill::parse(main, name.as_str()).ok()).flatten() else {
            return Ok(BTreeMap::new());
        };
        let mut made = generate(self, &skill, name, files)?;
        made.retain(|place, _| {
            place.within_skill().is_none_or(|(_, path)| !files.contains_key(&path))
        });
        Ok(made.into_iter().map(|(place, text)| (place, Blob::new(text))).collect())
    }
}

/// Where a skill ships its own YAML file at an extra's path, adds the keys that it lacks.
pub(crate) fn complete_own_files(
    renderer: &Renderer,
    skill: &Skill,
    name: &Name,
    rendered: &mut Rendered,
) -> Result<()> {
    for (place, wanted) in generate(renderer, skill, name, &rendered.shared)? {
        let Some((_, path)) = place.within_skill() else { continue };
        let Some(own) = rendered.shared.get(&path).map(|blob| blob.text().unwrap_or("\0")) else {
            continue;
        };
        let keys = |text: &str| yaml::parse_map(text).ok();
        let says_it = |text: &str| {
            let (Some(has), Some(wanted)) = (keys(text), keys(&wanted)) else { return false };
            wanted.iter().all(|(key, value)| has.get(key).is_some_and(|has| includes(has, value)))
        };
        if says_it(own) {
            continue;
        }
        let gap = if own.is_empty() || own.ends_with('\n') { "" } else { "\n" };
        let completed = format!("{own}{}", text::with_endings_of(&format!("{gap}{wanted}"), own));
        if says_it(&completed) {
            rendered.warnings.push(Warning::SettingsCompleted(path.clone()));
            rendered.shared.insert(path, Blob::new(completed));
        } else {
            rendered.warnings.push(Warning::SettingsDisagree(path));
        }
    }
    Ok(())
}

fn includes(whole: &Value, part: &Value) -> bool {
    match part.as_object() {
        Some(part) => part
            .iter()
            .all(|(key, value)| whole.get(key).is_some_and(|whole| includes(whole, value))),
        None => whole == part,
    }
}

fn generate(
    renderer: &Renderer,
    skill: &Skill,
    name: &Name,
    files: &Tree,
) -> Result<BTreeMap<Place, String>> {
    let is_set = |key: &String| match skill.document.fields.get(key) {
        Some(Value::String(text)) => text != "false",
        Some(value) => !matches!(value, Value::Null | Value::Bool(false)),
        None => false,
    };
    let is_due = |extra: &Extra| extra.when.iter().any(is_set);
    let mut made = BTreeMap::new();
    for target in &renderer.targets.0 {
        for (place, extra) in target.extras.iter().filter(|(_, extra)| is_due(extra)) {
            let context = json!({
                "name": name,
                "description": skill.description,
                "body": text::to_lf(without_leading_blank_lines(skill.document.body())),
                "folder": target.skills.as_ref().map(|skills| skills.of(name)),
                "has_files": files.len() > 1,
                "frontmatter": skill.document.fields,
            });
            made.insert(place.clone(), renderer.templates.render(&extra.template, &context)?);
        }
    }
    Ok(made)
}
