//! Taking over what the `skills` tool installed, from its lock.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::adoption::Adoption;
use super::folder_hash::{self, NOT_INSTALLED};
use super::installed_version::Search;
use super::read::SkillFolder;
use super::record::{self, Adopted, SkillsLockEntry};
use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::engine::{Sources, SuppliedItem, Workspace, hold, trust};
use crate::library::folders_any_host_reads;
use crate::manifest::source::SourceConfig;
use crate::manifest::{self, Manifest};
use crate::merge::{self, Style};
use crate::model::item::{Item, ItemId, Kind, SKILL_FILE};
use crate::model::name::Name;
use crate::ops::add::{self, ResolvedSource, SourceArg};
use crate::plan::{AdoptedFiles, Change, Format, Role, Sides, ThreeWay};
use crate::source::Revision;
use crate::source::git::Access;
use crate::state::snapshot::TextSnapshot;
use crate::sys::files;

pub(super) const FILE: &str = "skills-lock.json";
const NEWEST_FORMAT: u64 = 2;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Locked {
    source: String,
    source_type: String,
    source_url: Option<String>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    skill_path: Option<String>,
    #[serde(default)]
    computed_hash: String,
}

/// One skill, ready to be taken over.
struct Taken {
    source: ResolvedSource,
    supplied: SuppliedItem,
    folders: Vec<(PathBuf, SkillFolder)>,
    links: Vec<PathBuf>,
    is_version_known: bool,
    /// The source's folder, if it is local.
    local_folder: Option<PathBuf>,
}

/// The file, and its JSON if it exists.
pub(super) fn read(workspace: &Workspace) -> Result<(TextSnapshot, Option<Value>)> {
    let file = workspace.installation.read_top_file(FILE)?;
    let Some(saved) = &file.text else { return Ok((file, None)) };
    let lock: Value = serde_json::from_str(text::without_bom(saved)).map_err(|it| damaged(&it))?;
    if !lock["version"].as_u64().is_some_and(|version| (1..=NEWEST_FORMAT).contains(&version)) {
        let message =
            format!("`{FILE}` has format version {}, and only 1 and 2 are known", lock["version"]);
        return Err(Error::new(message).hint("run `skillfoundry self-update`"));
    }
    Ok((file, Some(lock)))
}

fn damaged(error: &serde_json::Error) -> Error {
    Error::new(format!("{FILE}: {error}")).hint("restore it from git")
}

pub(super) fn take_over(
    workspace: &Workspace,
    sources: &Sources,
    adoption: &mut Adoption,
) -> Result<()> {
    let (file, Some(mut lock)) = read(workspace)? else { return Ok(()) };
    let version = lock["version"].as_u64().unwrap_or(NEWEST_FORMAT);
    let skills: BTreeMap<String, Locked> =
        serde_json::from_value(lock["skills"].clone()).map_err(|it| damaged(&it))?;
    let mut configs = workspace.manifest.sources.clone();
    let mut served = BTreeSet::new();
    for (name, locked) in skills {
        match take(workspace, sources, &name, &locked) {
            Ok(taken) => {
                let copies = taken.folders.iter().map(|(path, _)| path).chain(&taken.links);
                served.extend(copies.filter_map(|path| path.parent().map(Path::to_owned)));
                let entry = lock["skills"].as_object_mut().and_then(|all| all.shift_remove(&name));
                let entry = SkillsLockEntry { version, name, entry: entry.unwrap_or_default() };
                add_to(adoption, workspace, taken, entry, &mut configs)?;
            }
            Err(error) => {
                adoption.failures.push(error.context(format!("`{name}` was left as it is")));
            }
        }
    }
    if adoption.request.supplied.is_empty() && !adoption.failures.is_empty() {
        return Ok(());
    }
    adoption.keep_serving(workspace, &served)?;
    let manifest = adoption.request.manifest.take().unwrap_or_default();
    let mut added = Manifest::parse(&manifest)?.sources;
    added.retain(|id, _| !workspace.manifest.sources.contains_key(id));
    configs.extend(added);
    adoption.request.manifest = Some(manifest::edit::set_sources(&manifest, &configs)?);
    let is_empty = lock["skills"].as_object().is_some_and(serde_json::Map::is_empty);
    let rest = (!is_empty).then(|| format!("{lock:#}\n"));
    adoption.request.changes.extend(Change::of_text(&file, rest.as_deref(), Role::Precious));
    Ok(())
}

