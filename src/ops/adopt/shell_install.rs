//! Taking over from the shell-script `SkillFoundry` 5, whose stock skills give way to the bundled pack.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::adoption::Adoption;
use super::read::read_file;
use super::record;
use crate::base::content::Blob;
use crate::base::error::Result;
use crate::base::text::{self, count, short_list};
use crate::base::toml;
use crate::engine::sources::OWN_FOLDERS;
use crate::engine::{Refresh, Workspace};
use crate::manifest::source::BUNDLED;
use crate::manifest::{self, Manifest};
use crate::model::name::Name;
use crate::model::reference::SHARED_FILES;
use crate::plan::{Change, Role};
use crate::state::installation::STATE_FOLDER;
use crate::sys::{files, git};

/// Where it puts its skills, in a project and in its own checkout alike.
const FOLDERS: [&str; 6] = [
    ".agents/skills",
    ".claude/commands",
    ".copilot/custom-agents",
    ".cursor/rules",
    ".gemini/skills",
    ".grok/skills",
];
/// Each lies in the folder above.
const MARKERS: [&str; 3] = [".framework-version", ".framework-updated", ".framework-platform"];
const CONFIG: &str = ".skillfoundry/config.toml";
const BLOCK_START: &str = "# >>> SkillFoundry Framework";
const BLOCK_END: &str = "# <<< SkillFoundry Framework";
/// What belongs in git, besides the baselines and the project's own source.
const COMMITTED: [&str; 3] = [SHARED_FILES, ".skillfoundry/platforms", ".skillfoundry/templates"];

pub(super) fn is_present(workspace: &Workspace) -> bool {
    marked_folders(workspace).next().is_some()
}

fn marked_folders(workspace: &Workspace) -> impl Iterator<Item = &'static str> {
    let is_marked =
        |folder: &&str| workspace.installation.path(folder).with_file_name(MARKERS[0]).is_file();
    FOLDERS.into_iter().filter(is_marked)
}

pub(super) fn take_over(workspace: &Workspace, adoption: &mut Adoption) -> Result<()> {
    if !is_present(workspace) {
        return Ok(());
    }
    let installation = &workspace.installation;
    let stock = checkout(workspace).map(Stock::read);
    let mut folders = BTreeSet::new();
    let mut tally = Tally::default();
    for label in marked_folders(workspace) {
        let folder = installation.path(&installation.relabel(label)?);
        remove_stock(workspace, label, &folder, stock.as_ref(), adoption, &mut tally)?;
        // The markers stay until stock files can be recognised, so that `adopt` can be run again.
        if stock.is_some() {
            let above =
                installation.path(&installation.relabel(label.split('/').next().unwrap_or(label))?);
            for marker in MARKERS.map(|name| above.join(name)) {
                if let Some(blob) = read_file(&marker)? {
                    adoption.delete_file(marker, &blob);
                }
            }
        }
        folders.insert(folder);
    }
    adoption.notes.push(match stock {
        Some(_) => format!("the bundled pack replaces {} of the shell-script SkillFoundry; its instruction files, settings and `agents/` stay as they are", count(tally.removed, "stock skill")),
        None => format!("`{CONFIG}` names no checkout of the shell-script SkillFoundry, so no file can be shown to be stock; set `source` under `[framework]` there, and run `skillfoundry adopt` again"),
    });
    if !tally.kept.is_empty() {
        tally.kept.sort();
        let kept = short_list(&tally.kept, 8);
        adoption.notes.push(format!(
            "kept as yours: {kept}; `skillfoundry adopt PATH` brings one to every host"
        ));
    }
    adoption.record.replaced_shell_install |= tally.removed > 0;
    stop_ignoring_our_files(workspace, adoption)?;
    adoption.keep_serving(workspace, &folders)?;
    add_bundled_pack(adoption)
}

#[derive(Default)]
struct Tally {
    removed: usize,
    kept: Vec<String>,
}

/// Deletes the stock skills in one of its folders. A skill with one file of the user's stays whole.
fn remove_stock(
    workspace: &Workspace,
    label: &str,
    folder: &Path,
    stock: Option<&Stock>,
    adoption: &mut Adoption,
    tally: &mut Tally,
) -> Result<()> {
    let managed: HashSet<PathBuf> =
        workspace.lock.entries.keys().flat_map(|id| workspace.copies_of(id)).collect();
    let is_stock = |(path, blob): &(PathBuf, Blob)| {
        let file = format!("{label}/{}", files::shown(path, folder));
        stock.is_some_and(|stock| stock.has(&file, path, blob))
    };
    for entry in files::optional(fs_err::read_dir(folder))?.into_iter().flatten() {
        let skill = entry?.path();
        if managed.contains(&skill) {
            continue;
        }
        let Some(files) = files_in(&skill)?.filter(|files| files.iter().all(is_stock)) else {
            tally.kept.push(workspace.installation.label(&skill));
            continue;
        };
        tally.removed += 1;
        for (path, blob) in files {
            adoption.delete_file(path, &blob);
        }
    }
    Ok(())
}

