//! Marked sections of a text file. Bytes outside the markers never change.

use std::collections::BTreeMap;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use crate::base::error::{Error, Result};
use crate::base::text;

const PREFIX: &str = "<!-- skillfoundry:";
/// The section of this name has markers without a name.
const UNNAMED: &str = "skillfoundry";

struct Section<'a> {
    name: &'a str,
    /// With the two marker lines.
    whole: Range<usize>,
    inner: Range<usize>,
}

/// The text of each section, by name, with LF endings.
pub(crate) fn read(file: &str) -> Result<BTreeMap<String, String>> {
    let sections = find(file)?.into_iter();
    Ok(sections.map(|it| (it.name.to_owned(), unpadded(&text::to_lf(&file[it.inner])))).collect())
}

/// The user's own text: the file without any section.
pub(crate) fn outside(file: &str) -> String {
    let mut rest = file.to_owned();
    for section in find(file).unwrap_or_default().into_iter().rev() {
        rest.replace_range(section.whole, "");
    }
    rest
}

/// Whether a text has a line that would be read as a marker once it is in a section.
pub(crate) fn has_marker(text: &str) -> bool {
    text.lines().any(|line| parse_marker(line).is_some())
}

/// The line breaks that go between a file's text and the first section appended to it.
pub(crate) fn gap_after(file: &str) -> &'static str {
    if text::without_bom(file).is_empty() {
        ""
    } else if file.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    }
}

/// Replaces, appends or (with `None`) removes sections. `gap` is what [`gap_after`] gave when the
/// first section was added, and is taken out again with the last.
pub(crate) fn edit(file: &str, edits: &BTreeMap<&str, Option<&str>>, gap: &str) -> Result<String> {
    let newline = text::newline_of(file);
    let with_endings = |text: &str| text::to_lf(text).replace('\n', newline);
    let sections = find(file)?;

    let mut edited = file.to_owned();
    // From the end, so that the earlier ranges stay valid.
    for (index, section) in sections.iter().enumerate().rev() {
        match edits.get(section.name) {
            Some(Some(text)) => {
                edited.replace_range(section.inner.clone(), &with_endings(&padded(text)));
            }
            Some(None) => {
                let gap = if index == 0 { gap } else { "\n" };
                remove(&mut edited, section.whole.clone(), &with_endings(gap));
            }
            None => {}
        }
    }
    for (name, text) in edits {
        if let Some(text) = text
            && !sections.iter().any(|section| section.name == *name)
        {
            let gap = gap_after(&edited);
            let [start, end] = ["start", "end"].map(|word| marker(word, name));
            edited += &with_endings(&format!("{gap}{start}\n{}{end}\n", padded(text)));
        }
    }
    Ok(edited)
}

fn remove(file: &mut String, whole: Range<usize>, gap: &str) {
    let before = &file[..whole.start];
    let after = &file[whole.end..];
    let newline = text::newline_of(file);
    let mut range = whole.clone();
    if after.is_empty() {
        range.start = before.strip_suffix(gap).unwrap_or(before).len();
    } else if after.strip_prefix(newline).is_some_and(|next| next.starts_with(PREFIX)) {
        // The next section inherits this one's gap, and gives up its own.
        range.end += newline.len();
    } else if let Some(rest) = before.strip_suffix(newline)
        && rest.ends_with('\n')
    {
        // One line break stays, or the text below would run into the user's last line.
        range.start = rest.len();
    }
    file.replace_range(range, "");
}

/// A blank line parts the text from each marker, as a Markdown formatter would have it.
fn padded(text: &str) -> String {
    let ending = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    format!("\n{text}{ending}\n")
}

fn unpadded(inner: &str) -> String {
    let text = inner.strip_prefix('\n').unwrap_or(inner);
    let shorter = text.strip_suffix('\n').filter(|rest| rest.is_empty() || rest.ends_with('\n'));
    shorter.unwrap_or(text).to_owned()
}

fn marker(word: &str, name: &str) -> String {
    if name == UNNAMED {
        format!("{PREFIX}{word} -->")
    } else {
        format!("{PREFIX}{word} {name} -->")
    }
}

/// Whether the line starts a section, and the section's name.
fn parse_marker(line: &str) -> Option<(bool, &str)> {
    let words = line.trim_end().strip_prefix(PREFIX)?.strip_suffix(" -->")?;
    match words.split_once(' ').unwrap_or((words, UNNAMED)) {
        ("start", name) => Some((true, name)),
        ("end", name) => Some((false, name)),
        _ => None,
    }
}

/// The sections, in the file's order.
fn find(file: &str) -> Result<Vec<Section<'_>>> {
    let mut sections: Vec<Section> = Vec::new();
    if !file.contains(PREFIX) {
        return Ok(sections);
    }
    let plain = text::without_bom(file);
    let bom = file.len() - plain.len();
    let code = code_blocks(plain);
    let mut markers = text::lines_with_offsets(plain).filter_map(|(at, line)| {
        let (is_start, name) = parse_marker(line)?;
        let is_quoted = code.iter().any(|block| block.contains(&at));
        (!is_quoted).then_some((is_start, name, bom + at..bom + at + line.len()))
    });
    while let Some((is_start, name, start)) = markers.next() {
        let is_first = sections.iter().all(|section| section.name != name);
        match markers.next() {
            Some((false, other, end)) if is_start && is_first && other == name => {
                let whole = start.start..end.end;
                sections.push(Section { name, whole, inner: start.end..end.start });
            }
            _ => return Err(unpaired(file, start.start, name)),
        }
    }
    Ok(sections)
}

/// A marker in a code block is the user's text. A fence that is never closed does not count, or it
/// would hide every section below it.
fn code_blocks(text: &str) -> Vec<Range<usize>> {
    let mut blocks = Vec::new();
    for (event, span) in Parser::new(text).into_offset_iter() {
        if matches!(event, Event::Start(Tag::CodeBlock(_)))
            && text[span.clone()].trim_end().ends_with(['`', '~'])
        {
            blocks.push(span);
        }
    }
    blocks
}

fn unpaired(file: &str, offset: usize, name: &str) -> Error {
    let (line, _) = text::position(file, offset);
    let [start, end] = ["start", "end"].map(|word| marker(word, name));
    Error::new(format!("line {line}: the skillfoundry markers do not make one pair"))
        .hint(format!("leave one `{start}` line and one `{end}` line, or delete them all"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sections_leave_no_trace_in_whatever_order_they_go() {
        for own in ["", "Mine.", "Mine.\n", "\u{feff}Mine.\r\n\r\n"] {
            for order in [["a", "b", "c"], ["c", "a", "b"], ["b", "c", "a"]] {
                let all = order.map(|name| (name, Some("Text\n"))).into();
                let mut file = edit(own, &all, "").unwrap();
                assert_eq!(
                    read(&file).unwrap().into_values().collect::<String>(),
                    "Text\n".repeat(3)
                );
                let at_once = edit(&file, &order.map(|name| (name, None)).into(), gap_after(own));
                assert_eq!(at_once.unwrap(), own);
                for name in order {
                    file = edit(&file, &[(name, None)].into(), gap_after(own)).unwrap();
                }
                assert_eq!(file, own);
            }
        }
    }

    #[test]
    fn text_below_a_removed_section_starts_on_its_own_line() {
        let file = edit("Above", &[("a", Some("Text"))].into(), "").unwrap() + "Below\n";
        assert_eq!(edit(&file, &[("a", None)].into(), "\n\n").unwrap(), "Above\nBelow\n");
    }
}
