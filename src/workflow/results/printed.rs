//! Results that runners print: cargo, nextest, Go, unittest, `node:test`, and anything that speaks
//! the Test Anything Protocol.

use std::collections::HashSet;

use super::TestStatus::{Failed, Passed, Skipped};
use super::{TestResult, TestStatus};

/// `output` has LF endings and no colours. A script may have run several runners.
pub(crate) fn parse(output: &str) -> Vec<TestResult> {
    let mut results = tap(output);
    for (sign, parser) in [
        ("\ntest result: ", cargo as fn(&str) -> Vec<TestResult>),
        (" Summary [", nextest),
        ("=== RUN ", go),
        ("\nRan ", unittest),
        ("ℹ tests ", node_spec),
        ("generated xml file: ", pytest),
    ] {
        if output.contains(sign) {
            results.extend(parser(output));
        }
    }
    results
}

fn cargo(output: &str) -> Vec<TestResult> {
    let mut results: Vec<TestResult> = Vec::new();
    let mut suite = "";
    let mut is_in_failures = false;
    for line in output.lines() {
        if let Some(binary) = line.trim_start().strip_prefix("Running ") {
            // `unittests src/lib.rs (target/debug/deps/NAME-HASH)`
            let file = binary.rsplit(['/', '\\']).next().unwrap_or_default();
            suite = file.rsplit_once('-').map_or(file, |(name, _)| name);
        } else if line == "failures:" || line.starts_with("test result: ") {
            is_in_failures = line == "failures:";
        } else if is_in_failures {
            // With `--nocapture` a test's output stands between its name and its outcome.
            let listed = line.strip_prefix("    ");
            if let Some(failed) = results.iter_mut().rfind(|it| Some(&*it.name) == listed) {
                failed.status = Failed;
            }
        } else if let Some((name, outcome)) =
            line.strip_prefix("test ").and_then(|it| it.split_once(" ... "))
        {
            let status = match outcome {
                _ if outcome.starts_with("ignored") => Skipped,
                "FAILED" => Failed,
                _ => Passed,
            };
            // A doc test's line moves whenever the file is edited.
            let name =
                name.split(" (line ").next().unwrap_or(name).trim_end_matches(" - should panic");
            results.push(TestResult::new(suite, name, status));
        }
    }
    results
}

/// `PASS [   0.004s] (1/3) crate module::name`
fn nextest(output: &str) -> Vec<TestResult> {
    let result = |line: &str| {
        let (label, rest) = line.trim_start().split_once(" [")?;
        let status = match label.rsplit(' ').next()? {
            "PASS" | "LEAK" => Passed,
            "SKIP" => Skipped,
            // A try that failed is followed by another, or by the summary's own line.
            _ if label.starts_with("TRY ") => return None,
            "FAIL" | "TIMEOUT" | "ABORT" | "SIGSEGV" | "SIGABRT" => Failed,
            _ => return None,
        };
        let mut words = rest.split_once("] ")?.1.rsplit(' ');
        let name = words.next()?;
        Some(TestResult::new(words.next()?, name, status))
    };
    let mut results: Vec<TestResult> = output.lines().filter_map(result).collect();
    results.sort();
    results.dedup();
    results
}

fn go(output: &str) -> Vec<TestResult> {
    let mut results: Vec<TestResult> = Vec::new();
    let mut package_start = 0;
    for line in output.lines() {
        // With `-json`, each line of the usual output is wrapped in an event.
        let event: Option<serde_json::Value> =
            line.starts_with("{\"").then(|| serde_json::from_str(line).ok()).flatten();
        let line = event.as_ref().and_then(|event| event["Output"].as_str()).unwrap_or(line);
        let package = event.as_ref().and_then(|event| event["Package"].as_str());
        if let Some((label, rest)) =
            line.trim_start().strip_prefix("--- ").and_then(|it| it.split_once(": "))
        {
            let status = match label {
                "PASS" => Passed,
                "FAIL" => Failed,
                "SKIP" => Skipped,
                _ => continue,
            };
            let name = rest.split(' ').next().unwrap_or_default();
            results.push(TestResult::new(package.unwrap_or_default(), name, status));
        } else if package.is_none() && (line.starts_with("ok  \t") || line.starts_with("FAIL\t")) {
            let package = line.split_whitespace().nth(1).unwrap_or_default();
            for result in results.iter_mut().skip(package_start) {
                package.clone_into(&mut result.suite);
            }
            package_start = results.len();
        }
    }
    // A test with subtests passes even if they are all skipped, so they stand for it.
    let parent = |it: &TestResult| Some((it.suite.clone(), it.name.rsplit_once('/')?.0.to_owned()));
    let parents: HashSet<(String, String)> = results.iter().filter_map(parent).collect();
    results
        .retain(|it| !it.has_passed() || !parents.contains(&(it.suite.clone(), it.name.clone())));
    results
}

