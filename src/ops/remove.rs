//! Removing items, a source or a host, and remembering that.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::{Error, Result};
use crate::base::toml;
use crate::engine::{BuiltIn, Goal, Origin, Request, Sources, Workspace};
use crate::manifest::source::{PROJECT, SourceConfig};
use crate::manifest::{self, Manifest};
use crate::model::item::ItemId;
use crate::model::name::Name;
use crate::ops::init;
use crate::source::Offer;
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
    upstream: &Sources,
    options: &Options,
    spared: &[ItemId],
) -> Result<Request> {
    let mut sources = workspace.manifest.sources.clone();
    let mut leaving = Vec::new();
    for word in &options.names {
        leaving.extend(match word.split_once('/') {
            Some((source, name)) => {
                let config = sources.get_mut(source);
                let config = config
                    .ok_or_else(|| Error::new(format!("the manifest has no source `{source}`")))?;
                unwant_in_source(workspace, upstream, (&Name::new(source)?, config), name, spared)?
            }
            None => unwant_installed(workspace, &mut sources, word, spared)?,
        });
    }
    sources.retain(|id, config| {
        config.takes_all()
            || config.picks().next().is_some()
            || !config.plugins.is_empty()
            || workspace.manifest.sources.get(id) == Some(config)
    });
    let mut text = manifest::edit::set_sources(workspace.manifest_file.text(), &sources)?;
    if !options.platforms.is_empty() {
        let remaining = remaining_platforms(workspace, &options.platforms)?;
        text = manifest::edit::set(&text, &["platforms"], &remaining.into())?;
    }
    let goal = if options.force { Goal::Discard(leaving) } else { Goal::Match };
    Ok(Request { manifest: Some(text), goal, ..Request::default() })
}

/// Takes out the installed item or the source that a word means. Returns the items that go.
fn unwant_installed(
    workspace: &Workspace,
    sources: &mut BTreeMap<Name, SourceConfig>,
    word: &str,
    spared: &[ItemId],
) -> Result<Vec<ItemId>> {
    let ids = workspace.installed(word)?;
    if let Some(built_in) = BuiltIn::ALL.into_iter().find(|it| ids.contains(&&it.id())) {
        return Err(
            Error::new(format!("{} is built in", built_in.id())).hint(built_in.how_to_turn_off())
        );
    }
    let is_source = !ids.iter().any(|id| id.kind.is_chosen() && id.answers_to(word));
    if let Some(id) =
        ids.first().filter(|id| is_source && workspace.lock.entries[id].source.as_str() != word)
    {
        return Err(Error::new(format!("the {id} go with the last item that needs them"))
            .hint("remove those items, or their source"));
    }
    if let ([first, second, ..], false) = (&ids[..], is_source) {
        let error = Error::new(format!("`{word}` could mean the {first} or the {second}"));
        return Err(error.hint(format!("say `{}` or `{}`", first.qualified(), second.qualified())));
    }
    let leaving: Vec<ItemId> =
        ids.iter().copied().filter(|id| !spared.contains(id)).cloned().collect();
    for id in leaving.iter().filter(|id| id.kind.is_chosen()) {
        let entry = &workspace.lock.entries[id];
        if entry.source.as_str() == PROJECT || sources.contains_key(&entry.source) {
            let config = sources.entry(entry.source.clone()).or_default();
            unwant(config, &entry.origin(id.kind), is_required(workspace, id));
        }
    }
    if is_source && word != PROJECT && leaving.len() == ids.len() {
        sources.remove(word);
    }
    Ok(leaving)
}

