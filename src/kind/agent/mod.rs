//! An agent: one file for each host, with the same body in a frame of that host's own.

mod dialect;
mod render;
mod tools;

use super::definition::KindDef;
use crate::base::error::Result;
use crate::model::agent::Agent;
use crate::model::item::{Item, Kind};
use crate::model::name::Name;
use crate::model::platform::{Agents, Platform};
use crate::model::platforms::Platforms;
use crate::model::slot::Slot;
use crate::render::frame::Shape;
use crate::render::{Rendered, Renderer};

/// The host that a contract at `path` is taken to be written for, which keeps its keys and names.
pub fn origin<'a>(platforms: &'a Platforms, agent: &Agent, path: &str) -> Option<&'a Platform> {
    dialect::Dialect::detect(platforms, agent, path).origin
}

pub(super) struct AgentKind;

impl KindDef for AgentKind {
    fn render(&self, renderer: &Renderer, item: &Item, name: &Name) -> Result<Rendered> {
        let rendered = render::render(renderer, item, name)?;
        Ok(Rendered { copies: self.usual_copies(renderer), ..rendered })
    }

    fn usual_copies(&self, renderer: &Renderer) -> Vec<Slot> {
        renderer.targets.slots(Kind::Agent)
    }

    fn shape(&self, renderer: &Renderer, slot: &Slot) -> Shape {
        let chosen = renderer.targets.agents().find(|(other, ..)| *other == slot);
        let format =
            chosen.map(|(.., format)| format).or_else(|| format_of_dropped_host(renderer, slot));
        format.map(Shape::for_agents).unwrap_or_default()
    }
}

/// The format of the files in a slot that no chosen host has any more.
fn format_of_dropped_host<'a>(renderer: &'a Renderer, slot: &Slot) -> Option<&'a Agents> {
    let formats =
        renderer.platforms.all().iter().rev().filter_map(|platform| platform.agents.as_ref());
    let uses_folder = |format: &&Agents| {
        let mut folders = [&format.project, &format.user].into_iter().flatten();
        folders.any(|folder| slot.location().ends_with(folder.trim_start_matches('~')))
    };
    formats.filter(|format| slot.suffix().ends_with(&format.suffix)).max_by_key(uses_folder)
}
