//! Markdown as its parser's events, written out so that equal meanings give equal strings.

use std::fmt::Write;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

// Private-use characters stand for markup, so that it never equals escaped text.
const TAG: char = '\u{e000}';
const CODE: char = '\u{e001}';
const EMPHASIS: char = '\u{e002}';
const STRONG: char = '\u{e003}';
const STRIKE: char = '\u{e004}';
const LINK: char = '\u{e005}';

/// The canonical form of a whole text.
pub(super) fn canonical(markdown: &str) -> String {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut parser = Parser::new_ext(markdown, options);
    let mut writer = Writer::default();
    for event in parser.by_ref() {
        writer.event(event);
    }
    let mut definitions: Vec<_> = parser.reference_definitions().iter().collect();
    definitions.sort_by_key(|(_, definition)| definition.span.start);
    for (_, definition) in definitions {
        writer.link(&definition.dest, definition.title.as_deref().unwrap_or_default());
    }
    writer.out.trim_ascii().to_owned()
}

/// The canonical form of a sentence, a title or a table cell.
pub(super) fn canonical_inline(text: &str) -> String {
    if !text.contains(['*', '_', '`', '\\', '[', '<', '&', '~']) {
        return text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    }
    // The first word keeps the parser from reading the text as the start of a list or a fence.
    let lines: Vec<_> = text.lines().map(str::trim_ascii).collect();
    let paragraph = canonical(&format!("x {}", lines.join(" ")));
    paragraph.strip_prefix("x ").unwrap_or(&paragraph).to_owned()
}

#[derive(Default)]
struct Writer {
    out: String,
    in_code_block: bool,
}

impl Writer {
    fn event(&mut self, event: Event) {
        match event {
            Event::Text(text) if self.in_code_block => self.code(&text),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.prose(&text),
            Event::Code(code) => {
                let _ = write!(self.out, "{CODE}{code}{CODE}");
            }
            // Whether a list's items are paragraphs depends only on its blank lines.
            Event::SoftBreak | Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {
                self.prose(" ");
            }
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => self.out.push(EMPHASIS),
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => self.out.push(STRONG),
            Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough) => {
                self.out.push(STRIKE);
            }
            Event::Start(Tag::Link { dest_url, title, .. }) => self.link(&dest_url, &title),
            Event::Start(Tag::Image { dest_url, title, .. }) => {
                self.out.push('!');
                self.link(&dest_url, &title);
            }
            Event::End(TagEnd::Link | TagEnd::Image) => self.out.push(LINK),
            Event::Start(Tag::CodeBlock(kind)) => {
                self.in_code_block = true;
                match kind {
                    CodeBlockKind::Fenced(info) => self.tag(&&*info),
                    CodeBlockKind::Indented => self.tag(&""),
                }
            }
            Event::End(TagEnd::CodeBlock) => {
                self.in_code_block = false;
                self.tag(&TagEnd::CodeBlock);
            }
            other => self.tag(&other),
        }
    }

    /// Writes each run of white space as one space.
    fn prose(&mut self, text: &str) {
        for c in text.chars() {
            if !c.is_ascii_whitespace() {
                self.out.push(c);
            } else if !self.out.ends_with(' ') {
                self.out.push(' ');
            }
        }
    }

    /// Drops the white space at the end of each line.
    fn code(&mut self, text: &str) {
        for c in text.chars() {
            if c == '\n' {
                self.out.truncate(self.out.trim_end_matches([' ', '\t']).len());
            }
            self.out.push(c);
        }
    }

    fn link(&mut self, address: &str, title: &str) {
        let _ = write!(self.out, "{LINK}{address}{LINK}{title}{LINK}");
    }

    fn tag(&mut self, tag: &dyn std::fmt::Debug) {
        self.prose(" ");
        let _ = write!(self.out, "{TAG}{tag:?}{TAG} ");
    }
}
