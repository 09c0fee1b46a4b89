//! Adding items from a source.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::engine::sources::Origin;
use crate::engine::{Refresh, Request, Sources, Workspace};
use crate::manifest::source::{BUNDLED, PROJECT, SourceConfig};
use crate::manifest::{self, Manifest};
use crate::model::document::Document;
use crate::model::item::{ItemId, Kind, SKILL_FILE};
use crate::model::name::Name;
use crate::model::platform::Scope;
use crate::ops::init;
use crate::source::Source;
use crate::source::git::Address;
use crate::state::lock::Entry;
use crate::sys::files;

/// A source as the user typed it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Typed {
    pub source: String,
    pub reference: Option<String>,
    pub path: Option<String>,
    pub exclude_files: Vec<String>,
}

/// A source that has been found and read.
pub(crate) struct Located {
    pub id: Name,
    /// As the manifest has it, or would.
    pub config: SourceConfig,
    pub source: Arc<Source>,
    /// The skill that the address itself names.
    pub skill: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Choice {
    pub skills: Vec<String>,
    pub agents: Vec<String>,
    /// Every item, also those that a pack installs only on request.
    pub all: bool,
    pub alias: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Listed {
    #[serde(flatten)]
    pub id: ItemId,
    pub description: String,
    pub path: String,
    pub installed: bool,
    /// Whether it is part of what the source installs when nothing is picked.
    pub default: bool,
}

pub(crate) fn locate(workspace: &Workspace, sources: &Sources, typed: &Typed) -> Result<Located> {
    let known = &workspace.manifest.sources;
    let (id, mut config, skill) = match typed.source.as_str() {
        id if id == BUNDLED
            || id == PROJECT
            || (known.contains_key(id) && !workspace.env.cwd.join(id).exists()) =>
        {
            let mut config = known.get(id).cloned().unwrap_or_default();
            config.reference = typed.reference.clone().or(config.reference);
            config.path = typed.path.clone().or(config.path);
            (Name::new(id)?, config, None)
        }
        _ => {
            let (mut config, name, skill) = parse(workspace, sources, typed)?;
            let place = |id: &Name, config: &SourceConfig| {
                Origin::of(workspace, id, config).ok().map(|origin| origin.at(""))
            };
            let fresh = free_id(known, &name);
            match known.iter().find(|(id, other)| place(id, other) == place(&fresh, &config)) {
                Some((id, old)) => {
                    config = SourceConfig {
                        reference: config.reference.or_else(|| old.reference.clone()),
                        ..old.clone()
                    };
                    (id.clone(), config, skill)
                }
                None => (fresh, config, skill),
            }
        }
    };
    let patterns =
        typed.exclude_files.iter().filter(|pattern| !config.exclude_files.contains(pattern));
    config.exclude_files.extend(patterns.cloned().collect::<Vec<_>>());
    let source = sources.open(workspace, &Origin::of(workspace, &id, &config)?, &config)?;
    if source.offers.is_empty() && source.unreadable.is_empty() {
        let hint = "a skill is a folder with a `SKILL.md`, and an agent is a Markdown file with a `name` and a `description`; git-ignored files do not count";
        return Err(Error::new(format!("`{}` has no skills or agents", typed.source)).hint(hint));
    }
    Ok(Located { id, config, source, skill })
}

/// The source's table, a name for it, and the skill that its address names.
fn parse(
    workspace: &Workspace,
    sources: &Sources,
    typed: &Typed,
) -> Result<(SourceConfig, String, Option<String>)> {
    let mut local = workspace.env.cwd.join(&typed.source);
    if local.ends_with(SKILL_FILE) && local.is_file() {
        local.pop();
    }
    if local.is_file() {
        return Err(Error::new(format!("`{}` is a file, not a source", typed.source)).hint("name its folder and pick the item with `--agent NAME`, or use `skillfoundry adopt PATH`"));
    } else if local.is_dir() && typed.reference.is_some() {
        return Err(Error::new("`--ref` needs a git source, and this is a folder")
            .hint("to read the folder's repository, give it as a `file://` URL"));
    } else if local.is_dir() {
        let folder = files::resolve(&local.join(typed.path.as_deref().unwrap_or(".")))?;
        let root = &workspace.site.root;
        // A relative path works for teammates. One that was typed in full is meant to stay put.
        let stays_put = workspace.site.scope == Scope::Global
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
    let (mut reference, mut path) = (address.reference.clone(), address.path.clone());
    if let Some(tree) = &address.tree {
        let split = sources.repository(&address.url)?.split_tree(tree)?;
        (reference, path) = (reference.or(Some(split.0)), split.1);
    }
    let (reference, path) = (typed.reference.clone().or(reference), typed.path.clone().or(path));
    let config =
        SourceConfig { git: Some(address.url.clone()), reference, path, ..SourceConfig::default() };
    Ok((config, address.suggested_id(), address.skill))
}

fn relative_to(root: &Path, folder: &Path) -> String {
    let shared = root.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = root.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = up.chain(folder.components().skip(shared)).collect();
    if shared == 0 { folder.display().to_string() } else { files::shown(&path, Path::new("")) }
}

pub(super) fn free_id(known: &BTreeMap<Name, SourceConfig>, name: &str) -> Name {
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

impl Located {
    pub(crate) fn list(&self, workspace: &Workspace) -> Vec<Listed> {
        self.source.prefetch(&self.source.offers.iter().collect::<Vec<_>>());
        let listed = |offer: &crate::source::Offer| {
            let text = self.source.item(offer).ok().and_then(|item| item.main()?.text());
            let description = text.and_then(|text| {
                Some(crate::base::text::one_line(Document::parse(text).ok()?.description().ok()?))
            });
            let installed = workspace
                .lock
                .entry(&self.config.installed_as(&offer.id))
                .is_some_and(|entry| entry.source == self.id);
            let path = offer.path.as_ref().map_or(".", |path| path.as_str()).to_owned();
            Listed {
                id: offer.id.clone(),
                description: description.unwrap_or_default(),
                path,
                installed,
                default: !offer.on_request,
            }
        };
        self.source.offers.iter().map(listed).collect()
    }

    pub(crate) fn request(&self, workspace: &Workspace, choice: &Choice) -> Result<Request> {
        let text = init::manifest_with_platforms(workspace)?;
        let manifest = Manifest::parse(&text)?;
        let (picks, mut config, mut all) =
            (self.picks(workspace, choice)?, self.config.clone(), manifest.sources);
        let old = all.get(&self.id);
        if picks.is_empty() {
            config.set_takes_all(true);
            config.exclude.clear();
            self.source
                .offers
                .iter()
                .filter(|offer| choice.all && offer.on_request)
                .for_each(|offer| config.pick(&offer.id));
        } else {
            config.all =
                config.all.or((old.is_none() && self.id.as_str() != PROJECT).then_some(false));
            for id in &picks {
                config.pick(id);
            }
            config.all = config.all.filter(|all| *all);
        }
        if let Some(alias) = &choice.alias {
            let only = if picks.is_empty() {
                self.source.offers.iter().map(|offer| offer.id.clone()).collect()
            } else {
                picks
            };
            let [id] = &only[..] else {
                return Err(Error::new("`--as` names one item")
                    .hint("pick exactly one with `--skill` or `--agent`"));
            };
            let wanted = ItemId { kind: id.kind, name: Name::new(alias)? };
            let is_another = |entry: &&Entry| entry.source != self.id || entry.name != id.name;
            if let Some(owner) = workspace.lock.entry(&wanted).filter(is_another) {
                let message = format!("{wanted} is already installed from `{}`", owner.source);
                return Err(Error::new(message).hint("choose another name for `--as`"));
            }
            config.aliases.retain(|word, _| !id.answers_to(word));
            config.aliases.extend((wanted != *id).then(|| (id.qualified(), wanted.name)));
        }
        let refresh = Refresh::Additions(self.id.clone());
        all.insert(self.id.clone(), config);
        Ok(Request {
            manifest: Some(manifest::edit::set_sources(&text, &all)?),
            refresh,
            ..Request::default()
        })
    }

    fn picks(&self, workspace: &Workspace, choice: &Choice) -> Result<Vec<ItemId>> {
        let ids = || {
            self.source
                .offers
                .iter()
                .map(|offer| &offer.id)
                .chain(self.source.unreadable.iter().filter_map(|it| it.id.as_ref()))
        };
        let skills = choice.skills.iter().chain(&self.skill).map(|word| (Kind::Skill, word));
        let mut picks = Vec::new();
        for (kind, word) in skills.chain(choice.agents.iter().map(|word| (Kind::Agent, word))) {
            let (name, before) = (Name::from_text(word), picks.len());
            picks.extend(
                ids()
                    .filter(|id| {
                        id.kind == kind && (word == "*" || Some(&id.name) == name.as_ref())
                    })
                    .cloned(),
            );
            if picks.len() > before {
                continue;
            }
            let error = Error::new(format!("the source has no {kind} `{word}`"))
                .hint("`--list` shows what it has");
            return Err(match workspace.platforms.get(word) {
                Ok(platform) if kind == Kind::Agent => error.hint(format!(
                    "`--agent` picks one of the source's agents; choose hosts with `--platform`, as in `skillfoundry init --platform {}`",
                    platform.id
                )),
                _ => error.suggest(word, ids().filter(|id| id.kind == kind).map(|id| id.name.as_str())),
            });
        }
        picks.dedup();
        Ok(picks)
    }
}
