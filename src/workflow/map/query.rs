//! `map query`: where a symbol or a file is defined, and who uses it.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::Serialize;

use super::graph::CodeMap;
use super::outlines::Unread;
use crate::base::text;
use crate::scan::secrets;
use crate::syntax::{Source, Symbol};
use crate::workflow::change::{role, texts};

/// The most definitions that are answered in full.
const MAX_MATCHES: usize = 20;
/// Finding a user's lines means parsing it, so later users come without them.
const MAX_PARSED_USERS: usize = 40;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Answer {
    pub symbols: Vec<SymbolMatch>,
    pub files: Vec<FileMatch>,
    /// How many more definitions and files have that name.
    pub omitted: usize,
    /// If nothing matches, the nearest name that would.
    pub suggestion: Option<String>,
    pub unread: Vec<Unread>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct SymbolMatch {
    pub path: String,
    #[serde(flatten)]
    pub symbol: Symbol,
    pub users: Vec<User>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct User {
    pub path: String,
    pub lines: Vec<usize>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct FileMatch {
    pub path: String,
    pub symbols: Vec<Symbol>,
    pub imports: Vec<String>,
    /// The files that import it, or that use it from within its package.
    pub users: Vec<String>,
}

impl Answer {
    pub(crate) fn is_empty(&self) -> bool {
        self.symbols.is_empty() && self.files.is_empty()
    }
}

impl CodeMap {
    /// `name` is a symbol, `Type.method`, `module::symbol`, or the end of a file's path.
    pub(crate) fn query(&self, name: &str) -> Answer {
        let name = name.trim().trim_end_matches("()").replace('\\', "/");
        let path = name.trim_start_matches("./");
        let files: Vec<usize> = match self.find(path) {
            Some(exact) => vec![exact],
            None => (0..self.files.len())
                .filter(|at| self.files[*at].path.ends_with(&format!("/{path}")))
                .collect(),
        };
        let mut definitions = if files.is_empty() { self.definitions(&name) } else { Vec::new() };
        definitions.sort_by_key(|(file, symbol)| {
            let file = &self.files[*file];
            (file.is_test(), symbol.owner.is_some(), std::cmp::Reverse(file.dependents.len()))
        });
        let names =
            self.files.iter().flat_map(|file| &file.outline.symbols).map(|it| it.name.as_str());
        let total = files.len() + definitions.len();
        Answer {
            omitted: total.saturating_sub(MAX_MATCHES),
            suggestion: if total == 0 {
                text::closest(&name, names).map(String::from)
            } else {
                None
            },
            symbols: definitions
                .iter()
                .take(MAX_MATCHES)
                .map(|(file, it)| self.symbol_match(*file, it))
                .collect(),
            files: files.into_iter().take(MAX_MATCHES).map(|file| self.file_match(file)).collect(),
            unread: self.unread.clone(),
        }
    }

    fn definitions(&self, full_name: &str) -> Vec<(usize, &Symbol)> {
        let mut parts = full_name.rsplit(['.', ':', '#']).filter(|part| !part.is_empty());
        let name = parts.next().unwrap_or_default();
        let qualifier = parts.next();
        let mut found = Vec::new();
        for (at, file) in self.files.iter().enumerate() {
            for symbol in file.outline.symbols.iter().filter(|symbol| symbol.name == name) {
                let is_named_by = |word| {
                    symbol.owner.as_deref() == Some(word)
                        || file.path.split(['/', '.']).any(|it| it == word)
                };
                if qualifier.is_none_or(is_named_by) {
                    found.push((at, symbol));
                }
            }
        }
        found
    }

    fn symbol_match(&self, home: usize, symbol: &Symbol) -> SymbolMatch {
        let mentions = |at: &usize| self.files[*at].foreign_names().any(|name| name == symbol.name);
        // A method is called on a value that may have come from anywhere, without an import.
        let can_see = |at: &usize| symbol.owner.is_some() || self.visible_from(*at).contains(&home);
        let reaching = self.reaching(&[home]).into_iter().map(|(at, _)| at);
        let others: BTreeSet<usize> = reaching.filter(mentions).filter(can_see).collect();
        let candidates: Vec<usize> = [home].into_iter().chain(others).collect();
        let locate = |(nth, at): (usize, &usize)| {
            let path = self.files[*at].path.clone();
            let mut lines = if nth < MAX_PARSED_USERS {
                self.lines_naming(&path, &symbol.name)
            } else {
                Vec::new()
            };
            lines.retain(|line| *at != home || *line != symbol.line);
            (*at != home || !lines.is_empty()).then_some(User { path, lines })
        };
        SymbolMatch {
            path: self.files[home].path.clone(),
            symbol: redacted(symbol),
            users: candidates.par_iter().enumerate().filter_map(locate).collect(),
        }
    }

    fn lines_naming(&self, path: &str, name: &str) -> Vec<usize> {
        let Ok(Ok(text)) = texts::read_file(&self.root.join(path)) else { return Vec::new() };
        Source::parse(path, &text).map(|source| source.lines_naming(name)).unwrap_or_default()
    }

    fn file_match(&self, at: usize) -> FileMatch {
        let file = &self.files[at];
        let mut users = file.dependents.clone();
        users.sort_by_key(|user| role::is_test(&self.files[*user].path));
        FileMatch {
            path: file.path.clone(),
            symbols: file.outline.symbols.iter().map(redacted).collect(),
            imports: self.imports(at),
            users: self.paths(users),
        }
    }
}

/// A parameter's default value can be a secret.
fn redacted(symbol: &Symbol) -> Symbol {
    Symbol { signature: secrets::redact(&symbol.signature).into_owned(), ..symbol.clone() }
}
