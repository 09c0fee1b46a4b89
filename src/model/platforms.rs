//! The set of known platforms: the embedded ones, with a project's overrides laid over them.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde_json::Value;

use super::name::Name;
use super::platform::{Agents, Platform};
use crate::base::error::{Error, Result};
use crate::base::{embedded, toml};

/// Sorted by id.
#[derive(Debug, Clone)]
pub struct Platforms(Arc<[Platform]>);

static EMBEDDED: LazyLock<Platforms> = LazyLock::new(|| {
    let platform = |(file, _): (&str, _)| {
        let id = file.trim_end_matches(".toml");
        let platform = toml::parse(embedded_text(id).unwrap_or_default(), file);
        let platform = platform.expect("the embedded platforms are valid");
        Platform { id: id.to_owned(), is_built_in: true, ..platform }
    };
    Platforms(embedded::folder("platforms").map(platform).collect())
});

impl Platforms {
    pub fn embedded() -> Self {
        EMBEDDED.clone()
    }

    /// `overrides` holds the text of each file in `.skillfoundry/platforms/`, by id.
    pub fn with_overrides(overrides: &BTreeMap<String, String>) -> Result<Self> {
        if overrides.is_empty() {
            return Ok(Self::embedded());
        }
        let mut all = EMBEDDED.0.to_vec();
        all.retain(|platform| !overrides.contains_key(&platform.id));
        for (id, text) in overrides {
            all.push(overridden(id, text)?);
        }
        all.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(Self(all.into()))
    }

    pub fn all(&self) -> &[Platform] {
        &self.0
    }

    /// The keys that a new settings file needs beside our entries.
    pub fn start_of(&self, label: &str) -> serde_json::Map<String, serde_json::Value> {
        let settings = self.all().iter().flat_map(|host| host.hooks.iter().chain(&host.mcp));
        let same_file = settings.filter(|file| {
            let user = file.user.as_deref().map(|path| path.trim_start_matches('~'));
            file.project.as_deref() == Some(label)
                || user.is_some_and(|path| label.replace('\\', "/").ends_with(path))
        });
        same_file.flat_map(|file| file.start.clone()).collect()
    }

    /// The hosts that `all` means, and that are assumed where none is chosen or detected.
    pub fn usual(&self) -> Vec<&Platform> {
        self.0.iter().filter(|platform| platform.in_all).collect()
    }

    /// The hosts that load agents, each with its `[agents]` table.
    pub fn with_agents(&self) -> impl Iterator<Item = (&Platform, &Agents)> {
        self.0.iter().filter_map(|platform| Some((platform, platform.agents.as_ref()?)))
    }

    /// By id or alias.
    pub fn get(&self, word: &str) -> Result<&Platform> {
        let word = word.trim().to_lowercase();
        let by_id = self.0.iter().find(|platform| platform.id == word);
        by_id
            .or_else(|| self.0.iter().find(|platform| platform.aliases.contains(&word)))
            .ok_or_else(|| {
                let ids = self.0.iter().map(|platform| platform.id.as_str());
                Error::new(format!("there is no platform `{word}`")).suggest(&word, ids)
            })
    }

    /// The platforms that some words mean, each once and in order of id. `all` means the [usual](Self::usual) ones.
    pub fn choose(&self, words: &[impl AsRef<str>]) -> Result<Vec<&Platform>> {
        let named = words.iter().map(AsRef::as_ref).filter(|word| *word != "all");
        let ids = named.map(|word| Ok(&self.get(word)?.id)).collect::<Result<Vec<_>>>()?;
        let wants_all = ids.len() < words.len();
        let is_meant = |it: &&Platform| (wants_all && it.in_all) || ids.contains(&&it.id);
        Ok(self.0.iter().filter(is_meant).collect())
    }
}

fn embedded_text(id: &str) -> Option<&'static str> {
    embedded::text(&format!("platforms/{id}.toml"))
}

/// The embedded platform of this id with `text` laid over it, or else a new one.
fn overridden(id: &str, text: &str) -> Result<Platform> {
    let file = format!(".skillfoundry/platforms/{id}.toml");
    Name::new(id).map_err(|error| error.context(&file))?;
    let embedded = embedded_text(id);
    let mut table = match embedded {
        Some(embedded) => toml::parse(embedded, id)?,
        None => serde_json::json!({ "name": id }),
    };
    lay_over(&mut table, toml::parse(text, &file)?);
    let platform = serde_json::from_value(table)
        .map_err(|error| toml::explain(&error.to_string()).context(&file))?;
    Ok(Platform { id: id.to_owned(), is_built_in: embedded.is_some(), ..platform })
}

fn lay_over(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                lay_over(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, over) => *base = over,
    }
}
