//! Just enough of reading code, in any language, to tell comments, strings and tests apart.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::workflow::change::role;
use crate::workflow::store;

pub(crate) const SUPPRESSION: &str = "gate-allow";

/// Our own patterns, in which words and spaces are ASCII. That compiles and runs far faster.
pub(crate) fn pattern(source: &str) -> Regex {
    let ascii = source
        .replace(r"\b", r"(?-u:\b)")
        .replace(r"\w", "[[:word:]]")
        .replace(r"\s", "[[:space:]]");
    Regex::new(&ascii).expect("our patterns are valid")
}

/// A line's code, with its strings emptied, and its comment.
pub(crate) fn split<'a>(line: &'a str, path: &str) -> (String, &'a str) {
    let extension = role::extension(path);
    let uses_hash =
        !matches!(extension, "rs" | "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "css" | "go");
    let trimmed = line.trim_start();
    if ["* ", "*/", "\"\"\"", "'''", ";;", "% "].iter().any(|lead| trimmed.starts_with(lead)) {
        return (String::new(), trimmed);
    }
    let (mut code, mut rest) = (String::new(), line);
    while let Some(first) = rest.chars().next() {
        let follows_space = code.chars().next_back().is_none_or(char::is_whitespace);
        let is_comment = match first {
            '/' => {
                rest.starts_with("/*")
                    || (rest.starts_with("//") && extension != "py" && !code.ends_with(':'))
            }
            '#' => uses_hash && (follows_space || extension == "py") && !rest.starts_with("#["),
            '-' => rest.starts_with("--") && matches!(extension, "sql" | "lua" | "hs" | "elm"),
            '<' => rest.starts_with("<!--"),
            _ => false,
        };
        if is_comment {
            return (code, rest);
        }
        let is_lifetime = extension == "rs" && first == '\'' && !rest.starts_with("'\"'");
        code.push(first);
        rest = &rest[first.len_utf8()..];
        if matches!(first, '"' | '\'' | '`') && !is_lifetime {
            let mut is_escaped = false;
            let closes = |c: char| {
                let is_end = c == first && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                is_end
            };
            let Some(end) = rest.find(closes) else { continue };
            code.push(first);
            rest = &rest[end + 1..];
        }
    }
    (code, "")
}

/// Whether tests can be in this file.
pub(crate) fn may_hold_tests(path: &str) -> bool {
    !role::is_prose_or_data(path)
        && (role::is_test(path) || matches!(role::extension(path), "rs" | "zig"))
}

/// Whether we know how this file's language declares a test.
pub(crate) fn is_known_language(path: &str) -> bool {
    const KNOWN: [&str; 19] = [
        "rs", "py", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "go", "java", "kt", "cs",
        "rb", "swift", "php", "feature", "bats",
    ];
    KNOWN.contains(&role::extension(path))
}

/// Whether a line starts a test: by its name, by a call, or as the attribute that marks one.
pub(crate) fn declares_test(line: &str) -> bool {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^\s*(?:#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck)\b",
            r"|@(?:Test|ParameterizedTest|RepeatedTest|test)\b",
            r"|\[(?:Fact|Theory|Test|TestCase|TestMethod)\b",
            r"|(?:(?:async|public|override)\s+)*(?:def|func|function)\s+(?:test|Test|Example|Fuzz)",
            r"|(?:await\s+)?(?:Deno\.|t\.)?(?:it|test|specify|scenario)(?:\.(?:each|concurrent|serial|for)\b|\s*\(|\s+[\x22'])",
            r"|t\.Run\(|Scenario(?: Outline)?:)",
        ))
    });
    DECLARATION.is_match(line)
}

/// The reason after `gate-allow:`, if the text has the marker. It may be empty.
pub(crate) fn suppression(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once(SUPPRESSION)?;
    let reason = rest.strip_prefix(':').unwrap_or_default();
    Some(reason.trim().trim_end_matches(['*', '/', '-', '>', ')', '"', '\'', ' ']))
}

/// The suppression on a line, or alone in a comment on the line before it.
pub(crate) fn suppression_at<'a>(lines: &[&'a str], at: usize) -> Option<&'a str> {
    let is_alone = |line: &&&str| {
        line.split_once(SUPPRESSION)
            .is_some_and(|(before, _)| !before.contains(char::is_alphanumeric))
    };
    let above = at.checked_sub(1).and_then(|above| lines.get(above)).filter(is_alone);
    suppression(lines[at]).or_else(|| suppression(above?))
}

/// With a reason, an error becomes a warning that quotes it: allowed, but in plain sight.
pub(crate) fn excuse(mut finding: Diagnostic, suppression: Option<&str>) -> Diagnostic {
    match suppression {
        None => finding,
        Some(reason) if reason.chars().filter(|c| c.is_alphanumeric()).count() < 4 => {
            finding.hint(format!("the suppression needs a reason: `{SUPPRESSION}: WHY`"))
        }
        Some(reason) => {
            let reason = store::shortened(&crate::scan::secrets::redact(reason), 120);
            finding.message = format!("{}, allowed: {reason}", finding.message);
            Diagnostic { severity: Severity::Warning, hint: None, ..finding }
        }
    }
}
