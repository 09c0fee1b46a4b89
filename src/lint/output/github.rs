//! Workflow commands, which GitHub shows as annotations on a pull request.

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::text::printable;
use crate::lint::report::Report;

pub(crate) fn render(report: &Report, prefix: &str) -> String {
    report
        .diagnostics
        .iter()
        .map(|it| annotation(&it.diagnostic, super::end_of(it).1, prefix))
        .collect()
}

/// `end` is the column just past the marked text.
pub(crate) fn annotation(diagnostic: &Diagnostic, end: usize, prefix: &str) -> String {
    let level = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
    let file =
        data(&super::from_root(prefix, &diagnostic.path)).replace(':', "%3A").replace(',', "%2C");
    let Diagnostic { line, column, .. } = *diagnostic;
    let hint = diagnostic.hint.as_ref().map(|hint| format!("\nhint: {hint}")).unwrap_or_default();
    let message = data(&format!("{}{hint}", diagnostic.message));
    let end = (end - 1).max(column);
    let title = diagnostic.rule;
    format!(
        "::{level} file={file},line={line},col={column},endColumn={end},title={title}::{message}\n"
    )
}

/// An unescaped line ending would let a file's text start a command of its own.
fn data(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}
