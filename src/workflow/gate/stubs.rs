//! T1: placeholders, stubs, and tests that are skipped, focused or empty, on added lines.

use std::sync::LazyLock;

use regex::Regex;

use super::report::placed;
use super::source::{self, pattern};
use crate::base::diagnostic::Diagnostic;
use crate::workflow::change::role;
use crate::workflow::change::texts::{FileText, Texts};
use crate::workflow::store;

/// Matches every line that a rule can match, so that the others cost almost nothing.
static SUSPECT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u:todo|fixme|implement|skip|ignore|disabled|xfail|expectedFailure|code here|rest of|existing code)",
        r"|XXX|HACK|TBD|STUB|PLACEHOLDER|\bonly\b|\.failing|\bpending\b|\b[xf](?:it|describe|test|context)\b",
        r"|\bpass\b|\.\.\.\s*$|[tT]rue\)|assert True|\{\s*\}|^\s*\}\)?;?\s*$|^<<<<<<< |\bdef test",
    ))
});

static IN_COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:^|[^-[:word:].`])(?<it>(?:TODO|FIXME|XXX|HACK|TBD|STUB|PLACEHOLDER))(?:$|[^-[:word:]`])",
        r"|(?i-u:^[[:punct:][:space:]]*(?<lower>todo|fixme)(?:[:(]|\s*$|\s+implement))",
        r"|(?i-u:\b(?<phrase>implement (?:me|this later|later)|(?:placeholder|stub|dummy) implementation|not (?:yet implemented|implemented yet)",
        r"|your code here|in a real implementation|rest of (?:the )?(?:code|implementation)\s*(?:$|\.\.\.|\*/|here|goes|remains|stays|unchanged)|existing code \.\.\.))",
    ))
});

/// The start of a line inside a longer comment, and a string that only stands in for a result.
static IN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^\s*(?<it>TODO|FIXME)(?:\(\w+\))?:? +[A-Za-z]+(?: +[a-z]|$)",
        r#"|\breturn\s+["'`](?<lower>(?:TODO|FIXME):|(?i-u:not (?:yet )?implemented))"#,
        r#"|\b(?:throw|raise|panic|fatalError|bail|fail|Errorf|errors\.New)\b.*["'`](?<phrase>TODO\b|FIXME\b|(?i-u:todo\s*["'`:]|unimplemented|not (?:yet )?implemented))"#,
    ))
});

static STUB: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\b(?:todo|unimplemented)\s*!\s*[(\[{]|(?:^|[=\s])TODO\(",
        r"|\b(?:raise|throw)\s+(?:new\s+)?(?:\w+\.)*NotImplemented(?:Error|Exception)?\b",
    ))
});

static SKIPPED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"#\[\s*(?:cfg_attr\(.*\b)?ignore\b",
        r"|\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(",
        r"|@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b|\b(?:skipTest|SkipTest|markTestSkipped)\b",
        r"|\[(?:Fact|Theory)\(.*\bSkip\s*=|\bXCTSkip\w*|@(?:Test|Suite)\(.*\.disabled\b",
    ))
});

/// Only in a test file, since these are ordinary words elsewhere, and everywhere in Rust.
static SKIPPED_BY_WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\b(?:it|test|describe|context|suite|specify)(?:\.\w+)*\.(?:skip|skipIf|todo|only|fixme|failing|ignore)\b",
        r#"|(?:^|[^.[:word:]])[xf](?:it|describe|test|context)\s*\(?\s*["'`]"#,
        r"|\b(?:it|test|describe|suite)\s*\(.*\b(?:skip|todo|only|ignore)\s*:\s*[^f\s]",
        r"|\b(?:t|this|ctx)\.(?:skip|todo|Skip|Skipf|SkipNow)\(",
        r"|@(?:Disabled\w*|Ignore)\b|\[Ignore\b",
        r#"|^\s*(?:skip|pending)(?:\s*$|\s*\(?\s*["']|\s+(?:if|unless)\b)"#,
    ))
});

