//! T0: a test names each acceptance criterion.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

use super::report::placed;
use super::source::{self, pattern};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::workflow::change::snapshot::Snapshot;
use crate::workflow::change::{role, texts};
use crate::workflow::story::{self, Story};

/// `S1-AC2`, `s1_ac2`, `testS1Ac2` and `story_001_ac_2` are all the same id.
static ID: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:(?:^|[^A-Za-z0-9])[Ss]|[a-z0-9]S)(?i-u:tory)?[-_ ]?([0-9]+)[-_ .:/]*[Aa][Cc][-_ ]?([0-9]+)",
    )
});

/// The criteria that no test names. `folder` holds the files of `content`.
pub(crate) fn find(
    stories: &[Story],
    content: &Snapshot,
    folder: &Path,
) -> Result<Vec<Diagnostic>> {
    let is_test_file = |path: &&String| !path.starts_with('.') && source::may_hold_tests(path);
    let paths: Vec<&String> = content
        .0
        .iter()
        .filter(|(_, entry)| entry.is_file())
        .map(|(path, _)| path)
        .filter(is_test_file)
        .collect();
    let names_in = |path: &&String| {
        let on_disk = folder.join(path);
        // A sparse checkout lacks some.
        let text = if on_disk.is_file() { texts::read_scannable(&on_disk)? } else { None };
        Ok(test_names(path, &text.unwrap_or_default()))
    };
    let names = paths.par_iter().map(names_in).collect::<Result<Vec<_>>>()?.concat();
    let id = |found: regex::Captures| {
        Some(story::criterion_id(found[1].parse().ok()?, found[2].parse().ok()?))
    };
    let named: HashSet<String> =
        names.iter().flat_map(|name| ID.captures_iter(name)).filter_map(id).collect();
    let spelled =
        LazyLock::new(|| names.iter().map(|name| letters(name)).collect::<Vec<_>>().join("\n"));

    let mut findings = Vec::new();
    for story in stories {
        for criterion in
            story.terms.criteria.iter().filter(|criterion| !named.contains(&criterion.id))
        {
            let words = letters(&criterion.text);
            if words.len() >= 12 && spelled.contains(&words) {
                continue;
            }
            let (id, lower) = (&criterion.id, criterion.id.to_lowercase().replace('-', "_"));
            let error = Diagnostic::error("untested-criterion", format!("no test names {id}"))
                .hint(format!("put the id in the name of the test for it, as in `test_{lower}_…` or `\"{id} …\"`"));
            findings.push(source::excuse(
                placed(error, &story.path, criterion.line),
                source::suppression(&criterion.text),
            ));
        }
    }
    Ok(findings)
}

/// Each test's declaration, with the comments, attributes and docstring that touch it.
fn test_names(path: &str, text: &str) -> Vec<String> {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let is_comment = |line: &str| !line.is_empty() && source::split(line, path).0.is_empty();
    if !source::is_known_language(path) && role::is_test(path) {
        return lines.into_iter().filter(|line| !is_comment(line)).map(String::from).collect();
    }
    let is_attribute = |line: &str| line.starts_with(['@', '[']) || line.starts_with("#[");
    let is_group = |line: &str| {
        ["describe", "context", "suite", "class Test"].iter().any(|it| line.starts_with(it))
    };
    let (mut names, mut is_commented_out) = (Vec::new(), false);
    for (at, line) in lines.iter().enumerate() {
        is_commented_out = (is_commented_out || line.starts_with("/*")) && !line.contains("*/");
        if is_commented_out || !(source::declares_test(line) || is_group(line)) {
            continue;
        }
        let before = lines[..at]
            .iter()
            .rev()
            .take(12)
            .take_while(|line| is_comment(line) || is_attribute(line));
        // After an attribute comes the function, and after an open bracket the name.
        let marks = lines[at..].iter().take(12).take_while(|line| is_attribute(line)).count();
        let header = lines.get(at + marks).copied().unwrap_or_default();
        let next =
            lines.get(at + marks + 1).filter(|next| header.ends_with('(') || is_comment(next));
        let parts = before.chain(&lines[at..at + marks]).chain([&header]).chain(next);
        names.push(parts.copied().collect::<Vec<_>>().join(" "));
    }
    names
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
