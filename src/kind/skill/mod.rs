//! A skill: the same folder for every host, and for some a small file that is derived from it.

mod extras;
mod own_settings;
mod render;

use std::collections::BTreeMap;

use super::definition::KindDef;
use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::model::document::{self, Document, Repair, apply_edits};
use crate::model::item::{Item, Kind, SKILL_FILE};
use crate::model::name::Name;
use crate::model::slot::Slot;
use crate::render::{Rendered, Renderer};

pub(super) struct SkillKind;

impl KindDef for SkillKind {
    fn render(&self, renderer: &Renderer, item: &Item, name: &Name) -> Result<Rendered> {
        let rendered = render::render(renderer, item, name)?;
        Ok(Rendered { copies: self.usual_copies(renderer), ..rendered })
    }

    fn usual_copies(&self, renderer: &Renderer) -> Vec<Slot> {
        renderer.targets.slots(Kind::Skill)
    }

    fn derived_slots(&self, renderer: &Renderer) -> Vec<Slot> {
        extras::all(renderer).map(|(_, slot, _)| slot.clone()).collect()
    }

    fn derive(
        &self,
        renderer: &Renderer,
        name: &Name,
        files: &Tree,
    ) -> Result<BTreeMap<Slot, Blob>> {
        extras::derive(renderer, name, files)
    }

    fn follow_edits(
        &self,
        renderer: &Renderer,
        name: &Name,
        unedited: &Tree,
        files: &mut Tree,
    ) -> Result<()> {
        extras::follow_frontmatter(renderer, name, unedited, files).map(drop)
    }

    fn repair(&self, path: &RelPath, edited: &Blob) -> Result<Blob> {
        if path.as_str() != SKILL_FILE {
            return Ok(edited.clone());
        }
        let text = document::decode(edited.bytes()).map_err(|fault| Error::new(fault.message))?;
        let repairs = repairs(text)?;
        if repairs.is_empty() {
            return Ok(edited.clone());
        }
        let repaired = apply_edits(text, repairs.iter().flat_map(|repair| &repair.edits));
        Ok(edited.with_text(repaired))
    }

    fn check(&self, path: &RelPath, merged: &str) -> Result<()> {
        if path.as_str() == SKILL_FILE
            && let Some(repair) = repairs(merged)?.first()
        {
            return Err(Error::new(&repair.diagnostic.message));
        }
        Ok(())
    }
}

/// The repairs that a `SKILL.md` needs, or an error if it is past repair or one would be a guess.
fn repairs(text: &str) -> Result<Vec<Repair>> {
    let document = Document::parse(text).map_err(|fault| fault.at_its_line())?;
    document.description().map_err(|fault| fault.at_its_line())?;
    match document.repairs.iter().find(|repair| repair.diagnostic.rule == "unquoted-value") {
        Some(doubtful) => Err(doubtful.diagnostic.at_its_line()),
        None => Ok(document.repairs),
    }
}
