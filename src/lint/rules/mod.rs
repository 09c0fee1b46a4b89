//! The rules, one topic a file. Each file lists its rules and has a `check`.

mod agents;
mod configuration;
mod downloads;
mod fields;
mod layout;
mod links;
mod names;
mod pack;
mod portability;
mod quality;
mod safety;
mod syntax;
mod tools;

#[cfg(test)]
pub(crate) use fields::{MAX_COMPATIBILITY, MAX_DESCRIPTION, SKILL_KEYS, ValueShape};
pub(crate) use pack::{Listing, check_together};

use super::checked::Checked;
use super::finding::Finding;
use super::header::Header;
use super::input::{Input, pages};
use super::rule::{Group, Level, Rule};
use super::settings::Settings;
use super::subject::{Content, Subject};
use super::verdict;
use crate::base::error::{Error, Result};
use crate::manifest;
use crate::manifest::lint::LintConfig;
use crate::model::document::{self, Document, Parsed};
use crate::model::platform::Format;
use crate::source::discover::Shape;

pub(crate) const GROUPS: &[Group] = &[
    Group { title: "The file and its frontmatter", rules: syntax::RULES },
    Group { title: "Names", rules: names::RULES },
    Group { title: "Keys and values", rules: fields::RULES },
    Group { title: "Agents", rules: agents::RULES },
    Group { title: "Tools", rules: tools::RULES },
    Group { title: "Rules, MCP servers and hooks", rules: configuration::RULES },
    Group { title: "Where files lie", rules: layout::RULES },
    Group { title: "Links", rules: links::RULES },
    Group { title: "Text that only some hosts understand", rules: portability::RULES },
    Group { title: "Quality", rules: quality::RULES },
    Group { title: "The pack as a whole", rules: pack::RULES },
    Group { title: "Safety", rules: safety::RULES },
];

pub(crate) fn all() -> impl Iterator<Item = &'static Rule> {
    GROUPS.iter().flat_map(|group| group.rules).copied()
}

pub(crate) fn named(name: &str) -> Result<&'static Rule> {
    all().find(|rule| rule.name == name).ok_or_else(|| {
        Error::new(format!("there is no rule `{name}`")).suggest(name, all().map(|rule| rule.name))
    })
}

/// Refuses a level in the manifest for a rule that does not exist.
pub(crate) fn check_names(config: &LintConfig) -> Result<()> {
    for name in config.rules.keys() {
        named(name)
            .map_err(|error| error.context(format!("{}: `[lint.rules]`", manifest::FILE)))?;
    }
    Ok(())
}

pub(crate) fn check(subject: Subject, settings: &Settings) -> Checked {
    if !subject.kind.loads_on_demand() {
        let mut checked = check_safety(subject);
        match configuration::check(&checked.subject, settings) {
            Ok(findings) => checked.findings.extend(findings),
            Err(fault) => {
                checked.findings.push(Finding::from_parser(&fault, named).level(Level::Error));
            }
        }
        return checked;
    }
    let mut findings = Vec::new();
    layout::check(&subject, settings, &mut findings);
    let mut pages = pages(&subject);
    let mut summary = None;
    match parse(&subject, settings) {
        Some(Ok((header, document))) => {
            pages[0].body_start = header.body_start;
            let page = &pages[0];
            let document = document.as_ref();
            let header = &header;
            let readers = verdict::readers(&subject, settings);
            let input = Input {
                subject: &subject,
                settings,
                readers,
                page,
                header,
                document,
                rule_named: named,
            };
            let checks = [syntax::check, names::check, fields::check, agents::check];
            let more = [tools::check, portability::check, quality::check];
            checks.iter().chain(&more).for_each(|check| check(&input, &mut findings));
            summary = Some(pack::summary(&input));
        }
        Some(Err(fault)) => {
            findings.push(syntax::unparsed(Finding::from_parser(&fault, named), &subject));
        }
        None => {}
    }
    links::check(&subject, &pages, &mut findings);
    let secrets = pages.iter().flat_map(|page| safety::check(page, named, &mut findings)).collect();
    Checked { subject, findings, secrets, summary }
}

/// Only the rules of safety, which need no header.
pub(crate) fn check_safety(subject: Subject) -> Checked {
    let mut findings = Vec::new();
    let secrets =
        pages(&subject).iter().flat_map(|page| safety::check(page, named, &mut findings)).collect();
    Checked { subject, findings, secrets, summary: None }
}

/// `None` if the file has no keys, or if `layout` reports why it cannot be loaded.
fn parse<'a>(
    subject: &'a Subject,
    settings: &Settings,
) -> Option<Parsed<(Header<'a>, Option<Document<'a>>)>> {
    let main = &subject.files[0];
    let format = subject.host_agent().map_or(Format::Yaml, |place| place.format);
    // Hosts read a command more leniently than a skill, and the install completes its frontmatter.
    let has_no_header = matches!(subject.shape, Shape::Flat | Shape::Command);
    if has_no_header || format == Format::Plain || matches!(main.content, Content::Unreadable(_)) {
        return None;
    }
    Some(document::decode(main.bytes()).and_then(|text| match format {
        Format::Yaml => Document::parse(text).map(|it| (Header::from_document(&it), Some(it))),
        Format::Lines | Format::Plain => Ok((Header::from_lines(text)?, None)),
        Format::Toml => {
            let folder = subject.place.as_ref().map(|place| &place.folder);
            let mut readers = settings
                .known_agents()
                .filter(|it| it.loading.reads.iter().any(|read| Some(read) == folder));
            let body_key = readers.find_map(|it| it.body_key.as_deref()).unwrap_or("");
            Ok((Header::from_toml(text, body_key)?, None))
        }
    }))
}
