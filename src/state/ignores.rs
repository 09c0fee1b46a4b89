//! What the `.gitignore` files of a tree leave out.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// The rules in force in one folder, outermost first. Cheap to clone.
#[derive(Debug, Clone, Default)]
pub(crate) struct Ignores(Vec<Arc<Gitignore>>);

impl Ignores {
    /// These rules, with `patterns` taking precedence below `folder`.
    #[must_use]
    pub(crate) fn with_patterns<'a>(
        &self,
        folder: &Path,
        patterns: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let mut builder = GitignoreBuilder::new(folder);
        for pattern in patterns {
            // Git passes over a pattern that it cannot read, too.
            let _ = builder.add_line(None, pattern);
        }
        self.with(builder.build().unwrap_or_else(|_| Gitignore::empty()))
    }

    /// These rules and those of a file, if it is there. Git follows no link to one.
    #[must_use]
    pub(crate) fn with_file(&self, folder: &Path, file: &Path) -> Self {
        let is_file = std::fs::symlink_metadata(file).is_ok_and(|metadata| metadata.is_file());
        let bytes = is_file.then(|| std::fs::read(file).ok()).flatten().unwrap_or_default();
        self.with_patterns(
            folder,
            crate::base::text::without_bom(&String::from_utf8_lossy(&bytes)).lines(),
        )
    }

    #[must_use]
    pub(crate) fn with(&self, rules: Gitignore) -> Self {
        let mut all = self.clone();
        all.0.extend((!rules.is_empty()).then(|| Arc::new(rules)));
        all
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Judges the path itself, whatever becomes of the folders above it.
    pub(crate) fn matches(&self, path: &Path, is_folder: bool) -> bool {
        let in_force = self.0.iter().rev().filter(|rules| path.starts_with(rules.path()));
        let mut verdicts = in_force.map(|rules| rules.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    /// Judges a file and each folder between `top` and it.
    pub(crate) fn matches_below(&self, top: &Path, file: &Path) -> bool {
        let mut below = file.ancestors().take_while(|path| *path != top).enumerate();
        !self.is_empty() && below.any(|(height, path)| self.matches(path, height > 0))
    }
}
