//! Reads a path that the user has named, where no scan has found it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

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
    if instruction_files(workspace).contains(path) {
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
pub(super) fn instruction_files(workspace: &Workspace) -> BTreeSet<PathBuf> {
    let hosts = workspace.platforms.all().iter();
    let files =
        hosts.flat_map(|host| places::instruction_files(host).map(move |file| (host, file)));
    let paths = files.filter_map(|(host, file)| places::locate(workspace, host, file));
    paths.filter(|path| path.is_file()).collect()
}
