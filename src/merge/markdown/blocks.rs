//! Splits Markdown into blocks, line by line. In doubt a line is code, which merges with more care.
//!
//! The Markdown parser would not do here: skills put fences straight inside XML-like tags, where it
//! sees only HTML, and a merge needs to know what each line's prefix means.

use std::ops::Range;

use crate::base::text::lines_with_offsets;
use crate::merge::diff::is_blank;
use crate::merge::syntax::{columns, heading, is_tag};
use crate::model::frontmatter::locate;

/// Deeper lists and quotes are read as text, so that no line costs more than a bounded time.
const MAX_DEPTH: usize = 32;

// The parts of a canonical marker.
pub(super) const QUOTE: &str = "> ";
pub(super) const BULLET: &str = "- ";
pub(super) const NUMBER: &str = "1. ";
pub(super) const IN_ITEM: &str = "  ";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Role {
    /// The boundary between two blocks, with or without a blank line. No block has this role.
    #[default]
    Separator,
    Prose,
    Heading,
    Rule,
    Row,
    /// An HTML or XML tag on a line of its own, outside a paragraph.
    Tag,
    FenceOpen,
    FenceClose,
    Code,
}

/// What lies between a block and the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Boundary {
    /// Both are part of one table, code block or list.
    None,
    /// A list item has another bullet than the one before, and so starts a new list.
    NewBullet,
    Separator,
}

