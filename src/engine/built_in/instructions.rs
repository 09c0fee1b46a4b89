//! The instruction block's text.

use serde_json::json;

use crate::base::error::Result;
use crate::base::text;
use crate::manifest::Instructions;
use crate::model::item::Kind;
use crate::render::Renderer;
use crate::state::lock::Lock;

/// `notes` gains a warning for each likely slip in a skill's name.
pub(super) fn text(
    settings: &Instructions,
    renderer: &Renderer,
    lock: &Lock,
    notes: &mut Vec<String>,
) -> Result<String> {
    let skills = lock.entries.keys().filter(|id| id.kind == Kind::Skill);
    let skills: Vec<&str> = skills.map(|id| id.name.as_str()).collect();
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
