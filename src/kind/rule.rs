//! A rule: text that hosts put in every conversation. Our instruction block is one.

use super::definition::{KindDef, main_text};
use crate::base::content::Blob;
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::model::item::Item;
use crate::model::name::Name;
use crate::model::part::BODY;
use crate::render::{Rendered, Renderer};

pub(super) struct RuleKind;

impl KindDef for RuleKind {
    fn render(&self, renderer: &Renderer, item: &Item, _name: &Name) -> Result<Rendered> {
        let frames = renderer.built_in_parts(item.id.kind);
        Ok(Rendered {
            shared: [(RelPath::fixed(BODY), Blob::new(main_text(item)?))].into(),
            copies: frames.keys().cloned().collect(),
            parts: frames,
            ..Rendered::default()
        })
    }
}
