//! Taking over what is already on disk: another tool's install, or a hand-written item.
//!
//! The old files are deleted and the new ones written in one plan, which `undo` takes back.

mod by_hand;
mod folder_hash;
mod shell_install;
mod skills_lock;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::base::text::short_list;
use crate::engine::{Request, Sources, Workspace};
use crate::model::item::{Kind, SKILL_FILE};
use crate::model::platform::Platform;
use crate::ops::init;
use crate::plan::{Change, NodeId, Role};
use crate::state::actual::{self, Content, Unread};
use crate::state::git_view::GitView;
use crate::sys::files;
pub(crate) use by_hand::request as of_path;

#[derive(Default)]
pub(crate) struct Adoption {
    pub request: Request,
    pub notes: Vec<String>,
    /// What was left as it is.
    pub failures: Vec<Error>,
}

pub(crate) fn has_other_install(workspace: &Workspace) -> bool {
    workspace.site.path(skills_lock::FILE).is_file() || shell_install::is_present(workspace)
}

pub(crate) fn of_other_tools(workspace: &Workspace, sources: &Sources) -> Result<Adoption> {
    if !has_other_install(workspace) {
        let found = crate::library::hand_written(workspace);
        let hint = if found.is_empty() {
            "`skillfoundry adopt PATH` takes a hand-written skill or agent".to_owned()
        } else {
            format!("name a hand-written item to adopt: {}", short_list(&found, 5))
        };
        return Err(Error::new("no other tool's install is here").hint(hint));
    }
    let mut adoption = Adoption::default();
    shell_install::take_over(workspace, &mut adoption)?;
    skills_lock::take_over(workspace, sources, &mut adoption)?;
    Ok(adoption)
}

impl Adoption {
    fn delete(&mut self, path: PathBuf, before: NodeId) {
        self.request.changes.push(Change::new(path, Some(before), None, Role::Precious));
    }

    fn delete_files(&mut self, folder: &Path, files: &Tree) {
        files
            .iter()
            .for_each(|(file, blob)| self.delete(file.under(folder), NodeId::File(blob.version)));
    }

    fn delete_link(&mut self, path: PathBuf) -> Result<()> {
        let link = fs_err::read_link(&path)?;
        self.delete(path, NodeId::Link { link });
        Ok(())
    }

    /// Makes the manifest cover the hosts that these folders were written for.
    fn keep_serving(&mut self, workspace: &Workspace, folders: &BTreeSet<PathBuf>) -> Result<()> {
        let (site, all) = (&workspace.site, workspace.platforms.all());
        let text = self.request.manifest.take().or_else(|| workspace.manifest_file.text.clone());
        let chosen = crate::manifest::Manifest::parse(text.as_deref().unwrap_or(""))?.platforms;
        let mut hosts = workspace.platforms.choose(&chosen)?;
        let detected = init::default_platforms(workspace);
        for folder in folders {
            let owns = |host: &&Platform| {
                let own = Kind::ALL.into_iter().filter_map(|kind| host.folder(kind, site.scope));
                let mut own = own.chain(host.detect.paths.iter().map(String::as_str));
                let dead =
                    host.dead_files.keys().any(|place| site.path(place.location()) == *folder);
                dead || own.any(|path| folder.starts_with(site.path(path)))
            };
            let owners: Vec<&Platform> = all.iter().filter(owns).collect();
            let among =
                |hosts: &[&Platform], host: &Platform| hosts.iter().any(|it| it.id == host.id);
            if !owners.iter().any(|owner| among(&hosts, owner)) {
                let is_sure = owners.iter().any(|owner| among(&detected, owner));
                hosts
                    .extend(owners.into_iter().filter(|owner| !is_sure || among(&detected, owner)));
            }
        }
        let platforms = hosts.iter().map(|host| host.id.clone()).collect();
        self.request.manifest = Some(init::with_platforms(workspace, text, platforms)?);
        Ok(())
    }
}

/// A skill's files, without the user's git-ignored ones, which stay where they are.
fn read_skill(workspace: &Workspace, folder: &Path, stock: &Tree) -> Result<Tree> {
    let (site, main) = (&workspace.site, RelPath::fixed(SKILL_FILE));
    let expected = stock.keys().chain([&main]).collect();
    let shown = site.label(folder);
    let copy = actual::read_folder(folder.to_owned(), &expected, &GitView::new(site))?;
    if let Some(link) = copy.unread(Unread::Link).next() {
        return Err(Error::new(format!("`{shown}/{link}` is a link"))
            .hint("replace it with the file that it leads to"));
    }
    match copy.content {
        Content::Folder(found) if found.files.contains_key(&main) => Ok(found.files),
        _ => Err(Error::new(format!("`{shown}` has no `{SKILL_FILE}`"))),
    }
}

/// A regular file's content, if that is what lies at the path.
fn read_file(path: &Path) -> Result<Option<Blob>> {
    let metadata = files::optional(fs_err::symlink_metadata(path))?;
    metadata.filter(std::fs::Metadata::is_file).map(|_| Blob::read(path)).transpose()
}
