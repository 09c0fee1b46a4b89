//! Diagnostics in rustc's layout. A quoted line never shows a secret.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::text::{printable, without_bom};
use crate::scan::secrets;

/// Styled text for [`super::ui::Ui::raw`]. Without `source`, the place is named but not quoted.
pub(crate) fn render(diagnostic: &Diagnostic, source: Option<&str>) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let title = level.primary_title(printable(&diagnostic.message)).id(diagnostic.rule);
    let path = printable(&diagnostic.path);
    let mut group = match source.and_then(|source| excerpt(diagnostic, source)) {
        Some((line, span)) => title.element(
            Snippet::source(line)
                .path(path)
                .line_start(diagnostic.line)
                .annotation(AnnotationKind::Primary.span(span)),
        ),
        None => {
            title.element(Origin::path(path).line(diagnostic.line).char_column(diagnostic.column))
        }
    };
    if let Some(hint) = &diagnostic.hint {
        group = group.element(Level::HELP.message(printable(hint)));
    }
    Renderer::styled().render(&[group]) + "\n\n"
}

/// The first line of the span, made printable and with its secrets starred out, and the span in it.
fn excerpt(diagnostic: &Diagnostic, source: &str) -> Option<(String, Range<usize>)> {
    const LONGEST_LINE: usize = 8 << 10;
    let (before, rest) = source.split_at_checked(diagnostic.span.start)?;
    let start = before.rfind('\n').map_or(0, |end| end + 1);
    let end = before.len() + rest.lines().next().unwrap_or("").len();
    if end - start > LONGEST_LINE || source.is_empty() {
        return None;
    }
    let line = masked(source, start..end);
    let (before, rest) = line.split_at(before.len() - start);
    let (marked, after) = rest.split_at(rest.floor_char_boundary(diagnostic.span.len()));
    let (before, marked) = (printable(without_bom(before)), printable(marked));
    let span = before.len()..before.len() + marked.len();
    Some((format!("{before}{marked}{}", printable(after)), span))
}

/// A line with a star for each byte of a secret, so that offsets stay true.
fn masked(source: &str, line: Range<usize>) -> String {
    const LONGEST_KEY: usize = 16 << 10;
    // A line of a private key is known for one only by the lines around it.
    let near = source.ceil_char_boundary(line.start.saturating_sub(LONGEST_KEY));
    let key = memchr::memmem::find(&source.as_bytes()[near..line.end], b"-----BEGIN ");
    let context =
        key.map_or(line.clone(), |_| near..source.floor_char_boundary(line.end + LONGEST_KEY));
    let mut text = source[line.clone()].to_owned();
    for secret in secrets::find(&source[context.clone()]) {
        let in_line =
            |offset: usize| (context.start + offset).clamp(line.start, line.end) - line.start;
        let span = in_line(secret.span.start)..in_line(secret.span.end);
        text.replace_range(span.clone(), &"*".repeat(span.len()));
    }
    text
}
