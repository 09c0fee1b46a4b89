//! Diagnostics in rustc's layout.

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::text::printable;

/// Styled text for [`super::ui::Ui::raw`]. Without `source`, the place is named but not quoted.
pub fn render(diagnostic: &Diagnostic, source: Option<&str>) -> String {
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

/// The first line of the span, made printable, and the span within it.
fn excerpt(diagnostic: &Diagnostic, source: &str) -> Option<(String, std::ops::Range<usize>)> {
    let (before, rest) = source.split_at_checked(diagnostic.span.start)?;
    let before = printable(&before[before.rfind('\n').map_or(0, |end| end + 1)..]);
    let rest = rest.lines().next().unwrap_or("");
    let (marked, after) = rest.split_at(rest.floor_char_boundary(diagnostic.span.len()));
    let marked = printable(marked);
    Some((
        format!("{before}{marked}{}", printable(after)),
        before.len()..before.len() + marked.len(),
    ))
}