static ALWAYS_TRUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\bassert(?:!|\.ok|True|\.True)?\(\s*[tT]rue\s*\)|^\s*assert True\s*$",
        r"|\bexpect\(true\)\.to(?:Be|Equal)\(true\)",
    ))
});

/// `is_unittest` says that Python's tests run in `unittest`, which passes over bare functions.
pub(crate) fn find(texts: &Texts, text: &FileText, is_unittest: bool) -> Vec<Diagnostic> {
    let path = &text.file.path;
    let lines: Vec<&str> = text.new.lines().collect();
    let file = File { path, lines: &lines, holds_tests: source::may_hold_tests(path), is_unittest };
    let suspects = (0..lines.len()).filter(|at| SUSPECT.is_match(lines[*at]));
    let faults: Vec<_> = suspects.filter_map(|at| Some((at, file.fault(at)?))).collect();
    if faults.is_empty() {
        return Vec::new();
    }
    let added = texts.added_lines(text);
    let finding = |(at, (first, diagnostic)): (usize, (usize, Diagnostic))| {
        let suppression =
            source::suppression_at(&lines, at).or(source::suppression_at(&lines, first));
        added[first..=at]
            .contains(&true)
            .then(|| source::excuse(placed(diagnostic, path, at + 1), suppression))
    };
    faults.into_iter().filter_map(finding).collect()
}

struct File<'a> {
    path: &'a str,
    lines: &'a [&'a str],
    holds_tests: bool,
    is_unittest: bool,
}

