//! The comment `gate-allow: REASON`, which turns one finding into a warning.

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::scan::secrets;
use crate::workflow::store;

pub(crate) const MARKER: &str = "gate-allow";
/// Stands between an excused finding's message and the reason.
const ALLOWED: &str = ", allowed: ";

/// The reason after the marker, if the text has one. It may be empty.
pub(crate) fn reason(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once(MARKER)?;
    let reason = rest.strip_prefix(':').unwrap_or_default();
    Some(reason.trim().trim_end_matches(['*', '/', '-', '>', ')', '"', '\'', ' ']))
}

/// The reason on a line, or alone in a comment on the line before it. `at` counts from 0.
pub(crate) fn reason_at<'a>(lines: &[&'a str], at: usize) -> Option<&'a str> {
    let is_alone = |line: &&&str| {
        line.split_once(MARKER).is_some_and(|(before, _)| !before.contains(char::is_alphanumeric))
    };
    let above = at.checked_sub(1).and_then(|above| lines.get(above)).filter(is_alone);
    reason(lines.get(at)?).or_else(|| reason(above?))
}

/// With a reason, a finding becomes a warning that quotes it: allowed, but in plain sight.
pub(crate) fn excuse(mut finding: Diagnostic, reason: Option<&str>) -> Diagnostic {
    match reason {
        None => finding,
        Some(reason) if reason.chars().filter(|c| c.is_alphanumeric()).count() < 4 => {
            finding.hint(format!("the suppression needs a reason: `{MARKER}: WHY`"))
        }
        Some(reason) => {
            let reason = store::shortened(&secrets::redact(reason), 120);
            finding.message = format!("{}{ALLOWED}{reason}", finding.message);
            Diagnostic { severity: Severity::Warning, hint: None, ..finding }
        }
    }
}

/// Whether [`excuse`] has turned this finding into a warning.
pub(crate) fn is_excused(finding: &Diagnostic) -> bool {
    finding.severity == Severity::Warning && finding.message.contains(ALLOWED)
}
