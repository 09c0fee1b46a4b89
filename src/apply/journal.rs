//! The record of one command's changes, which serves recovery first and the history afterwards.
//!
//! It is JSON lines: a header, then a step a line. The old bytes of step N are in `old-N`.

use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::model::platform::Scope;
use crate::plan::{NodeId, Role};
use crate::state::installation::Installation;
use crate::sys::{files, local};

pub(crate) const FILE: &str = "journal";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct JournalHeader {
    pub time: jiff::Timestamp,
    pub command: String,
    pub summary: String,
    /// How many files it changed, apart from local records.
    pub files: usize,
    /// When the command began, if it works in several layers. Its entries there all have this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<jiff::Timestamp>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Step {
    /// As [`Installation::label`] gives it, so that a project can be moved.
    pub path: String,
    pub before: Option<NodeId>,
    pub after: Option<NodeId>,
    pub role: Role,
    /// As in `Change::carried_from`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub carried_from: Option<String>,
}

impl Step {
    /// Its path below a folder with this label.
    pub(crate) fn within(&self, folder: &str) -> Option<RelPath> {
        RelPath::new(self.path.strip_prefix(folder)?.strip_prefix('/')?).ok()
    }

    /// Where the step's file is. A journal may have come with a clone, so it is checked.
    pub(crate) fn target(&self, installation: &Installation) -> Result<PathBuf> {
        if installation.scope == Scope::Global {
            return Ok(installation.path(&self.path));
        }
        Ok(RelPath::new(self.path.as_str())?.under(&installation.root))
    }
}

pub(crate) fn write(
    path: &Path,
    header: &JournalHeader,
    steps: impl Iterator<Item = Step>,
) -> Result<fs_err::File> {
    let mut out = BufWriter::with_capacity(1 << 16, fs_err::File::create_new(path)?);
    serde_json::to_writer(&mut out, header).map_err(std::io::Error::from)?;
    for step in steps {
        out.write_all(b"\n")?;
        serde_json::to_writer(&mut out, &step).map_err(std::io::Error::from)?;
    }
    Ok(out.into_inner().map_err(std::io::IntoInnerError::into_error)?)
}

/// The header, and the steps as they are asked for. `None` if the folder has no journal.
pub(crate) fn read(
    folder: &Path,
) -> Result<Option<(JournalHeader, impl Iterator<Item = Result<Step>> + use<>)>> {
    let path = local::child(folder, FILE)?;
    let Some(file) = files::optional(fs_err::File::open(&path))? else { return Ok(None) };
    let mut lines = BufReader::new(file).lines();
    let header = parse(&lines.next().transpose()?.unwrap_or_default(), &path)?;
    Ok(Some((header, lines.map(move |line| parse(&line?, &path)))))
}

fn parse<T: serde::de::DeserializeOwned>(line: &str, path: &Path) -> Result<T> {
    serde_json::from_str(line).map_err(|error| {
        Error::new(format!("the journal `{}` is damaged: {error}", path.display()))
            .hint("copy out any `old-N` file beside it that you need, then delete its folder")
    })
}

pub(crate) fn old_file(folder: &Path, index: usize) -> PathBuf {
    folder.join(format!("old-{index}"))
}

/// Where a new file or folder waits, in a tree that mirrors the real one.
pub(crate) fn staged(folder: &Path, installation: &Installation, path: &Path) -> PathBuf {
    let mut staged = folder.join("new");
    match path.strip_prefix(&installation.root) {
        Ok(rest) => staged.push(rest),
        Err(_) => {
            staged.extend(path.components().filter(|part| matches!(part, Component::Normal(_))));
        }
    }
    staged
}
