//! Results in report files: JUnit XML, .NET's TRX, and Jest's JSON.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use roxmltree::{Document, Node, ParsingOptions};
use serde::Deserialize;

use super::{TestResult, TestStatus};
use crate::base::error::{Error, Result};
use crate::sys::files;
use crate::workflow::change::texts::{self, Unread};

/// Paths in the report are made relative to `root`, so that runs in two folders can be compared.
pub(crate) fn read(path: &Path, root: &Path) -> Result<Vec<TestResult>> {
    match texts::read_file(path)? {
        Ok(report) => parse(&report, root),
        Err(Unread::TooLarge) => Err(Error::new("it is too large")),
        Err(Unread::NotText) => Err(Error::new("it holds NUL bytes, as UTF-16 does")),
    }
}

fn parse(report: &str, root: &Path) -> Result<Vec<TestResult>> {
    // Runners copy a test's output into the report, with colour codes that XML forbids.
    static CONTROLS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\x01-\x08\x0B\x0C\x0E-\x1F]|&#(?:27|x0*1[bB]);")
            .expect("the pattern is valid")
    });
    let report = &*CONTROLS.replace_all(report.trim_start(), "");
    if report.starts_with('{') {
        return jest(report, root);
    }
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(report, options)
        .map_err(|error| Error::new(format!("it is not XML: {error}")))?;
    let result = |node: Node| match node.tag_name().name() {
        "testcase" => Some(junit(node, root)),
        "UnitTestResult" => Some(trx(node)),
        _ => None,
    };
    Ok(document.descendants().filter_map(result).collect())
}

fn junit(case: Node, root: &Path) -> TestResult {
    let has = |tag| case.children().any(|child| child.has_tag_name(tag));
    let status = if has("failure") || has("error") {
        TestStatus::Failed
    } else if has("skipped")
        || matches!(case.attribute("status"), Some("notrun" | "disabled" | "skipped"))
    {
        TestStatus::Skipped
    } else {
        TestStatus::Passed
    };
    let class = files::shown(Path::new(case.attribute("classname").unwrap_or_default()), root);
    let name = case.attribute("name").unwrap_or_default();
    if class.is_empty() || class == name {
        return TestResult::new("", name, status);
    }
    TestResult::new("", &format!("{class}::{name}"), status)
}

fn trx(result: Node) -> TestResult {
    let status = match result.attribute("outcome") {
        Some("Passed") => TestStatus::Passed,
        Some("Failed" | "Error" | "Timeout" | "Aborted") => TestStatus::Failed,
        _ => TestStatus::Skipped,
    };
    TestResult::new("", result.attribute("testName").unwrap_or_default(), status)
}

fn jest(report: &str, root: &Path) -> Result<Vec<TestResult>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Report {
        test_results: Vec<File>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct File {
        name: String,
        assertion_results: Vec<Test>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Test {
        full_name: String,
        status: String,
    }
    let report: Report = serde_json::from_str(report)
        .map_err(|error| Error::new(format!("it is not a report of tests: {error}")))?;
    let mut results = Vec::new();
    for file in report.test_results {
        let suite = files::shown(Path::new(&file.name), root);
        for test in file.assertion_results {
            let status = match test.status.as_str() {
                "passed" => TestStatus::Passed,
                "failed" => TestStatus::Failed,
                _ => TestStatus::Skipped,
            };
            results.push(TestResult::new(&suite, &test.full_name, status));
        }
    }
    Ok(results)
}

#[cfg(test)]
mod tests {
    use super::TestStatus::{Failed, Passed, Skipped};
    use super::*;

    fn read(report: &str) -> Vec<(String, TestStatus)> {
        let results = parse(report, Path::new("/p")).unwrap();
        results.into_iter().map(|it| (format!("{}|{}", it.suite, it.name), it.status)).collect()
    }

    #[test]
    fn colour_codes_a_code_page_and_a_blank_first_line_change_no_result() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let report = b"\n<?xml version='1.0' encoding='ISO-8859-1'?>\
            <testcase name='a'><failure>\x1b[31mcaf\xe9&#27;[0m</failure></testcase>";
        std::fs::write(&file, report).unwrap();
        let results = super::read(file.path(), Path::new("/p")).unwrap();
        assert_eq!(results, [TestResult::new("", "a", Failed)]);
    }

    #[test]
    fn each_format_is_read() {
        let junit = r#"<testsuites><testsuite>
            <testcase classname="t.A" name="a[x &amp; y]"><flakyFailure/></testcase>
            <testcase name="b"><error/></testcase><testcase name="c"><skipped/></testcase>
            </testsuite></testsuites>"#;
        let expected = [("|t.A::a[x & y]", Passed), ("|b", Failed), ("|c", Skipped)];
        assert_eq!(read(junit), expected.map(|(name, status)| (name.to_owned(), status)));

        let trx = r#"<TestRun xmlns="urn:x"><UnitTestResult testName="A.b" outcome="NotExecuted"/></TestRun>"#;
        assert_eq!(read(trx), [("|A.b".to_owned(), Skipped)]);
        let jest = r#"{"testResults": [{"name": "/p/a.test.js", "assertionResults": [{"fullName": "g a", "status": "todo"}]}]}"#;
        assert_eq!(read(jest), [("a.test.js|g a".to_owned(), Skipped)]);
        assert!(parse("<testsuite", Path::new("/p")).is_err());
    }

    #[test]
    fn a_damaged_report_gains_no_tests() {
        let junit = r#"<?xml version="1.0"?><testsuites><testsuite name="s">
            <testcase classname="/p/t.A" name="a &amp; b"><failure><![CDATA[x]]></failure></testcase>
            <testcase name="b" status="notrun"/></testsuite></testsuites>"#;
        let jest = r#"{"testResults": [{"name": "/p/a.js", "assertionResults": [{"fullName": "a", "status": "passed"}]}]}"#;
        crate::fuzz::check(&[junit, jest], |text| {
            let named = text.matches("testcase").count() + text.matches("fullName").count();
            assert!(parse(text, Path::new("/p")).unwrap_or_default().len() <= named);
        });
    }
}
