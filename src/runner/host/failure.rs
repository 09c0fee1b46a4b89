//! Telling from a host's error message what kind of failure it is.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::model::headless::FailureKind;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub kind: FailureKind,
    /// One line, without secrets.
    pub message: String,
}

impl Failure {
    /// Whether the provider refused a request, so that the model is not at fault.
    pub(crate) fn is_turned_away(&self) -> bool {
        matches!(self.kind, FailureKind::Auth | FailureKind::RateLimit | FailureKind::Unavailable)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Hosts pass on their providers' HTTP status and wording, and some give only one of the two.
pub(super) fn classify(message: &str) -> Option<FailureKind> {
    static PATTERNS: LazyLock<[(FailureKind, Regex); 3]> = LazyLock::new(|| {
        // A number after `:` or `.` is a port or a line of a stack trace, unless it is JSON's.
        let pattern = |statuses: &str, words: &str| {
            let source = format!(r#"(?i)(^|[ (]|":)({statuses})\b|{words}"#);
            Regex::new(&source).expect("the pattern is valid")
        };
        [
            (
                FailureKind::RateLimit,
                pattern(
                    "429",
                    "rate.?limit|too many requests|usage limit|hit your .{0,20}limit|resource_exhausted",
                ),
            ),
            (
                FailureKind::Auth,
                pattern(
                    "401|402|403",
                    "unauthori[sz]ed|authenticat|not (logged|signed) in|auth method|api.key.(is )?(not valid|invalid)|credit balance",
                ),
            ),
            (
                FailureKind::Unavailable,
                pattern(
                    "5[0-9][0-9]",
                    "overloaded|high demand|connection (failed|refused|reset|error)|fetch failed|error sending request|ECONNREFUSED|ENOTFOUND|unable to connect|stream disconnected",
                ),
            ),
        ]
    });
    PATTERNS.iter().find(|(_, pattern)| pattern.is_match(message)).map(|(kind, _)| *kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_or_its_wording_gives_the_kind() {
        use FailureKind::{Auth, RateLimit, Unavailable};
        let cases = [
            ("401 no", Some(Auth)),
            (r#"Error: {"code":401}"#, Some(Auth)),
            ("Not logged in", Some(Auth)),
            ("last status: 429", Some(RateLimit)),
            ("rate_limit_error: slow down", Some(RateLimit)),
            ("failed with status 503.", Some(Unavailable)),
            ("Connection refused", Some(Unavailable)),
            ("400 no such model at http://localhost:501", None),
            ("at main (cli.js:429:12)", None),
        ];
        for (message, kind) in cases {
            assert_eq!(classify(message), kind, "{message}");
        }
    }
}
