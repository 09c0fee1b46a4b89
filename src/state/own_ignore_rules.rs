//! The `.gitignore` files within an item.
//!
//! Git cannot be asked about these: it does not look into an ignored folder, nor at a file that we
//! have yet to write.

use std::collections::BTreeMap;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::base::content::Blob;
use crate::base::rel_path::RelPath;
use crate::base::text;

/// By the folder that each is in, where `None` is the item's top.
#[derive(Default)]
pub(crate) struct OwnIgnoreRules(BTreeMap<Option<RelPath>, Gitignore>);

impl OwnIgnoreRules {
    pub(crate) fn is_rules_file(path: &RelPath) -> bool {
        path.file_name() == ".gitignore"
    }

    pub(crate) fn add(&mut self, path: &RelPath, file: &Blob) {
        let mut rules = GitignoreBuilder::new("");
        for line in text::without_bom(file.text().unwrap_or("")).lines() {
            // Git passes over a pattern that it cannot read, too.
            let _ = rules.add_line(None, line);
        }
        self.0.extend(rules.build().map(|rules| (path.parent(), rules)));
    }

    /// The innermost file with a pattern for the path decides.
    pub(crate) fn ignores(&self, path: &RelPath) -> bool {
        let mut verdicts = self.0.iter().rev().filter_map(|(folder, rules)| {
            let within = folder.as_ref().map_or(Some(path.clone()), |folder| path.below(folder))?;
            Some(rules.matched_path_or_any_parents(within.as_str(), false))
        });
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}
