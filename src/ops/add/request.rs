//! From what the user picked in a source to the manifest that asks for it.

use std::collections::BTreeMap;

use globset::{Glob, GlobMatcher};

use super::locate::{ResolvedSource, locate_plugin};
use crate::base::error::{Error, Result};
use crate::base::rel_path::below;
use crate::base::text::short_list;
use crate::engine::{Refresh, Request, Sources, Workspace};
use crate::manifest::source::{PROJECT, SourceConfig};
use crate::manifest::{self, Manifest};
use crate::model::item::{ItemId, Kind};
use crate::model::name::Name;
use crate::ops::init;
use crate::source::plugin::{Location, Plugin};
use crate::source::{Availability, Source};
use crate::state::lock::LockedItem;

type Configs = BTreeMap<Name, SourceConfig>;

#[derive(Debug, Clone, Default)]
pub(crate) struct ItemSelection {
    /// Each a name as the user typed it, or a pattern with `*`.
    pub items: Vec<(Kind, String)>,
    pub plugins: Vec<String>,
    /// Every item, also those that the bundled pack installs only on request.
    pub all: bool,
    pub alias: Option<String>,
}

impl ItemSelection {
    /// Whether it, or the source's address, says what to take.
    pub(crate) fn is_made(&self, resolved: &ResolvedSource) -> bool {
        self.all || !self.items.is_empty() || !self.plugins.is_empty() || resolved.skill.is_some()
    }
}

pub(crate) fn request(
    workspace: &Workspace,
    sources: &Sources,
    resolved: &ResolvedSource,
    selection: &ItemSelection,
) -> Result<Request> {
    let text = init::manifest_with_platforms(workspace)?;
    let mut configs = Manifest::parse(&text)?.sources;
    let picks = picked_items(workspace, resolved, selection)?;
    let (local, remote): (Vec<&Plugin>, Vec<&Plugin>) =
        picked_plugins(&resolved.source, &selection.plugins)?
            .into_iter()
            .partition(|it| it.root().is_some());
    let mut config = resolved.config.clone();
    if !picks.is_empty() || !local.is_empty() {
        let is_new = !configs.contains_key(&resolved.id) && resolved.id.as_str() != PROJECT;
        pick(&mut config, is_new, &picks, &local, &resolved.source);
        if selection.all {
            config.set_takes_all(true);
        }
    } else if remote.is_empty() && (selection.all || !keeps_picks(resolved, selection)) {
        take_all(&mut config, &resolved.source, selection.all)?;
    }
    if let Some(alias) = &selection.alias {
        set_alias(workspace, resolved, &mut config, picks.clone(), alias)?;
    }
    if remote.is_empty() || !picks.is_empty() || !local.is_empty() {
        configs.insert(resolved.id.clone(), config);
    }
    for plugin in remote {
        add_remote_plugin(workspace, sources, resolved, plugin, &mut configs)?;
    }
    Ok(Request {
        manifest: Some(manifest::edit::set_sources(&text, &configs)?),
        refresh: Refresh::Additions(resolved.id.clone()),
        ..Request::default()
    })
}

/// An option such as `--ref`, on a source that is in the manifest, changes only what it names.
fn keeps_picks(resolved: &ResolvedSource, selection: &ItemSelection) -> bool {
    resolved.is_adjusted || (selection.alias.is_some() && resolved.config.picks().count() == 1)
}

fn pick(
    config: &mut SourceConfig,
    is_new: bool,
    items: &[ItemId],
    plugins: &[&Plugin],
    source: &Source,
) {
    if is_new {
        config.all = Some(false);
    }
    for id in items {
        config.pick(id);
    }
    for plugin in plugins {
        config.pick_plugin(&plugin.name);
        for offer in source.offers.iter().filter(|offer| offer.plugins.contains(&plugin.name)) {
            config.exclude.retain(|word| *word != offer.id.qualified());
        }
    }
    // With something named, `all = false` goes without saying.
    if config.all == Some(false) {
        config.all = None;
    }
}

