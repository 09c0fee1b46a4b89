//! Taking over what the `skills` tool installed, from its lock.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::{Adoption, folder_hash, read_skill};
use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::base::text;
use crate::engine::{Origin, Sources, SuppliedItem, Workspace};
use crate::library::folders_any_host_reads;
use crate::manifest::source::SourceConfig;
use crate::manifest::{self, Manifest};
use crate::merge::{self, Style};
use crate::model::item::{Item, ItemId, Kind};
use crate::model::name::Name;
use crate::ops::add::{self, ResolvedSource, SourceArg};
use crate::plan::AdoptedFiles;
use crate::plan::{Change, Role};
use crate::source::{Revision, Source};
use crate::state::git::{Git, Tracking};
use crate::state::git_view::GitView;
use crate::state::snapshot::TextSnapshot;
use crate::sys::files;

pub(crate) const FILE: &str = "skills-lock.json";
/// That tool hashes this file, and does not install it.
const NOT_INSTALLED: &str = "metadata.json";
/// How many of a skill's past versions are tried.
const MOST_VERSIONS: usize = 200;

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
    located: ResolvedSource,
    given: SuppliedItem,
    /// Real folders with their files, and links.
    copies: Vec<(PathBuf, Option<Tree>)>,
    is_baseline_known: bool,
}

pub(crate) fn take_over(
    workspace: &Workspace,
    sources: &Sources,
    adoption: &mut Adoption,
) -> Result<()> {
    let stored = TextSnapshot::read(workspace.site.top_file(FILE)?)?;
    let Some(saved) = &stored.text else { return Ok(()) };
    let damaged = |error: serde_json::Error| {
        Error::new(format!("{FILE}: {error}")).hint("restore it from git")
    };
    let mut lock: Value = serde_json::from_str(text::without_bom(saved)).map_err(damaged)?;
    if lock["version"] != 1 {
        return Err(Error::new(format!(
            "`{FILE}` has format version {}, and only 1 is known",
            lock["version"]
        )));
    }
    let skills: BTreeMap<String, Locked> =
        serde_json::from_value(lock["skills"].clone()).map_err(damaged)?;
    let (mut configs, mut folders) = (workspace.manifest.sources.clone(), BTreeSet::new());
    for (name, locked) in skills {
        let taken = match take(workspace, sources, &name, &locked) {
            Ok(taken) => taken,
            Err(error) => {
                adoption.failures.push(error.context(format!("`{name}` was left as it is")));
                continue;
            }
        };
        let Taken { located, mut given, copies, is_baseline_known } = taken;
        given.source = source_id(&mut configs, located);
        let config = configs.entry(given.source.clone()).or_default();
        config.pick(&given.item.id);
        config.all = config.all.filter(|all| *all);
        for (path, files) in copies {
            folders.extend(path.parent().map(PathBuf::from));
            match files {
                Some(files) => adoption.delete_files(&path, &files),
                None => adoption.delete_link(path)?,
            }
        }
        adoption.notes.extend((!is_baseline_known).then(|| format!(
            "{}: the version that was installed is not in its source, so each difference from today's counts as your edit; `skillfoundry diff {1}` shows them, and `skillfoundry restore {1}` drops them",
            given.item.id, given.item.id.name
        )));
        adoption.request.supplied.push(given);
        lock["skills"].as_object_mut().and_then(|skills| skills.shift_remove(&name));
    }
    if adoption.request.supplied.is_empty() && !adoption.failures.is_empty() {
        return Ok(());
    }
    adoption.keep_serving(workspace, &folders)?;
    let manifest = adoption.request.manifest.take().unwrap_or_default();
    configs.extend(
        Manifest::parse(&manifest)?
            .sources
            .into_iter()
            .filter(|(id, _)| !workspace.manifest.sources.contains_key(id)),
    );
    adoption.request.manifest = Some(manifest::edit::set_sources(&manifest, &configs)?);
    let is_spent = lock["skills"].as_object().is_some_and(serde_json::Map::is_empty);
    let rest = (!is_spent).then(|| format!("{lock:#}\n"));
    adoption.request.changes.extend(Change::of_text(&stored, rest.as_deref(), Role::Precious));
    Ok(())
}

