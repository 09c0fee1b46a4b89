//! How the main file is saved and its frontmatter written. The parser finds most of these.

use crate::base::limits;
use crate::lint::finding::Finding;
use crate::lint::input::Input;
use crate::lint::rule::{Level, Lookup, rules};
use crate::lint::subject::Subject;
use crate::model::document::{Document, Edit, Repair};
use crate::model::frontmatter::Entry;
use crate::model::yaml;

rules! {
    NOT_UTF8 = "not-utf8", Unusable + Spec + Syntax, [
        "Hosts read UTF-8 only.",
        "\"# Deploy\" > SKILL.md    # in Windows PowerShell, this writes UTF-16",
        "Save the file as UTF-8.",
    ];
    TOO_LARGE = "too-large", Unusable + Syntax, [
        "Hosts skip a main file past about 1 MB, and one ignores frontmatter past 4,096 bytes. \
         skillfoundry itself refuses a file past 4 MiB, frontmatter past 64 KiB, and more than 10,000 files.",
        "metadata:\n  changelog: (five thousand characters)",
        "Move the bulk into the body or into reference files.",
    ];
    BOM = "bom", Warning + Spec + Fixable + Syntax, [
        "A byte order mark hides the opening `---` from some hosts.",
        "<U+FEFF>---",
        "Save the file as UTF-8 without a byte order mark.",
    ];
    MISSING_FRONTMATTER = "missing-frontmatter", Unusable + Spec + Syntax, [
        "Hosts take the name and the description from frontmatter between two `---` lines.",
        "# Deploy\nRun the release script.",
        "Start the file with `---`, a `name:` line, a `description:` line and `---`.",
    ];
    COMMENT_BEFORE = "comment-before-frontmatter", Warning + Spec + Fixable + Syntax, [
        "Frontmatter counts only at the very start of the file.",
        "<!-- generated -->\n---",
        "Move the comment below the frontmatter.",
    ];
    BLANK_BEFORE = "blank-before-frontmatter", Warning + Spec + Fixable + Syntax, [
        "Frontmatter counts only at the very start of the file.",
        "(an empty line)\n---",
        "Delete everything before the opening `---`.",
    ];
    FENCE_SPACES = "fence-spaces", Warning + Fixable + Syntax, [
        "A fence is exactly `---`. Hosts forgive a plain space after it, but not a no-break space.",
        "---<space>",
        "Delete the white space after the dashes.",
    ];
    INVALID_YAML = "invalid-yaml", Unusable + Spec + Syntax, [
        "Strict hosts skip a file whose frontmatter does not parse, and the others guess.",
        "license: MIT\nlicense: Apache-2.0",
        "Give each key once, indent with spaces, and quote values that hold punctuation.",
    ];
    INVALID_TOML = "invalid-toml", Unusable, [
        "A host that keeps agents in TOML skips a file that does not parse.",
        "name = reviewer",
        "Put text between quotation marks, and give each key once.",
    ];
    UNQUOTED_COLON = "unquoted-colon", Warning + Spec + Fixable + Syntax, [
        "In YAML, a colon and a space start a map, so they cannot stand in unquoted text.",
        "description: Use when: a release is due",
        "Put the value between double quotation marks.",
    ];
    UNQUOTED_VALUE = "unquoted-value", Warning + Spec + Fixable + Syntax, [
        "YAML reads a value that starts with `*`, `[`, a backtick or a quotation mark, or that is a \
         number, as something other than text.",
        "globs: *.ts",
        "Put the value between double quotation marks.",
    ];
    BRACKETED_HINT = "bracketed-argument-hint", Warning + Fixable + Syntax, [
        "`[file]` is a YAML list, and `[a] [b]` is not YAML at all. The hint must be text.",
        "argument-hint: [file]",
        "Put the value between double quotation marks.",
    ];
    CUT_BY_COMMENT = "description-cut-short", Warning + Fixable + Syntax, [
        "In unquoted YAML, a space and a `#` start a comment, so the model never sees the rest.",
        "description: Fix bugs like #123 when a test fails",
        "Quote the description, or give a real comment a line of its own.",
    ];
    DASHES = "dashes-in-frontmatter", Warning + Fixable + Syntax, [
        "Some hosts end the frontmatter at the first three dashes, even inside a value or a comment.",
        "description: Deploys --- use when a release is due",
        "Write a dash or `===` in their place.",
    ];
    CONTROL_CHARACTER = "control-character", Warning + Spec + Fixable + Syntax, [
        "YAML forbids control characters, and older parsers take U+0085 and U+2028 for line endings.",
        "description: Deploys<U+2028>on request",
        "Delete the character, or write it as an escape between double quotation marks.",
    ];
    UNPORTABLE_YAML = "unportable-yaml", Warning + Fixable + Syntax, [
        "Hosts' parsers disagree about an indented top level, a custom tag, a quoted value that goes \
         on without indentation, and an emoji spelled as two `\\u` escapes.",
        "description: \"Deploys the service\nwhen a release is due\"",
        "Write plain `key: value` lines that start in the first column.",
    ];
    TEXT_FOR_BOOLEAN = "text-for-boolean", Warning + Fixable + Syntax, [
        "`\"true\"` and `yes` are text, and some hosts want a real boolean.",
        "disable-model-invocation: \"true\"",
        "Write a bare `true` or `false`.",
    ];
    EMPTY_VALUE = "empty-value", Warning + Fixable + Syntax, [
        "A key with nothing after it is `null`, which some hosts refuse.",
        "allowed-tools:",
        "Give the key a value, or delete it.",
    ];
}

