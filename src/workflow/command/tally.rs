//! Reading from a test runner's output whether any test ran.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::base::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tally {
    /// With their number, where the runner gives it.
    Passed(Option<u64>),
    /// A summary reports a failure, whatever the exit status was.
    Failed,
    NoneRan,
    Unknown,
}

/// Summary lines. `passed` counts as it is, and `total` less `skipped`; `some` shows that tests
/// ran, but not how many. A line with none of them shows a runner that ran nothing.
const SUMMARIES: &[&str] = &[
    // cargo, nextest, pytest, Jest, Vitest, Mocha, Bun, Deno, Playwright and AVA.
    r"^(?:test result: \w+\.|\s*Summary .*run:|=+|\s*Tests:?|ok \||FAILED \||\s*✔)? *(?:(?<failed>\d+) failed[,| ]+)?(?:\d+ \w+[,| ]+)*?(?<passed>\d+) (?:tests? )?pass(?:ed|ing)?\b(?:[^\n]*?[,;|] (?<errors>\d+) (?:failed|errors?)\b)?",
    r"^[= ]*(?:Tests:? +)?(?<failed>\d+) (?:failed|failing|fail)(?:$|,| in \d| \()",
    r"^[= ]*(?:Tests:? +)?(?:no tests ran|\d+ (?:skipped|deselected|todo)\b)|^No test(?:s| files) (?:were )?found",
    // Node's own runner, tape and Automake.
    r"^(?:#|ℹ) (?:pass|PASS:) +(?<passed>\d+)$(?:\n(?:#|ℹ) fail +(?<failed>\d+))?",
    // unittest, which counts a skipped class as skipped but not as run. Each dot is a pass.
    r"^(?:(?<dots>[.sx]+)\n-{70}\n)?Ran (?<total>\d+) tests? in \S+\s+(?:(?<broke>FAILED)|OK(?: \(skipped=(?<skipped>\d+))?)?",
    // Go.
    r"^ok\s+\S+\s+(?:\(cached\)|[\d.]+s)(?:[^\[\n]*(?:\[no statements\])?$(?<some>)|.*\[no tests to run\])|\[no test files\]$",
    r"^(?<broke>FAIL)$",
    // Maven and Gradle.
    r"Tests run: (?<total>\d+), Failures: (?<failed>\d+), Errors: (?<errors>\d+), Skipped: (?<skipped>\d+)(?:, Flakes: \d+)?$",
    r"^\[INFO\] (?:No tests to run|Tests are skipped)|^> Task \S*:test (?:NO-SOURCE|SKIPPED|UP-TO-DATE|FROM-CACHE)",
    r"^> Task \S*:(?:test|(?:test|jvm|integration)\w*Test)$(?<some>)",
    // .NET.
    r"(?i:failed):\s+(?<failed>\d+),?\s+(?:Passed|succeeded):\s+(?<passed>\d+)",
    // RSpec, Minitest, Jasmine, ExUnit and Bats.
    r"^(?<total>\d+) (?:examples?|runs|tests?|specs?), (?:\d+ assertions, )?(?<failed>\d+) failures?(?:, (?<errors>\d+) errors)?(?:, (?<skipped>\d+) (?:pending|skip))?",
    r"^(?<passed>\d+) (?:doctests?|propert(?:y|ies)), (?:\d+ propert(?:y|ies), )?(?:\d+ tests?, )?(?<failed>\d+) failures?",
    // XCTest, whose suites repeat the count, and Swift Testing.
    r"^Test Suite '(?:All|Selected) tests' .*\s+Executed (?<total>\d+) tests?, with (?:(?<skipped>\d+) tests? skipped and )?(?<failed>\d+) failure",
    r"Test run with (?<passed>\d+) tests? .*passed",
    // CTest, GoogleTest, PHPUnit and JUnit.
    r"% tests passed(?:, (?<failed>\d+) tests failed)? out of (?<total>\d+)",
    r"^Tests: (?<total>\d+), Assertions: \d+(?:, Errors: (?<errors>\d+))?(?:, Failures: (?<failed>\d+))?(?:[^\n]*, Skipped: (?<skipped>\d+))?",
    r"^(?:\[  PASSED  \] |OK \(|\[ +)(?<passed>\d+) tests?(?:[.,)]| successful)",
];

