//! Merges a Markdown file's frontmatter and its body apart.

use super::chunks::Chunks;
use super::three::{Side, Three};
use super::{keys, lines, markdown, values};
use crate::model::frontmatter::locate;

/// `None` if no version has frontmatter, or a side removed it.
pub(super) fn merge(texts: Three<&str>) -> Option<Chunks> {
    let mut files = texts.map(File::parse);
    if files.base.is_none() && files.any(|file| file.is_some()) {
        files =
            files.zip(texts).map(|(file, body)| file.or(Some(File { body, ..File::default() })));
    }
    let files = files.transpose()?;
    let parts = [
        (lines::settings(files.map(|file| file.open)), files.ours.open),
        (merge_header(files.map(|file| file.header)), files.ours.header),
        (lines::settings(files.map(|file| file.close)), files.ours.close),
        (markdown::merge(files.map(|file| file.body)), files.ours.body),
    ];
    let mut merged = Chunks::default();
    let mut line = 1;
    for (part, ours) in parts {
        merged.append(part, line);
        line += ours.lines().count();
    }
    Some(merged)
}

#[derive(Clone, Copy, Default)]
struct File<'a> {
    /// All up to the end of the opening fence.
    open: &'a str,
    header: &'a str,
    close: &'a str,
    body: &'a str,
}

impl<'a> File<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let layout = locate(text).ok()?;
        Some(File {
            open: &text[..layout.open.end],
            header: &text[layout.header()],
            close: &text[layout.close.clone()],
            body: &text[layout.close.end..],
        })
    }
}

fn merge_header(texts: Three<&str>) -> Chunks {
    if let Some(text) = texts.pick() {
        return Chunks::clean(text);
    }
    let merged = keys::merge(texts).unwrap_or_else(|| lines::settings(texts));
    // Keys that are each sound may not be together, as when an alias has lost its anchor.
    let is_valid = |text: &str| values::parse(text).is_some();
    let breaks = Side::BOTH.into_iter().any(|side| !is_valid(&merged.text(side)));
    if breaks && is_valid(texts.ours) && is_valid(texts.theirs) {
        Chunks::clash(texts)
    } else {
        merged
    }
}
