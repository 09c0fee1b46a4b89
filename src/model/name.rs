//! An item's name, which is safe as a file name everywhere.

use std::borrow::Borrow;
use std::fmt;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::document::{Document, Parsed};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::text;

pub const MAX_LENGTH: usize = 64;

/// Lower-case letters and digits, in words joined by single hyphens.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(try_from = "String")]
pub struct Name(String);

impl Name {
    pub fn new(name: impl Into<String>) -> Result<Self> {
        let name = name.into();
        let is_word = |word: &str| {
            !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() && !c.is_uppercase())
        };
        if name.chars().count() <= MAX_LENGTH && name.len() <= 200 && name.split('-').all(is_word) {
            return Ok(Self(name));
        }
        let hint =
            format!("use lower-case letters, digits and single hyphens, {MAX_LENGTH} at most");
        Err(Error::new(format!("`{}` is not a valid name", text::cut(&name, 200))).hint(hint))
    }

    /// The nearest name to any text: in `a-z` if no letter is lost that way.
    pub fn from_text(text: &str) -> Option<Self> {
        Self::in_ascii(text).or_else(|| {
            let lower: String = text.nfkc().flat_map(char::to_lowercase).take(MAX_LENGTH).collect();
            let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            Self::new(words.collect::<Vec<_>>().join("-")).ok()
        })
    }

    fn in_ascii(text: &str) -> Option<Self> {
        let is_latin =
            text.is_ascii() || !text.nfkd().any(|c| c.is_alphanumeric() && !c.is_ascii());
        if is_latin { Self::new(text::slug(text, MAX_LENGTH)).ok() } else { None }
    }

    /// Settles a document's name, and records the repair if it is not the one declared.
    /// `fallback` is the name of the skill's folder or the contract's file.
    pub fn settle(document: &mut Document, fallback: &str) -> Parsed<Self> {
        let declared = document.string("name").map(str::to_owned);
        let candidates = || declared.as_deref().into_iter().chain([fallback]);
        let span = document.span_of("name");
        let found = candidates()
            .find_map(Self::in_ascii)
            .or_else(|| candidates().find_map(Self::from_text));
        let Some(name) = found else {
            let diagnostic = Diagnostic::error("missing-name", "there is no usable `name`");
            return Err(diagnostic
                .at(document.text, span)
                .hint("add `name:` with letters or digits")
                .into());
        };
        let (rule, message) = match declared {
            Some(declared) if declared == name.0 => return Ok(name),
            Some(declared) => {
                ("name-not-slug", format!("the name `{declared}` is not a slug like `{name}`"))
            }
            None => ("missing-name", "there is no `name`".to_owned()),
        };
        document.repair(rule, message, span, vec![document.set("name", &name.0)]);
        Ok(name)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Name {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        Self::new(name)
    }
}
