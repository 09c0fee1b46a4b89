//! The imports of Go and Java, whose packages are folders.

use std::collections::{HashMap, HashSet};

use super::index::{Index, folder, join};
use crate::syntax::Outline;
use crate::workflow::change::role;

/// Each module's path and folder, the longest path first.
pub(crate) struct GoModules(Vec<(String, String)>);

impl GoModules {
    pub(crate) fn new(index: &Index) -> Self {
        let module = |folder: &str| {
            let text = index.read(&join(folder, "go.mod"));
            let line = text.lines().find_map(|line| line.trim().strip_prefix("module"))?;
            Some((line.split_whitespace().next()?.trim_matches('"').to_owned(), folder.to_owned()))
        };
        let mut modules: Vec<_> = index.folders_with("go.mod").filter_map(module).collect();
        modules.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
        Self(modules)
    }

    pub(crate) fn resolve(&self, index: &Index, import: &str) -> Vec<usize> {
        match self.0.iter().find(|(module, _)| role::is_within(import, module)) {
            Some((module, folder)) => go_package(index, &join(folder, &import[module.len()..])),
            None => Vec::new(),
        }
    }
}

/// A package is compiled as a whole, so each of its files depends on all the others.
pub(crate) fn go_neighbours(index: &Index, path: &str) -> Vec<usize> {
    go_package(index, folder(path))
}

fn go_package(index: &Index, folder: &str) -> Vec<usize> {
    let is_part = |path: &str| role::extension(path) == "go" && !path.ends_with("_test.go");
    index.in_folder(folder).filter(|file| is_part(index.path(*file))).collect()
}

/// The Java files by their class's name.
pub(crate) struct JavaPackages<'a>(HashMap<&'a str, Vec<usize>>);

impl<'a> JavaPackages<'a> {
    pub(crate) fn new(index: &Index<'a>) -> Self {
        let mut classes: HashMap<&str, Vec<usize>> = HashMap::new();
        for (file, (path, _)) in index.files.iter().enumerate() {
            if let Some(class) = role::file_name(path).strip_suffix(".java") {
                classes.entry(class).or_default().push(file);
            }
        }
        Self(classes)
    }

    /// `a.b.*` gives the classes of that package that the file names.
    pub(crate) fn resolve(&self, index: &Index, outline: &Outline, import: &str) -> Vec<usize> {
        let names: Vec<&str> = import.split('.').collect();
        // The class may be followed by a nested class, a static member or `*`.
        for (at, class) in names.iter().enumerate() {
            let found = self.classes(index, [*class], &names[..at].join("/"));
            if !found.is_empty() {
                return found;
            }
        }
        match import.strip_suffix(".*") {
            Some(package) => self.classes(index, outline.names(), &package.replace('.', "/")),
            None => Vec::new(),
        }
    }

    /// The classes of a file's own package that it names. Tests have that package in another tree.
    pub(crate) fn neighbours(&self, index: &Index, path: &str, outline: &Outline) -> Vec<usize> {
        let folder = folder(path);
        let package = match folder.split_once("/java/") {
            Some((_, package)) => package,
            None if folder.ends_with("/java") => "java",
            None => folder,
        };
        self.classes(index, outline.names(), package)
    }

    fn classes<'n>(
        &self,
        index: &Index,
        names: impl IntoIterator<Item = &'n str>,
        package: &str,
    ) -> Vec<usize> {
        let is_in_package = |file: &usize| {
            let outer = folder(index.path(*file)).strip_suffix(package);
            outer.is_some_and(|outer| outer.is_empty() || outer.ends_with('/'))
        };
        let candidates: HashSet<usize> =
            names.into_iter().filter_map(|name| self.0.get(name)).flatten().copied().collect();
        candidates.into_iter().filter(is_in_package).collect()
    }
}
