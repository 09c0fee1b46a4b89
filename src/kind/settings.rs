//! Our own hooks and server: entries in each host's settings, as its platform file gives them.

use super::definition::KindDef;
use crate::base::error::Result;
use crate::model::item::Item;
use crate::model::name::Name;
use crate::render::{Rendered, Renderer};

pub(super) struct SettingsKind;

impl KindDef for SettingsKind {
    fn render(&self, renderer: &Renderer, item: &Item, _name: &Name) -> Result<Rendered> {
        Ok(Rendered { parts: renderer.built_in_parts(item.id.kind), ..Rendered::default() })
    }
}
