//! The library as `skill://NAME/FILE` resources, and as the Skills extension lists them.

use base64::Engine;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rayon::prelude::*;
use rmcp::model::{
    Resource, ResourceContents, Skill, SkillFrontmatter, SkillResource, SkillResources,
};

use super::library::load;
use crate::base::content::Blob;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::library::{Entry, Library};
use crate::model::document::Document;
use crate::model::item::SKILL_FILE;
use crate::model::name::Name;
use crate::ops::proposals::draft::newest_files;
use crate::sys::env::Env;

const SCHEME: &str = "skill://";
const MAX_PAGE: usize = 500;
/// Starts each cursor, which tells ours from any other text.
const CURSOR: &str = "after:";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_');

/// With the cursor of the next page.
type Page<T> = (Vec<T>, Option<String>);

pub(crate) fn list(env: &Env, cursor: Option<String>) -> Result<Page<Resource>> {
    let library = Library::read(env, false)?;
    let (entries, next) = page(&library, cursor)?;
    let resource = |entry: &Entry| {
        let resource = Resource::new(uri(entry, SKILL_FILE), entry.id.name.as_str());
        resource.with_description(&entry.description).with_mime_type("text/markdown")
    };
    Ok((entries.into_iter().map(resource).collect(), next))
}

pub(crate) fn read(env: &Env, uri: &str) -> Result<ResourceContents> {
    let (library, (name, file)) = (Library::read(env, false)?, split(uri)?);
    let (_, files) = load(env, &library, &name, &file)?;
    let blob = &files[file.as_str()];
    Ok(match blob.text() {
        Some(text)
            if std::path::Path::new(&file).extension().is_some_and(|ending| ending == "md") =>
        {
            ResourceContents::text(text, uri).with_mime_type("text/markdown")
        }
        Some(text) => ResourceContents::text(text, uri),
        None => ResourceContents::blob(
            base64::engine::general_purpose::STANDARD.encode(bytes(blob)?),
            uri,
        ),
    })
}

/// Leaves out a skill that the extension cannot describe, such as one that does not parse.
pub(crate) fn skills(env: &Env, cursor: Option<String>) -> Result<Page<Skill>> {
    let library = Library::read(env, false)?;
    let (entries, next) = page(&library, cursor)?;
    Ok((entries.par_iter().filter_map(|entry| describe(&library, entry).ok()).collect(), next))
}

pub(crate) fn skill(env: &Env, uri: &str) -> Result<Skill> {
    let (library, (name, file)) = (Library::read(env, false)?, split(uri)?);
    if file != SKILL_FILE {
        return Err(Error::new(format!("a skill's address ends in `/{SKILL_FILE}`")));
    }
    describe(&library, library.find_skill(&name)?)
}

fn describe(library: &Library, entry: &Entry) -> Result<Skill> {
    let files = newest_files(library, entry)?;
    let document = Document::parse(files.get(SKILL_FILE).and_then(Blob::text).unwrap_or(""))?;
    let frontmatter: SkillFrontmatter = serde_json::from_value(document.fields.into())
        .map_err(|error| Error::new(format!("{}: {error}", entry.id)))?;
    let mut resources = Vec::new();
    for (file, blob) in &files {
        let digest = format!("sha256:{}", Digest::exact(&bytes(blob)?));
        resources.push(SkillResource::new(uri(entry, file.as_str()), digest, blob.len));
    }
    let skill = Skill::new(uri(entry, SKILL_FILE), frontmatter, SkillResources::Files(resources));
    skill.validate().map_err(|error| Error::new(error.to_string()))?;
    Ok(skill)
}

/// A cursor holds the last name of the page before, so a change in between skips nothing.
fn page(library: &Library, cursor: Option<String>) -> Result<Page<&Entry>> {
    let after = cursor.map(|cursor| {
        let name = cursor.strip_prefix(CURSOR).and_then(|name| Name::new(name).ok());
        name.ok_or_else(|| {
            Error::new("the cursor is not one that this server gave")
                .hint("pass the `nextCursor` of the page before, or none for the first page")
        })
    });
    let after = after.transpose()?;
    let mut rest = library.skills().filter(|entry| Some(&entry.id.name) > after.as_ref());
    let entries: Vec<&Entry> = rest.by_ref().take(MAX_PAGE).collect();
    let next = rest.next().and(entries.last()).map(|entry| format!("{CURSOR}{}", entry.id.name));
    Ok((entries, next))
}

fn uri(entry: &Entry, file: &str) -> String {
    format!("{SCHEME}{}", utf8_percent_encode(&format!("{}/{file}", entry.id.name), ESCAPED))
}

fn split(uri: &str) -> Result<(String, String)> {
    let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
    let parts = uri.strip_prefix(SCHEME).and_then(|rest| rest.split_once('/'));
    let invalid = || Error::new(format!("an address has the form `{SCHEME}NAME/FILE`"));
    parts.map(|(name, file)| (decoded(name), decoded(file))).ok_or_else(invalid)
}

fn bytes(blob: &Blob) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    blob.write_to(&mut bytes)?;
    Ok(bytes)
}
