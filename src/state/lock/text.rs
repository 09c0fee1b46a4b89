//! The lock's file format: TOML, laid out so that git merges work on different items.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use rayon::prelude::*;
use serde::Deserialize;
use serde::de::{self, IntoDeserializer, MapAccess, Visitor};

use super::types::{Lock, LockedItem, LockedSource, PrivateEdit, SharedFile};
use super::v1;
use crate::base::content::FileId;
use crate::base::digest::Digest;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::rel_path::RelPath;
use crate::base::toml;
use crate::manifest::LOCK_FILE;
use crate::model::item::{ItemId, Kind};
use crate::model::name::Name;
use crate::model::part::Part;
use crate::model::revision::Revision;
use crate::model::slot::Slot;
use crate::model::yaml::quoted;

const FORMAT: u64 = 2;
const DELETED: &str = "deleted";

#[derive(Default)]
struct LockFile {
    version: Option<u64>,
    /// All but the items, which need the usual copies to be complete.
    header: Lock,
    fragments: BTreeMap<String, v1::Fragment>,
    items: BTreeMap<Kind, BTreeMap<Name, ItemTable>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct ItemTable {
    source: Name,
    path: Option<RelPath>,
    name: Option<Name>,
    #[serde(default)]
    former_names: Vec<Name>,
    commit: Option<String>,
    release: Option<String>,
    renderer: u32,
    upstream: Digest,
    #[serde(default)]
    requires: Vec<String>,
    places: Option<Vec<Slot>>,
    #[serde(default)]
    found: Vec<Slot>,
    #[serde(default)]
    file: BTreeMap<RelPath, FileId>,
    #[serde(default)]
    host: BTreeMap<Slot, FileId>,
    #[serde(default)]
    edit: BTreeMap<RelPath, String>,
    #[serde(default)]
    host_edit: BTreeMap<Slot, String>,
    #[serde(default)]
    private_edit: BTreeMap<RelPath, PrivateTable>,
    #[serde(default)]
    private_host_edit: BTreeMap<Slot, PrivateTable>,
    /// Version 1 listed which of the edits were private.
    #[serde(default)]
    private: Vec<RelPath>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PrivateTable {
    digest: String,
    places: Vec<Slot>,
}

/// Reads a lock that has no conflict markers.
pub(super) fn parse(source: &str) -> Result<Lock> {
    refuse_newer_format(source)?;
    let damaged =
        |error: Error| error.hint(format!("restore it from git: `git checkout -- {LOCK_FILE}`"));
    let file: LockFile = toml::parse(source, LOCK_FILE).map_err(damaged)?;
    if file.version.is_none() {
        return Err(damaged(Error::new(format!("`{LOCK_FILE}` has no `version`"))));
    }
    let mut lock = file.header;
    lock.usual_copies.retain(|_, slots| !slots.is_empty());
    for (kind, tables) in file.items {
        for (name, table) in tables {
            let id = ItemId { kind, name };
            let item = table.into_item(&id, lock.usual_copies.get(&kind));
            let item =
                item.map_err(|error| damaged(error.context(format!("{LOCK_FILE}: {id}"))))?;
            lock.entries.insert(id, item.into());
        }
    }
    v1::add_fragments(&mut lock, &file.fragments)?;
    Ok(lock)
}

/// Done before parsing, because a newer format may have keys that we would call mistakes.
fn refuse_newer_format(source: &str) -> Result<()> {
    let mut top_lines = source.lines().take_while(|line| !line.starts_with('['));
    let declared = top_lines.find_map(|line| {
        line.strip_prefix("version")?.trim_start().strip_prefix('=')?.trim().parse::<u64>().ok()
    });
    match declared {
        Some(version) if version > FORMAT => Err(Error::new(format!(
            "`{LOCK_FILE}` has format version {version}, and this skillfoundry reads up to {FORMAT}"
        ))
        .with_kind(ErrorKind::NewerFormat)
        .hint("a newer skillfoundry wrote it: run `skillfoundry self-update`")),
        _ => Ok(()),
    }
}

/// Written by hand so that any kind's name is a key, and errors still have a line.
impl<'de> Deserialize<'de> for LockFile {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for LockFile {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a lock")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "version" => self.version = Some(map.next_value()?),
                "overrides" => self.header.overrides = Some(map.next_value()?),
                "places" => self.header.usual_copies = map.next_value()?,
                "source" => self.header.sources = map.next_value()?,
                "shared" => self.header.shared_files = map.next_value()?,
                "fragment" => self.fragments = map.next_value()?,
                _ => {
                    let kind = Kind::deserialize(key.into_deserializer())?;
                    self.items.insert(kind, map.next_value()?);
                }
            }
        }
        Ok(self)
    }
}

