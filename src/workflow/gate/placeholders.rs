//! Words in a comment that stand in for missing work.

use std::sync::LazyLock;

use regex::Regex;

use super::suppression;

/// One of our own patterns, in which words and spaces are ASCII. That compiles and runs far faster.
pub(crate) fn pattern(source: &str) -> Regex {
    let ascii = source
        .replace(r"\b", r"(?-u:\b)")
        .replace(r"\w", "[[:word:]]")
        .replace(r"\s", "[[:space:]]");
    Regex::new(&ascii).expect("our patterns are valid")
}

/// The placeholder in one line of a comment.
///
/// `TODO` and `FIXME` count anywhere. `XXX` and the like are also sample text, so they count only
/// at the start of the comment or before a colon.
pub(crate) fn in_comment(line: &str) -> Option<&str> {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?:^|[^-[:word:].`/])(TODO|FIXME)(?:$|[^-[:word:]`])|^[/#*!;<%\-[:space:]]*(TODO|FIXME)\b",
            r"|^[/#*!;<%\-[:space:]]*(XXX|HACK|TBD|STUB|PLACEHOLDER)(?:$|[ :(])|\s(XXX|HACK|TBD):",
            r"|(?i-u:^[[:punct:][:space:]]*(todo|fixme)(?:[:(]|\s*$|\s+implement))",
            r"|(?i-u:\b(implement (?:me|this later|later)|(?:placeholder|stub|dummy) implementation|not (?:yet implemented|implemented yet)",
            r"|your code here|in a real implementation|rest of (?:the )?(?:code|implementation)\s*(?:$|\.\.\.|\*/|here|goes|remains|stays|unchanged)|existing code \.\.\.))",
        ))
    });
    // Most comments have none of these, and then the pattern need not even be compiled.
    const SIGNS: [&str; 10] = [
        "todo",
        "fixme",
        "xxx",
        "hack",
        "tbd",
        "stub",
        "placeholder",
        "implement",
        "code here",
        " code",
    ];
    let line = line.split(suppression::MARKER).next().unwrap_or_default();
    let lower = line.to_ascii_lowercase();
    if !SIGNS.iter().any(|sign| lower.contains(sign)) {
        return None;
    }
    Some(PLACEHOLDER.captures(line)?.iter().skip(1).flatten().next()?.as_str())
}

/// The placeholder that starts a line of a docstring, which is otherwise prose for users.
pub(crate) fn in_docstring(line: &str) -> Option<&str> {
    let line = line.trim_start_matches([' ', '\t', '"', '\'']);
    ["TODO", "FIXME"].into_iter().find(|word| {
        line.strip_prefix(word).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
    })
}