impl File<'_> {
    /// What is wrong with a line, and the line on which that starts.
    fn fault(&self, at: usize) -> Option<(usize, Diagnostic)> {
        let line = self.lines[at];
        let (code, comment) = source::split(line, self.path);
        let fault = |rule, what: &str, found: &str, fix: &str| {
            let found =
                store::shortened(found.trim_matches([' ', '\t', '=', '(', '"', '\'', '`']), 40);
            let hint =
                format!("{fix}; if it must stay, add the comment `{}: WHY`", source::SUPPRESSION);
            Diagnostic::error(rule, format!("{what} `{found}`")).hint(hint)
        };
        let word = |regex: &Regex, text| {
            let found = regex.captures(text)?;
            ["it", "lower", "phrase"]
                .iter()
                .find_map(|name| found.name(name))
                .map(|word| word.as_str())
        };
        let extension = role::extension(self.path);
        let by_word =
            || SKIPPED_BY_WORD.find(&code).filter(|_| self.holds_tests && extension != "rs");
        let is_python_test = self.holds_tests && extension == "py" && source::declares_test(line);
        // A formatter puts a long call's message on a line of its own.
        let opening = self.above(at).next().map(|(_, it)| it).filter(|it| it.ends_with('('));
        let statement = [opening.unwrap_or_default(), &line[..line.len() - comment.len()]].concat();
        let without_reason = comment.split(source::SUPPRESSION).next().unwrap_or_default();
        let diagnostic = if line.starts_with("<<<<<<< ") {
            fault("conflict-markers", "a merge conflict, at", "<<<<<<<", "resolve it")
        } else if let Some(found) = STUB.find(&code).filter(|_| !self.is_abstract(at)) {
            fault("stub", "the stub", found.as_str(), "write the code")
        } else if let Some(found) = SKIPPED.find(&code).or_else(by_word) {
            fault(
                "skipped-test",
                "a test is skipped or focused by",
                found.as_str(),
                "let every test run",
            )
        } else if is_python_test && self.is_unittest && is_def(line) {
            let fix = "move it into a `unittest.TestCase`, or use pytest";
            fault("skipped-test", "`unittest` does not run the bare function", &code, fix)
        } else if is_python_test && self.has_only_docstring(at) {
            fault("empty-test", "the empty test", &code, "write its body")
        } else if let Some(found) = ALWAYS_TRUE.find(&code).filter(|_| self.holds_tests) {
            fault("empty-test", "nothing is tested by", found.as_str(), "assert on a real result")
        } else if let Some(found) = word(&IN_COMMENT, without_reason)
            .or_else(|| word(&IN_TEXT, &statement).filter(|_| !self.is_abstract(at)))
        {
            fault("placeholder", "the placeholder", found, "finish the work")
        } else {
            let (first, is_test) = self.empty_function(at, &code)?;
            let (rule, what) = if is_test {
                ("empty-test", "the empty test")
            } else {
                ("stub", "the empty function")
            };
            let header = source::split(self.lines[first], self.path).0;
            return Some((first, fault(rule, what, &header, "write its body")));
        };
        Some((at, diagnostic))
    }

    /// The nearest lines above, nearest first.
    fn above(&self, at: usize) -> impl Iterator<Item = (usize, &str)> {
        (at.saturating_sub(30)..at)
            .rev()
            .map(|at| (at, self.lines[at].trim()))
            .filter(|(_, line)| !line.is_empty())
    }

    /// Whether a line is in a Python function that is meant to have no body.
    fn is_abstract(&self, at: usize) -> bool {
        let from_def = self.above(at + 1).skip_while(|(_, line)| !is_def(line));
        let mut decorators = from_def.skip(1).take_while(|(_, line)| line.starts_with('@'));
        decorators.any(|(_, line)| line.contains("abstract") || line.contains("overload"))
    }

    /// Whether the Python function that starts here has a docstring and no code.
    fn has_only_docstring(&self, at: usize) -> bool {
        let indent = |line: &str| line.len() - line.trim_start().len();
        let below = self.lines[at + 1..].iter().filter(|line| !line.trim().is_empty());
        let body = below.take_while(|line| indent(line) > indent(self.lines[at]));
        let body: String = body.map(|line| line.trim()).filter(|it| !it.starts_with('#')).collect();
        ["\"\"\"", "'''"].iter().any(|quotes| {
            let rest = body.strip_prefix(quotes).and_then(|it| it.split_once(quotes));
            rest.is_some_and(|(_, code)| matches!(code, "" | "pass" | "..."))
        })
    }

    /// The first line of a function whose empty body ends here, and whether it is a test.
    fn empty_function(&self, at: usize, code: &str) -> Option<(usize, bool)> {
        let code = code.trim().trim_end_matches([';', ')']);
        let is_remark = |line: &str| source::split(line, self.path).0.trim().is_empty();
        let code_above = || self.above(at).find(|(_, line)| !is_remark(line));
        if role::extension(self.path) == "py" {
            let header = code.strip_suffix("pass").or(code.strip_suffix("..."))?.trim_end();
            let mut first = if header.is_empty() { code_above()?.0 } else { at };
            if self.lines[first].trim_start().starts_with(')') {
                first = self.above(first).find(|(_, line)| line.ends_with('('))?.0;
            }
            let is_test = self.holds_tests && source::declares_test(self.lines[first]);
            // A method may be a protocol's or a hook, and a decorated function a command group.
            let is_plain = is_def(self.lines[first])
                && !self.holds_tests
                && self.above(first).next().is_none_or(|(_, line)| !line.starts_with('@'));
            return ((header.is_empty() || header.ends_with(':')) && (is_test || is_plain))
                .then_some((first, is_test));
        }
        let header = code.strip_suffix('}').filter(|_| self.holds_tests)?.trim_end();
        let (first, header) = if header.is_empty() { code_above()? } else { (at, header) };
        let is_marked = |(_, line): (usize, &str)| {
            line.starts_with(['#', '@', '['])
                && !line.ends_with(['{', '}'])
                && source::declares_test(line)
        };
        let is_test = header.ends_with('{')
            && (source::declares_test(self.lines[first])
                || self.above(first).next().is_some_and(is_marked))
            && header.matches('{').count() == 1;
        is_test.then_some((first, true))
    }
}

fn is_def(line: &str) -> bool {
    line.starts_with("def ") || line.starts_with("async def ")
}
