//! What a rule is given to look at.

use std::cell::OnceCell;

use super::header::Header;
use super::markdown::Markdown;
use super::rule::Lookup;
use super::settings::Settings;
use super::subject::Subject;
use crate::model::document::Document;
use crate::model::item::Kind;
use crate::model::platform::{Agents, Platform};

/// One text file of a subject.
pub(crate) struct Page<'a> {
    pub file: usize,
    /// Its path within the item, which is empty for the main file.
    pub name: &'a str,
    pub text: &'a str,
    pub is_markdown: bool,
    pub body_start: usize,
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
    pub rule_named: Lookup,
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

pub(super) fn pages(subject: &Subject) -> Vec<Page<'_>> {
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
