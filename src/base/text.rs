//! Decoding, line endings, positions and the small bits of wording that messages share.

use std::borrow::Cow;

use super::error::{Error, Result};
pub use super::words::{closest, count, short_list};

pub const BOM: char = '\u{feff}';

/// Reads bytes as UTF-8. A BOM stays, so that offsets match the file.
pub fn decode(bytes: &[u8]) -> Result<&str> {
    std::str::from_utf8(bytes).map_err(|error| {
        let line = memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count() + 1;
        Error::new(format!("line {line} is not UTF-8: the file may be UTF-16 or in a code page"))
            .hint("save it as UTF-8 (Windows PowerShell's `>` and `Out-File` write UTF-16)")
    })
}

/// For patterns written in our own code.
pub(crate) fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a pattern in the source code is valid")
}

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix(BOM).unwrap_or(text)
}

/// Whether the first line ends in CRLF.
pub fn uses_crlf(bytes: &[u8]) -> bool {
    memchr::memchr(b'\n', bytes).is_some_and(|end| bytes[..end].ends_with(b"\r"))
}

pub fn newline_of(text: &str) -> &'static str {
    if uses_crlf(text.as_bytes()) { "\r\n" } else { "\n" }
}

pub fn to_lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}

/// Gives `text` the line endings that `model` has.
pub fn with_endings_of<'a>(text: &'a str, model: &str) -> Cow<'a, str> {
    match newline_of(model) {
        ending if ending == newline_of(text) => text.into(),
        "\n" => to_lf(text),
        ending => to_lf(text).replace('\n', ending).into(),
    }
}

/// The line and column of a byte offset, both from 1.
pub fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = without_bom(&text[..text.floor_char_boundary(offset)]);
    let line_start = before.rfind('\n').map_or(0, |end| end + 1);
    let line = memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1;
    (line, before[line_start..].chars().count() + 1)
}

/// Each line, with its ending, and the offset at which it starts.
pub fn lines_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| {
        let start = *next;
        *next += line.len();
        Some((start, line))
    })
}

/// The offset of the first complete set of git's conflict markers.
pub fn conflict_markers(text: &str) -> Option<usize> {
    memchr::memmem::find(text.as_bytes(), b"<<<<<<<")?;
    let mut lines = lines_with_offsets(text);
    let (start, _) = lines.find(|(_, line)| line.starts_with("<<<<<<<"))?;
    lines.find(|(_, line)| line.trim_end() == "=======")?;
    lines.find(|(_, line)| line.starts_with(">>>>>>>")).map(|_| start)
}

/// A file with git's conflict markers as each side had it, with whatever git merged by itself.
pub fn conflict_sides(text: &str) -> [String; 2] {
    let mut sides = [String::new(), String::new()];
    let mut takes = [true, true];
    for line in text.split_inclusive('\n') {
        match line.get(..7) {
            Some("<<<<<<<") => takes = [true, false],
            Some("|||||||") => takes = [false, false],
            Some("=======") => takes = [false, true],
            Some(">>>>>>>") => takes = [true, true],
            _ => {
                for (side, _) in sides.iter_mut().zip(takes).filter(|(_, takes)| *takes) {
                    side.push_str(line);
                }
            }
        }
    }
    sides
}

/// Collapses every run of white space and control characters to one space.
pub fn one_line(text: &str) -> String {
    let breaks =
        |c: char| c.is_ascii_whitespace() || c.is_control() || "\u{2028}\u{2029}".contains(c);
    text.split(breaks).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// At most `most` characters, and a mark if there were more.
pub fn cut(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// Makes untrusted text safe for a terminal: control and hidden characters become escapes.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unsafe_char =
        |c: char| (c.is_control() && c != '\n' && c != '\t') || super::hidden::is_hidden(c);
    if !text.contains(unsafe_char) {
        return text.into();
    }
    let escape = |c: char| if unsafe_char(c) { c.escape_unicode().to_string() } else { c.into() };
    to_lf(text).chars().map(escape).collect::<String>().into()
}

/// A commit's id as people write it. Any other version stays whole.
pub(crate) fn short_commit(version: &str) -> &str {
    let is_commit = version.len() >= 40 && version.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_commit { &version[..7] } else { version }
}

/// One word for a POSIX shell.
pub fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Such as `12,345`.
pub fn thousands(number: u64) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// Lower-case words of `a-z` and `0-9`, joined by hyphens. Accents are dropped.
pub fn slug(text: &str, most: usize) -> String {
    use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};
    let plain: String = text.nfkd().filter(|c| !is_combining_mark(*c)).collect();
    let words = plain.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(most);
    slug.trim_end_matches('-').to_owned()
}
