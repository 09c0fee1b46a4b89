//! The sections and list items of a PRD or a story, with their places in the text.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::base::text;

#[derive(Debug, Clone)]
pub(crate) struct Outline {
    pub sections: Vec<Section>,
    /// Outermost list items and the body rows of tables, in order.
    items: Vec<Range<usize>>,
    /// The text with blanks in place of code and comments, so that its offsets hold.
    pub prose: String,
    /// The same, with only the comments and headings blanked.
    content: String,
}

#[derive(Debug, Clone)]
pub(crate) struct Section {
    pub title: String,
    pub level: HeadingLevel,
    pub heading: Range<usize>,
    /// With its subsections.
    pub body: Range<usize>,
}

#[derive(Debug, Clone)]
pub(crate) struct Item {
    pub span: Range<usize>,
    /// On one line, without its bullet or check box.
    pub text: String,
    pub is_ticked: bool,
}

impl Outline {
    /// Reads `source` from `start`, which is after any frontmatter.
    pub(crate) fn parse(source: &str, start: usize) -> Self {
        let start = source.len() - text::without_bom(&source[start..]).len();
        let mut prose = source.as_bytes().to_vec();
        let mut content = prose.clone();
        let mut sections = Vec::<Section>::new();
        let mut items = Vec::new();
        let mut depth = 0;
        let mut open: Vec<usize> = Vec::new();
        for (event, span) in
            Parser::new_ext(&source[start..], Options::ENABLE_TABLES).into_offset_iter()
        {
            let span = start + span.start..start + span.end;
            match event {
                Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                    while let Some(ended) = open.pop_if(|at| sections[*at].level >= level) {
                        sections[ended].body.end = span.start;
                    }
                    let line = source[span.clone()].lines().next().unwrap_or_default();
                    let title = line.trim_start_matches('#').trim().to_owned();
                    content[span.clone()].fill(b' ');
                    open.push(sections.len());
                    sections.push(Section {
                        title,
                        level,
                        body: span.end..source.len(),
                        heading: span,
                    });
                }
                Event::Start(Tag::Item) => {
                    if depth == 0 {
                        items.push(span);
                    }
                    depth += 1;
                }
                Event::End(TagEnd::Item) => depth -= 1,
                Event::Start(Tag::TableRow) if depth == 0 => items.push(span),
                Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => prose[span].fill(b' '),
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_)
                    if source[span.clone()].trim_start().starts_with("<!--") =>
                {
                    prose[span.clone()].fill(b' ');
                    content[span].fill(b' ');
                }
                _ => {}
            }
        }
        let text = |bytes| String::from_utf8(bytes).expect("whole characters were blanked");
        Self { sections, items, prose: text(prose), content: text(content) }
    }

    /// The sections with one of these lower-case titles, whatever their numbering and level.
    pub(crate) fn named<'a>(&'a self, titles: &'a [&str]) -> impl Iterator<Item = &'a Section> {
        let mut covered = 0;
        self.sections.iter().filter(move |section| {
            let plain = section.title.trim_matches(|c: char| !c.is_alphabetic());
            let plain = plain.replace(|c: char| c == '-' || c.is_whitespace(), " ");
            let is_match = section.heading.start >= covered
                && titles.iter().any(|title| plain.eq_ignore_ascii_case(title));
            if is_match {
                covered = section.body.end;
            }
            is_match
        })
    }

    /// A section's text without its comments and subheadings.
    pub(crate) fn content(&self, section: &Section) -> &str {
        self.content[section.body.clone()].trim()
    }

    pub(crate) fn items(&self, titles: &[&str]) -> Vec<Item> {
        let within = |section: &Section| {
            let from = |offset| self.items.partition_point(|item| item.start < offset);
            &self.items[from(section.body.start)..from(section.body.end)]
        };
        let item = |span: &Range<usize>| {
            let line = text::one_line(&self.content[span.clone()]);
            let rest = match line.strip_prefix('|') {
                Some(row) => row.trim_matches(['|', ' ']),
                None => line.split_once(' ').map_or("", |(_, rest)| rest),
            };
            let boxes = ["[ ] ", "[x] ", "[X] "];
            let text = boxes.iter().find_map(|mark| rest.strip_prefix(mark)).unwrap_or(rest);
            let is_ticked = text.len() < rest.len() && !rest.starts_with(boxes[0]);
            Item { span: span.clone(), text: text.to_owned(), is_ticked }
        };
        self.named(titles).flat_map(within).map(item).collect()
    }
}

/// Splits "**FR-1**: text" into its first word and the rest.
pub(crate) fn split_label(item: &str) -> (&str, &str) {
    let item = item.trim_start_matches(['*', '_', '`', '[']);
    let end = item.find(|c: char| !c.is_ascii_alphanumeric() && c != '-').unwrap_or(item.len());
    let marks = ['*', '_', ']', ':', '.', '|', '-', '–', '—', ' '];
    let rest = item[end..].strip_prefix('`').unwrap_or(&item[end..]);
    (&item[..end], rest.trim_start_matches(marks))
}
