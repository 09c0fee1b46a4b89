//! Where hosts and generators keep hand-written items, as real paths.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::record;
use crate::base::error::{Error, Result};
use crate::engine::Workspace;
use crate::library::folders_any_host_reads;
use crate::model::item::Kind;
use crate::model::platform::{Platform, SettingsFile};

/// The source folders of the tools that generate hosts' files.
pub(super) const RULESYNC: &str = ".rulesync";
pub(super) const RULER: &str = ".ruler";

/// A path of a platform file. `None` if it is for the other scope, or leads out of the project.
pub(super) fn locate(workspace: &Workspace, host: &Platform, spelled: &str) -> Option<PathBuf> {
    let installation = &workspace.installation;
    if spelled.starts_with('~') != installation.scope.is_global() {
        return None;
    }
    Some(installation.path(&installation.locate(&workspace.env, host, spelled).ok()?))
}

/// The folder and the ending of a pattern, or else the one file that it names and no ending.
pub(super) fn split_pattern(pattern: &str) -> (&str, &str) {
    pattern.rsplit_once("/*").unwrap_or((pattern, ""))
}

/// The paths of a host's settings files in both scopes, each with its description. `more` are
/// further patterns, for files in the format of the first.
pub(super) fn settings_files<'a>(
    files: &'a [SettingsFile],
    more: &'a [String],
) -> impl Iterator<Item = (&'a str, &'a SettingsFile)> {
    let own = files.iter().flat_map(|file| {
        [&file.project, &file.user].into_iter().flatten().map(move |path| (path.as_str(), file))
    });
    own.chain(more.iter().filter_map(|path| Some((path.as_str(), files.first()?))))
}

pub(super) fn instruction_files(host: &Platform) -> impl Iterator<Item = &String> {
    host.instructions.iter().map(|it| &it.file).chain(&host.hand_written.instructions)
}

/// Whether a path is a host's own, as `.claude/commands` is, or looks meant for it.
pub(super) fn owns(workspace: &Workspace, host: &Platform, path: &Path) -> bool {
    let by_hand = &host.hand_written;
    let patterns =
        [&by_hand.commands, &by_hand.rules, &by_hand.mcp, &by_hand.hooks, &host.detect.paths];
    let patterns = patterns.into_iter().flatten().chain(instruction_files(host));
    let mut own = patterns
        .map(|pattern| split_pattern(pattern).0)
        .chain(host.written_paths(workspace.installation.scope))
        .chain(host.dead_files.keys().map(crate::model::slot::Slot::location));
    own.any(|own| locate(workspace, host, own).is_some_and(|own| path.starts_with(own)))
}

/// Whether an item at `path` is there for some host to load, whether or not one does.
pub(super) fn is_for_hosts(workspace: &Workspace, path: &Path) -> bool {
    let is_in_folder =
        |kind| path.parent().is_some_and(|it| folders_any_host_reads(workspace, kind).contains(it));
    is_in_generator(workspace, path)
        || workspace.platforms.all().iter().any(|host| owns(workspace, host, path))
        || Kind::ALL.into_iter().any(is_in_folder)
}

pub(super) fn is_in_generator(workspace: &Workspace, path: &Path) -> bool {
    [RULESYNC, RULER].iter().any(|folder| path.starts_with(workspace.installation.path(folder)))
}

/// The path that the record names. A clone may have brought the record, so it is checked.
pub(super) fn recorded_path(workspace: &Workspace, label: &str) -> Result<PathBuf> {
    let path = record::path(workspace, label)?;
    if !is_for_hosts(workspace, &path) {
        let message = format!("`{label}` in `{}` is not in a host's folder", record::FILE_NAME);
        return Err(Error::new(message).hint("restore that file from git, or delete it"));
    }
    Ok(path)
}

/// The keys that a host needs in a file of hooks, beside the hooks.
pub(super) fn start_of_hooks(host: Option<&Platform>) -> Map<String, Value> {
    host.and_then(|host| host.hooks.first()).map(|file| file.start.clone()).unwrap_or_default()
}