/// The id of the source in `configs`, to which it is added if it is new.
fn source_id(configs: &mut BTreeMap<Name, SourceConfig>, located: ResolvedSource) -> Name {
    let place = |it: &SourceConfig| (it.git.clone(), it.path.clone(), it.reference.clone());
    if let Some((id, _)) = configs.iter().find(|(_, it)| place(it) == place(&located.config)) {
        return id.clone();
    }
    let id = add::free_id(configs, located.id.as_str());
    let (git, path, reference) = place(&located.config);
    configs.insert(
        id.clone(),
        SourceConfig { git, path, reference, all: Some(false), ..SourceConfig::default() },
    );
    id
}

fn take(workspace: &Workspace, sources: &Sources, name: &str, locked: &Locked) -> Result<Taken> {
    let id = ItemId {
        kind: Kind::Skill,
        name: Name::from_text(name).ok_or_else(|| Error::new("it has no usable name"))?,
    };
    if let Some(entry) = workspace.lock.entry(&id) {
        return Err(Error::new(format!("it is installed from `{}` too", entry.source))
            .hint(format!("run `skillfoundry remove {}` first", id.name)));
    }
    let source = match locked.source_type.as_str() {
        "local" => files::resolve(&workspace.site.root.join(&locked.source))?.display().to_string(),
        "github" | "gitlab" | "git" => locked.source_url.as_ref().unwrap_or(&locked.source).clone(),
        other => {
            return Err(Error::new(format!(
                "its source is of the type `{other}`, which is not a folder or git"
            ))
            .hint("`skillfoundry adopt PATH` makes it the project's own"));
        }
    };
    let typed = SourceArg { source, reference: locked.reference.clone(), ..SourceArg::default() };
    let mut located = add::locate(workspace, sources, &typed)?;
    if locked.source_type == "local" && !workspace.manifest.sources.contains_key(&located.id) {
        // A relative path works for teammates too.
        located.config.path = Some(locked.source.replace('\\', "/"));
    }
    let current = located.source.offer(&id).map(|offer| located.source.item(offer)).transpose()?;
    let paths = copies_of(workspace, name, &id.name);
    let real = paths.iter().find(|path| !path.is_symlink());
    let real = real.ok_or_else(|| {
        Error::new("it is not installed here").hint("add it with `skillfoundry add`")
    })?;

    let stock = current.map(|item| item.files.clone()).unwrap_or_default();
    let installed = read_skill(workspace, real, &stock)?;
    let found = baseline(workspace, sources, &located, &id, locked)?.or_else(|| {
        let item = Item { id: id.clone(), path: current?.path.clone(), files: installed.clone() };
        folder_hash::matches(&installed, &locked.computed_hash).then_some((item, Revision::None))
    });
    let is_baseline_known = found.is_some();
    let (item, revision) = found
        .or_else(|| Some((current?.clone(), located.source.revision.clone())))
        .ok_or_else(|| {
            Error::new("its source no longer has it")
                .hint("`skillfoundry adopt PATH` makes it the project's own")
        })?;
    let git = GitView::new(&workspace.site);
    let mut adopted = AdoptedFiles { public: item.files.clone(), private: item.files.clone() };
    let mut copies = Vec::new();
    for path in paths {
        let files =
            (!path.is_symlink()).then(|| read_skill(workspace, &path, &item.files)).transpose()?;
        if let Some(files) = &files {
            let in_copy = |error: Error| error.context(workspace.site.label(&path));
            gather(&item.files, files, &mut adopted.private).map_err(in_copy)?;
            if git.tracking(&path.join(item.id.kind.main_file()))? != Tracking::Ignored {
                gather(&item.files, files, &mut adopted.public).map_err(in_copy)?;
            }
        }
        copies.push((path, files));
    }
    let given = SuppliedItem { item, source: located.id.clone(), revision, adopted: Some(adopted) };
    Ok(Taken { located, given, copies, is_baseline_known })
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

/// The version with the lock's hash: today's, or one from the source's history.
fn baseline(
    workspace: &Workspace,
    sources: &Sources,
    located: &ResolvedSource,
    id: &ItemId,
    locked: &Locked,
) -> Result<Option<(Item, Revision)>> {
    let matching = |source: &Source| {
        let item = source.item(source.offer(id)?).ok()?;
        folder_hash::matches(&item.files, &locked.computed_hash).then(|| item.clone())
    };
    if let Some(item) = matching(&located.source) {
        return Ok(Some((item, located.source.revision.clone())));
    }
    let current = located.source.offer(id).and_then(|offer| offer.path.as_ref());
    let (origin, within) = match Origin::of(workspace, &located.id, &located.config)? {
        Origin::Folder(folder) => {
            let Some(top) = folder.ancestors().find(|it| crate::sys::git::is_top(it)) else {
                return Ok(None);
            };
            let url = format!("file://{}", top.display()).replace('\\', "/");
            let within = RelPath::from_native(folder.strip_prefix(top).unwrap_or(&folder)).ok();
            (Origin::Git { url, reference: None, folder: within.clone() }, Some(within))
        }
        origin => (origin, None),
    };
    let Origin::Git { url, reference, .. } = &origin else { return Ok(None) };
    let prefix = within.clone().flatten().map(|folder| format!("{folder}/")).unwrap_or_default();
    let recorded =
        locked.skill_path.as_deref().map(|file| file.rsplit_once('/').map_or(".", |it| it.0));
    let folder = format!("{prefix}{}", recorded.or(current.map(RelPath::as_str)).unwrap_or("."));
    let commits = sources.repository(url).and_then(|it| it.history(reference.as_deref(), &folder));
    // A folder's repository is only a help, and may have no commit.
    let commits = if within.is_some() { commits.unwrap_or_default() } else { commits? };
    for commit in commits.into_iter().take(MOST_VERSIONS) {
        let source = sources.open(workspace, &origin.at(&commit), &located.config)?;
        let Some(mut item) = matching(&source) else { continue };
        if within.is_none() {
            return Ok(Some((item, Revision::Commit(commit))));
        }
        item.path =
            item.path.and_then(|path| RelPath::new(path.as_str().strip_prefix(&prefix)?).ok());
        return Ok(Some((item, Revision::None)));
    }
    Ok(None)
}

/// Adds one copy's edits to those of the others.
fn gather(stock: &Tree, copy: &Tree, yours: &mut Tree) -> Result<()> {
    for path in stock.keys().chain(copy.keys()).collect::<BTreeSet<_>>() {
        let digest = |files: &Tree| files.get(path).map(Blob::digest);
        let is_left_out = path.file_name() == NOT_INSTALLED && !copy.contains_key(path);
        if is_left_out || digest(copy) == digest(stock) || digest(copy) == digest(yours) {
            continue;
        }
        let merged = || {
            let [base, ours, theirs] =
                [stock, yours, copy].map(|it| Some(text::to_lf(it.get(path)?.text()?)));
            let chunks = merge::merge(&base?, &ours?, &theirs?, Style::for_file(path.as_str()));
            Some(Blob::new(merge::clean(&chunks)?).executable(copy[path].version.executable))
        };
        let clash = || {
            Error::new(format!("its `{path}` and another copy's have edits that clash"))
                .hint("make the copies agree")
        };
        let next = if digest(yours) == digest(stock) {
            copy.get(path).cloned()
        } else {
            Some(merged().ok_or_else(clash)?)
        };
        yours.remove(path);
        yours.extend(next.map(|blob| (path.clone(), blob)));
    }
    Ok(())
}