/// A paragraph, a heading, or one line of anything else.
#[derive(Debug)]
pub(super) struct Block {
    pub role: Role,
    /// The enclosing quotes and list items, spelled canonically.
    pub marker: String,
    pub boundary: Boundary,
    /// Each line without its marker and its line ending.
    pub lines: Vec<Range<usize>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Fence {
    mark: char,
    length: usize,
}

impl Fence {
    /// The fence that a line could open or close, and the text after it.
    pub(super) fn parse(line: &str) -> Option<(Fence, &str)> {
        let text = line.trim_ascii_start();
        let mark = text.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let info = text.trim_start_matches(mark);
        let length = text.len() - info.len();
        (length >= 3 && !info.contains('`')).then(|| (Fence { mark, length }, info.trim()))
    }
}

pub(in crate::merge) struct Blocks {
    pub(super) blocks: Vec<Block>,
    /// Fences that never close, or that seem to open inside another.
    pub broken_fences: usize,
}

impl Blocks {
    pub(in crate::merge) fn scan(text: &str) -> Blocks {
        let frontmatter_end = locate(text).map_or(0, |layout| layout.close.end);
        let mut scanner = Scanner::default();
        let mut lines = lines_with_offsets(text).peekable();
        while let Some((start, line)) = lines.next() {
            let line = line.strip_suffix('\n').unwrap_or(line);
            scanner.line_end = start + line.len();
            if start < frontmatter_end {
                scanner.push(Role::Code, String::new(), Boundary::None, line);
            } else {
                scanner.read(line, lines.peek().map_or("", |(_, next)| next));
            }
        }
        let broken_fences = scanner.broken_fences + usize::from(scanner.fence.is_some());
        Blocks { blocks: scanner.blocks, broken_fences }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Container {
    Quote,
    /// `mark` is the bullet, or the character after the number. `width` is the content's indent.
    Item {
        mark: char,
        width: usize,
    },
}

#[derive(Default)]
struct Scanner {
    blocks: Vec<Block>,
    broken_fences: usize,
    containers: Vec<Container>,
    /// The open fence, and its indent.
    fence: Option<(Fence, usize)>,
    /// The role of the line before, unless it was blank.
    previous: Option<Role>,
    line_end: usize,
}

impl Scanner {
    fn read(&mut self, line: &str, next_line: &str) {
        let (depth, rest) = self.strip_containers(line);
        if let Some((fence, indent)) = self.fence {
            return self.read_code(depth, rest, fence, indent);
        }
        let (opened, rest) = self.open_containers(depth, rest);
        if is_blank(rest) && opened.iter().all(|container| *container == Container::Quote) {
            self.containers.truncate(depth);
            self.previous = None;
            return;
        }
        let previous = if opened.is_empty() { self.previous } else { None };
        let text = rest.trim_ascii_start();
        let is_in_paragraph = previous == Some(Role::Prose);
        if is_in_paragraph && depth == self.containers.len() && is_underline(rest) {
            return self.extend_block(Role::Heading, text);
        }
        let role = role_of(rest, previous, next_line);
        if is_in_paragraph && role == Role::Prose {
            return self.extend_block(role, text);
        }
        let boundary = match opened.first() {
            _ if self.blocks.is_empty() => Boundary::None,
            Some(container) => self.boundary_before(depth, *container),
            None if matches!(role, Role::Row | Role::Code) && previous == Some(role) => {
                Boundary::None
            }
            None => Boundary::Separator,
        };
        self.containers.truncate(depth);
        let marker = spell(&self.containers, &opened);
        self.containers.extend(opened);
        if role == Role::FenceOpen {
            self.fence = Fence::parse(text).map(|(fence, _)| (fence, columns(rest)));
        }
        self.push(role, marker, boundary, if role == Role::Code { rest } else { text });
    }

    /// Only its closing fence ends a code block, even where a line lacks the list item's indent.
    fn read_code(&mut self, depth: usize, rest: &str, open: Fence, indent: usize) {
        let marker = spell(&self.containers[..depth], &[]);
        if let Some((fence, info)) = Fence::parse(rest)
            && fence.mark == open.mark
            && fence.length >= open.length
            && columns(rest) < indent + 4
        {
            if info.is_empty() {
                self.fence = None;
                return self.push(
                    Role::FenceClose,
                    marker,
                    Boundary::None,
                    rest.trim_ascii_start(),
                );
            }
            self.broken_fences += 1;
        }
        self.push(Role::Code, marker, Boundary::None, strip_columns(rest, indent));
    }

    /// How many of the open containers a line continues, and the rest of the line.
    fn strip_containers<'a>(&self, line: &'a str) -> (usize, &'a str) {
        let mut rest = line;
        for (depth, container) in self.containers.iter().enumerate() {
            let inner = match *container {
                Container::Quote => strip_quote(rest),
                Container::Item { width, .. } if columns(rest) >= width || is_blank(rest) => {
                    Some(strip_columns(rest, width))
                }
                Container::Item { .. } => None,
            };
            let Some(inner) = inner else { return (depth, rest) };
            rest = inner;
        }
        (self.containers.len(), rest)
    }

    /// The quotes and list items that start on this line, and the rest of the line.
    fn open_containers<'a>(&self, depth: usize, mut rest: &'a str) -> (Vec<Container>, &'a str) {
        let is_in_paragraph = self.previous == Some(Role::Prose) && depth == self.containers.len();
        let mut opened = Vec::new();
        while depth + opened.len() < MAX_DEPTH && columns(rest) < 4 && !is_rule(rest) {
            let interrupts = is_in_paragraph && opened.is_empty();
            let quote = strip_quote(rest).map(|inner| (Container::Quote, inner));
            let Some((container, inner)) = quote.or_else(|| list_item(rest, interrupts)) else {
                break;
            };
            opened.push(container);
            rest = inner;
        }
        (opened, rest)
    }

    fn boundary_before(&self, depth: usize, new: Container) -> Boundary {
        let Container::Item { mark, .. } = new else { return Boundary::Separator };
        let is_numbered = |mark: char| matches!(mark, '.' | ')');
        match (self.containers.get(depth), self.containers[..depth].last()) {
            (Some(Container::Item { mark: sibling, .. }), _) if *sibling == mark => Boundary::None,
            (Some(Container::Item { mark: sibling, .. }), _)
                if is_numbered(*sibling) == is_numbered(mark) =>
            {
                Boundary::NewBullet
            }
            (None, Some(Container::Item { .. })) => Boundary::None,
            _ => Boundary::Separator,
        }
    }