const LARGEST_FILE: usize = 1_000_000;
const LARGEST_FRONTMATTER: usize = 4096;

pub(crate) fn unparsed(finding: Finding, subject: &Subject) -> Finding {
    match subject.files[0].bytes() {
        Some(bytes) if finding.rule.name == NOT_UTF8.name => {
            finding.case(if bytes.contains(&0) { "nul" } else { "code-page" })
        }
        _ if finding.rule.name == MISSING_FRONTMATTER.name => {
            let case = if finding.span.is_empty() { "absent" } else { "unclosed" };
            finding.case(case)
        }
        _ if finding.rule.name == INVALID_YAML.name => {
            let case = if finding.message.contains("duplicate") { "duplicate" } else { "syntax" };
            finding.case(case)
        }
        Some(bytes) if bytes.len() <= LARGEST_FILE => finding.case("frontmatter"),
        _ => finding.case("file"),
    }
}

pub(crate) fn check(input: &Input, findings: &mut Vec<Finding>) {
    let size = input.page.text.len();
    if size > LARGEST_FILE {
        let finding = TOO_LARGE.at(0..0, format!("the file has {size} bytes"));
        findings.push(finding.case("file").level(Level::HostsOnly));
    }
    let files = input.subject.files.len();
    if files > limits::FILES_PER_ITEM {
        let message = format!("the skill has {files} files, more than {}", limits::FILES_PER_ITEM);
        findings.push(TOO_LARGE.at(0..0, message).hint("give the skill a folder of its own"));
    }
    let Some(document) = input.document else { return };
    findings.extend(
        document.repairs.iter().map(|repair| from_repair(repair, document, input.rule_named)),
    );
    let size = document.layout.close.end - document.layout.open.start;
    if size > LARGEST_FRONTMATTER {
        let message = format!("the frontmatter has {size} bytes, more than {LARGEST_FRONTMATTER}");
        let finding = TOO_LARGE.at(document.span_of(""), message);
        findings.push(finding.case("frontmatter").level(Level::HostsOnly));
    }
    if let Some(first) =
        document.entries.first().filter(|it| document.text[it.lines.clone()].starts_with(' '))
    {
        let finding = UNPORTABLE_YAML.at(input.header.key_span(first.key), "the keys are indented");
        findings.push(finding.case("indented"));
    }
    let is_repaired = |entry: &Entry| {
        document.repairs.iter().any(|it| it.diagnostic.span.start == entry.value.start)
    };
    for entry in document.entries.iter().filter(|entry| !is_repaired(entry)) {
        let value = &document.text[entry.value.clone()];
        if value.starts_with('!') && !value.starts_with("!!") {
            let message = format!("`{}` starts with `!`, which makes a YAML tag", entry.key);
            findings.push(
                UNPORTABLE_YAML
                    .at(entry.value.clone(), message)
                    .case("tag")
                    .hint("quote the value"),
            );
        } else if entry.key == "description" {
            findings.extend(cut_by_comment(entry, document));
        }
    }
}

