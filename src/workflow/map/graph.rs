//! The files of a project, joined by their imports.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::path::PathBuf;

use rayon::prelude::*;

use super::outlines::{Outlines, Unread};
use super::resolve::{Links, Resolver};
use crate::base::error::Result;
use crate::syntax::Outline;
use crate::workflow::change::repo::Repo;
use crate::workflow::change::role;
use crate::workflow::change::snapshot::Snapshot;
use crate::workflow::project::Project;

/// Files are named by their index in `files`.
pub(crate) struct CodeMap {
    pub root: PathBuf,
    /// Sorted by path.
    pub files: Vec<File>,
    pub unread: Vec<Unread>,
}

pub(crate) struct File {
    pub path: String,
    pub outline: Outline,
    pub links: Links,
    /// The files that import it, or that use it from within its package.
    pub dependents: Vec<usize>,
}

impl File {
    pub(crate) fn is_test(&self) -> bool {
        role::is_test(&self.path)
    }

    /// The names that it uses and does not define itself, as each module defines its own `logger`.
    /// In Go a name from another package is always qualified, so the two do not clash.
    pub(crate) fn foreign_names(&self) -> impl Iterator<Item = &str> {
        let mut own = HashSet::new();
        if role::extension(&self.path) != "go" {
            let top_level = self.outline.symbols.iter().filter(|symbol| symbol.owner.is_none());
            own.extend(top_level.map(|symbol| symbol.name.as_str()));
        }
        self.outline.names().filter(move |name| !own.contains(name))
    }
}

impl CodeMap {
    /// The map of the work tree.
    pub(crate) fn read(project: &Project) -> Result<Self> {
        let content = match Repo::without_tooling(project)? {
            Some(repo) => Snapshot::from_work_tree(&repo)?,
            None => Snapshot::from_folder(&project.root)?,
        };
        Self::new(project, &content, &[])
    }

    /// `deleted` files are on the map without content, so that what still imports them is found.
    pub(crate) fn new(project: &Project, content: &Snapshot, deleted: &[&str]) -> Result<Self> {
        let Outlines { files: mut outlines, unread } = Outlines::read(project, content)?;
        outlines.extend(deleted.iter().map(|path| ((*path).to_owned(), Outline::default())));
        outlines.sort_by(|a, b| a.0.cmp(&b.0));
        let resolver = Resolver::new(&project.root, content, &outlines);
        let links: Vec<Links> =
            (0..outlines.len()).into_par_iter().map(|at| resolver.links(at)).collect();
        let mut dependents = vec![Vec::new(); outlines.len()];
        for (file, links) in links.iter().enumerate() {
            for used in links.imports.union(&links.neighbours) {
                dependents[*used].push(file);
            }
        }
        let parts = outlines.into_iter().zip(links).zip(dependents);
        let files = parts.map(|(((path, outline), links), dependents)| File {
            path,
            outline,
            links,
            dependents,
        });
        Ok(Self { root: project.root.clone(), files: files.collect(), unread })
    }

    pub(crate) fn find(&self, path: &str) -> Option<usize> {
        self.files.binary_search_by_key(&path, |file| &file.path).ok()
    }

    pub(crate) fn paths(&self, files: impl IntoIterator<Item = usize>) -> Vec<String> {
        files.into_iter().map(|at| self.files[at].path.clone()).collect()
    }

    /// What a file imports from the project. Go imports a package, which is shown as its folder.
    pub(crate) fn imports(&self, file: usize) -> Vec<String> {
        let links = &self.files[file].links;
        let shown = |at: &usize| {
            let path = &self.files[*at].path;
            if role::extension(path) == "go" {
                format!("{}/", role::folder(path).unwrap_or("."))
            } else {
                path.clone()
            }
        };
        links.imports.iter().map(shown).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The files whose definitions a file can name: those that it imports, and what they pass on.
    pub(crate) fn visible_from(&self, file: usize) -> BTreeSet<usize> {
        let links = &self.files[file].links;
        let mut visible: BTreeSet<usize> =
            links.imports.union(&links.neighbours).copied().collect();
        let mut pending: Vec<usize> = visible.iter().copied().collect();
        while let Some(next) = pending.pop() {
            let passed_on = &self.files[next].links.reexports;
            pending.extend(passed_on.iter().filter(|other| visible.insert(**other)));
        }
        visible.remove(&file);
        visible
    }

    /// For each file and each of its top-level symbols, the number of other files that use it.
    pub(crate) fn use_counts(&self) -> Vec<Vec<usize>> {
        let mut definitions: HashMap<&str, Vec<(usize, usize)>> = HashMap::new();
        for (at, file) in self.files.iter().enumerate() {
            for (nth, symbol) in file.outline.symbols.iter().enumerate() {
                if symbol.public && symbol.owner.is_none() {
                    definitions.entry(&symbol.name).or_default().push((at, nth));
                }
            }
        }
        let used_by = |at: usize| {
            let visible = self.visible_from(at);
            let named = self.files[at].foreign_names().filter_map(|name| definitions.get(name));
            named.flatten().filter(|(file, _)| visible.contains(file)).copied().collect::<Vec<_>>()
        };
        let uses: Vec<(usize, usize)> =
            (0..self.files.len()).into_par_iter().flat_map_iter(used_by).collect();
        let mut counts: Vec<_> =
            self.files.iter().map(|file| vec![0; file.outline.symbols.len()]).collect();
        for (file, symbol) in uses {
            counts[file][symbol] += 1;
        }
        counts
    }

    /// Each file that depends on one of `start`, with the number of imports between, nearest first.
    pub(crate) fn reaching(&self, start: &[usize]) -> Vec<(usize, usize)> {
        let mut seen: BTreeSet<usize> = start.iter().copied().collect();
        let mut queue: VecDeque<(usize, usize)> = start.iter().map(|file| (*file, 0)).collect();
        let mut found = Vec::new();
        while let Some((file, distance)) = queue.pop_front() {
            for &dependent in self.files[file].dependents.iter().filter(|it| seen.insert(**it)) {
                found.push((dependent, distance + 1));
                queue.push_back((dependent, distance + 1));
            }
        }
        found
    }
}
