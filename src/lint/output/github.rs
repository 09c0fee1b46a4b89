//! Workflow commands, which GitHub shows as annotations on a pull request.

use crate::base::diagnostic::Severity;
use crate::base::text::printable;
use crate::lint::report::{Report, Reported};

pub(crate) fn render(report: &Report, prefix: &str) -> String {
    report.diagnostics.iter().map(|reported| command(reported, prefix)).collect()
}

fn command(reported: &Reported, prefix: &str) -> String {
    let diagnostic = &reported.diagnostic;
    let level = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
    let file =
        data(&super::from_root(prefix, &diagnostic.path)).replace(':', "%3A").replace(',', "%2C");
    let (line, column, (_, end)) = (diagnostic.line, diagnostic.column, super::end_of(reported));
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