    /// `text` is the end of the current line.
    fn push(&mut self, role: Role, marker: String, boundary: Boundary, text: &str) {
        self.blocks.push(Block { role, marker, boundary, lines: Vec::with_capacity(1) });
        self.extend_block(role, text);
    }

    fn extend_block(&mut self, role: Role, text: &str) {
        if let Some(block) = self.blocks.last_mut() {
            block.role = role;
            block.lines.push(self.line_end - text.len()..self.line_end);
        }
        self.previous = Some(role);
    }
}

fn role_of(line: &str, previous: Option<Role>, next_line: &str) -> Role {
    let text = line.trim_ascii();
    if Fence::parse(text).is_some() {
        Role::FenceOpen
    } else if columns(line) >= 4 {
        if previous == Some(Role::Prose) { Role::Prose } else { Role::Code }
    } else if heading(text).is_some() {
        Role::Heading
    } else if is_rule(text) {
        Role::Rule
    } else if is_tag(text) && previous != Some(Role::Prose) {
        Role::Tag
    } else if text.starts_with('|')
        || (previous == Some(Role::Row) && text.contains('|'))
        || (text.contains('|') && is_delimiter_row(next_line.trim_start_matches([' ', '>'])))
    {
        Role::Row
    } else {
        Role::Prose
    }
}

/// The canonical marker of a line that continues some containers and opens others.
fn spell(continued: &[Container], opened: &[Container]) -> String {
    let continued = continued.iter().map(|container| match container {
        Container::Quote => QUOTE,
        Container::Item { .. } => IN_ITEM,
    });
    let opened = opened.iter().map(|container| match container {
        Container::Quote => QUOTE,
        Container::Item { mark: '.' | ')', .. } => NUMBER,
        Container::Item { .. } => BULLET,
    });
    continued.chain(opened).collect()
}

fn list_item(line: &str, interrupts_paragraph: bool) -> Option<(Container, &str)> {
    let text = line.trim_start_matches([' ', '\r']);
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let marks: &[char] = if digits == 0 { &['-', '*', '+'] } else { &['.', ')'] };
    let mark = text[digits..].chars().next().filter(|mark| marks.contains(mark))?;
    let after = &text[digits + 1..];
    // A wrapped sentence may well start a line with a year, but hardly with a step's number.
    let max_digits = if interrupts_paragraph { 2 } else { 9 };
    let is_empty = is_blank(after);
    if digits > max_digits
        || (is_empty && interrupts_paragraph)
        || (!is_empty && columns(after) == 0)
    {
        return None;
    }
    let spaces = if is_empty || columns(after) > 4 { 1 } else { columns(after) };
    let width = line.len() - after.len() + spaces;
    Some((Container::Item { mark, width }, strip_columns(after, spaces)))
}

fn strip_quote(line: &str) -> Option<&str> {
    let inner = strip_columns(line, 3).strip_prefix('>')?;
    Some(inner.strip_prefix(' ').unwrap_or(inner))
}

/// Takes up to `count` columns of white space off the start.
fn strip_columns(mut text: &str, count: usize) -> &str {
    let mut stripped = 0;
    while stripped < count && text.starts_with([' ', '\t']) {
        stripped += columns(&text[..1]);
        text = &text[1..];
    }
    text
}

fn is_rule(line: &str) -> bool {
    let marks = || line.bytes().filter(|byte| !byte.is_ascii_whitespace());
    let Some(first @ (b'-' | b'*' | b'_')) = marks().next() else { return false };
    marks().all(|mark| mark == first) && marks().count() >= 3
}

fn is_underline(line: &str) -> bool {
    let text = line.trim_ascii();
    columns(line) < 4 && ['=', '-'].into_iter().any(|mark| text.chars().all(|c| c == mark))
}

/// The row of dashes below a table's header.
pub(super) fn is_delimiter_row(line: &str) -> bool {
    line.chars().all(|c| "|-:".contains(c) || c.is_ascii_whitespace())
        && line.contains('|')
        && line.contains('-')
}
