//! `map impact`: what depends on a change, and which tests reach it.

use serde::Serialize;

use super::graph::CodeMap;
use super::outlines::Unread;
use crate::base::error::Result;
use crate::syntax::Language;
use crate::workflow::change::repo::Repo;
use crate::workflow::change::{Change, Scope};
use crate::workflow::project::Project;

/// Each list has the nearest files first.
#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct Impact {
    pub changed: Vec<String>,
    /// The files that import a changed one, without tests.
    pub importers: Vec<String>,
    /// The files that import those, at any distance.
    pub indirect: Vec<String>,
    /// The files with tests that are changed or that reach a changed file.
    pub tests: Vec<String>,
    /// The changed files that are not on the map, whose reach is unknown.
    pub unmapped: Vec<String>,
    pub unread: Vec<Unread>,
}

pub(crate) fn impact(project: &Project, scope: &Scope) -> Result<Impact> {
    let change = Change::read(project, Repo::without_tooling(project)?, scope)?;
    let code = || change.files.iter().filter(|file| file.is_code);
    let deleted =
        code().filter(|file| file.new.is_none() && Language::from_path(&file.path).is_some());
    let deleted: Vec<&str> = deleted.map(|file| file.path.as_str()).collect();
    let map = CodeMap::new(project, &change.content, &deleted)?;

    let mut impact = Impact::default();
    let mut changed = Vec::new();
    for file in code() {
        match map.find(&file.path) {
            Some(at) => changed.push(at),
            None => impact.unmapped.push(file.path.clone()),
        }
    }
    for (at, distance) in changed.iter().map(|at| (*at, 0)).chain(map.reaching(&changed)) {
        let file = &map.files[at];
        if (file.is_test() || file.outline.has_inline_tests) && !deleted.contains(&&*file.path) {
            impact.tests.push(file.path.clone());
        }
        match distance {
            0 => impact.changed.push(file.path.clone()),
            _ if file.is_test() => {}
            1 => impact.importers.push(file.path.clone()),
            _ => impact.indirect.push(file.path.clone()),
        }
    }
    impact.unread = map.unread;
    Ok(impact)
}
