//! Removing items, a source or a host, and remembering that.

use crate::base::error::{Error, Result};
use crate::engine::{Goal, Request, Workspace};
use crate::manifest::source::{PROJECT, SourceConfig};
use crate::manifest::{self, Manifest};
use crate::model::item::{ItemId, Kind};
use crate::model::name::Name;
use crate::ops::init;
use crate::stack;

#[derive(Debug, Clone, Default)]
pub(crate) struct Options {
    /// Each an installed item, a source, or `source/item` for one that is wanted but not installed.
    pub names: Vec<String>,
    pub platforms: Vec<String>,
    pub force: bool,
}

/// `spared` items stay wanted. They are those that an earlier plan held for their edits.
pub(crate) fn request(
    workspace: &Workspace,
    options: &Options,
    spared: &[ItemId],
) -> Result<Request> {
    let (mut sources, mut leaving) = (workspace.manifest.sources.clone(), Vec::new());
    for word in &options.names {
        if let Some((source, name)) = word.split_once('/') {
            let config = sources
                .get_mut(source)
                .ok_or_else(|| Error::new(format!("the manifest has no source `{source}`")))?;
            let name = Name::new(name)?;
            let entries = workspace.lock.entries.iter();
            let of_source =
                entries.filter(|(_, it)| it.source.as_str() == source && it.name == name);
            let of_source: Vec<&ItemId> = of_source.map(|(id, _)| id).collect();
            if of_source.iter().any(|id| spared.contains(id)) {
                continue;
            }
            leaving.extend(of_source.into_iter().cloned());
            let is_picked = |kind: &Kind| config.takes_all() || config.names(*kind).contains(&name);
            Kind::ALL.into_iter().filter(is_picked).collect::<Vec<_>>().into_iter().for_each(
                |kind| unwant(config, &ItemId { kind, name: name.clone() }, name.as_str()),
            );
            continue;
        }
        let ids = workspace.installed(word)?;
        let is_source = !ids.iter().any(|id| id.answers_to(word));
        if ids.len() > 1 && !is_source {
            let error = Error::new(format!("`{word}` is both a skill and an agent"));
            return Err(error.hint(format!("say `skill:{word}` or `agent:{word}`")));
        }
        for id in ids.iter().filter(|id| !spared.contains(id)) {
            let entry = &workspace.lock.entries[id];
            let origin = entry.origin(id.kind);
            if entry.source.as_str() == PROJECT || sources.contains_key(&entry.source) {
                unwant(
                    sources.entry(entry.source.clone()).or_default(),
                    &origin,
                    &origin.qualified(),
                );
            }
            leaving.push((*id).clone());
        }
        if is_source && word != PROJECT && !ids.iter().any(|id| spared.contains(id)) {
            sources.remove(word.as_str());
        }
    }
    sources.retain(|id, config| {
        config.takes_all()
            || config.picks().next().is_some()
            || workspace.manifest.sources.get(id) == Some(config)
    });
    let mut text = manifest::edit::set_sources(workspace.manifest_file.text(), &sources)?;
    if !options.platforms.is_empty() {
        text = manifest::edit::set(
            &text,
            &["platforms"],
            &remaining_platforms(workspace, &options.platforms)?.into(),
        )?;
    }
    let goal = if options.force { Goal::Discard(leaving) } else { Goal::Match };
    Ok(Request { manifest: Some(text), goal, ..Request::default() })
}

fn unwant(config: &mut SourceConfig, id: &ItemId, word: &str) {
    config.forget(id);
    if config.takes_all() && !config.excludes(id) {
        config.exclude.push(word.to_owned());
    }
}

fn remaining_platforms(workspace: &Workspace, dropped: &[String]) -> Result<Vec<String>> {
    let ids = |words: &[String]| -> Result<Vec<String>> {
        Ok(workspace.platforms.choose(words)?.iter().map(|platform| platform.id.clone()).collect())
    };
    let (present, dropped) = (ids(&workspace.manifest.platforms)?, ids(dropped)?);
    if !dropped.iter().any(|id| present.contains(id)) {
        let error = Error::new(format!(
            "`{}` is not one of this manifest's platforms",
            dropped.join("`, `")
        ));
        return Err(error.suggest("", present.iter().map(String::as_str)));
    }
    // A word that stays keeps the user's spelling.
    let mut remaining = Vec::new();
    for word in &workspace.manifest.platforms {
        let meant = ids(std::slice::from_ref(word))?;
        if meant.iter().any(|id| dropped.contains(id)) {
            remaining.extend(meant.into_iter().filter(|id| !dropped.contains(id)))
        } else {
            remaining.push(word.clone())
        }
    }
    Ok(remaining)
}

/// Whether the manifest holds anything that the user wrote and no command would write again.
pub(crate) fn has_own_settings(workspace: &Workspace) -> Result<bool> {
    let generated = stack::propose_gate(init::blank_manifest(), &workspace.site.root)?;
    let settings = |text: &str| -> Result<serde_json::Map<String, serde_json::Value>> {
        let mut table: serde_json::Map<_, _> = crate::base::toml::parse(text, manifest::FILE)?;
        let is_own = |key: &str| !Manifest::SET_BY_COMMANDS.contains(&key);
        table.retain(|name, value| match value.as_object_mut() {
            Some(keys) if is_own(name) => {
                keys.retain(|key, _| is_own(&format!("{name}.{key}")));
                !keys.is_empty()
            }
            _ => is_own(name),
        });
        Ok(table)
    };
    let text = workspace.manifest_file.text();
    let (own, proposed) = (settings(text)?, settings(&generated)?);
    let has_comment = text.lines().any(|line| {
        let outside_quotes: String = line.split('"').step_by(2).collect();
        outside_quotes.contains('#') && !generated.contains(line.trim())
    });
    Ok(has_comment || own.iter().any(|(key, value)| proposed.get(key) != Some(value)))
}
