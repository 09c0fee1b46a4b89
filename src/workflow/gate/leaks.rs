//! T4: secrets on added lines.

use super::report::placed;
use super::source;
use crate::base::diagnostic::Diagnostic;
use crate::scan::secrets;
use crate::workflow::change::texts::{FileText, Texts};

/// A finding names the kind and the place, never the value.
pub(crate) fn find(texts: &Texts, text: &FileText) -> Vec<Diagnostic> {
    let path = &text.file.path;
    if text.is_too_large {
        return vec![
            Diagnostic::warning("too-large", "the file is too large to scan").in_file(path),
        ];
    }
    let found = secrets::find(&text.new);
    if found.is_empty() {
        return Vec::new();
    }
    let (lines, added) = (text.new.lines().collect::<Vec<_>>(), texts.added_lines(text));
    let (mut line, mut counted) = (0, 0);
    let finding = |secret: secrets::Secret| {
        line += text.new[counted..secret.span.start].matches('\n').count();
        counted = secret.span.start;
        let is_added =
            added[line..].iter().take(text.new[secret.span].lines().count()).any(|added| *added);
        let hint = format!(
            "read it from the environment, and replace it if it was ever shared; for a made-up one, add the comment `{}: WHY`",
            source::SUPPRESSION
        );
        let error = Diagnostic::error("secret", format!("a secret ({})", secret.kind)).hint(hint);
        is_added.then(|| {
            source::excuse(placed(error, path, line + 1), source::suppression_at(&lines, line))
        })
    };
    found.into_iter().filter_map(finding).collect()
}
