//! Reads the marketplaces and plugin manifests of every host into one model.

use serde_json::Value;

use super::types::{Component, Location, Part, Plugin, Plugins};
use crate::base::rel_path::{below, resolve_dots};
use crate::base::text;
use crate::model::name::Name;
use crate::source::folder_names::{is_in_host_folder, is_set_aside};

/// The folders that hosts keep manifests in. Where two describe one plugin, the earlier one names it.
const MANIFEST_FOLDERS: [&str; 6] = [
    ".claude-plugin",
    ".codex-plugin",
    ".cursor-plugin",
    ".grok-plugin",
    ".github/plugin",
    ".agents/plugins",
];
const MARKETPLACE: &str = "marketplace.json";
const PLUGIN: &str = "plugin.json";
const GEMINI_EXTENSION: &str = "gemini-extension.json";

/// Whether a file may be a marketplace or a plugin's manifest.
pub(crate) fn is_manifest(path: &str) -> bool {
    root_of_manifest(path).is_some()
}

/// The folder that a manifest describes.
pub(crate) fn root_of_manifest(path: &str) -> Option<&str> {
    locate(path).map(|(root, _)| root)
}

/// The folder that a manifest describes, and the manifest's place in the order of precedence.
fn locate(path: &str) -> Option<(&str, usize)> {
    let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
    if ![MARKETPLACE, PLUGIN, GEMINI_EXTENSION].contains(&file) {
        return None;
    }
    for (order, host_folder) in MANIFEST_FOLDERS.iter().enumerate() {
        match folder.strip_suffix(host_folder) {
            Some("") => return Some(("", order)),
            Some(root) if root.ends_with('/') => return Some((root.trim_end_matches('/'), order)),
            _ => {}
        }
    }
    let is_hidden = folder.split('/').any(|part| part.starts_with('.'));
    (!is_hidden).then_some((folder, MANIFEST_FOLDERS.len()))
}

struct Manifest<'a> {
    path: &'a str,
    root: &'a str,
    order: usize,
    json: Value,
}

pub(super) fn parse(files: &[(&str, &str)], top_name: &str) -> Plugins {
    let mut plugins = Plugins::default();
    let mut manifests = Vec::new();
    for (path, source) in files {
        let Some((root, order)) = locate(path) else { continue };
        if is_in_host_folder(root) {
            continue;
        }
        match serde_json::from_str(text::without_bom(source)) {
            Ok(json) => manifests.push(Manifest { path, root, order, json }),
            Err(error) if order < MANIFEST_FOLDERS.len() && !is_set_aside(root) => {
                plugins
                    .faults
                    .push(format!("`{path}` is not valid JSON, and was not used: {error}"));
            }
            Err(_) => {}
        }
    }
    manifests.sort_by_key(|manifest| (manifest.order, manifest.root.len(), manifest.path));
    let (marketplaces, own): (Vec<_>, Vec<_>) =
        manifests.iter().partition(|manifest| manifest.path.ends_with(MARKETPLACE));
    for marketplace in marketplaces.into_iter().filter(|it| !is_set_aside(it.root)) {
        add_marketplace(&mut plugins.all, marketplace);
    }
    for manifest in own {
        add_manifest(&mut plugins.all, manifest, top_name);
    }
    plugins
}

fn add_marketplace(plugins: &mut Vec<Plugin>, marketplace: &Manifest) {
    let earlier = plugins.len();
    for entry in marketplace.json["plugins"].as_array().into_iter().flatten() {
        let name = entry["name"].as_str().and_then(Name::from_text);
        let Some((name, location)) = name.zip(location(&entry["source"], marketplace)) else {
            continue;
        };
        // Another host's marketplace may have its own name for the same folder.
        let is_known = plugins.iter().any(|known| known.name == name)
            || plugins[..earlier].iter().any(|known| known.location == location);
        if !is_known {
            let mut plugin = Plugin::new(name, location);
            describe(&mut plugin, entry, marketplace.path);
            plugin.is_exclusive = plugin.listed.iter().any(|(it, _)| *it <= Component::Commands);
            plugins.push(plugin);
        }
    }
}

