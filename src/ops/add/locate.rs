//! Finds and reads the source that the user typed.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::base::rel_path::resolve_dots;
use crate::engine::sources::Origin;
use crate::engine::{Sources, Workspace};
use crate::manifest::source::{BUNDLED, PROJECT, SourceConfig};
use crate::model::item::SKILL_FILE;
use crate::model::name::Name;
use crate::model::platform::Scope;
use crate::source::Source;
use crate::source::Unreadable;
use crate::source::git::Address;
use crate::source::plugin::{Location, Plugin};
use crate::sys::files;

/// A source as the user typed it.
#[derive(Debug, Clone, Default)]
pub(crate) struct SourceArg {
    pub source: String,
    pub reference: Option<String>,
    pub version: Option<String>,
    /// The plugins that are about to be picked, whose tags a `version` follows.
    pub plugins: Vec<String>,
    pub path: Option<String>,
    pub exclude_files: Vec<String>,
}

/// A source that has been found and read.
pub(crate) struct ResolvedSource {
    pub id: Name,
    /// As the manifest has it, or would.
    pub config: SourceConfig,
    pub source: Arc<Source>,
    /// The skill that the address itself names.
    pub skill: Option<String>,
    /// Whether the manifest has it already, and the user gave one of its settings.
    pub is_adjusted: bool,
}

pub(crate) fn locate(
    workspace: &Workspace,
    sources: &Sources,
    typed: &SourceArg,
) -> Result<ResolvedSource> {
    let known = &workspace.manifest.sources;
    let word = typed.source.as_str();
    let is_an_id = [BUNDLED, PROJECT].contains(&word)
        || (known.contains_key(word) && !workspace.env.cwd.join(word).exists());
    let mut has_setting =
        typed.reference.is_some() || typed.path.is_some() || !typed.exclude_files.is_empty();
    let mut skill = None;
    let (id, mut config) = if is_an_id {
        let mut config = known.get(word).cloned().unwrap_or_default();
        config.reference = typed.reference.clone().or(config.reference);
        config.path = typed.path.clone().or(config.path);
        (Name::new(word)?, config)
    } else {
        let (config, name, named_skill) = parse(workspace, sources, typed)?;
        has_setting |= config.reference.is_some();
        skill = named_skill;
        known_or_new(workspace, known, config, &name)
    };
    for pattern in &typed.exclude_files {
        if !config.exclude_files.contains(pattern) {
            config.exclude_files.push(pattern.clone());
        }
    }
    if typed.version.is_some() {
        has_setting = true;
        config.version.clone_from(&typed.version);
        config.reference = None;
    } else if typed.reference.is_some() {
        config.version = None;
    }
    let mut with_picks = config.clone();
    with_picks.plugins.extend(typed.plugins.iter().filter_map(|word| Name::from_text(word)));
    let origin = Origin::new(workspace, &id, &with_picks)?.at_locked_tag(workspace, &id, &config);
    let source = sources.open(workspace, &origin, &config)?;
    let has_remote_plugins = source.plugins.iter().any(|plugin| plugin.root().is_none());
    let has_nothing = source.unreadable.iter().all(Unreadable::acts_unasked);
    if source.offers.is_empty() && has_nothing && !has_remote_plugins {
        if let Some(unreadable) = source.unreadable.first() {
            return Err(unreadable.error.clone().context(format!("`{word}`")));
        }
        let hint = "a skill is a folder with a `SKILL.md`, and an agent is a Markdown file with a `name` and a `description`; git-ignored files do not count";
        return Err(Error::new(format!("`{word}` has no skills or agents")).hint(hint));
    }
    let is_adjusted = has_setting && known.contains_key(&id);
    Ok(ResolvedSource { id, config, source, skill, is_adjusted })
}

/// Reads the repository that a marketplace names for a plugin.
pub(super) fn locate_plugin(
    workspace: &Workspace,
    sources: &Sources,
    marketplace: &ResolvedSource,
    plugin: &Plugin,
    known: &BTreeMap<Name, SourceConfig>,
) -> Result<ResolvedSource> {
    let Location::Git { url, reference, folder } = &plugin.location else {
        return Err(Error::new("it is in no git repository"));
    };
    let address = Address::parse(url)?;
    let is_on_this_machine = |url: &str| url.starts_with("file:");
    if is_on_this_machine(&address.url)
        && !marketplace.config.git.as_deref().is_none_or(is_on_this_machine)
    {
        return Err(Error::new(format!(
            "a remote marketplace cannot name `{url}`, on this machine"
        ))
        .hint("if you mean to read it, give that address to `skillfoundry add` yourself"));
    }
    let path = folder.as_deref().and_then(|folder| resolve_dots("", folder));
    let config = SourceConfig {
        git: Some(address.url),
        reference: reference.clone().or(address.reference),
        path: path.filter(|path| !path.is_empty()),
        ..SourceConfig::default()
    };
    let (id, config) = known_or_new(workspace, known, config, plugin.name.as_str());
    let source = sources.open(workspace, &Origin::new(workspace, &id, &config)?, &config)?;
    Ok(ResolvedSource { id, config, source, skill: None, is_adjusted: false })
}

