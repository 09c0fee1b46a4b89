//! A text file as it was when the plan was made.

use std::path::PathBuf;

use crate::base::content::FileId;
use crate::base::error::Result;
use crate::sys::files;

#[derive(Debug, Clone, Default)]
pub(crate) struct TextSnapshot {
    pub path: PathBuf,
    /// `None` if there is no such file.
    pub text: Option<String>,
}

impl TextSnapshot {
    pub(crate) fn read(path: PathBuf) -> Result<Self> {
        Ok(Self { text: files::read_text(&path)?, path })
    }

    pub(crate) fn text(&self) -> &str {
        self.text.as_deref().unwrap_or("")
    }

    pub(crate) fn version(&self) -> Option<FileId> {
        self.text.as_ref().map(|text| FileId::from_bytes(text.as_bytes()))
    }
}