static KNOWN: LazyLock<Vec<Regex>> = LazyLock::new(|| SUMMARIES.iter().map(|s| lines(s)).collect());

fn lines(pattern: &str) -> Regex {
    let ascii = pattern.replace(r"\d", "[0-9]").replace(r"\w", "[[:word:]]");
    let ascii = ascii.replace(r"\b", r"(?-u:\b)").replace(r"\s", "[[:space:]]");
    Regex::new(&format!("(?m){ascii}")).expect("our patterns are valid")
}

/// The manifest's `test-pattern`.
pub(crate) fn custom(pattern: &str) -> Result<Regex> {
    let invalid = |fault: String| {
        Error::new(format!("`test-pattern` in `[gate]` {fault}")).hint(
            r"match a line that the runner prints only when tests ran, such as `(\d+) checks ok`",
        )
    };
    let regex = regex::RegexBuilder::new(pattern).multi_line(true).build();
    match regex.map_err(|error| invalid(format!("is not a regular expression: {error}")))? {
        regex if regex.is_match("") => Err(invalid("matches a run that prints nothing".into())),
        regex => Ok(regex),
    }
}

/// `output` has LF endings and no colours.
pub(crate) fn tally(output: &str, custom: Option<&Regex>) -> Tally {
    let summaries: Vec<Captures> =
        KNOWN.iter().flat_map(|regex| regex.captures_iter(output)).collect();
    let number = |summary: &Captures, name: &str| {
        summary.name(name).map_or(0, |digits| digits.as_str().parse().unwrap_or(u64::MAX))
    };
    let has_failed = |it: &Captures| {
        it.name("broke").is_some() || number(it, "failed") > 0 || number(it, "errors") > 0
    };
    if summaries.iter().any(has_failed) {
        return Tally::Failed;
    }
    let ran = |summary: &Captures| {
        if let Some(dots) = summary.name("dots") {
            return dots.as_str().matches('.').count() as u64;
        }
        number(summary, "passed")
            .max(number(summary, "total"))
            .saturating_sub(number(summary, "skipped"))
    };
    let passed = summaries.iter().map(ran).fold(0, u64::saturating_add);
    let passed = passed.saturating_sub(empty_node_files(output));
    if summaries.iter().any(|summary| summary.name("some").is_some()) {
        return Tally::Passed(None);
    }
    match (passed, custom.and_then(|regex| by_pattern(output, regex))) {
        (0, Some(tally)) => tally,
        (0, None) if summaries.is_empty() => Tally::Unknown,
        (0, None) => Tally::NoneRan,
        _ => Tally::Passed(Some(passed)),
    }
}

/// Node counts a file that holds no test as one test that passed.
fn empty_node_files(output: &str) -> u64 {
    static FILE: LazyLock<Regex> =
        LazyLock::new(|| lines(r"^(?:ok \d+ - |✔ )(?:/.*|\S+)\.[cm]?[jt]s(?: \([\d.]+ms\))?$"));
    let is_node = output.contains(" duration_ms ");
    if is_node { FILE.find_iter(output).count() as u64 } else { 0 }
}

fn by_pattern(output: &str, regex: &Regex) -> Option<Tally> {
    let counts = regex.captures_iter(output).map(|found| found.get(1)?.as_str().parse().ok());
    Some(match counts.reduce(|a: Option<u64>, b| Some(a?.saturating_add(b?)))? {
        Some(0) => Tally::NoneRan,
        count => Tally::Passed(count),
    })
}

#[cfg(test)]
mod tests {
    use super::Tally::{Failed, NoneRan, Passed, Unknown};
    use super::*;

