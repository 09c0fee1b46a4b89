//! The fresh project that each run gets.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::suite::Suite;
use crate::base::content::{Blob, Tree};
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::engine::Workspace;
use crate::model::item::{ItemId, Kind};
use crate::model::name::Name;
use crate::model::platform::Scope;
use crate::model::reference::SHARED_FILES;
use crate::ops::build;
use crate::state::installation::Installation;
use crate::sys::env::Env;
use crate::sys::temp_folder::TempFolder;
use crate::sys::{files, git};

/// The files of an install for one host, by their paths in a project.
pub(super) struct Installed {
    items: Vec<(ItemId, Tree)>,
    /// The real project's shared files, which its installed skills refer to.
    shared: Tree,
}

impl Installed {
    /// It is for the real project's hosts too, since an installed skill may name a path in their
    /// folders, and it follows that project's overrides.
    pub(super) fn render(env: &Env, suite: &Suite, host: &str) -> Result<Self> {
        let real = Workspace::read(env, &Installation::here(env)?)?;
        let root = &real.installation.root;
        let shared = read_files(root, &files::resolve_inside(root, &root.join(SHARED_FILES))?);
        let hosts = [&real.manifest.platforms[..], &[host.to_owned()]].concat();
        // The real project's host folders may be links, which a fresh one does not have.
        let empty = tempfile::tempdir()?;
        let fresh =
            Workspace { installation: Installation::at(empty.path(), Scope::Project)?, ..real };
        let renderer = fresh.renderer(&hosts)?;
        let mut items = Vec::new();
        for item in &suite.items {
            let copies =
                build::rendered_files(&renderer, item).map_err(|error| error.context(&item.id))?;
            let checked = copies.into_iter().map(|(path, blob)| Ok((RelPath::new(path)?, blob)));
            items.push((item.id.clone(), checked.collect::<Result<_>>()?));
        }
        Ok(Self { items, shared })
    }

    pub(super) fn files(&self, without: Option<&Name>) -> Tree {
        let is_left_out = |id: &ItemId| id.kind == Kind::Skill && Some(&id.name) == without;
        let kept = self.items.iter().filter(|(id, _)| !is_left_out(id));
        self.shared.clone().into_iter().chain(kept.flat_map(|(_, files)| files.clone())).collect()
    }
}

/// A git repository in a temporary folder. Dropping it deletes it.
pub(super) struct FreshProject {
    /// A real path.
    pub root: PathBuf,
    /// Beside the project, for files of our own.
    scratch: TempFolder,
    initial: Tree,
}

impl FreshProject {
    pub(super) fn create(initial: Tree) -> Result<Self> {
        let scratch = TempFolder::new("eval")?;
        let root = files::resolve(scratch.path())?.join("project");
        fs_err::create_dir(&root)?;
        // Hosts look for a project's skills up to the top of its repository.
        git::output(git::command(&root).args(["init", "--quiet", "--template="]))?;
        for (path, blob) in &initial {
            write(&path.under(&root), blob)?;
        }
        Ok(Self { root, scratch, initial })
    }

    pub(super) fn scratch_file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// The files that are new or changed, and with `None` those that are gone.
    pub(super) fn changes(&self) -> BTreeMap<RelPath, Option<Blob>> {
        let mut changes: BTreeMap<_, _> =
            self.initial.keys().map(|path| (path.clone(), None)).collect();
        for (path, blob) in read_files(&self.root, &self.root) {
            if self.initial.get(&path).is_some_and(|old| old.digest() == blob.digest()) {
                changes.remove(&path);
            } else {
                changes.insert(path, Some(blob));
            }
        }
        changes
    }
}

/// The readable files below `folder`, by their paths from `root`. No link is followed.
fn read_files(root: &Path, folder: &Path) -> Tree {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).filter_entry(|entry| entry.file_name() != ".git");
    let files = walk.build().flatten().filter(|it| it.file_type().is_some_and(|it| it.is_file()));
    let read = |file: ignore::DirEntry| {
        let path = RelPath::from_native(file.path().strip_prefix(root).ok()?).ok()?;
        Some((path, Blob::read(file.path()).ok()?))
    };
    files.filter_map(read).collect()
}

fn write(path: &Path, blob: &Blob) -> Result<()> {
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    let file = fs_err::File::create(path)?;
    #[cfg(unix)]
    if blob.version.executable {
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    }
    Ok(blob.write_to(file)?)
}
