//! Reading source code with tree-sitter: what the gate judges, and what the map lists.
//!
//! Each file in `languages/` says how one language writes a test, a skip, a function and an
//! import. The analyses beside it are shared by all of them.

mod assertions;
mod grammar;
mod languages;
mod node;
mod outline;
mod review;
mod stubs;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

pub(crate) use assertions::Strength;
pub(crate) use grammar::{ImportKind, SkipKind, Symbol};
pub(crate) use languages::Language;
use node::Node;
pub(crate) use outline::Outline;
pub(crate) use review::{Review, Test};
pub(crate) use stubs::{Stub, StubKind};

/// A larger file is generated or bundled, and is not parsed.
pub(crate) const MAX_BYTES: usize = 2 << 20;
/// Recovering from syntax errors can take quadratic time.
const MAX_PARSE_TIME: Duration = Duration::from_secs(10);

/// One parsed file.
pub(crate) struct Source<'a> {
    language: Language,
    text: &'a str,
    tree: tree_sitter::Tree,
}

impl<'a> Source<'a> {
    /// `None` if the language is not one of ours, or the file is too large or too slow to parse.
    pub(crate) fn parse(path: &str, text: &'a str) -> Option<Self> {
        let language = Language::from_path(path)?;
        if text.len() > MAX_BYTES {
            return None;
        }
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&language.parser_tables()).expect("the grammars match the library");
        let start = Instant::now();
        let mut check_time = |_: &tree_sitter::ParseState| {
            if start.elapsed() > MAX_PARSE_TIME {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let options = tree_sitter::ParseOptions::new().progress_callback(&mut check_time);
        let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
        let tree = parser.parse_with_options(&mut read, None, Some(options))?;
        Some(Self { language, text, tree })
    }

    fn root(&self) -> Node<'_> {
        Node::new(self.tree.root_node(), self.text)
    }

    /// The tests, skips, stubs and comments. `is_test_file` says that the whole file is test code.
    pub(crate) fn review(&self, is_test_file: bool) -> Review {
        Review::new(self.root(), self.language.grammar(), is_test_file)
    }

    pub(crate) fn outline(&self) -> Outline {
        Outline::new(self.root(), self.language.grammar())
    }

    /// The lines on which an identifier is used, outside comments and strings.
    pub(crate) fn lines_naming(&self, name: &str) -> Vec<usize> {
        let mut lines = Vec::new();
        self.root().walk(|node| {
            if node.is_identifier() && node.text() == name {
                lines.push(node.line());
            }
            true
        });
        lines.dedup();
        lines
    }
}