impl ItemTable {
    fn into_item(self, id: &ItemId, usual_copies: Option<&Vec<Slot>>) -> Result<LockedItem> {
        let copies = self.places.or_else(|| usual_copies.cloned()).unwrap_or_default();
        let is_misshapen = |slot: &&Slot| {
            slot.within_folder().is_some() || slot.is_folder() != id.kind.has_folder_copies()
        };
        if let Some(slot) = copies.iter().find(is_misshapen) {
            return Err(Error::new(format!("`{slot}` is no place for a {}", id.kind)));
        }
        let revision = self.commit.map(Revision::Commit).or(self.release.map(Revision::Release));
        let private_edit = |table: PrivateTable| {
            Ok(PrivateEdit { version: parse_edit(&table.digest)?, slots: table.places })
        };
        let required = |word: &String| {
            ItemId::parse(word).ok_or_else(|| Error::new(format!("`{word}` names no item")))
        };
        let mut item = LockedItem {
            requires: self.requires.iter().map(required).collect::<Result<_>>()?,
            source: self.source,
            path: self.path,
            name: self.name.unwrap_or_else(|| id.name.clone()),
            former_names: self.former_names,
            revision: revision.unwrap_or_default(),
            renderer: self.renderer,
            upstream: self.upstream,
            copies,
            preexisting: self.found,
            rendered: by_part(self.file, self.host, Ok)?,
            edits: by_part(self.edit, self.host_edit, |text| parse_edit(&text))?,
            private: by_part(self.private_edit, self.private_host_edit, private_edit)?,
        };
        v1::mark_private(&mut item, self.private);
        Ok(item)
    }
}

fn by_part<Stored, Value>(
    shared: BTreeMap<RelPath, Stored>,
    hosts: BTreeMap<Slot, Stored>,
    parse: impl Fn(Stored) -> Result<Value>,
) -> Result<BTreeMap<Part, Value>> {
    let shared = shared.into_iter().map(|(path, value)| (Part::Shared(path), value));
    let hosts = hosts.into_iter().map(|(slot, value)| (Part::Host(slot), value));
    shared.chain(hosts).map(|(part, value)| Ok((part, parse(value)?))).collect()
}

fn parse_edit(text: &str) -> Result<Option<FileId>> {
    if text == DELETED { Ok(None) } else { text.parse().map(Some) }
}

impl Lock {
    pub(crate) fn to_text(&self) -> String {
        let mut text = format!(
            "# Generated by skillfoundry. Commit it, and do not edit it.\nversion = {FORMAT}\n"
        );
        if let Some(digest) = self.overrides {
            line(&mut text, "overrides", digest);
        }
        text.push_str("\n[places]\n");
        for (kind, slots) in &self.usual_copies {
            let _ = writeln!(text, "{kind} = {}", array(slots));
        }
        for (name, source) in &self.sources {
            write_source(&mut text, name, source);
        }
        for (path, file) in &self.shared_files {
            write_shared_file(&mut text, path, file);
        }
        let items = self.entries.par_iter();
        text + &items
            .map(|(id, item)| item.to_text(id, self.usual_copies.get(&id.kind)))
            .collect::<String>()
    }
}

