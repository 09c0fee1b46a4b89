//! T1 for the languages that are not parsed: a search of each line.

use std::sync::LazyLock;

use regex::Regex;

use super::placeholders::{self, pattern};
use crate::workflow::change::role;

pub(crate) struct Found {
    pub rule: &'static str,
    pub what: &'static str,
    pub text: String,
    pub fix: &'static str,
    /// A skip that has a condition, which is no error.
    pub is_conditional: bool,
}

static STUB: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^|[=\s])TODO\(|\b(?:raise|throw)\s+(?:new\s+)?(?:\w+\.)*NotImplemented(?:Error|Exception)?\b",
    )
});

static STUB_MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"\b(?:throw|raise|panic|fatalError|fail)\b.*["'`](TODO\b|FIXME\b|(?i-u:todo\s*["'`:]|unimplemented|not (?:yet )?implemented))"#,
    )
});

static SKIP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\bmarkTestSkipped\b|\[(?:Fact|Theory)\(.*\bSkip\s*=|\bXCTSkip\w*|@(?:Test|Suite)\(.*\.disabled\b",
        r#"|(?:^|[^.[:word:]])[xf](?:it|describe|context)\s*\(?\s*["'`]|@(?:Disabled\w*|Ignore)\b|\[Ignore\b"#,
        r#"|^\s*(?:skip|pending)(?:\s*$|\s*\(?\s*["']|\s+(?:if|unless)\b)"#,
    ))
});

static CONDITION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:if|unless|guard)\b|Skip(?:If|Unless)|@Disabled\w"));

static ALWAYS_TRUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:[aA]ssert|XCTAssert)(?:True|\.True|\.IsTrue)?\(\s*true\s*\)"));

/// What is wrong on each line, by its index.
pub(crate) fn find(path: &str, lines: &[&str]) -> Vec<(usize, Found)> {
    let is_test = role::is_test(path);
    let is_source = role::is_source(path);
    let mut all = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let (code, comment) = split(line, path);
        let found = |rule, what, text: &str, fix| Found {
            rule,
            what,
            text: text.to_owned(),
            fix,
            is_conditional: false,
        };
        let previous = lines[..at].last().copied().unwrap_or_default();
        let fault = if let Some(word) = placeholders::in_comment(comment) {
            Some(found("placeholder", "the placeholder", word, "finish the work"))
        } else if !is_source {
            None
        } else if !is_test {
            let stub = STUB
                .find(&code)
                .or_else(|| STUB_MESSAGE.captures(&line[..line.len() - comment.len()])?.get(1));
            stub.map(|stub| found("stub", "the stub", stub.as_str(), "write the code"))
        } else if let Some(skip) = SKIP.find(&code) {
            let is_conditional =
                CONDITION.is_match(&code) || CONDITION.is_match(&split(previous, path).0);
            let skip = found(
                "skipped-test",
                "a test is skipped or focused by",
                skip.as_str(),
                "let every test run",
            );
            Some(Found { is_conditional, ..skip })
        } else if let Some(always) = ALWAYS_TRUE.find(&code) {
            Some(found(
                "empty-test",
                "nothing is tested by",
                always.as_str(),
                "assert on a real result",
            ))
        } else {
            is_empty_test(lines, at)
                .then(|| found("empty-test", "the empty test", &code, "write its body"))
        };
        all.extend(fault.map(|fault| (at, fault)));
    }
    all
}

/// Whether a test with an empty pair of braces starts on this line.
fn is_empty_test(lines: &[&str], at: usize) -> bool {
    let next: String = lines[at..].iter().take(4).map(|line| line.trim()).collect();
    next.split_once('{').is_some_and(|(_, body)| body.trim_start().starts_with('}'))
        && declares_test(lines[at])
}

/// Whether a line starts a test: by its name, by a call, or as the attribute that marks one.
pub(crate) fn declares_test(line: &str) -> bool {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^\s*(?:@(?:Test|ParameterizedTest|RepeatedTest|test)\b",
            r"|\[(?:Fact|Theory|Test|TestCase|TestMethod)\b",
            r"|(?:(?:async|public|override)\s+)*(?:def|func|function)\s+test",
            r"|(?:it|test|specify|scenario)(?:\s*\(|\s+[\x22'])|Scenario(?: Outline)?:)",
        ))
    });
    DECLARATION.is_match(line)
}

/// A line's code, with its strings emptied, and its comment.
fn split<'a>(line: &'a str, path: &str) -> (String, &'a str) {
    let extension = role::extension(path);
    let trimmed = line.trim_start();
    if ["* ", "*/", ";;", "% "].iter().any(|lead| trimmed.starts_with(lead)) {
        return (String::new(), trimmed);
    }
    let mut code = String::new();
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let is_comment = match first {
            '/' => rest.starts_with("/*") || (rest.starts_with("//") && !code.ends_with(':')),
            '#' => extension != "css" && code.chars().next_back().is_none_or(char::is_whitespace),
            '-' => rest.starts_with("--") && matches!(extension, "sql" | "lua" | "hs" | "elm"),
            '<' => rest.starts_with("<!--"),
            _ => false,
        };
        if is_comment {
            return (code, rest);
        }
        code.push(first);
        rest = &rest[first.len_utf8()..];
        if matches!(first, '"' | '\'' | '`') {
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