fn from_repair(repair: &Repair, document: &Document, rule_named: Lookup) -> Finding {
    let finding =
        Finding::from_parser(&repair.diagnostic, rule_named).fixed_by(repair.edits.clone());
    let typed = &document.text[finding.span.clone()];
    let is = |rule: &crate::lint::rule::Rule| finding.rule.name == rule.name;
    if is(FENCE_SPACES) && !typed.is_ascii() {
        finding.case("unicode")
    } else if is(UNPORTABLE_YAML) {
        let is_flush =
            typed.lines().skip(1).any(|line| line.starts_with(|c: char| !c.is_whitespace()));
        finding.case(if is_flush { "not-indented" } else { "surrogates" })
    } else if is(DASHES) && typed.lines().skip(1).any(|line| line.trim() == "---") {
        finding.case("line")
    } else if is(CONTROL_CHARACTER) {
        let is_forbidden = |c: char| c.is_control() && !"\t\r\n\u{85}".contains(c);
        if typed.contains(is_forbidden) { finding.case("forbidden") } else { finding }
    } else if is(BRACKETED_HINT) || is(UNQUOTED_VALUE) {
        let case = match yaml::parse_map(&format!("key: {typed}")) {
            Ok(map) if map.values().any(|value| value.is_array() || value.is_object()) => {
                "collection"
            }
            Ok(_) if document.span_of("name").start == finding.span.start => "scalar-name",
            Ok(_) => "scalar",
            Err(_) if typed.starts_with(['"', '\'']) => "quotes",
            Err(_) if typed.starts_with('*') => "alias",
            Err(_) => "invalid",
        };
        let breaks_spec = finding.breaks_spec || case == "invalid";
        finding.case(case).breaks_spec(breaks_spec)
    } else {
        finding
    }
}

fn cut_by_comment(entry: &Entry, document: &Document) -> Option<Finding> {
    let typed = &document.text[entry.value.clone()];
    if typed.starts_with(['"', '\'', '|', '>', '#']) {
        return None;
    }
    let at = typed
        .match_indices('#')
        .map(|(at, _)| at)
        .find(|at| typed[..*at].ends_with([' ', '\t']))?;
    let (kept, lost) = typed.split_at(at);
    let is_glued = lost[1..].starts_with(|c: char| !c.is_whitespace());
    let is_on_own_line = kept.trim_end_matches([' ', '\t']).ends_with('\n');
    // After a whole sentence, or set off by more space, it is meant as a comment.
    let is_set_off = kept.ends_with("  ") || kept.trim_end().ends_with(['.', '!', '?', '。']);
    if is_on_own_line || (is_set_off && !is_glued) || lost.contains("skillfoundry-ignore") {
        return None;
    }
    let span = entry.value.start + at..entry.value.end;
    let edit =
        Edit { span: entry.value.clone(), text: yaml::quoted(&crate::base::text::one_line(typed)) };
    let finding =
        CUT_BY_COMMENT.at(span, "` #` starts a comment, which cuts the description short");
    Some(finding.fixed_by((is_glued && !lost.contains('\n')).then_some(edit)))
}