fn take_all(config: &mut SourceConfig, source: &Source, with_on_request: bool) -> Result<()> {
    if source.offers.is_empty() && source.unreadable.is_empty() {
        return Err(Error::new("the source has no skills or agents of its own")
            .hint("`--list` shows its plugins, and `--plugin NAME` takes one"));
    }
    if source.unreadable.is_empty()
        && source.offers.iter().all(|it| it.availability == Availability::WithPlugin)
    {
        let mut flags: Vec<String> =
            source.offers.iter().map(|it| format!("--{} '*'", it.id.kind)).collect();
        flags.dedup();
        return Err(Error::new("the source has only rules, servers or hooks, which act unasked")
            .hint(format!(
                "see them with `--list`, and take them by name or with `{}`",
                flags.join(" ")
            )));
    }
    config.set_takes_all(true);
    config.exclude.clear();
    for offer in &source.offers {
        if with_on_request && offer.availability == Availability::OnRequest {
            config.pick(&offer.id);
        }
    }
    Ok(())
}

fn set_alias(
    workspace: &Workspace,
    resolved: &ResolvedSource,
    config: &mut SourceConfig,
    mut picks: Vec<ItemId>,
    alias: &str,
) -> Result<()> {
    if picks.is_empty() && config.takes_all() {
        picks.extend(resolved.source.offers.iter().map(|offer| offer.id.clone()));
    } else if picks.is_empty() {
        picks.extend(config.picks());
    }
    let [id] = &picks[..] else {
        return Err(Error::new("`--as` names one item")
            .hint("pick exactly one with `--skill` or `--agent`"));
    };
    let wanted = ItemId { kind: id.kind, name: Name::new(alias)? };
    let is_another = |entry: &&LockedItem| entry.source != resolved.id || entry.name != id.name;
    if let Some(owner) = workspace.lock.entry(&wanted).filter(is_another) {
        let message = format!("{wanted} is already installed from `{}`", owner.source);
        return Err(Error::new(message).hint("choose another name for `--as`"));
    }
    config.aliases.retain(|word, _| !id.answers_to(word));
    if wanted != *id {
        config.aliases.insert(id.qualified(), wanted.name);
    }
    Ok(())
}

fn picked_items(
    workspace: &Workspace,
    resolved: &ResolvedSource,
    selection: &ItemSelection,
) -> Result<Vec<ItemId>> {
    let source = &resolved.source;
    let in_address = resolved.skill.iter().map(|word| (Kind::Skill, word));
    let mut picks = Vec::new();
    for (kind, word) in selection.items.iter().map(|(kind, word)| (*kind, word)).chain(in_address) {
        let offered =
            source.offers.iter().map(|it| (&it.id, it.availability == Availability::Internal));
        let unreadable = source.unreadable.iter().filter_map(|it| Some((it.id.as_ref()?, false)));
        let known: Vec<(&ItemId, bool)> =
            offered.chain(unreadable).filter(|it| it.0.kind == kind).collect();
        let pattern = pattern(word)?;
        let name = if pattern.is_some() { None } else { Name::from_text(word) };
        let is_meant = |(id, is_internal): &&(&ItemId, bool)| {
            (pattern.as_ref().is_some_and(|it| it.is_match(id.name.as_str())) && !is_internal)
                || Some(&id.name) == name.as_ref()
        };
        let mut meant: Vec<ItemId> = known.iter().filter(is_meant).map(|it| it.0.clone()).collect();
        let namesakes = name.map_or_else(Vec::new, |name| source.namesakes(&ItemId { kind, name }));
        if let (true, [only]) = (meant.is_empty(), &namesakes[..]) {
            meant.push(ItemId { kind, name: (*only).clone() });
        }
        if meant.is_empty() {
            let known = known.iter().map(|(id, _)| id.name.as_str());
            return Err(unknown_item(workspace, kind, word, &namesakes, known));
        }
        picks.append(&mut meant);
    }
    picks.dedup();
    Ok(picks)
}

/// `None` if the word is a plain name.
fn pattern(word: &str) -> Result<Option<GlobMatcher>> {
    if !word.contains(['*', '?', '[']) {
        return Ok(None);
    }
    let glob = Glob::new(word).map_err(|error| Error::new(error.to_string()))?;
    Ok(Some(glob.compile_matcher()))
}

