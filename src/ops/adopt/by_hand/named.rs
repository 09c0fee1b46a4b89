//! Reads a path that the user has named, where no scan has found it.

use std::path::Path;

use super::agents;
use super::files::{self, TextFile};
use super::found::Found;
use crate::base::error::{Error, Result};
use crate::engine::Workspace;
use crate::model::item::Kind;
use crate::ops::adopt::places;
use crate::source::discover::{Shape, identify_file};

pub(super) fn read<'h>(workspace: &'h Workspace, path: &Path) -> Result<Found<'h>> {
    if path.is_dir() {
        return files::skill(workspace, path);
    }
    let file = TextFile::read(workspace, path)?;
    if instruction_files(workspace).iter().any(|it| it == path) {
        return files::instructions(&file);
    }
    match identify_file(&file.label) {
        Some((Kind::Rule, _, stem)) => files::rule(&file, &stem, None),
        Some((_, Shape::Command, stem)) => files::command(&file, &stem),
        Some((Kind::Agent, ..)) => agents::read(&workspace.platforms, &file, None),
        _ => Err(Error::new(format!("`{}` holds no hand-written item", file.label)).hint(
            "name a skill, a command, an agent, a rule, or a host's file of servers or hooks",
        )),
    }
}

/// The real paths of `AGENTS.md` and its like, each once.
pub(super) fn instruction_files(workspace: &Workspace) -> Vec<std::path::PathBuf> {
    let mut paths = Vec::new();
    for host in workspace.platforms.all() {
        paths.extend(
            places::instruction_files(host)
                .filter_map(|file| places::locate(workspace, host, file)),
        );
    }
    paths.sort();
    paths.dedup();
    paths.retain(|path| path.is_file());
    paths
}
