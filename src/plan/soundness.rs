//! Whether an edited file is fit to be carried to other hosts.

use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::model::document::{self, Document, Repair, apply_edits};

/// The edited `SKILL.md`, with the slips repaired that can only mean one thing.
pub(crate) fn mend_skill(blob: &Blob) -> Result<Blob> {
    let text = document::decode(blob.bytes()).map_err(|fault| Error::new(fault.message))?;
    let repairs = repairs(text)?;
    if repairs.is_empty() {
        return Ok(blob.clone());
    }
    let mended = apply_edits(text, repairs.iter().flat_map(|repair| &repair.edits));
    Ok(Blob::new(mended).executable(blob.version.executable))
}

/// A merge must not need repairs, since both of its sides were sound.
pub(crate) fn check_skill(text: &str) -> Result<()> {
    repairs(text)?.first().map_or(Ok(()), |repair| Err(Error::new(&repair.diagnostic.message)))
}

fn repairs(text: &str) -> Result<Vec<Repair>> {
    let at_line = |fault: &crate::base::diagnostic::Diagnostic| {
        Error::new(format!("line {}: {}", fault.line, fault.message))
    };
    let document = Document::parse(text).map_err(|fault| at_line(&fault))?;
    document.description().map_err(|fault| at_line(&fault))?;
    match document.repairs.iter().find(|repair| repair.diagnostic.rule == "unquoted-value") {
        Some(doubtful) => Err(at_line(&doubtful.diagnostic)),
        None => Ok(document.repairs),
    }
}

/// The line of conflict markers that `blob` has and upstream's text of it has not.
pub(crate) fn gained_markers(blob: &Blob, upstream: Option<&Blob>) -> Option<usize> {
    if upstream.is_some_and(|upstream| upstream.digest() == blob.digest()) {
        return None;
    }
    let content = blob.text()?;
    let openings = |text: &str| text.lines().filter(|line| line.starts_with("<<<<<<<")).count();
    let offset = text::conflict_markers(content)?;
    (openings(content) > upstream.and_then(Blob::text).map_or(0, openings))
        .then(|| text::position(content, offset).0)
}
