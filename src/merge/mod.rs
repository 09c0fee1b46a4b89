//! Three-way merge of text. No I/O.
//!
//! Each side is compared with the base (`diff`), and its edits are cut as small as is safe (`align`).
//! Edits that overlap, or that would be unsafe together (`hazards`), share a region (`regions`), which
//! one side wins or which clashes. The same steps merge `lines`, the sentences of `markdown`, and the
//! `keys` of frontmatter.

mod align;
mod chunks;
mod comparison;
mod diff;
mod frontmatter;
mod hazards;
mod keys;
mod lines;
mod markdown;
mod meaning;
mod place;
mod regions;
mod renames;
mod syntax;
#[cfg(test)]
mod tests;
mod three;
mod values;

use chunks::Chunks;
pub(crate) use chunks::{Chunk, Clash};
pub(crate) use diff::diff_operations;
pub(crate) use meaning::same_meaning;
pub(crate) use renames::pair_up;
use three::Three;

use crate::base::text::{BOM, without_bom};

/// What is known of a text's structure, and so how finely it may be merged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// Frontmatter key by key, prose by sentences, and code as git does. Form never clashes.
    Markdown,
    /// Changes to neighbouring lines both apply, and a line is never split.
    Settings,
    /// As git does: changes to neighbouring lines clash.
    Lines,
}

impl Style {
    pub(crate) fn for_file(name: &str) -> Style {
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let is_markdown =
            ["md", "markdown", "mdx"].iter().any(|known| extension.eq_ignore_ascii_case(known));
        if is_markdown { Style::Markdown } else { Style::Lines }
    }
}

/// Applies both sides' changes to `base`. All three have LF line endings.
///
/// Taking `ours` (or `theirs`) from every clash gives a text with all the other changes in it.
pub(crate) fn merge(base: &str, ours: &str, theirs: &str, style: Style) -> Vec<Chunk> {
    let texts = Three { base, ours, theirs };
    if let Some(text) = texts.pick() {
        return Chunks::clean(text).into();
    }
    // A BOM and the final newline belong to the file, not to whichever line is first or last.
    let has_bom = texts.map(|text| text.starts_with(BOM)).pick() == Some(true);
    let texts = texts.map(without_bom);
    let lacks_newline = |text: &str| !text.is_empty() && !text.ends_with('\n');
    let drops_newline =
        texts.map(|text| lacks_newline(if text.is_empty() { base } else { text })).pick();
    let whole = texts.map(|text| format!("{text}{}", if lacks_newline(text) { "\n" } else { "" }));
    let whole = whole.as_deref();
    let mut merged = match style {
        Style::Markdown => frontmatter::merge(whole).unwrap_or_else(|| markdown::merge(whole)),
        Style::Settings => lines::settings(whole),
        Style::Lines => lines::like_git(whole),
    };
    if drops_newline == Some(true) {
        merged.drop_final_newline();
    }
    if has_bom {
        merged.prepend(BOM);
    }
    merged.into()
}

/// The merged text, if nothing clashes.
pub(crate) fn clean(chunks: &[Chunk]) -> Option<String> {
    chunks
        .iter()
        .map(|chunk| match chunk {
            Chunk::Clean(text) => Some(text.as_str()),
            Chunk::Clash(_) => None,
        })
        .collect()
}
