//! The user's files that hold sections or entries of ours. Each is read and parsed once for a plan,
//! however many items have a part in it.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value;

use super::installation::Installation;
use super::snapshot::TextSnapshot;
use crate::base::content::Blob;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::form::{entry, section};
use crate::model::name::Name;
use crate::model::slot::{Form, Slot};

pub(crate) struct SharedFiles<'a> {
    installation: &'a Installation,
    /// The texts that the command itself gives files, by path. `None` is a deletion.
    pending: HashMap<&'a Path, Option<&'a str>>,
    files: Mutex<HashMap<String, Result<Arc<ParsedFile>>>>,
}

struct ParsedFile {
    snapshot: TextSnapshot,
    /// By the pointer to the string that holds them, which is empty for the file itself.
    sections: Mutex<HashMap<String, Result<BTreeMap<String, String>>>>,
    settings: OnceLock<Result<Value>>,
}

impl<'a> SharedFiles<'a> {
    pub(crate) fn new(
        installation: &'a Installation,
        pending: HashMap<&'a Path, Option<&'a str>>,
    ) -> Self {
        Self { installation, pending, files: Mutex::default() }
    }

    /// The file as it was when it was first asked for.
    pub(crate) fn snapshot(&self, label: &str) -> Result<TextSnapshot> {
        Ok(self.file(label)?.snapshot.clone())
    }

    /// One item's section or entry. `known` are texts that it has had or is to have there.
    pub(crate) fn part(&self, slot: &Slot, name: &Name, known: &[Blob]) -> Result<Option<Blob>> {
        let label = slot.location();
        let file = self.file(label)?;
        let in_file = |error: Error| error.context(label);
        let Some(pointer) = slot.pointer(name) else {
            return file.section("", file.snapshot.text(), name).map_err(in_file);
        };
        let settings =
            file.settings.get_or_init(|| entry::Editor::new(label, file.snapshot.text()).parse());
        let settings = settings.as_ref().map_err(Error::clone)?;
        let is_section = matches!(slot.form(), Form::Section { .. });
        if is_section && let Some(Value::String(text)) = settings.pointer(&pointer) {
            return file.section(&pointer, text, name).map_err(in_file);
        }
        let known: Vec<Value> = known.iter().filter_map(entry::from_blob).collect();
        let value = entry::find(settings, &pointer, &known).map_err(in_file)?;
        if is_section && value.is_some() {
            let message = format!("`{}` must be a string", slot.label(name));
            return Err(Error::new(message).hint("correct it"));
        }
        // The user may have put a secret in it, so no text that is made from it is for others to read.
        Ok(value.map(|value| entry::to_blob(&value).private()))
    }

    /// An entry that [`Self::part`] does not find, since the user has changed what it runs. `others`
    /// are the digests of other items' entries in the slot.
    pub(crate) fn rewritten_part(
        &self,
        slot: &Slot,
        name: &Name,
        known: &[Blob],
        others: &[Digest],
    ) -> Option<Blob> {
        let file = self.file(slot.location()).ok()?;
        let settings = file.settings.get()?.as_ref().ok()?;
        let known: Vec<Value> = known.iter().filter_map(entry::from_blob).collect();
        let value = entry::find_rewritten(settings, &slot.pointer(name)?, &known, others)?;
        Some(entry::to_blob(&value).private())
    }

    fn file(&self, label: &str) -> Result<Arc<ParsedFile>> {
        let read = || {
            let path = self.installation.path(label);
            let snapshot = match self.pending.get(path.as_path()) {
                Some(text) => TextSnapshot { path, text: text.map(str::to_owned) },
                None => TextSnapshot::read(path)?,
            };
            Ok(Arc::new(ParsedFile {
                snapshot,
                sections: Mutex::default(),
                settings: OnceLock::new(),
            }))
        };
        let mut files = self.files.lock().expect("no holder panics");
        files.entry(label.to_owned()).or_insert_with(read).clone()
    }
}

impl ParsedFile {
    /// One section of `text`, which is the whole file or the string at `pointer`.
    fn section(&self, pointer: &str, text: &str, name: &Name) -> Result<Option<Blob>> {
        let mut all = self.sections.lock().expect("no holder panics");
        let sections = all.entry(pointer.to_owned()).or_insert_with(|| section::read(text));
        Ok(sections.as_ref().map_err(Error::clone)?.get(name.as_str()).cloned().map(Blob::new))
    }
}
