//! Python's imports.

use super::index::{Index, ancestors, folder, join};

/// A package comes before a module of the same name, as in Python.
const ENDINGS: [&str; 2] = ["/__init__.py", ".py"];

/// The folders that an install puts on Python's path.
pub(crate) struct Roots(Vec<String>);

impl Roots {
    pub(crate) fn new(index: &Index) -> Self {
        let projects = index.folders_with("pyproject.toml").chain(index.folders_with("setup.py"));
        let roots =
            [""].into_iter().chain(projects).flat_map(|root| [join(root, "src"), root.to_owned()]);
        Self(roots.chain(["lib".to_owned()]).collect())
    }

    /// The last name in `import` may be a module, or something that a module defines.
    pub(crate) fn resolve(&self, index: &Index, from: &str, import: &str) -> Option<usize> {
        let names = import.trim_start_matches('.');
        let module = names.replace('.', "/");
        let below = |root: &str, needs_name: bool| {
            let whole = index.find(&join(root, &module), &ENDINGS);
            match folder(&module) {
                "" if needs_name => whole,
                "" => whole.or_else(|| index.find(root, &ENDINGS[..1])),
                parent => whole.or_else(|| index.find(&join(root, parent), &ENDINGS)),
            }
        };
        let dots = import.len() - names.len();
        if dots > 0 {
            return below(ancestors(from).nth(dots - 1)?, false);
        }
        // A script, or a test that pytest runs, also sees the nearest folder that is no package.
        let own = ancestors(from).find(|folder| index.find(folder, &ENDINGS[..1]).is_none());
        own.into_iter().chain(self.0.iter().map(String::as_str)).find_map(|root| below(root, true))
    }
}