/// `test_a (module.Class.test_a) ... ok`, where a docstring or the test's output may stand before
/// the outcome.
fn unittest(output: &str) -> Vec<TestResult> {
    fn test_name(line: &str) -> Option<String> {
        let (method, rest) = line.split_once(" (")?;
        let (place, _) = rest.split_once(')')?;
        let is_name = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
        let class = place.strip_suffix(method).map_or(place, |class| class.trim_end_matches('.'));
        (!method.is_empty() && is_name(method) && is_name(place) && place.contains('.'))
            .then(|| format!("{class}.{method}"))
    }
    let mut results: Vec<TestResult> = Vec::new();
    let mut is_awaiting_outcome = false;
    for line in output.lines() {
        let failure = ["FAIL: ", "ERROR: ", "UNEXPECTED SUCCESS: "]
            .iter()
            .find_map(|it| line.strip_prefix(it));
        if let Some(name) = failure.and_then(test_name) {
            results.retain(|result| result.name != name);
            results.push(TestResult::new("", &name, Failed));
            is_awaiting_outcome = false;
            continue;
        }
        if let Some(name) = test_name(line) {
            results.push(TestResult::new("", &name, Skipped));
            is_awaiting_outcome = true;
        }
        let outcome = line.rsplit(" ... ").next().unwrap_or(line);
        if outcome.starts_with("skipped ") || outcome.ends_with("expected failure") {
            is_awaiting_outcome = false;
        } else if is_awaiting_outcome
            && outcome.ends_with("ok")
            && let Some(last) = results.last_mut()
        {
            last.status = Passed;
        }
    }
    results
}

/// pytest's `-v` lines, for a command whose own `--junitxml` takes the place of ours.
fn pytest(output: &str) -> Vec<TestResult> {
    if output.contains("skillfoundry-results-") {
        return Vec::new();
    }
    let result = |line: &str| {
        let labels = [(" PASSED", Passed), (" FAILED", Failed), (" SKIPPED", Skipped)];
        let (name, status) =
            labels.iter().find_map(|(label, status)| Some((line.split_once(label)?.0, *status)))?;
        name.contains(".py::").then(|| TestResult::new("", name, status))
    };
    output.lines().filter_map(result).collect()
}

/// Tests in groups, where a group's own line follows those of its members, which are indented.
#[derive(Default)]
struct Nested<'a> {
    results: Vec<TestResult>,
    /// Each open group's indentation and name, and the number of results before it.
    groups: Vec<(usize, &'a str, usize)>,
}

impl<'a> Nested<'a> {
    fn open(&mut self, indent: usize, name: &'a str) {
        self.groups.retain(|(outer, ..)| *outer < indent);
        self.groups.push((indent, name, self.results.len()));
    }