/// Replaces the other tool's copies by the item, and picks it in its source's table in `configs`.
fn add_to(
    adoption: &mut Adoption,
    workspace: &Workspace,
    taken: Taken,
    entry: SkillsLockEntry,
    configs: &mut BTreeMap<Name, SourceConfig>,
) -> Result<()> {
    let mut supplied = taken.supplied;
    let id = &supplied.item.id;
    supplied.source = source_id(configs, &taken.source);
    let config = configs.entry(supplied.source.clone()).or_default();
    config.pick(id);
    config.all = config.all.filter(|all| *all);
    let mut adopted = Adopted { skills_lock: Some(entry), ..Adopted::default() };
    for (path, folder) in taken.folders {
        adoption.delete_files(&path, &folder.files);
        adoption.notes.extend(folder.note_on_private_files(&workspace.installation.label(&path)));
        adopted.folders.push(record::label(workspace, &path));
    }
    for link in taken.links {
        adopted.links.push(record::label(workspace, &link));
        adoption.delete_link(link)?;
    }
    if !taken.is_version_known {
        adoption.notes.push(format!(
            "{id}: the version that was installed is not in its source, so each difference from today's counts as your edit; `skillfoundry diff {0}` shows them, and `skillfoundry restore {0}` drops them",
            id.name
        ));
    }
    adoption.allowed_folders.extend(taken.local_folder);
    adoption.record.items.insert(id.qualified(), adopted);
    adoption.request.supplied.push(supplied);
    Ok(())
}

/// The id of the source in `configs`, to which it is added if it is new.
fn source_id(configs: &mut BTreeMap<Name, SourceConfig>, source: &ResolvedSource) -> Name {
    let place = |it: &SourceConfig| (it.git.clone(), it.path.clone(), it.reference.clone());
    if let Some((id, _)) = configs.iter().find(|(_, it)| place(it) == place(&source.config)) {
        return id.clone();
    }
    let id = add::free_id(configs, source.id.as_str());
    let (git, path, reference) = place(&source.config);
    let config = SourceConfig { git, path, reference, all: Some(false), ..SourceConfig::default() };
    configs.insert(id.clone(), config);
    id
}

fn take(workspace: &Workspace, sources: &Sources, name: &str, locked: &Locked) -> Result<Taken> {
    let id = new_id(workspace, name)?;
    let typed = source_arg(workspace, locked)?;
    // A clone may have brought the lock. A local source is only searched at first, and nothing is
    // taken from it unless the project turns out to have its content already, or the user allows it.
    let local_folder = trust::named_folder(&workspace.env, &typed.source, None);
    let searcher = Sources::new(&workspace.env, Access { offline: false, may_prompt: false }, None);
    let reader = local_folder.as_ref().map_or(sources, |folder| {
        searcher.consent.allow(folder);
        &searcher
    });
    let mut source = add::locate(workspace, reader, &typed)?;
    if locked.source_type == "local" && !workspace.manifest.sources.contains_key(&source.id) {
        // A relative path works for teammates too.
        source.config.path = Some(locked.source.replace('\\', "/"));
    }
    let current = source.source.offer(&id).map(|offer| source.source.item(offer)).transpose()?;
    let (links, paths): (Vec<_>, Vec<_>) =
        copies_of(workspace, name, &id.name).into_iter().partition(|path| path.is_symlink());
    let first = paths.first().ok_or_else(|| {
        Error::new("it is not installed here").hint("add it with `skillfoundry add`")
    })?;
    let stock = current.map(|item| item.files.clone()).unwrap_or_default();
    let installed = SkillFolder::read(&workspace.installation, first, &stock)?.files;

    let hash = &locked.computed_hash;
    let skill_path = locked.skill_path.as_deref();
    let found =
        Search { workspace, sources: reader, source: &source, id: &id, hash, skill_path }.run()?;
    if let Some(folder) = &local_folder {
        if found.is_some() || resembles(&installed, &stock) {
            sources.consent.allow(folder);
        }
        sources.consent.check(&workspace.installation, folder)?;
    }
    let is_unedited = folder_hash::matches(&installed, hash);
    let is_version_known = found.is_some() || is_unedited;
    let (item, revision) = match (found, current) {
        (Some(found), _) => found,
        (None, Some(current)) if is_unedited => {
            (Item { files: installed, ..current.clone() }, Revision::None)
        }
        (None, Some(current)) => (current.clone(), source.source.revision.clone()),
        (None, None) => return Err(Error::new("its source no longer has it").hint(ADOPT_BY_PATH)),
    };
    let (folders, adopted) = read_copies(workspace, paths, &item)?;
    let supplied =
        SuppliedItem { item, source: source.id.clone(), revision, adopted: Some(adopted) };
    Ok(Taken { source, supplied, folders, links, is_version_known, local_folder })
}

