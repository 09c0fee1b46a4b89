//! What a kind must say of itself.

use std::collections::BTreeMap;

use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::model::document::{self, Document, Parsed};
use crate::model::item::Item;
use crate::model::name::Name;
use crate::model::risk::Risk;
use crate::model::slot::Slot;
use crate::render::frame::Shape;
use crate::render::{Rendered, Renderer};

/// Only `render` is needed. The rest have defaults that suit plain text.
pub trait KindDef: Sync {
    fn render(&self, renderer: &Renderer, item: &Item, name: &Name) -> Result<Rendered>;

    /// What the item is for, from the text of its main file.
    fn describe(&self, main: &str) -> Option<String> {
        Some(Document::parse(main).ok()?.description().ok()?.to_owned())
    }

    /// The slots that hold the copies of every item of this kind. Empty if they differ by item.
    fn usual_copies(&self, _renderer: &Renderer) -> Vec<Slot> {
        Vec::new()
    }

    /// How to tell the frame from the body, in a copy that is one file or section.
    fn shape(&self, _renderer: &Renderer, _slot: &Slot) -> Shape {
        Shape::plain()
    }

    /// The slots that [`Self::derive`] may fill.
    fn derived_slots(&self, _renderer: &Renderer) -> Vec<Slot> {
        Vec::new()
    }

    /// Host parts that are made from the shared files as the user has edited them.
    fn derive(
        &self,
        _renderer: &Renderer,
        _name: &Name,
        _files: &Tree,
    ) -> Result<BTreeMap<Slot, Blob>> {
        Ok(BTreeMap::new())
    }

    /// Changes shared files that must agree with an edit to another. `unedited` lacks the edits.
    fn follow_edits(
        &self,
        _renderer: &Renderer,
        _name: &Name,
        _unedited: &Tree,
        _files: &mut Tree,
    ) -> Result<()> {
        Ok(())
    }

    /// An edited shared file, with those slips repaired that can only mean one thing. An error
    /// means that hosts could not load it.
    fn repair(&self, _path: &RelPath, edited: &Blob) -> Result<Blob> {
        Ok(edited.clone())
    }

    /// Whether the result of a merge would load. It gets no repairs, since both sides were sound.
    fn check(&self, _path: &RelPath, _merged: &str) -> Result<()> {
        Ok(())
    }
}

pub(super) fn main_text(item: &Item) -> Result<&str> {
    in_main_file(item, document::decode(item.main().and_then(Blob::bytes)))
}

/// Puts the main file's path in the source in front of a parser's error.
pub(super) fn in_main_file<T>(item: &Item, parsed: Parsed<T>) -> Result<T> {
    parsed.map_err(|diagnostic| {
        Error::from(diagnostic.in_file(item.source_path(item.id.kind.main_file())))
    })
}

/// The installed folder of the plugin's files that a hook or a server uses, relative to the installation.
/// Those files are a risk of the item, since it may run any of them.
pub(super) fn plugin_root(item: &Item, rendered: &mut Rendered) -> Option<String> {
    let files = item.adaptation.plugin_files.as_ref()?;
    rendered.risks.insert(Risk::PluginFiles(files.digest));
    Some(if files.folder.is_empty() { ".".to_owned() } else { files.folder.clone() })
}
