//! How much of a model's context an item takes.

use serde::Serialize;

use super::document::Document;
use super::frontmatter;
use super::item::{Item, ItemId, Kind};

/// Close to what the common tokenizers give for English prose.
const BYTES_PER_TOKEN: usize = 4;
/// The keys with which a rule limits itself to some files.
const SCOPE_KEYS: [&str; 3] = ["paths", "globs", "applyTo"];

/// In estimated tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Cost {
    /// In every prompt.
    pub always: usize,
    /// Once the item is used.
    pub loaded: usize,
}

pub(crate) fn tokens(bytes: usize) -> usize {
    bytes.div_ceil(BYTES_PER_TOKEN)
}

impl Cost {
    /// `main` is the item's main file.
    pub(crate) fn new(id: &ItemId, main: &str) -> Self {
        let document = Document::parse(main).ok();
        let loaded = tokens(frontmatter::body(main).trim().len());
        if id.kind.loads_on_demand() {
            let listed = document.as_ref().filter(|it| !it.is_true("disable-model-invocation"));
            let description = listed.and_then(|it| it.description().ok());
            let always = description.map_or(0, |it| tokens(id.name.as_str().len() + it.len()));
            return Self { always, loaded };
        }
        if id.kind != Kind::Rule {
            return Self::default();
        }
        let is_scoped = document.is_some_and(|it| {
            !it.is_true("alwaysApply") && SCOPE_KEYS.iter().any(|key| it.entry(key).is_some())
        });
        Self { always: if is_scoped { 0 } else { loaded }, loaded }
    }

    pub(crate) fn from_item(item: &Item) -> Self {
        Self::new(&item.id, item.main_text().unwrap_or(""))
    }
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} tokens always, {} loaded", self.always, self.loaded)
    }
}
