//! Finding the files that an import names. An import from outside the project names none.

mod index;
mod packages;
mod python;
mod rust;
mod script;

use std::collections::BTreeSet;
use std::path::Path;

use crate::syntax::{ImportKind, Language, Outline};
use crate::workflow::change::role;
use crate::workflow::change::snapshot::Snapshot;
use index::Index;

/// The files that one file depends on, each by its index.
#[derive(Debug, Default)]
pub(crate) struct Links {
    pub imports: BTreeSet<usize>,
    /// The imports whose names it passes on.
    pub reexports: BTreeSet<usize>,
    /// The files of its own package that it uses, which Go and Java need no import for.
    pub neighbours: BTreeSet<usize>,
}

pub(crate) struct Resolver<'a> {
    index: Index<'a>,
    python: python::Roots,
    script: script::Projects,
    rust: rust::Crates,
    go: packages::GoModules,
    java: packages::JavaPackages<'a>,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(
        root: &'a Path,
        content: &'a Snapshot,
        files: &'a [(String, Outline)],
    ) -> Self {
        let index = Index::new(root, content, files);
        Self {
            python: python::Roots::new(&index),
            script: script::Projects::new(&index),
            rust: rust::Crates::new(&index),
            go: packages::GoModules::new(&index),
            java: packages::JavaPackages::new(&index),
            index,
        }
    }

    pub(crate) fn links(&self, file: usize) -> Links {
        let index = &self.index;
        let (path, outline) = &index.files[file];
        let mut links = Links::default();
        let Some(language) = Language::from_path(path) else { return links };
        for import in outline.imports.iter().filter(|import| import.kind != ImportKind::Module) {
            let targets = match language {
                Language::Python => Vec::from_iter(self.python.resolve(index, path, &import.path)),
                Language::TypeScript | Language::Tsx => {
                    Vec::from_iter(self.script.resolve(index, path, &import.path))
                }
                Language::Rust => Vec::from_iter(self.rust.resolve(index, file, &import.path)),
                Language::Go => self.go.resolve(index, &import.path),
                Language::Java => self.java.resolve(index, outline, &import.path),
            };
            if import.kind == ImportKind::Reexport || role::file_name(path) == "__init__.py" {
                links.reexports.extend(&targets);
            }
            links.imports.extend(targets);
        }
        links.neighbours.extend(match language {
            Language::Go => packages::go_neighbours(index, path),
            Language::Java => self.java.neighbours(index, path, outline),
            Language::Rust => self.rust.tested_by(index, file),
            _ => Vec::new(),
        });
        links.imports.remove(&file);
        links.neighbours.remove(&file);
        links
    }
}
