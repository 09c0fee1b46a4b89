//! Cutting a failed command's output to what helps.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::cut;

const MAX_LINES: usize = 50;
const LAST_LINES: usize = 8;
const LINE_WIDTH: usize = 240;

static TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
    let words =
        r"(?i:\b(?:fail(?:ed|ure|ures|s)?|panic(?:ked)?|fatal|traceback|error|not found)\b)";
    Regex::new(&format!(r"(?-u){words}|[a-z](?:Error|Exception)\b|^\s*not ok |^E  |(?u:[✖✗✕●×]) "))
        .expect("our pattern is valid")
});

static FINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?-u)\.\.\. ok$|PASS|^\s*(?:ok |(?u:[✔✓]) |# Subtest|Compiling )|\b0 failed|fail 0",
    )
    .expect("our pattern is valid")
});

/// Temporary paths, times and ids.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i-u)[!-~]*te?mp[!-~]*|\b(?:0x)?[0-9a-f]*[0-9][0-9a-f.]*(?:m?s)?\b";
    Regex::new(pattern).expect("our pattern is valid")
});

fn is_trouble(line: &str) -> bool {
    TROUBLE.is_match(line) && !FINE.is_match(line)
}

/// The first signs of trouble with the lines around them, and the end.
pub(crate) fn excerpt(output: &str) -> String {
    let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    let tail = |count: usize| lines.len().saturating_sub(count)..lines.len();
    let mut kept: BTreeSet<usize> = tail(LAST_LINES).collect();
    for at in (0..lines.len()).filter(|at| is_trouble(lines[*at])) {
        let around = at.saturating_sub(2)..lines.len().min(at + 10);
        for near in around.filter(|near| !FINE.is_match(lines[*near])) {
            if kept.len() < MAX_LINES {
                kept.insert(near);
            }
        }
        if kept.len() >= MAX_LINES {
            break;
        }
    }
    if kept.len() <= LAST_LINES || lines.len() <= 20 {
        kept.extend(tail(20));
    }
    let mut shown = Vec::new();
    let mut next = 0;
    for at in kept {
        if at > next {
            shown.push("…".to_owned());
        }
        shown.push(cut(lines[at].trim_end(), LINE_WIDTH));
        next = at + 1;
    }
    shown.join("\n")
}

/// The lines of a failure without times, ids and temporary paths, sorted. Equal when it repeats.
pub(crate) fn essence(output: &str) -> String {
    let mut lines: Vec<&str> = output.lines().filter(|line| is_trouble(line)).take(1000).collect();
    if lines.is_empty() {
        lines.extend(output.lines().rev().take(LAST_LINES));
    }
    let steady = lines.into_iter().map(|line| VARYING.replace_all(line.trim(), "").into_owned());
    Vec::from_iter(steady.collect::<BTreeSet<_>>()).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_failure_is_kept_from_the_middle_of_a_long_log() {
        let noise = "test handles_an_error ... ok\n".repeat(500);
        let log = format!("{noise}test adds ... FAILED\n  left: 3\n{noise}the end\n");
        let shown = excerpt(&log);
        assert!(shown.starts_with("…\ntest adds ... FAILED\n  left: 3\n…\n"), "{shown}");
        assert!(shown.ends_with("the end") && shown.lines().count() < 15);
    }

    #[test]
    fn a_repeated_failure_has_the_same_essence() {
        let first = essence("FAILED test_1 in 0.51s\nerror at /tmp/aXb/x (pid 41)");
        assert_eq!(first, essence("error at /tmp/Qrs/x (pid 977)\nFAILED test_1 in 12.3s"));
        assert_ne!(first, essence("FAILED test_2 in 0.51s\nerror at /tmp/aXb/x (pid 41)"));
    }
}
