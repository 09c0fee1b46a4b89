//! The lines of a memory file, and reading them from bytes.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::{limits, text};

/// An entry, which has `content`, a confirmation of one, or a note that some are forgotten. The names
/// of an entry's fields are those of the shell-script `SkillFoundry`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Line {
    pub id: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    pub created_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lineage: Option<Lineage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirms: Option<String>,
    /// The test that confirmed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forgets: Option<Vec<String>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Lineage {
    pub supersedes: Option<Vec<String>>,
}

#[derive(Debug, Default)]
pub(super) struct Parsed {
    /// Each entry has an id, and content that is not blank.
    pub lines: Vec<Line>,
    /// Where each line is in its file.
    pub spans: Vec<Range<usize>>,
    /// Each stretch that could not be read, as `file:line`.
    pub damaged: Vec<String>,
}

impl Line {
    /// Other tools write entries with no id, and with space after the text.
    fn normalise(&mut self) {
        self.content.take_if(|content| self.confirms.is_some() || content.trim().is_empty());
        if let Some(content) = &mut self.content {
            content.truncate(content.trim_end().len());
            self.id.get_or_insert_with(|| id_from(content));
        }
    }

    /// The ids of the entries that it corrects.
    pub(super) fn supersedes(&self) -> &[String] {
        self.lineage.as_ref().and_then(|it| it.supersedes.as_deref()).unwrap_or_default()
    }
}

/// An id that every machine derives alike.
pub(super) fn id_from(text: &str) -> String {
    Digest::exact(text.as_bytes()).to_string()[..12].to_owned()
}

pub(super) fn forgotten<'a>(lines: impl IntoIterator<Item = &'a Line>) -> HashSet<String> {
    lines.into_iter().flat_map(|line| line.forgets.iter().flatten()).cloned().collect()
}

pub(super) fn is_memory_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jsonl")
}

pub(super) fn check_size(bytes: u64, shown: &str) -> Result<()> {
    if bytes > limits::FILE_BYTES {
        let message = format!("`{shown}` is larger than {} MiB", limits::FILE_BYTES >> 20);
        return Err(Error::new(message).hint("split it into several `.jsonl` files"));
    }
    Ok(())
}

/// The text that adds `lines` to a file that ends in `last_byte`.
pub(super) fn to_append(last_byte: u8, lines: &[&Line]) -> String {
    // A line that was torn off must not swallow the first new one.
    let mut text = if last_byte == b'\n' { String::new() } else { "\n".to_owned() };
    for line in lines {
        text += &serde_json::to_string(line).expect("a line has only strings and numbers");
        text.push('\n');
    }
    text
}

/// Reads objects on one line or on several. After damage it picks up at the next one.
pub(super) fn parse(bytes: &[u8], shown: &str) -> Result<Parsed> {
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        text::decode(bytes).map_err(|error| error.context(shown))?;
    }
    let mut parsed = Parsed::default();
    let mut line_number = 1;
    let mut counted = 0;
    let mut rest = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    while !rest.trim_ascii_start().is_empty() {
        rest = rest.trim_ascii_start();
        let offset = bytes.len() - rest.len();
        let mut stream = serde_json::Deserializer::from_slice(rest).into_iter::<Line>();
        if rest.starts_with(b"{")
            && let Some(Ok(mut line)) = stream.next()
        {
            line.normalise();
            parsed.lines.push(line);
            parsed.spans.push(offset..offset + stream.byte_offset());
            rest = &rest[stream.byte_offset()..];
            continue;
        }
        line_number += memchr::memchr_iter(b'\n', &bytes[counted..offset]).count();
        counted = offset;
        parsed.damaged.push(format!("{shown}:{line_number}"));
        let starts_object =
            |at: &usize| *at > 0 && (rest[at - 1] == b'\n' || rest[*at..].starts_with(b"{\"id\""));
        rest = &rest[memchr::memchr_iter(b'{', rest).find(starts_object).unwrap_or(rest.len())..];
    }
    Ok(parsed)
}