fn write_source(text: &mut String, name: &Name, source: &LockedSource) {
    let _ = writeln!(text, "\n[source.{}]", key(name));
    if let Some(digest) = source.config_digest {
        line(text, "place", digest);
    }
    if let Some(tag) = &source.tag {
        line(text, "tag", tag);
    }
    list(text, "exclude", &source.exclude);
    list(text, "plugins", &source.plugins);
}

fn write_shared_file(text: &mut String, path: &str, file: &SharedFile) {
    let _ = writeln!(text, "\n[shared.{}]\ncreated = {}", quoted(path), file.created);
    if !file.gap.is_empty() {
        line(text, "gap", &file.gap);
    }
    list(text, "containers", &file.containers);
}

impl LockedItem {
    /// Edits come first and `source` next. That line never changes, so git can merge one branch's
    /// edit of an item with another's update of it.
    pub(crate) fn to_text(&self, id: &ItemId, usual_copies: Option<&Vec<Slot>>) -> String {
        let mut text = format!("\n[{}.{}]\n", id.kind, key(&id.name));
        for (part, version) in &self.edits {
            part_line(&mut text, ["edit", "host-edit"], part, edit_value(*version));
        }
        line(&mut text, "source", &self.source);
        if let Some(path) = &self.path {
            line(&mut text, "path", path);
        }
        if self.name != id.name {
            line(&mut text, "name", &self.name);
        }
        list(&mut text, "former-names", &self.former_names);
        match &self.revision {
            Revision::Commit(commit) => line(&mut text, "commit", commit),
            Revision::Release(release) => line(&mut text, "release", release),
            Revision::None => {}
        }
        let _ = writeln!(text, "renderer = {}\nupstream = \"{}\"", self.renderer, self.upstream);
        let requires: Vec<String> = self.requires.iter().map(ItemId::qualified).collect();
        list(&mut text, "requires", &requires);
        if usual_copies.map_or(&[][..], Vec::as_slice) != self.copies {
            let _ = writeln!(text, "places = {}", array(&self.copies));
        }
        list(&mut text, "found", &self.preexisting);
        for (part, version) in &self.rendered {
            part_line(&mut text, ["file", "host"], part, format_args!("\"{version}\""));
        }
        for (part, edit) in &self.private {
            let value = format!(
                "{{ digest = {}, places = {} }}",
                edit_value(edit.version),
                array(&edit.slots)
            );
            part_line(&mut text, ["private-edit", "private-host-edit"], part, value);
        }
        text
    }
}

fn edit_value(version: Option<FileId>) -> String {
    version.map_or_else(|| quoted(DELETED), |version| format!("\"{version}\""))
}

fn key(name: &Name) -> String {
    if name.as_str().is_ascii() { name.to_string() } else { quoted(name.as_str()) }
}

// YAML's double-quoted form is also a TOML string, and never spans lines.
fn line(text: &mut String, key: &str, value: impl Display) {
    let _ = writeln!(text, "{key} = {}", quoted(&value.to_string()));
}

/// An empty list is left out.
fn list(text: &mut String, key: &str, values: &[impl Display]) {
    if !values.is_empty() {
        let _ = writeln!(text, "{key} = {}", array(values));
    }
}

fn array(values: &[impl Display]) -> String {
    let values: Vec<String> = values.iter().map(|value| quoted(&value.to_string())).collect();
    format!("[{}]", values.join(", "))
}

/// `tables` are the keys for shared parts and for host parts.
fn part_line(text: &mut String, tables: [&str; 2], part: &Part, value: impl Display) {
    let _ = match part {
        Part::Shared(path) => writeln!(text, "{}.{} = {value}", tables[0], quoted(path.as_str())),
        Part::Host(slot) => writeln!(text, "{}.{} = {value}", tables[1], quoted(&slot.to_string())),
    };
}