fn unknown_item<'a>(
    workspace: &Workspace,
    kind: Kind,
    word: &str,
    namesakes: &[&Name],
    known: impl Iterator<Item = &'a str>,
) -> Error {
    if !namesakes.is_empty() {
        return Error::new(format!("the source has more than one {kind} `{word}`"))
            .hint(format!("choose from {}", short_list(namesakes, 12)));
    }
    let error = Error::new(format!("the source has no {kind} `{word}`"));
    // Other installers choose hosts with `--agent`.
    match workspace.platforms.get(word) {
        Ok(host) if kind == Kind::Agent => error.hint(format!(
            "`--agent` picks one of the source's agents; choose hosts with `--platform`, as in `skillfoundry init --platform {}`",
            host.id
        )),
        _ => error.hint("`--list` shows what it has").suggest(word, known),
    }
}

/// The named plugins, and those of the same marketplace that they depend on.
fn picked_plugins<'a>(source: &'a Source, words: &[String]) -> Result<Vec<&'a Plugin>> {
    let find = |name: &Name| source.plugins.iter().find(|plugin| plugin.name == *name);
    let mut pending = Vec::new();
    for word in words.iter().rev() {
        if let Some(pattern) = pattern(word)? {
            let matching = source.plugins.iter().filter(|it| pattern.is_match(it.name.as_str()));
            let matching: Vec<&Plugin> = matching.collect();
            if matching.is_empty() {
                return Err(Error::new(format!("no plugin of the source matches `{word}`"))
                    .hint("`--list` shows what it has"));
            }
            pending.extend(matching);
            continue;
        }
        pending.push(Name::from_text(word).and_then(|name| find(&name)).ok_or_else(|| {
            let error = Error::new(format!("the source has no plugin `{word}`"));
            let known = source.plugins.iter().map(|plugin| plugin.name.as_str());
            // A manifest that does not parse declares no plugin.
            match source.notes.iter().find(|note| note.contains("is not valid JSON")) {
                Some(fault) => error.hint(fault),
                None => error.hint("`--list` shows what it has").suggest(word, known),
            }
        })?);
    }
    let mut picked: Vec<&Plugin> = Vec::new();
    while let Some(plugin) = pending.pop() {
        if let Location::Unsupported(kind) = &plugin.location {
            let fault = if kind == "command" {
                "by running a command".to_owned()
            } else {
                format!("from `{kind}`")
            };
            return Err(Error::new(format!("the plugin `{}` is installed {fault}", plugin.name))
                .hint("skillfoundry reads only git repositories and folders; install it with its host"));
        }
        if !picked.iter().any(|known| known.name == plugin.name) {
            picked.push(plugin);
            pending.extend(plugin.dependencies.iter().filter_map(find));
        }
    }
    Ok(picked)
}

/// A marketplace's entry for another repository becomes a source of its own.
fn add_remote_plugin(
    workspace: &Workspace,
    sources: &Sources,
    marketplace: &ResolvedSource,
    plugin: &Plugin,
    configs: &mut Configs,
) -> Result<()> {
    let ResolvedSource { id, mut config, source, .. } =
        locate_plugin(workspace, sources, marketplace, plugin, configs)
            .map_err(|error| error.context(format!("the plugin `{}`", plugin.name)))?;
    let is_listed = |path: &str| {
        let path = below(config.path.as_deref().unwrap_or(""), path).unwrap_or(path);
        plugin.is_exclusive && plugin.listed.iter().any(|(_, listed)| below(listed, path).is_some())
    };
    let listed = source.offers.iter().filter(|offer| is_listed(offer.path_text()));
    let listed: Vec<ItemId> = listed.map(|offer| offer.id.clone()).collect();
    let own = source.plugins.iter().filter(|it| it.name == plugin.name && it.root().is_some());
    let own: Vec<&Plugin> = if listed.is_empty() { own.collect() } else { Vec::new() };
    if listed.is_empty() && own.is_empty() {
        // With no manifest of its own, the whole repository is the plugin.
        let unasked = source.offers.iter().filter(|it| it.availability == Availability::WithPlugin);
        let unasked: Vec<&ItemId> = unasked
            .filter(|it| !it.path_text().starts_with('.') || it.id.kind.is_entry())
            .map(|it| &it.id)
            .collect();
        if unasked.len() < source.offers.len() || unasked.is_empty() {
            take_all(&mut config, &source, false)?;
        }
        let takes_all = config.takes_all() && unasked.len() < source.offers.len();
        for id in unasked {
            config.pick(id);
        }
        config.set_takes_all(takes_all);
    } else {
        pick(&mut config, !configs.contains_key(&id), &listed, &own, &source);
    }
    configs.insert(id, config);
    Ok(())
}
