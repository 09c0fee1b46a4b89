//! What each line of Markdown is part of. It errs towards code, which is merged with more care.
//!
//! A `CommonMark` parser would not do: skills put fences straight inside XML-like tags, where it sees
//! only HTML, and a merge needs the state between any two lines.

use super::diff::is_blank;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Fence {
    mark: char,
    length: usize,
}

impl Fence {
    /// The fence that `line` could open, and the text after it.
    pub(crate) fn of(line: &str) -> Option<(Fence, &str)> {
        let text = after_marker(line);
        let mark = text.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let info = text.trim_start_matches(mark);
        let length = text.len() - info.len();
        (length >= 3 && !info.contains('`')).then(|| (Fence { mark, length }, info.trim()))
    }
}

pub(crate) struct Blocks {
    /// The fence that is open before each line, and after the last.
    pub open: Vec<Option<Fence>>,
    pub is_code: Vec<bool>,
    /// Fences that never close, or that seem to open inside another.
    pub broken_fences: usize,
}

impl Blocks {
    pub(crate) fn of(lines: &[&str]) -> Blocks {
        let mut blocks = Blocks { open: vec![None], is_code: Vec::new(), broken_fences: 0 };
        let mut open: Option<Fence> = None;
        // The column at which the text of each enclosing list item starts.
        let mut items: Vec<usize> = Vec::new();
        for line in lines {
            let mut is_code = true;
            match (open, Fence::of(line)) {
                (None, Some((fence, _))) => open = Some(fence),
                (Some(outer), Some((fence, info)))
                    if fence.mark == outer.mark && fence.length >= outer.length =>
                {
                    blocks.broken_fences += usize::from(!info.is_empty());
                    open = open.filter(|_| !info.is_empty());
                }
                (Some(_), _) => {}
                (None, None) if is_blank(line) => is_code = false,
                (None, None) => {
                    let (indent, text) = (indent(line), line.trim_start_matches([' ', '\t', '>']));
                    items.truncate(items.partition_point(|column| *column <= indent));
                    is_code = indent >= items.last().unwrap_or(&0) + 4;
                    let marker = text.len() - after_marker(text).len();
                    items.extend((marker > 0 && !is_code).then_some(indent + marker));
                }
            }
            blocks.open.push(open);
            blocks.is_code.push(is_code);
        }
        blocks.broken_fences += usize::from(open.is_some());
        blocks
    }
}

/// The columns of white space that start a line, after any quotation marks.
pub(crate) fn indent(line: &str) -> usize {
    let lead = &line[..line.len() - line.trim_start_matches([' ', '\t', '>']).len()];
    let lead =
        lead.rsplit_once('>').map_or(lead, |(_, rest)| rest.strip_prefix(' ').unwrap_or(rest));
    lead.chars().map(|space| if space == '\t' { 4 } else { 1 }).sum()
}

/// A line without its indentation, quotation marks, and bullet or number.
pub(crate) fn after_marker(line: &str) -> &str {
    let text = line.trim_start_matches([' ', '\t', '>']);
    let rest = text.strip_prefix(['-', '*', '+']).or_else(|| Some(list_number(text)?.1));
    rest.filter(|rest| rest.starts_with([' ', '\t']))
        .map_or(text, |rest| rest.trim_start_matches([' ', '\t']))
}

/// The number of a list item, and the text after its full stop or bracket.
pub(crate) fn list_number(line: &str) -> Option<(usize, &str)> {
    let text = line.trim_start_matches([' ', '\t', '>']);
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    let rest = rest.strip_prefix(['.', ')']).filter(|rest| rest.starts_with([' ', '\t']))?;
    Some((digits.parse::<u32>().ok()? as usize, rest))
}

/// Headings by level, then all other lines by indentation.
pub(crate) fn depth(line: &str) -> usize {
    let title = line.trim_start_matches('#');
    match line.len() - title.len() {
        level @ 1..=6 if title.starts_with(' ') => level,
        _ => 7 + indent(line),
    }
}
