//! All that the gate asks of one file, gathered in one walk over its tree.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Range, RangeInclusive};

use super::assertions::{self, Strength};
use super::grammar::{Grammar, SkipKind, TestSyntax};
use super::node::Node;
use super::stubs::{self, Stub};

#[derive(Debug, Default)]
pub(crate) struct Review {
    pub tests: Vec<Test>,
    pub skips: Vec<Skip>,
    pub stubs: Vec<Stub>,
    pub comments: Vec<Comment>,
    /// The functions in test code that assert. A test that calls one asserts too.
    pub helpers: BTreeSet<String>,
    /// The classes that classes in this file extend.
    pub base_classes: BTreeSet<String>,
    /// The test code in a file that also holds product code, as Rust's files do.
    pub inline_tests: Vec<Range<usize>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Test {
    pub name: String,
    /// With its decorators or attributes.
    pub span: Range<usize>,
    pub lines: RangeInclusive<usize>,
    pub strength: Strength,
    /// Whether a failed assertion makes it pass.
    pub is_inverted: bool,
    pub is_skipped: bool,
    /// The names of the functions that it calls.
    pub calls: BTreeSet<String>,
    /// A hash of each token, without its name, comments, and the punctuation that formatters move.
    pub tokens: Vec<u64>,
}

#[derive(Debug, Clone)]
pub(crate) struct Skip {
    pub kind: SkipKind,
    pub line: usize,
    pub text: String,
    offset: usize,
}

#[derive(Debug, Clone)]
pub(crate) struct Comment {
    pub span: Range<usize>,
    pub line: usize,
    pub is_docstring: bool,
}

impl Review {
    pub(crate) fn new(root: Node, grammar: &dyn Grammar, is_test_file: bool) -> Self {
        let mut review = Self { inline_tests: grammar.inline_tests(root), ..Self::default() };
        root.walk(|node| {
            if node.is_comment() || node.is_docstring() {
                let is_docstring = !node.is_comment();
                review.comments.push(Comment {
                    span: node.span(),
                    line: node.line(),
                    is_docstring,
                });
                return false;
            }
            if !node.is_leaf() {
                let start = node.span().start;
                let is_inline = review.inline_tests.iter().any(|span| span.contains(&start));
                review.visit(node, grammar, is_test_file || is_inline);
            }
            true
        });
        for test in &mut review.tests {
            let stops_it =
                |skip: &Skip| skip.kind != SkipKind::Focus && test.span.contains(&skip.offset);
            test.is_skipped = review.skips.iter().any(stops_it);
            if test.strength != Strength::Empty && !test.calls.is_disjoint(&review.helpers) {
                test.strength = Strength::Real;
            }
        }
        review
    }

    fn visit(&mut self, node: Node, grammar: &dyn Grammar, is_test_code: bool) {
        self.stubs.extend(stubs::statement(node, grammar, is_test_code));
        self.base_classes.extend(grammar.base_classes(node).into_iter().map(str::to_owned));
        if !is_test_code {
            let function = grammar.function(node);
            self.stubs.extend(function.and_then(|function| stubs::function(node, &function)));
            return;
        }
        if let Some(kind) = grammar.skip(node) {
            let text = node.as_call().map_or(node.text(), |call| call.callee).to_owned();
            self.skips.push(Skip { kind, line: node.line(), text, offset: node.span().start });
        }
        if let Some(syntax) = grammar.test(node) {
            self.tests.push(Test::new(node, &syntax));
        } else if let Some(function) = grammar.function(node)
            && assertions::strength(function.body, Some("t")) == Strength::Real
        {
            self.helpers.insert(function.name.to_owned());
        }
    }
}

impl Test {
    fn new(node: Node, syntax: &TestSyntax) -> Self {
        let mut parts = vec![node];
        while let Some(last) = parts.last().filter(|last| **last != syntax.first)
            && let Some(previous) = last.previous()
        {
            parts.push(previous);
        }
        let mut calls = BTreeSet::new();
        let mut tokens = Vec::new();
        for part in parts.iter().rev() {
            part.walk(|inner| {
                if let Some(name) = inner.as_call().and_then(|call| call.path().pop()) {
                    calls.insert(name.to_owned());
                }
                if inner == syntax.name || inner.is_comment() || inner.is_docstring() {
                    return false;
                }
                let is_token = inner.is_leaf() || inner.is_string();
                if is_token && !matches!(inner.text(), "," | ";" | "(" | ")") {
                    let mut hasher = DefaultHasher::new();
                    inner.unquoted().hash(&mut hasher);
                    tokens.push(hasher.finish());
                }
                !is_token
            });
        }
        // A test that is given by name, as in `it("adds", check)`, cannot be seen from here.
        let strength =
            syntax.body.map_or(Strength::Real, |body| assertions::strength(body, syntax.context));
        Self {
            name: syntax.name.unquoted().to_owned(),
            span: syntax.first.span().start..node.span().end,
            lines: syntax.first.line()..=node.last_line(),
            strength,
            is_inverted: syntax.is_inverted,
            is_skipped: false,
            calls,
            tokens,
        }
    }

    /// Whether this test has all that an older form had, in order, and asserts no less.
    pub(crate) fn extends(&self, old: &Self) -> bool {
        let mut ours = self.tokens.iter();
        self.strength >= old.strength
            && self.is_inverted == old.is_inverted
            && old.tokens.iter().all(|token| ours.any(|own| own == token))
    }
}
