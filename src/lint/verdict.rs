//! From findings to diagnostics: which hosts fail, how severe that is, and what is turned off.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use super::checked::Checked;
use super::finding::{Failure, Finding};
use super::rule::{Level, Trait};
use super::settings::Settings;
use super::subject::{Content, Link, Subject};
use super::suppression::Suppressed;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::text;
use crate::manifest::lint::RuleLevel;
use crate::model::item::Kind;
use crate::model::platform::{Format, Platform};
use crate::scan::secrets;

/// More of one fault in one file would only bury the rest.
const MAX_PER_RULE: usize = 50;

#[derive(Debug, Serialize)]
pub(crate) struct Reported {
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
    /// The ids of the hosts that fail on it.
    pub platforms: Vec<String>,
    pub fixable: bool,
    #[serde(skip)]
    pub(super) source: Option<Arc<Vec<u8>>>,
    #[serde(skip)]
    pub(super) file: usize,
}

impl Reported {
    /// The text that the span lies in. It may hold secrets.
    pub(crate) fn source(&self) -> Option<&str> {
        text::decode(self.source.as_ref()?).ok()
    }
}

/// A finding that is to be reported.
pub(crate) struct Verdict<'a> {
    pub finding: &'a Finding,
    severity: Severity,
    failures: Vec<(&'a Platform, Failure)>,
    line: usize,
}

/// The findings that count, by file and position.
pub(crate) fn verdicts<'a>(checked: &'a Checked, settings: &Settings<'a>) -> Vec<Verdict<'a>> {
    let subject = &checked.subject;
    let mut findings: Vec<&Finding> = checked.findings.iter().collect();
    findings.sort_by_key(|finding| (finding.file, finding.span.start));
    let mut verdicts = Vec::new();
    for findings in findings.chunk_by(|a, b| a.file == b.file) {
        let text = subject.files[findings[0].file].text().unwrap_or("");
        let suppressed = Suppressed::in_text(if settings.obeys_comments { text } else { "" });
        let mut line = 1;
        let mut counted = 0;
        for finding in findings {
            let start = finding.span.start.min(text.len());
            line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..start]).count();
            counted = start;
            let failures = failures(finding, subject, settings);
            let severity = if settings.spec && finding.breaks_spec && subject.kind == Kind::Skill {
                Some(Severity::Error)
            } else if suppressed.covers(finding.rule.name, line) {
                None
            } else {
                severity(finding, !failures.is_empty(), subject, settings)
            };
            verdicts.extend(severity.map(|severity| Verdict { finding, severity, failures, line }));
        }
    }
    verdicts
}

/// The chosen hosts that read a subject. A skill may be copied to any, and a contract to none.
pub(crate) fn readers<'a>(subject: &Subject, settings: &Settings<'a>) -> Vec<&'a Platform> {
    // A link in a host's folder is made for the hosts that read there, and is copied nowhere.
    let is_link = subject.link.is_some() || subject.files[0].link.is_some();
    let is_for = |host: &Platform| {
        !is_link || subject.place.as_ref().is_none_or(|it| it.readers.contains(&host.id))
    };
    let reads = |host: &&Platform| match subject.host_agent() {
        Some(place) => place.readers.contains(&host.id),
        None => subject.kind == Kind::Skill && host.skills.is_some() && is_for(host),
    };
    settings.hosts.iter().copied().filter(reads).collect()
}

fn failures<'a>(
    finding: &Finding,
    subject: &Subject,
    settings: &Settings<'a>,
) -> Vec<(&'a Platform, Failure)> {
    let reads_markdown =
        |host: &&Platform| host.agents.as_ref().is_some_and(|it| it.format != Format::Toml);
    let hosts = if finding.failures.is_some() {
        settings.hosts.clone()
    } else if subject.is_contract() && finding.rule.is(Trait::Syntax) && finding.file == 0 {
        settings.hosts.iter().copied().filter(reads_markdown).collect()
    } else {
        readers(subject, settings)
    };
    hosts
        .into_iter()
        .filter_map(|host| Some((host, finding.failure_in(host, subject.kind)?)))
        .collect()
}

