//! A temporary copy of the project with other content than the work tree has: what is staged, or
//! the tests without the code.
//!
//! Installed dependencies are linked, not copied. Whatever in them leads back to the work tree is
//! turned to the copy, or the commands would test the wrong code.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::repo::Repo;
use super::snapshot::{Entry, Mode, Snapshot};
use super::{Change, role};
use crate::base::error::{Error, Result};
use crate::sys::background::Background;
use crate::sys::env::Env;
use crate::sys::file_lock::FileLock;
use crate::sys::temp_folder::TempFolder;
use crate::sys::{files, git};

/// Ignored folders and files that commands need. Build output is not shared: a build of the copy
/// would leave it looking up to date for the work tree.
const SHARED: [&str; 7] =
    ["node_modules", ".venv", "venv", "vendor", ".bundle", ".env", ".env.test"];

/// Stands in for a Python module that the copy must lack. With `--doctest-modules` pytest imports
/// every file, and one error there would keep all tests from running.
const ABSENT_MODULE: &str = r"import traceback
if not any(it.filename.replace('\\', '/').endswith('_pytest/doctest.py') for it in traceback.extract_stack()):
    raise ImportError('this module is not in the copy')
";

pub(crate) struct Scratch {
    _folder: TempFolder,
    /// Held while the copy uses the build folder that all copies share.
    _build_lock: Option<FileLock>,
    /// The project within the copy.
    pub root: PathBuf,
    /// What commands need in their environment to use the copy, and to leave the work tree alone.
    pub vars: Vec<(&'static str, OsString)>,
}

/// The first half of a copy: the staged files, in a temporary folder.
pub(crate) struct Staged {
    folder: TempFolder,
    top: PathBuf,
    /// Those of the project.
    files: Snapshot,
}

impl Staged {
    fn write(repo: Option<&Repo>) -> Result<Self> {
        let folder = TempFolder::new("copy")?;
        let top = files::resolve(folder.path())?;
        let mut files = Snapshot::default();
        if let Some(repo) = repo {
            let args = ["checkout-index", "--all", &format!("--prefix={}/", top.display())];
            git::output(repo.git().arg("-C").arg(&repo.top).args(args))?;
            files = Snapshot::from_index(repo)?;
        }
        Ok(Self { folder, top, files })
    }

    /// Starts on a copy that will be needed later. Not for Cargo, which would take a build that
    /// is made meanwhile for that copy's.
    pub(crate) fn start(change: &Change) -> Option<Background<Result<Self>>> {
        if change.root.join("Cargo.toml").is_file() {
            return None;
        }
        let repo = change.repo.clone();
        Some(Background::start(move || Self::write(repo.as_ref())))
    }
}

impl Scratch {
    /// A copy in which the project's files are `wanted`. In a repository, the files outside the
    /// project are as they are staged.
    pub(crate) fn new(change: &Change, wanted: &Snapshot, env: &Env) -> Result<Self> {
        Self::finish(None, change, wanted, &change.on_disk()?, env)
    }

    /// The same, for a caller that knows the files on disk, and may have started on the copy.
    pub(crate) fn finish(
        started: Option<Background<Result<Staged>>>,
        change: &Change,
        wanted: &Snapshot,
        on_disk: &Snapshot,
        env: &Env,
    ) -> Result<Self> {
        // Before any file is written, since Cargo takes a build that is newer for up to date.
        let shared_build = shared_build_folder(&change.root, env);
        let lock = |folder: &PathBuf| FileLock::acquire(&folder.join("copy.lock"), || ());
        let build_lock = shared_build.as_ref().map(lock).transpose()?;

        let Staged { folder, top, files: written } =
            started.map_or_else(|| Staged::write(change.repo.as_ref()), Background::wait)?;
        let mut root = top.clone();
        if let Some(repo) = &change.repo {
            root.extend(Path::new(&repo.prefix).components());
        }
        fs_err::create_dir_all(&root)?;
        let mut scratch = Self { _folder: folder, _build_lock: build_lock, root, vars: Vec::new() };
        scratch.update(change, &written, wanted, on_disk)?;

        let original_top = change.repo.as_ref().map_or(&change.root, |repo| &repo.top);
        Links { from: original_top, to: &top }.share_dependencies()?;
        let build = shared_build.unwrap_or_else(|| scratch.root.join("target"));
        scratch.vars = vec![
            ("CARGO_TARGET_DIR", build.into()),
            // These would reinstall the project from the copy into the linked dependencies.
            ("UV_NO_SYNC", "1".into()),
            ("pnpm_config_verify_deps_before_run", "false".into()),
        ];
        scratch.shadow_python_install(&change.root, on_disk, wanted, env)?;
        Ok(scratch)
    }