    /// Returns whether a result was added.
    fn close(&mut self, indent: usize, name: &str, status: TestStatus) -> bool {
        let own = self.groups.iter().find(|(at, ..)| *at == indent);
        let has_members = own.is_some_and(|(.., before)| *before < self.results.len());
        self.groups.retain(|(outer, ..)| *outer < indent);
        // Node counts a file without tests as a test that passed.
        let is_file = !name.contains(' ') || name.starts_with('/');
        let is_empty_file =
            is_file && [".js", ".mjs", ".cjs", ".ts"].iter().any(|it| name.ends_with(it));
        if status == Passed && (has_members || is_empty_file) {
            return false;
        }
        let path: Vec<&str> = self.groups.iter().map(|(_, name, _)| *name).chain([name]).collect();
        self.results.push(TestResult::new("", &path.join(" > "), status));
        true
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn tap(output: &str) -> Vec<TestResult> {
    let mut nested = Nested::default();
    let mut is_last_added = false;
    // The indentation of the block of details that is being passed over.
    let mut details = None;
    for line in output.lines() {
        let text = line.trim();
        if let Some(indent) = details {
            if text == "..." && indentation(line) == indent {
                details = None;
            } else if text == "type: 'suite'" && is_last_added {
                nested.results.pop_if(|empty_suite| empty_suite.has_passed());
            }
            continue;
        }
        if text == "---" && indentation(line) > 0 {
            details = Some(indentation(line));
        } else if let Some(name) = text.strip_prefix("# Subtest: ") {
            nested.open(indentation(line), name);
        } else if let Some(rest) = text.trim_start_matches("not ").strip_prefix("ok ")
            && rest.split(' ').next().is_some_and(|number| number.parse::<u64>().is_ok())
        {
            let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit());
            let (name, directive) = rest.split_once(" # ").unwrap_or((rest, ""));
            let status = match directive.get(..4).map(str::to_uppercase).as_deref() {
                Some("SKIP" | "TODO") => Skipped,
                _ if text.starts_with("not ") => Failed,
                _ => Passed,
            };
            is_last_added =
                nested.close(indentation(line), name.trim_start_matches([' ', '-']), status);
        }
    }
    nested.results
}

/// The default output of `node:test` since Node 23.
fn node_spec(output: &str) -> Vec<TestResult> {
    let mut nested = Nested::default();
    let mut is_in_recap = false;
    for line in output.lines() {
        is_in_recap = line == "✖ failing tests:" || (is_in_recap && !line.starts_with("> "));
        let Some((mark, rest)) = line.trim_start().split_once(' ') else { continue };
        let status = match mark {
            _ if is_in_recap => continue,
            "▶" if !rest.ends_with("ms)") => {
                nested.open(indentation(line), rest);
                continue;
            }
            // A remark after the time is that of a skip or a to-do.
            "✔" | "✖" | "﹣" | "⚠" if rest.contains("ms) # ") => Skipped,
            "✔" if rest.ends_with("ms)") => Passed,
            "✖" if rest.ends_with("ms)") => Failed,
            _ => continue,
        };
        let timed = &rest[..rest.rfind("ms)").unwrap_or(rest.len())];
        let name = timed.rsplit_once(" (").map_or(timed, |(name, _)| name);
        nested.close(indentation(line), name, status);
    }
    nested.results
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runners_lines_are_read() {
        for (output, expected) in [
            (
                "   Running unittests src/lib.rs (target/debug/deps/x-1f)\ntest t::a ... ok\ntest b ... ignored, slow\ntest c - should panic ... noise\nFAILED\n\nfailures:\n    c\n\ntest result: FAILED. 1 passed",
                "+x|t::a ~x|b -x|c",
            ),
            (
                "  TRY 1 FAIL [ 0.1s] (───) x a\n  TRY 2 PASS [ 0.1s] (1/2) x a\n  SKIP [    ] x::it b\n  Summary [ 0.1s] 1 test run",
                "+x|a ~x::it|b",
            ),
            (
                "=== RUN   TestA\n--- PASS: TestA (0.00s)\n    --- SKIP: TestA/one (0.00s)\n--- PASS: TestAB (0.00s)\nok  \tx/p\t0.1s",
                "~x/p|TestA/one +x/p|TestAB",
            ),
            (
                "test_a (m.A.test_a)\nAdds. ... noise\nok\ntest_b (m.A) ... skipped 'ok'\ntest_c (m.A.test_c) ... FAIL\n\nFAIL: test_c (m.A.test_c)\nRan 3 tests in 0.1s",
                "+|m.A.test_a ~|m.A.test_b -|m.A.test_c",
            ),
            (
                "# Subtest: g\n    # Subtest: a\n    ok 1 - a\n    not ok 2 - b # TODO\nok 1 - g\n# Subtest: e\nok 2 - e\n  ---\n  type: 'suite'\n  ...\nok 3 - /x/a.test.js\nnot ok 4 c",
                "+|g > a ~|g > b -|c",
            ),
            (
                "▶ g\n  ✔ a (1.2ms)\n  ﹣ b (0.1ms) # SKIP\n✔ g (2ms)\n✖ c (1ms)\nℹ tests 3\n✖ failing tests:\n✖ c (1ms)",
                "+|g > a ~|g > b -|c",
            ),
        ] {
            let label = |result: &TestResult| {
                let mark = ['+', '-', '~'][result.status as usize];
                format!("{mark}{}|{}", result.suite, result.name)
            };
            assert_eq!(parse(output).iter().map(label).collect::<Vec<_>>().join(" "), expected);
        }
    }

    #[test]
    fn damaged_output_gives_no_more_results_than_it_has_lines() {
        let valid = [
            "  Running unittests src/lib.rs (target/deps/a-1f)\ntest a::b ... ok\ntest c ... FAILED\nfailures:\n    c\ntest result: FAILED\n",
            "PASS [ 0.004s] (1/2) a b::c\nTRY 2 FAIL [ 1s] a d\n Summary [ 1s]\n",
            "=== RUN TestA\n    --- SKIP: TestA/b (0s)\n--- PASS: TestA (0s)\nok  \ta/b\t0.1s\n",
            "test_a (m.C.test_a) ... ok\nFAIL: test_b (m.C.test_b)\nRan 2 tests\n",
            "▶ group\n  ✔ a (1.2ms)\n  ﹣ b (0.1ms) # SKIP\n✖ group (2ms)\nℹ tests 2\n",
            "TAP version 13\n# Subtest: group\n    ok 1 - a # SKIP\n    not ok 2 - b\n    1..2\nnot ok 1 - group\n1..1\n",
        ];
        crate::fuzz::check(&valid, |text| assert!(parse(text).len() <= text.lines().count()));
    }
}
