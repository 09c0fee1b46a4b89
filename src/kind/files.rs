//! Shared files: what items need from outside their own folders, in the layout of its plugin.

use super::definition::KindDef;
use crate::base::error::Result;
use crate::model::item::Item;
use crate::model::name::Name;
use crate::model::reference::SHARED_FILES;
use crate::model::risk::Risk;
use crate::model::slot::Slot;
use crate::render::{Rendered, Renderer};

pub(super) struct FilesKind;

impl KindDef for FilesKind {
    fn render(&self, _renderer: &Renderer, item: &Item, _name: &Name) -> Result<Rendered> {
        let executables = item.files.iter().filter(|(_, blob)| blob.version.executable);
        Ok(Rendered {
            shared: item.files.clone(),
            copies: vec![Slot::in_folder(SHARED_FILES, "")?],
            risks: executables.map(|(path, _)| Risk::Executable(path.clone())).collect(),
            ..Rendered::default()
        })
    }
}