    /// Replaces one file's text.
    pub(crate) fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        files::write_atomically(&self.path(path)?, bytes)
    }

    /// The folder is resolved and the name is not, so that no link leads a write out of the copy.
    fn path(&self, path: &str) -> Result<PathBuf> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        Ok(files::resolve_inside(&self.root, &self.root.join(folder))?.join(name))
    }

    /// Turns the `written` files into the `wanted` ones, taking each from the disk or from git.
    fn update(
        &self,
        change: &Change,
        written: &Snapshot,
        wanted: &Snapshot,
        on_disk: &Snapshot,
    ) -> Result<()> {
        let paths = written.differences(wanted);
        for path in paths.iter().filter(|path| written.0.contains_key(**path)) {
            // A submodule is an empty folder, and a sparse checkout lacks some files.
            let _ = std::fs::remove_file(self.path(path)?);
        }
        let mut from_git: Vec<(&str, &Entry)> = Vec::new();
        for path in paths {
            let Some(entry) = wanted.0.get(path).filter(|it| it.mode != Mode::Repository) else {
                continue;
            };
            let original = change.root.join(path);
            if on_disk.0.get(path) != Some(entry) {
                from_git.push((path, entry));
            } else if entry.mode != Mode::Link {
                // A command may have deleted it since.
                files::optional(fs_err::copy(original, self.make_room(path)?))?;
            } else if let Some(target) = files::optional(fs_err::read_link(original))? {
                self.put(path, entry.mode, target.as_os_str().as_encoded_bytes())?;
            }
        }
        if let Some(repo) = &change.repo {
            let ids: Vec<&str> = from_git.iter().map(|(_, entry)| &*entry.id).collect();
            for (index, bytes) in repo.objects(&ids, |bytes| bytes)? {
                self.put(from_git[index].0, from_git[index].1.mode, &bytes)?;
            }
        }
        for (path, _) in wanted.0.iter().filter(|(_, entry)| entry.mode == Mode::Repository) {
            link(&change.root.join(path), &self.make_room(path)?)?;
        }
        Ok(())
    }

    /// The place for a file, with its folder made, and without a folder that had its name.
    fn make_room(&self, path: &str) -> Result<PathBuf> {
        let target = self.path(path)?;
        fs_err::create_dir_all(target.parent().unwrap_or(&self.root))?;
        if target.is_dir() {
            fs_err::remove_dir_all(&target)?;
        }
        Ok(target)
    }

    fn put(&self, path: &str, mode: Mode, bytes: &[u8]) -> Result<()> {
        let target = self.make_room(path)?;
        if mode == Mode::Link && cfg!(unix) {
            return Ok(link(Path::new(&*String::from_utf8_lossy(bytes)), &target)?);
        }
        fs_err::write(&target, bytes)?;
        #[cfg(unix)]
        if mode == Mode::Executable {
            fs_err::set_permissions(&target, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
        Ok(())
    }

    /// An editable install (`pip install -e`) imports from the work tree. So the copy comes first
    /// on Python's path, and a top-level module that it must lack is made to fail.
    fn shadow_python_install(
        &mut self,
        original: &Path,
        on_disk: &Snapshot,
        wanted: &Snapshot,
        env: &Env,
    ) -> Result<()> {
        let mut roots = BTreeSet::new();
        for path in on_disk.0.keys() {
            let name = role::file_name(path);
            if matches!(name, "pyproject.toml" | "setup.py") {
                let folder = &path[..path.len() - name.len()];
                roots.extend([format!("{folder}src/"), folder.to_owned()]);
            }
        }
        if roots.is_empty() && env.var("PYTHONPATH").is_none() {
            return Ok(());
        }
        for path in on_disk.0.keys().filter(|path| !wanted.0.contains_key(*path)) {
            let module = path.strip_suffix("/__init__.py").or(path.strip_suffix(".py"));
            let folder =
                module.map(|module| &module[..module.len() - role::file_name(module).len()]);
            // setuptools' editable finder also looks in the work tree for a package's modules.
            let is_importable = folder.is_some_and(|folder| {
                roots.contains(folder) || wanted.0.contains_key(&format!("{folder}__init__.py"))
            });
            if is_importable && !role::is_test(path) {
                self.write(path, ABSENT_MODULE.as_bytes())?;
            }
        }
        let inherited = env.var("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
        let inherited = inherited.map(|folder| match folder.strip_prefix(original) {
            Ok(inside) if self.root.join(inside).exists() => self.root.join(inside),
            _ => folder,
        });
        let folders = roots.iter().rev().map(|root| self.root.join(root)).chain(inherited);
        let joined =
            std::env::join_paths(folders).map_err(|error| Error::new(error.to_string()))?;
        self.vars.push(("PYTHONPATH", joined));
        Ok(())
    }
}

/// A folder inside Cargo's own, so that copies compile the dependencies once, and `cargo clean`
/// removes it.
fn shared_build_folder(root: &Path, env: &Env) -> Option<PathBuf> {
    let target = root.join(env.var("CARGO_TARGET_DIR").unwrap_or("target"));
    let is_cargos = root.join("Cargo.toml").is_file() && target.join("CACHEDIR.TAG").is_file();
    is_cargos.then(|| target.join("skillfoundry"))
}

/// Links from the copy at `to` into the work tree at `from`.
struct Links<'a> {
    from: &'a Path,
    to: &'a Path,
}

impl Links<'_> {
    fn share_dependencies(&self) -> Result<()> {
        let mut walk = ignore::WalkBuilder::new(self.to);
        walk.standard_filters(false)
            .filter_entry(|it| it.file_type().is_some_and(|kind| kind.is_dir()));
        let folders: Vec<PathBuf> =
            walk.build().flatten().map(ignore::DirEntry::into_path).collect();
        for folder in folders {
            let original = self.from.join(folder.strip_prefix(self.to).unwrap_or(&folder));
            for name in SHARED {
                let shared = original.join(name);
                if !shared.exists() || folder.join(name).symlink_metadata().is_ok() {
                    continue;
                }
                if name == "node_modules" {
                    self.mirror_packages(&shared, &folder.join(name))?;
                } else {
                    link(&shared, &folder.join(name))?;
                }
            }
        }
        Ok(())
    }

    /// Links each package on its own, since a workspace's own packages are links to the work tree.
    fn mirror_packages(&self, packages: &Path, mirror: &Path) -> Result<()> {
        fs_err::create_dir(mirror)?;
        for entry in fs_err::read_dir(packages)? {
            let entry = entry?;
            let name = entry.file_name();
            let name = name.to_string_lossy();
            let at = mirror.join(&*name);
            // Tools write to these, and pnpm refuses a link in place of its own.
            if [".cache", ".vite", ".pnpm-task"].iter().any(|state| name.starts_with(state)) {
                continue;
            }
            if (name.starts_with('@') || name == ".bin") && entry.file_type()?.is_dir() {
                self.mirror_packages(&entry.path(), &at)?;
                continue;
            }
            let real = files::resolve(&entry.path())?;
            match real.strip_prefix(self.from) {
                Ok(own) if !own.iter().any(|part| part == "node_modules") => {
                    if self.to.join(own).exists() {
                        link(&self.to.join(own), &at)?;
                    }
                }
                // A launcher script finds its package from its own place.
                _ if entry.file_type()?.is_file() => fs_err::copy(&real, &at).map(drop)?,
                _ => link(&real, &at)?,
            }
        }
        Ok(())
    }
}

#[cfg(unix)]
fn link(target: &Path, at: &Path) -> std::io::Result<()> {
    fs_err::os::unix::fs::symlink(target, at)
}

/// A junction, because a symbolic link needs a privilege.
#[cfg(windows)]
fn link(target: &Path, at: &Path) -> std::io::Result<()> {
    if target.is_dir() { junction::create(target, at) } else { fs_err::copy(target, at).map(drop) }
}