fn location(source: &Value, marketplace: &Manifest) -> Option<Location> {
    let field = |key: &str| source[key].as_str().map(str::to_owned);
    let local = |path: &str| {
        let base = marketplace.json["metadata"]["pluginRoot"].as_str().unwrap_or("");
        let base = resolve_dots(marketplace.root, base)?;
        // Some marketplaces repeat their `pluginRoot` in each path.
        let plain = resolve_dots(marketplace.root, path)?;
        if below(&base, &plain).is_some() {
            return Some(Location::Folder(plain));
        }
        resolve_dots(&base, path).map(Location::Folder)
    };
    if let Some(path) = source.as_str() {
        return local(path);
    }
    match source["source"].as_str().or(source["type"].as_str())? {
        "local" => local(&field("path")?),
        "github" | "url" | "git" | "git-subdir" => Some(Location::Git {
            url: field("url").or_else(|| field("repo"))?,
            reference: field("sha").or_else(|| field("ref")),
            folder: field("path"),
        }),
        other => Some(Location::Unsupported(other.to_owned())),
    }
}

fn add_manifest(plugins: &mut Vec<Plugin>, manifest: &Manifest, top_name: &str) {
    let location = Location::Folder(manifest.root.to_owned());
    if plugins.iter().any(|plugin| plugin.location == location) {
        let described = plugins.iter_mut().filter(|it| it.location == location && !it.is_exclusive);
        described.for_each(|plugin| describe(plugin, &manifest.json, manifest.path));
        return;
    }
    // Many programs have a `plugin.json`. That of Agent Plugins says so in its `$schema`.
    let is_foreign = manifest.order == MANIFEST_FOLDERS.len()
        && manifest.path.ends_with(PLUGIN)
        && !manifest.root.is_empty()
        && !manifest.json["$schema"].as_str().is_some_and(|url| url.contains("agent-plugins"));
    let folder_name = manifest.root.rsplit('/').next().filter(|name| !name.is_empty());
    let name = manifest.json["name"].as_str().or(folder_name).unwrap_or(top_name);
    let Some(name) = Name::from_text(name) else { return };
    if is_foreign || is_set_aside(manifest.root) {
        return;
    }
    let mut plugin = Plugin::new(name, location);
    describe(&mut plugin, &manifest.json, manifest.path);
    match plugins.iter_mut().find(|known| known.name == plugin.name) {
        None => plugins.push(plugin),
        // A marketplace may name its own repository by its address.
        Some(known) if known.root().is_none() && manifest.root.is_empty() => *known = plugin,
        Some(_) => {}
    }
}

/// Adds what a manifest, or a marketplace's entry, says of a plugin.
fn describe(plugin: &mut Plugin, json: &Value, manifest_path: &str) {
    if plugin.description.is_empty() {
        plugin.description = text::one_line(json["description"].as_str().unwrap_or(""));
    }
    let root = plugin.root().unwrap_or("").to_owned();
    for component in Component::ALL {
        let value = &json[component.key()];
        let paths = one_or_many(value).filter_map(Value::as_str);
        let paths = paths.filter_map(|path| resolve_dots(&root, without_glob(path)));
        plugin.listed.extend(paths.map(|path| (component, path)));
        if component > Component::Rules && value.as_object().is_some_and(|it| !it.is_empty()) {
            plugin.parts.push(Part { component, path: manifest_path.to_owned() });
        }
    }
    for dependency in one_or_many(&json["dependencies"]) {
        let name = dependency.as_str().or(dependency["name"].as_str());
        let name = name.and_then(|name| Name::from_text(name.split('@').next()?));
        plugin.dependencies.extend(name);
    }
}

fn one_or_many(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter()
}

/// `skills` for `skills/*`.
fn without_glob(path: &str) -> &str {
    match path.split_once('*') {
        Some((start, _)) => start.rsplit_once('/').map_or("", |(folder, _)| folder),
        None => path,
    }
}
