//! The hosts' folders within a project's subfolders, such as `packages/x/.cursor/rules`.
//!
//! A host applies these to that subfolder only, and our items are the whole project's. Cursor does
//! not say where such a rule's globs start, or what `alwaysApply` means there, so none is adopted.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use crate::base::error::{Error, Result};
use crate::base::text::short_list;
use crate::engine::Workspace;
use crate::manifest;
use crate::model::item::Kind;
use crate::model::platform::Scope;
use crate::ops::adopt::{places, record};
use crate::sys::git;

/// Names the subfolders' items, if there are any.
pub(super) fn note(workspace: &Workspace) -> Option<String> {
    let labels: Vec<String> =
        find(workspace).iter().map(|path| record::label(workspace, path)).collect();
    if labels.is_empty() {
        return None;
    }
    Some(format!(
        "left alone, as a host applies it only to its subfolder: {}; it goes on working there",
        short_list(&labels, 10)
    ))
}

/// Fails for a subfolder's rule, since its copy would apply to the whole project.
pub(super) fn refuse_rule(workspace: &Workspace, path: &Path) -> Result<()> {
    if !path.starts_with(&workspace.installation.root) {
        return Ok(());
    }
    let label = record::label(workspace, path);
    let patterns = workspace.platforms.all().iter().flat_map(|host| &host.hand_written.rules);
    for place in patterns.map(|pattern| places::split_pattern(pattern).0) {
        if let Some((folder, _)) = format!("{label}/").split_once(&format!("/{place}/")) {
            return Err(Error::new(format!("`{label}` applies only to `{folder}`")).hint(format!(
                "move the rule to the project's `{place}`, scope it to `{folder}/**`, and adopt it there"
            )));
        }
    }
    Ok(())
}

fn find(workspace: &Workspace) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    if workspace.installation.scope.is_global() {
        return found;
    }
    let mut spelled = BTreeSet::new();
    for host in workspace.platforms.all() {
        let patterns = host.hand_written.rules.iter().chain(&host.hand_written.commands);
        spelled.extend(patterns.map(|pattern| places::split_pattern(pattern).0));
        spelled.extend(Kind::ALL.into_iter().filter_map(|kind| host.folder(kind, Scope::Project)));
    }
    let mut walk = WalkBuilder::new(&workspace.installation.root);
    walk.hidden(false).require_git(false).filter_entry(is_searched);
    for entry in walk.build().flatten().filter(|entry| entry.depth() > 1) {
        let places = spelled.iter().filter(|it| Path::new(it).starts_with(entry.file_name()));
        let paths = places.map(|place| entry.path().with_file_name(place));
        found.extend(paths.filter(|path| path.exists()));
    }
    found
}

/// The walk enters no hidden folder, no dependency, and no project of its own.
fn is_searched(entry: &DirEntry) -> bool {
    let path = entry.path();
    let parent = path.parent().and_then(Path::file_name).unwrap_or_default();
    if entry.depth() > 1 && parent.to_string_lossy().starts_with('.') {
        return false;
    }
    let is_folder = entry.file_type().is_some_and(|it| it.is_dir());
    let is_foreign = || {
        path.ends_with("node_modules") || path.join(manifest::FILE).exists() || git::is_top(path)
    };
    !(is_folder && is_foreign())
}
