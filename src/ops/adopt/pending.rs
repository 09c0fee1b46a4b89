//! Several edits to one file within a plan, each starting from the text that the last one left.

use std::path::Path;

use serde_json::{Map, Value};

use crate::base::content::Blob;
use crate::base::error::Result;
use crate::form::entry::Editor;
use crate::plan::{Change, Node, Role};
use crate::state::snapshot::TextSnapshot;
use crate::sys::files;

/// The file's text after `changes`. It is empty if there is no such file.
pub(super) fn text(changes: &[Change], path: &Path) -> Result<String> {
    Ok(match changes.iter().find(|change| change.path == path) {
        Some(change) => change.text_after().unwrap_or_default().to_owned(),
        None => files::read_text(path)?.unwrap_or_default(),
    })
}

/// Makes `changes` leave this text in the file, or with `None` delete it.
pub(super) fn set_text(
    changes: &mut Vec<Change>,
    path: &Path,
    text: Option<String>,
    role: Role,
) -> Result<()> {
    let after = text.map(Blob::new);
    if let Some(change) = changes.iter_mut().find(|change| change.path == path) {
        change.after = after.map(Node::File);
    } else {
        let before = TextSnapshot::read(path.to_owned())?.version();
        changes.extend(Change::of_file(path.to_owned(), before, after, role));
    }
    changes.retain(|change| {
        change.path != path || change.before != change.after.as_ref().map(Node::id)
    });
    Ok(())
}

/// Whether a settings file holds no more than empty tables and the keys of `start`.
pub(super) fn is_bare(editor: &Editor, start: &Map<String, Value>) -> Result<bool> {
    let settings = editor.parse()?;
    let mut keys = settings.as_object().into_iter().flatten();
    Ok(editor.count_comments() == 0
        && keys.all(|(key, value)| {
            start.get(key) == Some(value) || value.as_object().is_some_and(Map::is_empty)
        }))
}
