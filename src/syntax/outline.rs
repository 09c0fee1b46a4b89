//! What a file defines, imports and mentions.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::grammar::{Grammar, Import, Symbol};
use super::node::Node;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Outline {
    pub symbols: Vec<Symbol>,
    pub imports: Vec<Import>,
    /// Each identifier in the file once, between spaces. One string loads faster than many.
    names: String,
    pub lines: usize,
    pub has_inline_tests: bool,
    /// Whether a part of the file could not be parsed, so that something may be missing.
    pub has_errors: bool,
}

impl Outline {
    pub(crate) fn new(root: Node, grammar: &dyn Grammar) -> Self {
        let inline_tests = grammar.inline_tests(root);
        let mut outline = Self {
            lines: root.text().lines().count() + root.line() - 1,
            has_inline_tests: !inline_tests.is_empty(),
            has_errors: root.has_error(),
            ..Self::default()
        };
        let mut seen = HashSet::new();
        // Whatever is defined inside a function is no symbol of the file.
        let mut function_end = 0;
        root.walk(|node| {
            if node.is_leaf() {
                if node.is_identifier() && seen.insert(node.text()) {
                    outline.names.push_str(node.text());
                    outline.names.push(' ');
                }
                return false;
            }
            let start = node.span().start;
            if start >= function_end {
                if !inline_tests.iter().any(|span| span.contains(&start)) {
                    outline.symbols.extend(grammar.symbol(node));
                }
                if node.is_function() {
                    function_end = node.span().end;
                }
            }
            grammar.imports(node, &mut outline.imports);
            true
        });
        let exported = grammar.exported_names(root);
        for symbol in outline.symbols.iter_mut().filter(|symbol| symbol.owner.is_none()) {
            symbol.public |= exported.contains(&*symbol.name);
        }
        outline.imports.sort();
        outline.imports.dedup();
        outline
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.names.split_terminator(' ')
    }
}
