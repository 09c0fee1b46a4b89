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

use std::cell::OnceCell;
use std::ops::Range;

#[cfg(test)]
pub(crate) use fields::{MAX_COMPATIBILITY, MAX_DESCRIPTION, SKILL_KEYS, ValueShape};
pub(crate) use pack::check_together;

use super::finding::Finding;
use super::header::Header;
use super::markdown::Markdown;
use super::rule::Group;
use super::settings::Settings;
use super::subject::{Content, Subject};
use super::verdict;
use crate::model::document::{self, Document, Parsed};
use crate::model::item::Kind;
use crate::model::platform::{Agents, Format, Platform};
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

/// A subject, with what the rules found in it alone.
pub(crate) struct Checked {
    pub subject: Subject,
    pub findings: Vec<Finding>,
    /// By file, so that no other finding quotes one.
    pub secrets: Vec<(usize, Range<usize>)>,
    summary: Option<pack::Summary>,
}

impl Checked {
    /// The declared name, or else the folder's or the file's.
    pub(crate) fn name(&self) -> &str {
        self.summary.as_ref().map_or(&self.subject.stem, |summary| &summary.name)
    }

    /// Frees the supporting files that nothing will quote.
    pub(crate) fn lighten(&mut self) {
        let mut is_quoted = vec![false; self.subject.files.len()];
        self.findings.iter().for_each(|finding| is_quoted[finding.file] = true);
        for (file, _) in self.subject.files.iter_mut().zip(is_quoted).skip(1).filter(|it| !it.1) {
            file.content = Content::Skipped;
        }
    }
}

/// One text file of a subject.
pub(crate) struct Page<'a> {
    pub file: usize,
    /// Its path within the item, which is empty for the main file.
    pub name: &'a str,
    pub text: &'a str,
    pub is_markdown: bool,
    body_start: usize,
    markdown: OnceCell<Markdown>,
}

impl Page<'_> {
    /// Parsed on first use, since most rules can tell from the text that they have nothing to find.
    pub(crate) fn markdown(&self) -> &Markdown {
        self.markdown.get_or_init(|| {
            if self.is_markdown {
                Markdown::parse(&self.text[self.body_start..], self.body_start)
            } else {
                Markdown::default()
            }
        })
    }
}

/// A subject whose main file could be read.
pub(crate) struct Input<'a> {
    pub subject: &'a Subject,
    pub settings: &'a Settings<'a>,
    /// The chosen hosts that read it as it stands.
    pub readers: Vec<&'a Platform>,
    pub page: &'a Page<'a>,
    pub header: &'a Header<'a>,
    /// Present where the keys are YAML.
    pub document: Option<&'a Document<'a>>,
}

impl<'a> Input<'a> {
    pub(crate) fn is_skill(&self) -> bool {
        self.subject.kind == Kind::Skill
    }

    /// The readers, each with what it accepts in an agent.
    pub(crate) fn agent_readers(&self) -> impl Iterator<Item = (&'a Platform, &'a Agents)> {
        self.readers.iter().filter_map(|host| Some((*host, host.agents.as_ref()?)))
    }
}

pub(crate) fn check(subject: Subject, settings: &Settings) -> Checked {
    if !subject.kind.loads_on_demand() {
        let mut checked = check_safety(subject);
        checked.findings.extend(configuration::check(&checked.subject, settings));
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
            let input = Input { subject: &subject, settings, readers, page, header, document };
            let checks = [syntax::check, names::check, fields::check, agents::check];
            let more = [tools::check, portability::check, quality::check];
            checks.iter().chain(&more).for_each(|check| check(&input, &mut findings));
            summary = Some(pack::Summary::new(&input));
        }
        Some(Err(diagnostic)) => findings.push(syntax::unparsed(&diagnostic, &subject)),
        None => {}
    }
    links::check(&subject, &pages, &mut findings);
    let secrets = pages.iter().flat_map(|page| safety::check(page, &mut findings)).collect();
    Checked { subject, findings, secrets, summary }
}

/// Only the rules of safety, which need no header.
pub(crate) fn check_safety(subject: Subject) -> Checked {
    let mut findings = Vec::new();
    let secrets =
        pages(&subject).iter().flat_map(|page| safety::check(page, &mut findings)).collect();
    Checked { subject, findings, secrets, summary: None }
}

fn pages(subject: &Subject) -> Vec<Page<'_>> {
    let mut pages = Vec::new();
    for (index, file) in subject.files.iter().enumerate() {
        if let Some(text) = file.text() {
            let is_markdown = index == 0 || file.name.rsplit('.').next() == Some("md");
            let name = if index == 0 { "" } else { &file.name };
            pages.push(Page {
                file: index,
                name,
                text,
                is_markdown,
                body_start: 0,
                markdown: OnceCell::new(),
            });
        }
    }
    pages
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