fn add_bundled_pack(adoption: &mut Adoption) -> Result<()> {
    let text = adoption.request.manifest.take().unwrap_or_default();
    let bundled = Name::new(BUNDLED)?;
    let mut sources = Manifest::parse(&text)?.sources;
    sources.entry(bundled.clone()).or_default();
    adoption.request.manifest = Some(manifest::edit::set_sources(&text, &sources)?);
    adoption.request.refresh = Refresh::Additions(bundled);
    Ok(())
}

/// The user's checkout of that tool. One inside the project would make every file look stock.
fn checkout(workspace: &Workspace) -> Option<PathBuf> {
    let root = &workspace.installation.root;
    let text = files::read_text(&root.join(CONFIG)).ok()??;
    let config: serde_json::Value = toml::parse(&text, CONFIG).ok()?;
    let folder = files::resolve(&root.join(config["framework"]["source"].as_str()?)).ok()?;
    let has_skills = FOLDERS.iter().any(|skills| folder.join(skills).is_dir());
    (has_skills && !folder.starts_with(root)).then_some(folder)
}

struct Stock {
    checkout: PathBuf,
    /// Each path with each git object that it has ever been, since the checkout may have moved on.
    past: HashSet<(String, String)>,
}

impl Stock {
    fn read(checkout: PathBuf) -> Self {
        let mut log = git::command(&checkout);
        log.args(["log", "--format=", "--raw", "--no-abbrev", "--no-renames", "--relative", "--"]);
        let listing = git::output(log.args(FOLDERS)).unwrap_or_default();
        let version = |line: &str| {
            let (fields, path) = line.split_once('\t')?;
            Some((path.to_owned(), fields.split(' ').nth(3)?.to_owned()))
        };
        let past = String::from_utf8_lossy(&listing).lines().filter_map(version).collect();
        Self { checkout, past }
    }

    fn has(&self, file: &str, path: &Path, blob: &Blob) -> bool {
        let current = read_file(&self.checkout.join(file)).ok().flatten();
        let object = || {
            let mut git = git::command(&self.checkout);
            git.args(["-c", "core.autocrlf=input", "hash-object", "--path=x", "--"]).arg(path);
            let id = git::output(&mut git).ok()?;
            Some(String::from_utf8_lossy(&id).trim().to_owned())
        };
        current.is_some_and(|current| current.digest() == blob.digest())
            || (!self.past.is_empty()
                && object().is_some_and(|id| self.past.contains(&(file.to_owned(), id))))
    }
}

/// `None` if there is anything but folders and regular files.
fn files_in(unit: &Path) -> Result<Option<Vec<(PathBuf, Blob)>>> {
    if unit.is_symlink() || !unit.is_dir() {
        return Ok(read_file(unit)?.map(|blob| vec![(unit.to_owned(), blob)]));
    }
    let mut all = Vec::new();
    for entry in fs_err::read_dir(unit)? {
        let Some(files) = files_in(&entry?.path())? else { return Ok(None) };
        all.extend(files);
    }
    Ok(Some(all))
}

/// Its block ignores all of `.skillfoundry/`, where its private logs are. Those stay ignored.
fn stop_ignoring_our_files(workspace: &Workspace, adoption: &mut Adoption) -> Result<()> {
    let installation = &workspace.installation;
    let stored = installation.read_top_file(".gitignore")?;
    // What is there already may be its own, and private.
    let is_ours = |label: &&str| !installation.path(label).exists();
    let record = format!("{STATE_FOLDER}/{}", record::FILE_NAME);
    let labels = OWN_FOLDERS.into_iter().chain(COMMITTED).filter(is_ours);
    let labels = labels.chain([".skillfoundry/baseline", &record]);
    let exceptions = labels.map(|label| format!("!/{label}\n")).collect::<Vec<_>>().concat();
    let mut is_in_block = false;
    let rewrite = |line: &str| {
        let plain = text::without_bom(line).trim_end();
        is_in_block =
            plain.starts_with(BLOCK_START) || (is_in_block && !plain.starts_with(BLOCK_END));
        if is_in_block && plain.trim_end_matches('/') == ".skillfoundry" {
            format!("**/.skillfoundry/*\n{exceptions}").replace('\n', text::newline_of(line))
        } else {
            line.to_owned()
        }
    };
    let text: String = stored.text().split_inclusive('\n').map(rewrite).collect();
    let after = stored.text.as_ref().map(|_| Blob::new(text));
    let change = Change::of_file(stored.path.clone(), stored.version(), after, Role::Precious);
    adoption.request.changes.extend(change);
    Ok(())
}
