//! A copy of one file or section, as a frame that stays with its host and a body that all share.
//!
//! A frame is the copy with a placeholder where the body was. The placeholders are control
//! characters, which neither YAML nor TOML allows in a file.

use crate::base::error::{Error, Result};
use crate::base::{text, toml};
use crate::model::document::Document;
use crate::model::frontmatter::{self, without_leading_blank_lines};
use crate::model::platform::{Agents, Format};

pub const BODY_PLACEHOLDER: char = '\u{1}';
/// Stand for the quotation marks of the TOML string that holds the body.
const OPEN: char = '\u{2}';
const CLOSE: char = '\u{3}';

/// How to find the body in one host's files.
#[derive(Debug, Clone, Default)]
pub struct Shape {
    format: Format,
    body_key: String,
    /// With the plain format, whether the text may start with frontmatter all the same.
    may_have_header: bool,
}

impl Shape {
    /// Text with no header.
    pub fn plain() -> Self {
        Self { format: Format::Plain, ..Self::default() }
    }

    /// Markdown with or without frontmatter, which need not be YAML.
    pub fn with_optional_header() -> Self {
        Self { may_have_header: true, ..Self::plain() }
    }

    pub fn for_agents(agents: &Agents) -> Self {
        let body_key = agents.body_key.clone().unwrap_or_default();
        Self { format: agents.format, body_key, may_have_header: false }
    }

    /// The frame and the body of a file with LF endings. `known` is an earlier frame of it, which
    /// tells the text that a template put around the body from the body itself.
    pub fn split(&self, file: &str, known: Option<&str>) -> Result<(String, String)> {
        let (head, prompt, tail) = self.cut(file)?;
        let (before, after) = known.and_then(|frame| self.around_mark(frame)).unwrap_or_default();
        let (before, rest) =
            prompt.strip_prefix(before).map_or(("", &*prompt), |rest| (before, rest));
        // Text added below a template's footer still belongs to the body.
        let has_footer = !after.trim().is_empty() || rest.ends_with(after);
        let (after, body) = match rest.rsplit_once(after) {
            Some((above, below)) if has_footer => (after, format!("{above}{below}")),
            _ => ("", rest.to_owned()),
        };
        Ok((format!("{head}{before}{BODY_PLACEHOLDER}{after}{tail}"), body))
    }

    /// The frame of a file that a template made with [`BODY_PLACEHOLDER`] for its body.
    pub fn frame_of_marked(&self, file: &str) -> Result<String> {
        let (head, prompt, tail) = self.cut(file)?;
        if prompt.matches(BODY_PLACEHOLDER).count() != 1 {
            return Err(Error::new("it must print `body` once, where the host reads the prompt"));
        }
        Ok(format!("{head}{prompt}{tail}"))
    }

    /// Whether the host could still read the file.
    pub fn check(&self, file: &str) -> Result<()> {
        if self.format == Format::Yaml {
            Document::parse(file).map_err(|fault| fault.at_its_line())?;
        }
        self.cut(file).map(drop)
    }

    fn cut(&self, file: &str) -> Result<(String, String, String)> {
        if self.format == Format::Toml {
            let plain = text::without_bom(file);
            let document = toml_edit::Document::parse(plain)
                .map_err(|error| Error::new(error.message().trim()))?;
            let value =
                document.get(&self.body_key).and_then(|item| Some((item.as_str()?, item.span()?)));
            let (prompt, span) =
                value.ok_or_else(|| Error::new(format!("there is no `{}`", self.body_key)))?;
            let head = &file[..file.len() - plain.len() + span.start];
            return Ok((
                format!("{head}{OPEN}"),
                prompt.to_owned(),
                format!("{CLOSE}{}", &plain[span.end..]),
            ));
        }
        let prompt =
            self.markdown_prompt(file).ok_or_else(|| Error::new("there is no frontmatter"))?;
        Ok((file[..file.len() - prompt.len()].to_owned(), prompt.to_owned(), String::new()))
    }

    fn markdown_prompt<'a>(&self, file: &'a str) -> Option<&'a str> {
        let start = if self.may_have_header {
            frontmatter::locate(file).map_or(0, |layout| layout.close.end)
        } else if self.format == Format::Plain {
            0
        } else {
            frontmatter::locate(file).ok()?.close.end
        };
        Some(without_leading_blank_lines(&file[start..]))
    }

    fn around_mark<'a>(&self, frame: &'a str) -> Option<(&'a str, &'a str)> {
        let prompt = match self.format {
            Format::Toml => frame.split_once(OPEN)?.1.rsplit_once(CLOSE)?.0,
            _ => self.markdown_prompt(frame)?,
        };
        prompt.rsplit_once(BODY_PLACEHOLDER)
    }
}

/// Puts a body back into a frame.
pub fn fill(frame: &str, body: &str) -> String {
    let (head, tail) = frame.rsplit_once(BODY_PLACEHOLDER).unwrap_or((frame, ""));
    match (head.rsplit_once(OPEN), tail.split_once(CLOSE)) {
        (Some((head, before)), Some((after, tail))) => {
            format!("{head}{}{tail}", toml::string(&format!("{before}{body}{after}")))
        }
        // A file may end at its closing fence.
        _ if head.ends_with("---") && !body.is_empty() => format!("{head}\n{body}{tail}"),
        _ => format!("{head}{body}{tail}"),
    }
}

/// A frame or a piece of one, for people to read.
pub fn shown(frame: &str) -> String {
    frame.replace([OPEN, CLOSE], "\"").replace(BODY_PLACEHOLDER, "…")
}
