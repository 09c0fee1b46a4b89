//! A report, and the rules, as text for other programs and for the manual.

pub(crate) mod github;
pub(crate) mod reference;
pub(crate) mod sarif;

use super::verdict::Reported;
use crate::base::text;

/// The line and the column just past a diagnostic's span, within its first line.
fn end_of(reported: &Reported) -> (usize, usize) {
    let diagnostic = &reported.diagnostic;
    let marked = reported.source().and_then(|source| source.get(diagnostic.span.clone()));
    let first_line = text::without_bom(marked.unwrap_or("")).lines().next().unwrap_or("");
    (diagnostic.line, diagnostic.column + first_line.chars().count())
}

/// CI wants paths from the repository's root. `prefix` leads from there to the working folder.
fn from_root(prefix: &str, path: &str) -> String {
    if prefix == "." || std::path::Path::new(path).is_absolute() {
        path.to_owned()
    } else {
        format!("{prefix}/{path}")
    }
}
