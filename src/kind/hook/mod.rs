//! A hook: one installed file in Claude's format, from which each host's entries are derived.
//!
//! Claude gets the hook itself. Every other host gets an entry that calls `skillfoundry hook run`,
//! which reads the installed file and translates. So an edit to that file reaches all of them.

mod entries;

use std::collections::BTreeMap;

use super::definition::{KindDef, in_main_file, main_text, plugin_root};
use crate::base::content::{Blob, Tree};
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::base::text;
use crate::model::hook::{self, HOOK_FILE, Hook};
use crate::model::item::{BUILT_IN_NAME, Item, Kind};
use crate::model::name::Name;
use crate::model::risk::Risk;
use crate::model::slot::Slot;
use crate::render::gaps::Gaps;
use crate::render::{Rendered, Renderer};

pub(super) struct HookKind;

impl KindDef for HookKind {
    fn render(&self, renderer: &Renderer, item: &Item, name: &Name) -> Result<Rendered> {
        let mut rendered = Rendered::default();
        if item.id.name.as_str() == BUILT_IN_NAME {
            rendered.parts = renderer.built_in_parts(Kind::Hook);
            return Ok(rendered);
        }
        let mut text = main_text(item)?.to_owned();
        let mut hook = in_main_file(item, Hook::parse(&text))?;
        // A source must not choose the folder itself.
        let root = plugin_root(item, &mut rendered);
        if root != hook.plugin_root {
            hook.plugin_root = root;
            text = hook.to_text();
        }
        rendered.risks.extend(risks(&hook));
        let mut gaps = Gaps::default();
        rendered.parts = entries::all(renderer, &hook, name, &mut gaps)?;
        rendered.warnings = gaps.into_warnings();
        rendered.shared.insert(RelPath::fixed(HOOK_FILE), Blob::new(text));
        rendered.copies.push(Slot::in_folder(hook::INSTALLED_FOLDER, "")?);
        Ok(rendered)
    }

    fn describe(&self, main: &str) -> Option<String> {
        let hook = Hook::parse(main).ok()?;
        let events: Vec<&str> = hook.events.iter().map(|(event, _)| event.as_str()).collect();
        hook.description.clone().or_else(|| Some(format!("On {}", events.join(", "))))
    }

    fn derived_slots(&self, renderer: &Renderer) -> Vec<Slot> {
        entries::possible_slots(renderer)
    }

    fn derive(
        &self,
        renderer: &Renderer,
        name: &Name,
        files: &Tree,
    ) -> Result<BTreeMap<Slot, Blob>> {
        if name.as_str() == BUILT_IN_NAME {
            return Ok(renderer.built_in_parts(Kind::Hook));
        }
        let Some(text) = files.get(HOOK_FILE).and_then(Blob::text) else {
            return Ok(BTreeMap::new());
        };
        let mut parts = entries::all(renderer, &Hook::parse(text)?, name, &mut Gaps::default())?;
        // An event that is newer than this release keeps the entry that upstream's file gave it.
        let possible = self.derived_slots(renderer);
        parts.retain(|slot, _| possible.contains(slot));
        Ok(parts)
    }

    fn repair(&self, path: &RelPath, edited: &Blob) -> Result<Blob> {
        self.check(path, text::decode(edited.bytes().unwrap_or_default())?)?;
        Ok(edited.clone())
    }

    fn check(&self, path: &RelPath, merged: &str) -> Result<()> {
        if path.as_str() == HOOK_FILE {
            Hook::parse(merged).map_err(|fault| fault.at_its_line())?;
        }
        Ok(())
    }
}

fn risks(hook: &Hook) -> Vec<Risk> {
    let mut risks = Vec::new();
    for (event, groups) in &hook.events {
        for group in groups {
            for (handler, written) in group.handlers.iter().zip(group.written_handlers()) {
                let command =
                    if handler.command.is_some() { handler.script() } else { written.to_string() };
                risks.push(Risk::HookCommand { event: event.clone(), command });
            }
        }
    }
    for (event, elements) in hook.platforms.values().flatten() {
        for element in elements {
            risks.push(Risk::HookCommand { event: event.clone(), command: element.to_string() });
        }
    }
    risks
}
