//! `map`: the most used parts of a project, within a budget of tokens.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::graph::CodeMap;
use super::outlines::Unread;
use crate::base::text::{self, count};
use crate::scan::secrets;
use crate::workflow::change::paths::Paths;
use crate::workflow::change::role;

pub(crate) const DEFAULT_TOKENS: usize = 2000;
const BYTES_PER_TOKEN: usize = 4;
const MAX_IMPORTS_SHOWN: usize = 4;
const MAX_UNREAD_SHOWN: usize = 3;

/// Its `Display` form is what fits the budget.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Overview {
    pub total_files: usize,
    pub total_lines: usize,
    pub folders: Vec<Folder>,
    /// The file with the most used symbol first.
    pub files: Vec<FileEntry>,
    /// How many public symbols did not fit.
    pub omitted_symbols: usize,
    pub unread: Vec<Unread>,
    #[serde(skip)]
    unread_shown: usize,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Folder {
    pub path: String,
    pub files: usize,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct FileEntry {
    pub path: String,
    pub imports: Vec<String>,
    pub symbols: Vec<SymbolEntry>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct SymbolEntry {
    pub name: String,
    pub line: usize,
    pub signature: String,
    /// The number of other files that use it.
    pub users: usize,
}

impl CodeMap {
    /// The files in `focus`, which are paths and patterns as in a story, come before all others.
    pub(crate) fn overview(&self, tokens: usize, focus: &[String]) -> Overview {
        let budget = tokens.saturating_mul(BYTES_PER_TOKEN);
        let ranked = self.ranked_symbols(&Paths::anchored(focus));
        let mut overview = Overview {
            total_files: self.files.len(),
            total_lines: self.files.iter().map(|file| file.outline.lines).sum(),
            folders: self.folders(budget / 5),
            files: Vec::new(),
            omitted_symbols: ranked.len(),
            unread: self.unread.clone(),
            unread_shown: MAX_UNREAD_SHOWN,
        };
        if overview.to_string().len() > budget / 2 {
            overview.unread_shown = 0;
        }
        // The blank line before the files.
        let mut used = overview.to_string().len() + 1;
        let mut places: BTreeMap<usize, usize> = BTreeMap::new();
        for (file, symbol, users) in ranked {
            let symbol = &self.files[file].outline.symbols[symbol];
            let symbol = SymbolEntry {
                name: symbol.name.clone(),
                line: symbol.line,
                signature: secrets::redact(&symbol.signature).into_owned(),
                users,
            };
            let entry = FileEntry {
                path: self.files[file].path.clone(),
                imports: self.imports(file),
                symbols: Vec::new(),
            };
            used += symbol.to_string().len();
            if !places.contains_key(&file) {
                used += entry.to_string().len();
            }
            if used > budget {
                break;
            }
            let place = *places.entry(file).or_insert(overview.files.len());
            if place == overview.files.len() {
                overview.files.push(entry);
            }
            overview.files[place].symbols.push(symbol);
            overview.omitted_symbols -= 1;
        }
        overview
    }

    /// The public top-level symbols outside tests, each as its file, its index and its users.
    fn ranked_symbols(&self, focus: &Paths) -> Vec<(usize, usize, usize)> {
        let counts = self.use_counts();
        let mut ranked = Vec::new();
        for (at, file) in
            self.files.iter().enumerate().filter(|(_, file)| !role::is_surely_test(&file.path))
        {
            let is_in_focus = focus.contains(&file.path);
            for (nth, symbol) in file.outline.symbols.iter().enumerate() {
                if symbol.public
                    && symbol.owner.is_none()
                    && (!file.is_test() || counts[at][nth] > 0)
                {
                    ranked.push((
                        Reverse((is_in_focus, counts[at][nth], file.dependents.len())),
                        at,
                        nth,
                    ));
                }
            }
        }
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, at, nth)| (at, nth, counts[at][nth])).collect()
    }

    /// The folders with their numbers of files, as deep as fits in `budget` bytes.
    fn folders(&self, budget: usize) -> Vec<Folder> {
        const MAX_DEPTH: usize = 4;
        let at_depth = |depth| {
            let mut counts: BTreeMap<String, usize> = BTreeMap::new();
            for file in &self.files {
                let parts = role::folder(&file.path).unwrap_or(".").split('/');
                *counts
                    .entry(parts.take(depth).collect::<Vec<_>>().join("/") + "/")
                    .or_default() += 1;
            }
            counts.into_iter().map(|(path, files)| Folder { path, files }).collect::<Vec<_>>()
        };
        let size =
            |folders: &[Folder]| folders.iter().map(|it| it.to_string().len()).sum::<usize>();
        (2..=MAX_DEPTH).rev().map(at_depth).find(|folders| size(folders) <= budget).unwrap_or_else(
            || {
                let mut largest = at_depth(1);
                largest.sort_by_key(|folder| Reverse(folder.files));
                let mut used = 0;
                largest.retain(|folder| {
                    used += folder.to_string().len();
                    used <= budget
                });
                largest
            },
        )
    }
}

impl fmt::Display for Overview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{}, {}",
            count(self.total_files, "source file"),
            count(self.total_lines, "line")
        )?;
        self.folders.iter().try_for_each(|folder| folder.fmt(f))?;
        if !self.files.is_empty() {
            writeln!(f)?;
        }
        self.files.iter().try_for_each(|file| file.fmt(f))?;
        if self.omitted_symbols > 0 {
            writeln!(f, "… and {} more public symbols", self.omitted_symbols)?;
        }
        for unread in self.unread.iter().take(self.unread_shown) {
            writeln!(f, "Not read: {} ({})", text::one_line(&unread.path), unread.reason)?;
        }
        if self.unread.len() > self.unread_shown {
            let rest = count(self.unread.len() - self.unread_shown, "file");
            writeln!(f, "Not read: {rest} not named here")?;
        }
        Ok(())
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "  {} {}", text::one_line(&self.path), self.files)
    }
}

impl fmt::Display for FileEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", text::one_line(&self.path))?;
        if !self.imports.is_empty() {
            writeln!(
                f,
                "  imports {}",
                text::one_line(&text::short_list(&self.imports, MAX_IMPORTS_SHOWN))
            )?;
        }
        self.symbols.iter().try_for_each(|symbol| symbol.fmt(f))
    }
}

impl fmt::Display for SymbolEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "  {}: {}", self.line, self.signature)?;
        if self.users > 0 {
            write!(f, " (used in {})", self.users)?;
        }
        writeln!(f)
    }
}
