//! A `SKILL.md`.

use super::document::{Document, Parsed};
use super::name::Name;

#[derive(Debug, Clone)]
pub struct Skill<'a> {
    pub document: Document<'a>,
    pub name: Name,
    pub description: String,
}

impl<'a> Skill<'a> {
    /// `folder` names a skill that declares no usable name.
    pub fn parse(text: &'a str, folder: &str) -> Parsed<Self> {
        let mut document = Document::parse(text)?;
        let description = document.description()?.to_owned();
        let name = Name::settle(&mut document, folder)?;
        Ok(Self { document, name, description })
    }
}