const ADOPT_BY_PATH: &str = "`skillfoundry adopt PATH` makes it the project's own";

fn new_id(workspace: &Workspace, name: &str) -> Result<ItemId> {
    let name = Name::from_text(name).ok_or_else(|| Error::new("it has no usable name"))?;
    let id = ItemId { kind: Kind::Skill, name };
    match workspace.lock.entry(&id) {
        Some(entry) => Err(Error::new(format!("it is installed from `{}` too", entry.source))
            .hint(format!("run `skillfoundry remove {}` first", id.name))),
        None => Ok(id),
    }
}

fn source_arg(workspace: &Workspace, locked: &Locked) -> Result<SourceArg> {
    let source = match locked.source_type.as_str() {
        "local" => {
            files::resolve(&workspace.installation.root.join(&locked.source))?.display().to_string()
        }
        "github" | "gitlab" | "git" => locked.source_url.as_ref().unwrap_or(&locked.source).clone(),
        other => {
            let message =
                format!("its source is of the type `{other}`, which is not a folder or git");
            return Err(Error::new(message).hint(ADOPT_BY_PATH));
        }
    };
    Ok(SourceArg { source, reference: locked.reference.clone(), ..SourceArg::default() })
}

/// Whether two versions of a skill have most of their `SKILL.md` in common.
fn resembles(a: &Tree, b: &Tree) -> bool {
    let [a, b] = [a, b].map(|files| files.get(SKILL_FILE).and_then(Blob::text).unwrap_or_default());
    !merge::pair_up(&[a], &[b]).is_empty()
}

/// Each real folder with its files, and the item's files with the edits of them all.
fn read_copies(
    workspace: &Workspace,
    paths: Vec<PathBuf>,
    item: &Item,
) -> Result<(Vec<(PathBuf, SkillFolder)>, AdoptedFiles)> {
    let stock = &item.files;
    let mut folders = Vec::new();
    let mut adopted = AdoptedFiles { public: stock.clone(), private: stock.clone() };
    for path in paths {
        let folder = SkillFolder::read(&workspace.installation, &path, stock)?;
        let in_copy = |error: Error| error.context(workspace.installation.label(&path));
        gather(&item.id, stock, &folder.files, &mut adopted.private).map_err(in_copy)?;
        if !folder.is_ignored {
            gather(&item.id, stock, &folder.files, &mut adopted.public).map_err(in_copy)?;
        }
        folders.push((path, folder));
    }
    Ok((folders, adopted))
}

/// The skill's real folders, and the links to them.
fn copies_of(workspace: &Workspace, name: &str, ours: &Name) -> Vec<PathBuf> {
    let lower = name.to_lowercase();
    let is_kept = |c: char| c.is_ascii_alphanumeric() || c == '.' || c == '_';
    let words: Vec<&str> = lower.split(|c| !is_kept(c)).filter(|word| !word.is_empty()).collect();
    let joined = words.join("-");
    let theirs = Some(joined.trim_matches(['.', '-'])).filter(|name| !name.is_empty());
    let folders = folders_any_host_reads(workspace, Kind::Skill).into_iter();
    let paths: Vec<PathBuf> = folders.map(|it| it.join(theirs.unwrap_or(ours.as_str()))).collect();
    let is_real = |path: &PathBuf| path.is_dir() && !path.is_symlink() && paths.contains(path);
    paths.iter().filter(|path| files::resolve(path).is_ok_and(|it| is_real(&it))).cloned().collect()
}

/// Adds one copy's edits to those of the others.
fn gather(id: &ItemId, stock: &Tree, copy: &Tree, yours: &mut Tree) -> Result<()> {
    for path in stock.keys().chain(copy.keys()).collect::<BTreeSet<_>>() {
        if path.file_name() == NOT_INSTALLED && !copy.contains_key(path) {
            continue;
        }
        let three_way = ThreeWay {
            item: id,
            file: path.as_str(),
            format: Format::Text(Style::for_file(path.as_str())),
            sides: Sides::Copies("another copy", "this copy"),
            resolver: &hold,
            check: &|_| Ok(()),
            with_bytes: &Blob::clone,
        };
        let merged =
            three_way.merge(stock.get(path), yours.get(path), copy.get(path)).map_err(|_| {
                Error::new(format!("its `{path}` and another copy's have edits that clash"))
                    .hint("make the copies agree")
            })?;
        yours.remove(path);
        yours.extend(merged.map(|blob| (path.clone(), blob)));
    }
    Ok(())
}