/// The manifest's source at the same place, with the new ref if there is one, or else a new source.
fn known_or_new(
    workspace: &Workspace,
    known: &BTreeMap<Name, SourceConfig>,
    config: SourceConfig,
    name: &str,
) -> (Name, SourceConfig) {
    let place = |id: &Name, config: &SourceConfig| {
        Origin::new(workspace, id, config).ok().map(|origin| origin.at(""))
    };
    let fresh = free_id(known, name);
    match known.iter().find(|(id, other)| place(id, other) == place(&fresh, &config)) {
        Some((id, old)) => {
            let version = if config.reference.is_some() { None } else { old.version.clone() };
            let reference = config.reference.or_else(|| old.reference.clone());
            (id.clone(), SourceConfig { reference, version, ..old.clone() })
        }
        None => (fresh, config),
    }
}

/// The source's table, a name for it, and the skill that its address names.
fn parse(
    workspace: &Workspace,
    sources: &Sources,
    typed: &SourceArg,
) -> Result<(SourceConfig, String, Option<String>)> {
    let mut local = workspace.env.cwd.join(&typed.source);
    if local.ends_with(SKILL_FILE) && local.is_file() {
        local.pop();
    }
    if local.is_file() {
        return Err(Error::new(format!("`{}` is a file, not a source", typed.source)).hint("name its folder and pick the item with `--agent NAME`, or use `skillfoundry adopt PATH`"));
    } else if local.is_dir() && (typed.reference.is_some() || typed.version.is_some()) {
        let flag = if typed.version.is_some() { "--version" } else { "--ref" };
        return Err(Error::new(format!("`{flag}` needs a git source, and this is a folder"))
            .hint("to read the folder's repository, give it as a `file://` URL"));
    } else if local.is_dir() {
        let folder = files::resolve(&local.join(typed.path.as_deref().unwrap_or(".")))?;
        let root = &workspace.installation.root;
        // A relative path works for teammates. One that was typed in full is meant to stay put.
        let stays_put = workspace.installation.scope == Scope::Global
            || (Path::new(&typed.source).is_absolute() && !folder.starts_with(root));
        let path =
            if stays_put { folder.display().to_string() } else { relative_to(root, &folder) };
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        return Ok((SourceConfig { path: Some(path), ..SourceConfig::default() }, name, None));
    } else if typed.source.starts_with(['.', '/', '~', '\\'])
        || Path::new(&typed.source).is_absolute()
    {
        return Err(Error::new(format!("there is no folder `{}`", typed.source))
            .hint("give a folder, `owner/repo`, a git URL or `bundled`"));
    }
    let address = Address::parse(&typed.source)?;
    let mut reference = typed.reference.clone().or_else(|| address.reference.clone());
    let mut path = address.path.clone();
    if let Some(tree) = &address.tree {
        let (branch, folder) = sources.repository(&address.url)?.split_tree(tree)?;
        reference.get_or_insert(branch);
        path = folder;
    }
    let path = typed.path.clone().or(path);
    let config =
        SourceConfig { git: Some(address.url.clone()), reference, path, ..SourceConfig::default() };
    Ok((config, address.suggested_id(), address.skill))
}

fn relative_to(root: &Path, folder: &Path) -> String {
    files::shown(&files::relative_path(root, folder), Path::new(""))
}

pub(crate) fn free_id(known: &BTreeMap<Name, SourceConfig>, name: &str) -> Name {
    let stem = crate::base::text::slug(name, 40);
    let stem = if stem.is_empty() { "source" } else { &stem };
    let is_free = |id: &String| {
        ![BUNDLED, PROJECT].contains(&id.as_str()) && !known.contains_key(id.as_str())
    };
    let mut ids =
        std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}-{number}")));
    ids.find(is_free)
        .and_then(|id| Name::new(id).ok())
        .expect("a slug with a number is a name, and numbers do not run out")
}
