//! A skill's installed form: its own bytes, with only what would stop a host repaired.

use super::extras;
use crate::base::error::Result;
use crate::kind::definition::{in_main_file, main_text};
use crate::model::document::apply_edits;
use crate::model::item::{Item, SKILL_FILE};
use crate::model::name::Name;
use crate::model::skill::Skill;
use crate::model::warning::Warning;
use crate::render::{Rendered, Renderer, review};

pub(crate) fn render(renderer: &Renderer, item: &Item, name: &Name) -> Result<Rendered> {
    let text = main_text(item)?;
    let skill = in_main_file(item, Skill::parse(text, item.id.name.as_str()))?;
    let document = &skill.document;
    let mut rendered = Rendered {
        shared: item.files.clone(),
        risks: review::risks(item, document),
        ..Rendered::default()
    };
    let mut edits = Vec::new();
    for repair in &document.repairs {
        let diagnostic = repair.diagnostic.clone().in_file(item.source_path(SKILL_FILE));
        rendered.warnings.push(Warning::Repaired(diagnostic.into()));
        edits.extend(repair.edits.iter().cloned());
    }
    if skill.name != *name {
        edits.push(document.set("name", name.as_str()));
    }
    let limits = renderer.targets.0.iter().filter_map(|target| {
        Some((target.platform.skills.as_ref()?.max_description?, &target.platform))
    });
    // The hosts count the value as it stands, with the line break that ends a folded one.
    let description = document.fields.get("description").and_then(|value| value.as_str());
    let length = description.map_or(0, |text| text.chars().count());
    if let Some((limit, host)) = limits.min_by_key(|(limit, _)| *limit)
        && length > limit
    {
        edits.push(document.set("description", shorten(&skill.description, limit)));
        rendered.warnings.push(Warning::DescriptionShortened { host: host.into(), length, limit });
    }
    if !edits.is_empty() {
        let repaired = apply_edits(text, &edits);
        // An edit by lines could miss in frontmatter written as one flow map.
        in_main_file(item, Skill::parse(&repaired, name.as_str()))?;
        if let Some(main) = rendered.shared.get_mut(SKILL_FILE) {
            *main = main.with_text(repaired);
        }
    }
    let warnings = extras::follow_frontmatter(renderer, name, &item.files, &mut rendered.shared)?;
    rendered.warnings.extend(warnings);
    Ok(rendered)
}

/// Cuts at the last sentence end that fits, else at a word, else at a character.
fn shorten(text: &str, limit: usize) -> &str {
    let Some((cut, _)) = text.char_indices().nth(limit) else { return text };
    let mut sentence_ends = text[..cut].char_indices().filter_map(|(at, c)| {
        let end = at + c.len_utf8();
        let ends = "。！？".contains(c)
            || (".!?".contains(c) && text[end..].starts_with(char::is_whitespace));
        ends.then_some(end)
    });
    let end = sentence_ends.next_back().or_else(|| text[..cut].rfind(char::is_whitespace));
    text[..end.unwrap_or(cut)].trim_end()
}