/// Takes out what `SOURCE/NAME` means: the source's items of that name, installed or not, or else
/// its plugin. Returns the installed items that go.
fn unwant_in_source(
    workspace: &Workspace,
    upstream: &Sources,
    (source, config): (&Name, &mut SourceConfig),
    word: &str,
    spared: &[ItemId],
) -> Result<Vec<ItemId>> {
    let entries = workspace.lock.items_of(source).filter(|(id, _)| id.kind.is_chosen());
    let installed: Vec<(&ItemId, ItemId)> =
        entries.map(|(id, it)| (id, it.origin(id.kind))).collect();
    let mut known: Vec<ItemId> =
        installed.iter().map(|it| it.1.clone()).chain(config.picks()).collect();
    if !known.iter().any(|id| id.answers_to(word)) {
        if let Some(plugin) = config.plugins.iter().find(|it| it.as_str() == word).cloned() {
            config.forget_plugin(&plugin);
            return Ok(Vec::new());
        }
        let read = upstream.open(workspace, &Origin::new(workspace, source, config)?, config)?;
        let of_plugin = |offer: &&Offer| offer.plugins.iter().any(|it| it.as_str() == word);
        let members: Vec<&ItemId> = read.offers.iter().filter(of_plugin).map(|it| &it.id).collect();
        if !members.is_empty() && !read.offers.iter().any(|offer| offer.id.answers_to(word)) {
            let mut leaving = Vec::new();
            for origin in members {
                let id = installed.iter().find(|it| it.1 == *origin).map(|it| it.0);
                if !id.is_some_and(|id| spared.contains(id)) {
                    unwant(config, origin, is_required(workspace, &config.installed_as(origin)));
                    leaving.extend(id.cloned());
                }
            }
            return Ok(leaving);
        }
        known.extend(read.offers.iter().map(|offer| offer.id.clone()));
        known.extend(read.unreadable.iter().filter_map(|unreadable| unreadable.id.clone()));
    }
    if !known.iter().any(|id| id.answers_to(word)) {
        let error = Error::new(format!("the source `{source}` has no item `{word}`"));
        let names: BTreeSet<&str> = known.iter().map(|id| id.name.as_str()).collect();
        return Err(error.suggest(word, names));
    }
    let leaving = installed.iter().filter(|(_, origin)| origin.answers_to(word));
    let leaving: Vec<ItemId> = leaving.map(|(id, _)| (*id).clone()).collect();
    if leaving.iter().any(|id| spared.contains(id)) {
        return Ok(Vec::new());
    }
    for id in known.iter().filter(|id| id.answers_to(word)) {
        unwant(config, id, is_required(workspace, &config.installed_as(id)));
    }
    Ok(leaving)
}

fn is_required(workspace: &Workspace, id: &ItemId) -> bool {
    workspace.lock.users_of(id).next().is_some()
}

/// An item that would come back unasked is excluded.
fn unwant(config: &mut SourceConfig, id: &ItemId, is_required: bool) {
    config.forget(id);
    if (is_required || config.takes_all() || !config.plugins.is_empty()) && !config.excludes(id) {
        config.exclude.push(id.qualified());
    }
}

fn remaining_platforms(workspace: &Workspace, dropped: &[String]) -> Result<Vec<String>> {
    let ids = |words: &[String]| -> Result<Vec<String>> {
        Ok(workspace.platforms.choose(words)?.iter().map(|platform| platform.id.clone()).collect())
    };
    let present = ids(&workspace.manifest.platforms)?;
    let dropped = ids(dropped)?;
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
            remaining.extend(meant.into_iter().filter(|id| !dropped.contains(id)));
        } else {
            remaining.push(word.clone());
        }
    }
    Ok(remaining)
}

/// Whether the manifest holds anything that the user wrote and no command would write again.
pub(crate) fn has_own_settings(workspace: &Workspace) -> Result<bool> {
    if workspace.installation.root.join(manifest::FILE).is_symlink() {
        return Ok(true);
    }
    let generated =
        stack::propose_gate(init::blank_manifest(), &workspace.installation.root, &workspace.env)?;
    let settings = |text: &str| -> Result<serde_json::Map<String, serde_json::Value>> {
        let mut table: serde_json::Map<_, _> = toml::parse(text, manifest::FILE)?;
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
    let own = settings(text)?;
    let proposed = settings(&generated)?;
    let our_comments = toml::comments(&generated);
    let has_comment = toml::comments(text).iter().any(|comment| !our_comments.contains(comment));
    Ok(has_comment || own.iter().any(|(key, value)| proposed.get(key) != Some(value)))
}
