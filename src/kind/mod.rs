//! One module for each kind of item, which says how it is rendered and when an edit to it is sound.
//!
//! A kind decides which slots an item fills and with what. All that follows (edits, merges, the
//! lock, undo) depends on the slots' forms alone. No I/O.

mod agent;
mod definition;
mod files;
mod hook;
mod mcp;
mod rule;
mod skill;

pub use agent::origin as agent_origin;
pub use definition::KindDef;

use crate::base::error::Result;
use crate::model::item::{Item, Kind};
use crate::model::name::Name;
use crate::model::warning::Warning;
use crate::render::{Rendered, Renderer, references};

pub fn def(kind: Kind) -> &'static dyn KindDef {
    match kind {
        Kind::Skill => &skill::SkillKind,
        Kind::Agent => &agent::AgentKind,
        Kind::Rule => &rule::RuleKind,
        Kind::Hook => &hook::HookKind,
        Kind::Mcp => &mcp::McpKind,
        Kind::Files => &files::FilesKind,
    }
}

/// An item in installed form, under `name`.
pub fn render(renderer: &Renderer, item: &Item, name: &Name) -> Result<Rendered> {
    let item = references::spell(renderer, item, name);
    let mut rendered = def(item.id.kind).render(renderer, &item, name)?;
    for target in &renderer.targets.0 {
        let loading = target.platform.loading(item.id.kind);
        if loading
            .is_some_and(|loading| loading.reserved.iter().any(|taken| taken == name.as_str()))
        {
            rendered.warnings.push(Warning::ReservedName { host: (&target.platform).into() });
        }
    }
    if item.id.kind.loads_on_demand() && !name.as_str().is_ascii() {
        rendered.warnings.push(Warning::NonAsciiName);
    }
    Ok(rendered)
}

/// One line on an item for a person who chooses, from the text of its main file.
pub fn describe(kind: Kind, main: &str) -> Option<String> {
    def(kind).describe(main)
}
