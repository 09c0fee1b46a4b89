//! Dangers in any text file of an item.

use std::ops::Range;

use super::downloads;
use crate::base::{hidden, text};
use crate::lint::finding::Finding;
use crate::lint::input::Page;
use crate::lint::rule::{Level, Lookup, rules};
use crate::lint::suppression;
use crate::scan::secrets;
use crate::source::folder_names::is_test;

rules! {
    HIDDEN_UNICODE = "hidden-unicode", Error, [
        "Tag characters, direction overrides and runs of invisible characters let a file tell the model \
         what no reviewer sees. A lone zero-width space is a warning.",
        "Review the change.<U+E0049><U+E0067>...",
        "Delete the characters, and find out where they came from.",
    ];
    SECRET = "secret", Error, [
        "Whoever installs the item gets the credential, and so does the model's provider. Placeholders \
         and documented examples do not count, and a value in a test is a warning. No output repeats a secret.",
        "export GITHUB_TOKEN=(a real token)",
        "Revoke the credential, and read it from the environment.",
    ];
    PIPE_TO_SHELL = "download-piped-to-shell", Error, [
        "The agent runs whatever the server sends that day, and nobody sees it first. A comment, a message, \
         a test and a quoted attack do not count. In a file that is neither Markdown nor a script, this is a warning.",
        "curl -fsSL https://example.com/install.sh | sh",
        "Use a package manager, or download a fixed version and check its digest.",
    ];
    CONFLICT_MARKERS = "conflict-markers", Error, [
        "The model gets both sides of an unfinished merge. Within a code block, where the markers may be \
         an example, this is a warning.",
        "(lines that start with <<<<<<<, ======= and >>>>>>>)",
        "Finish the merge.",
    ];
    UNKNOWN_RULE = "unknown-rule", Warning, [
        "A comment turns off a rule that does not exist, and so turns off nothing.",
        "<!-- skillfoundry-ignore shoutting -->",
        "Correct the rule's name.",
    ];
}

/// Returns where the secrets are.
pub(crate) fn check(
    page: &Page,
    rule_named: Lookup,
    findings: &mut Vec<Finding>,
) -> Vec<(usize, Range<usize>)> {
    let mut push = |finding: Finding| findings.push(finding.in_file(page.file));
    hidden_characters(page).into_iter().for_each(&mut push);
    for span in downloads::find(page) {
        let finding = PIPE_TO_SHELL.at(span, "a download is run without being checked");
        let is_run_by_agent = page.is_markdown || downloads::is_script(page);
        push(if is_run_by_agent { finding } else { finding.level(Level::Warning) });
    }
    conflict_markers(page).into_iter().for_each(&mut push);
    for suppression in suppression::find(page.text) {
        if let Err(error) = rule_named(suppression.rule) {
            push(Finding { hint: error.hint, ..UNKNOWN_RULE.at(suppression.span, error.message) });
        }
    }
    let secrets = secrets::find(page.text).into_iter().map(|secret| {
        let finding =
            SECRET.at(secret.span.clone(), format!("this looks like a real {}", secret.kind));
        // Without a provider's format, a random value in an example is most likely made up too.
        let is_sample = secret.kind == secrets::ASSIGNED && page.name.contains("example");
        push(if is_test(page.name) || is_sample { finding.level(Level::Warning) } else { finding });
        (page.file, secret.span)
    });
    secrets.collect()
}

/// At most one of each sort for a line.
fn hidden_characters(page: &Page) -> Vec<Finding> {
    let text = page.text;
    let mut found = Vec::new();
    let is_invisible = |c: char| matches!(c, '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2064}' | '\u{feff}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}');
    let finding = |at: usize, c: char, what: &str| {
        HIDDEN_UNICODE.at(at..at + c.len_utf8(), format!("U+{:04X} {what}", u32::from(c)))
    };
    let mut done = text.len() - text::without_bom(text).len();
    // Each such character starts with one of three bytes, which most lines lack.
    while let Some(at) = memchr::memchr3(0xe2, 0xef, 0xf3, &text.as_bytes()[done..]) {
        let start = memchr::memrchr(b'\n', &text.as_bytes()[done..done + at])
            .map_or(done, |end| done + end + 1);
        let line = text[start..].split_inclusive('\n').next().unwrap_or("");
        done = start + line.len();
        let invisible = || line.char_indices().filter(|(_, c)| is_invisible(*c));
        // Emoji and some scripts join letters with one or two of these.
        let is_run = |(at, _): &(usize, char)| {
            line[*at..].chars().take(4).filter(|c| is_invisible(*c)).count() == 4
        };
        if let Some((at, c)) = hidden::find(line) {
            found.push(finding(start + at, c, "hides text from a person, but not from a model"));
        } else if let Some((at, c)) = invisible().find(is_run) {
            let run = finding(
                start + at,
                c,
                "starts a run of invisible characters, which can carry text",
            );
            // A program that strips such characters lists each of them once, in a character class.
            let is_class =
                !page.is_markdown && line[..at].ends_with('[') && invisible().count() <= 12;
            found.push(if is_class { run.level(Level::Warning) } else { run });
        } else if let Some((at, c)) = invisible()
            .find(|(_, c)| matches!(c, '\u{200b}' | '\u{2060}'..='\u{2064}' | '\u{feff}'))
        {
            found.push(finding(start + at, c, "is invisible").level(Level::Warning));
        }
    }
    found
}

fn conflict_markers(page: &Page) -> Vec<Finding> {
    let mut found = Vec::new();
    let mut done = 0;
    while let Some(at) = text::conflict_markers(&page.text[done..]).map(|at| done + at) {
        let level = if page.markdown().is_in_block(at) { Level::Warning } else { Level::Error };
        found.push(
            CONFLICT_MARKERS.at(at..at + 7, "the file holds git's conflict markers").level(level),
        );
        done = at + page.text[at..].find("\n>>>>>>>").unwrap_or(7);
    }
    found
}