    #[test]
    fn each_runner_is_understood() {
        let three = Passed(Some(3));
        for (output, expected) in [
            (
                "test result: ok. 3 passed; 0 failed; 0 ignored\ntest result: ok. 0 passed; 0 failed",
                three,
            ),
            ("test result: ok. 0 passed; 0 failed; 2 ignored; 0 measured", NoneRan),
            ("test result: FAILED. 3 passed; 1 failed; 0 ignored", Failed),
            ("     Summary [   0.01s] 3 tests run: 3 passed, 0 skipped", three),
            ("===== 3 passed, 1 skipped in 0.01s =====", three),
            ("1 failed, 3 passed in 0.01s", Failed),
            ("===== 1 failed in 0.01s =====", Failed),
            ("===== 2 skipped in 0.01s =====", NoneRan),
            ("no tests ran in 0.00s", NoneRan),
            ("Test Suites: 1 passed, 1 total\nTests:       1 skipped, 3 passed, 4 total", three),
            ("Test Suites: 1 passed, 1 total\nTests:       2 skipped, 2 total", NoneRan),
            ("No tests found, exiting with code 0", NoneRan),
            (" Test Files  1 passed (1)\n      Tests  3 passed (3)", three),
            ("      Tests  1 failed | 3 passed (4)", Failed),
            ("  ✔ waits after 3 failed, then stops\n\n  3 passing (4ms)", three),
            ("  3 passing (4ms)\n  1 failing", Failed),
            ("  0 passing (1ms)", NoneRan),
            (" 3 pass\n 0 fail\nRan 3 tests across 1 file.", three),
            ("ok | 3 passed | 0 failed (2ms)", three),
            ("ok 1 - a\n# tests 3\n# pass 3\n# fail 0\n# duration_ms 4", three),
            ("ℹ pass 3\nℹ fail 1", Failed),
            ("ok 1 - /a b/x.test.js\n# pass 1\n# fail 0\n# duration_ms 4", NoneRan),
            ("Ran 4 tests in 0.001s\n\nOK (skipped=1)", three),
            ("Ran 0 tests in 0.000s\n\nOK", NoneRan),
            ("Ran 3 tests in 0.000s\n\nFAILED (failures=1)", Failed),
            ("Ran 2 tests in 0.0s\n\nFAILED (failures=1)\nRan 3 tests in 0.0s\n\nOK", Failed),
            ("?   \tx/a\t[no test files]\nok  \tx/b\t0.002s", Passed(None)),
            ("ok  \tx/b\t(cached) [no tests to run]", NoneRan),
            ("ok  \tx/b\t0.002s\tcoverage: [no statements]", Passed(None)),
            (&format!("ssss...\n{}\nRan 3 tests in 0.0s\n\nOK (skipped=4)", "-".repeat(70)), three),
            ("[WARNING] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0, Flakes: 1", three),
            (
                "Test run summary: Passed!\n  total: 3\n  failed: 0\n  succeeded: 3\n  skipped: 0",
                three,
            ),
            ("3 doctests, 1 property, 2 tests, 0 failures", three),
            ("100% tests passed out of 3", three),
            (
                "OK, but there were issues!\nTests: 4, Assertions: 4, Deprecations: 1, Skipped: 1.",
                three,
            ),
            ("FAILURES!\nTests: 4, Assertions: 4, Failures: 1.", Failed),
            ("ok  \tx/b\t0.002s\nFAIL", Failed),
            ("[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0", three),
            ("[INFO] No tests to run.", NoneRan),
            ("> Task :cleanTest\n> Task :app:test", Passed(None)),
            ("> Task :cleanTest\n> Task :test NO-SOURCE", NoneRan),
            ("Passed!  - Failed:     0, Passed:     3, Skipped:     0", three),
            ("4 examples, 0 failures, 1 pending", three),
            ("3 runs, 5 assertions, 0 failures, 0 errors, 0 skips", three),
            ("Test Suite 'All tests' passed at 1.\n\t Executed 3 tests, with 0 failures", three),
            ("100% tests passed, 0 tests failed out of 3", three),
            ("OK (3 tests, 4 assertions)", three),
            ("All checks passed!\nok\n", Unknown),
            ("", Unknown),
        ] {
            assert_eq!(tally(output, None), expected, "{output}");
        }
    }

    #[test]
    fn a_pattern_teaches_another_runner() {
        let pattern = custom(r"^(\d+) checks fine$").unwrap();
        assert_eq!(tally("x\n4 checks fine\n", Some(&pattern)), Passed(Some(4)));
        assert_eq!(tally("0 checks fine", Some(&pattern)), NoneRan);
        assert_eq!(tally("fine", Some(&pattern)), Unknown);
        assert!(custom(".*").is_err() && custom("(").is_err());
    }
}