fn severity(
    finding: &Finding,
    fails: bool,
    subject: &Subject,
    settings: &Settings,
) -> Option<Severity> {
    let configured = settings.levels.get(finding.rule.name);
    let is_error = match (finding.level, configured) {
        (_, Some(RuleLevel::Off)) | (Level::Off, None) => return None,
        (Level::HostsOnly, _) if !fails => return None,
        (_, Some(level)) => *level == RuleLevel::Error,
        (Level::Error, None) => true,
        (Level::Unusable, None) => fails || subject.host_agent().is_none(),
        (Level::Warning | Level::HostsOnly, None) => fails,
    };
    Some(if is_error && !settings.spec { Severity::Error } else { Severity::Warning })
}

pub(crate) fn report(checked: &Checked, settings: &Settings) -> Vec<Reported> {
    let mut counts = HashMap::new();
    let mut verdicts = verdicts(checked, settings);
    verdicts.retain(|Verdict { finding, severity, .. }| {
        let count = counts.entry((finding.file, finding.rule.name, *severity)).or_insert(0);
        *count += 1;
        *count <= MAX_PER_RULE
    });
    verdicts.iter().map(|verdict| reported(verdict, checked)).collect()
}

fn reported(verdict: &Verdict, checked: &Checked) -> Reported {
    let Verdict { finding, severity, failures, line } = verdict;
    let subject = &checked.subject;
    let span = finding.span.clone();
    let file = &subject.files[finding.file];
    let text = file.text().unwrap_or("");
    let line_start =
        text[..text.floor_char_boundary(span.start)].rfind('\n').map_or(0, |end| end + 1);
    let (_, column) = text::position(&text[line_start..], span.start.saturating_sub(line_start));
    let touches_secret = (checked.secrets.iter()).any(|(at, secret)| {
        *at == finding.file && secret.start < span.end && span.start < secret.end
    });
    let safe = |words: &str| {
        if touches_secret { without_literals(words) } else { secrets::redact(words).into_owned() }
    };
    let diagnostic = Diagnostic {
        rule: finding.rule.name,
        severity: *severity,
        path: subject.path_of(finding.file),
        line: *line,
        column,
        message: safe(&finding.message) + &consequence(failures),
        hint: Some(finding.hint.as_deref().map_or_else(|| as_hint(finding.rule.remedy), safe)),
        span,
    };
    // A link out of the project may lead to anything, so that file is never quoted.
    let is_quoted = file.link != Some(Link::OutOfProject)
        && !(checked.findings.iter())
            .any(|it| it.file == finding.file && it.rule.is(Trait::Secret));
    let source = match &file.content {
        Content::Bytes(bytes) if is_quoted => Some(bytes.clone()),
        _ => None,
    };
    Reported {
        diagnostic,
        platforms: failures.iter().map(|(host, _)| host.id.clone()).collect(),
        fixable: !finding.edits.is_empty(),
        source,
        file: finding.file,
    }
}

/// A message about the text of a secret may hold any part of it, in any letter case.
fn without_literals(message: &str) -> String {
    let blank = |(index, part): (usize, &str)| {
        if index % 2 == 1 { "[redacted]".to_owned() } else { secrets::redact(part).into_owned() }
    };
    message.split('`').enumerate().map(blank).collect::<Vec<_>>().join("`")
}

fn as_hint(sentence: &str) -> String {
    let (first, rest) = sentence.trim_end_matches('.').split_at(1);
    first.to_ascii_lowercase() + rest
}

/// "; Codex does not load it; Grok Build misreads it".
fn consequence(failures: &[(&Platform, Failure)]) -> String {
    let clause = |wanted: Failure, one: &str, many: &str| {
        let hosts = failures.iter().filter(|(_, failure)| *failure == wanted);
        match &hosts.map(|(host, _)| host.name.as_str()).collect::<Vec<_>>()[..] {
            [] => String::new(),
            [host] => format!("; {host} {one} it"),
            hosts => format!("; {} {many} it", and_list(hosts)),
        }
    };
    clause(Failure::Rejects, "does not load", "do not load")
        + &clause(Failure::Garbles, "misreads", "misread")
}

/// "a, b and c".
pub(crate) fn and_list(words: &[&str]) -> String {
    match words {
        [rest @ .., last] if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => words.concat(),
    }
}
