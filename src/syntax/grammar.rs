//! What each language must be able to say about a node.

use std::collections::HashSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::node::Node;

/// Each method is offered every node of a file, and answers only for those that it recognises.
pub(crate) trait Grammar: Sync {
    fn test<'a>(&self, node: Node<'a>) -> Option<TestSyntax<'a>>;

    /// Something that keeps a test from running, or from failing.
    fn skip(&self, node: Node) -> Option<SkipKind>;

    /// A named function or method with a body.
    fn function<'a>(&self, node: Node<'a>) -> Option<Function<'a>>;

    /// The classes that a class extends.
    fn base_classes<'a>(&self, _node: Node<'a>) -> Vec<&'a str> {
        Vec::new()
    }

    /// The parts of a file that are test code, where tests can share a file with the product.
    fn inline_tests(&self, _root: Node) -> Vec<Range<usize>> {
        Vec::new()
    }

    /// A definition at the top of a file, or a method.
    fn symbol(&self, node: Node) -> Option<Symbol>;

    /// The names that are made public apart from their definitions, as by `export { name }`.
    fn exported_names<'a>(&self, _root: Node<'a>) -> HashSet<&'a str> {
        HashSet::new()
    }

    fn imports(&self, node: Node, found: &mut Vec<Import>);
}

pub(crate) struct TestSyntax<'a> {
    pub name: Node<'a>,
    /// Its first decorator or attribute, or else the test itself.
    pub first: Node<'a>,
    pub body: Option<Node<'a>>,
    /// The parameter through which it reports failures, such as Go's `t`.
    pub context: Option<&'a str>,
    /// Whether a failed assertion makes it pass.
    pub is_inverted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SkipKind {
    Always,
    Conditional,
    /// Only this test runs, as with `it.only`.
    Focus,
    /// The test is expected to fail.
    ExpectedFailure,
}

impl SkipKind {
    /// A skip that takes effect where `node` stands.
    pub(crate) fn at(node: Node) -> Self {
        if node.is_conditional() { Self::Conditional } else { Self::Always }
    }

    /// A skip that has a condition, which may be a mere `true`.
    pub(crate) fn when(condition: Option<&str>) -> Self {
        if matches!(condition, Some("true" | "True" | "1")) {
            Self::Always
        } else {
            Self::Conditional
        }
    }
}

pub(crate) struct Function<'a> {
    pub name: &'a str,
    pub body: Node<'a>,
    /// Whether it has a parameter that is not marked as unused.
    pub takes_input: bool,
    /// Whether an empty body is usual for it: a hook, an override, or a variant for one platform.
    pub may_be_empty: bool,
    /// Whether it is declared for others to implement.
    pub is_abstract: bool,
    /// Its class, in a language that has subclasses.
    pub class: Option<&'a str>,
}

/// Whether a parameter list names something whose name does not start with `_`.
pub(crate) fn takes_input(parameters: Option<Node>) -> bool {
    parameters.iter().flat_map(|list| list.children()).any(|parameter| {
        let text = parameter.text().trim_start_matches(['&', '*']);
        !text.starts_with('_') && !matches!(text, "self" | "mut self" | "cls")
    })
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Symbol {
    pub name: String,
    /// The class or type of a method.
    pub owner: Option<String>,
    pub line: usize,
    pub public: bool,
    /// The declaration on one line, without its body.
    pub signature: String,
}

impl Symbol {
    pub(crate) fn new(node: Node, name: &str, owner: Option<&str>, public: bool) -> Self {
        const MAX_SIGNATURE: usize = 160;
        let value = node.field("value");
        let body = node.field("body").or_else(|| value?.field("body"));
        // A constant's value is left out: it may be long, or a secret.
        let end = body.or(value).or_else(|| node.field("right"));
        let header = match end {
            Some(end) => node.text_before(end),
            None => node.text().split('{').next().unwrap_or_default(),
        };
        let header = crate::base::text::one_line(&header[..header.floor_char_boundary(1000)]);
        Self {
            name: name.to_owned(),
            owner: owner.map(str::to_owned),
            line: node.field("name").unwrap_or(node).line(),
            public,
            signature: crate::base::text::cut(
                header.trim_end_matches([':', '=', ' ']),
                MAX_SIGNATURE,
            ),
        }
    }
}

/// An import as it is written.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Import {
    /// Such as `..util.text`, `./util.js`, `crate::util` or `example.com/x/util`.
    pub path: String,
    pub kind: ImportKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum ImportKind {
    Use,
    /// The importing file passes the names on, as `pub use` and `export … from` do.
    Reexport,
    /// Rust's `mod name;`, which includes a file without using it.
    Module,
}

impl Import {
    pub(crate) fn new(path: impl Into<String>, kind: ImportKind) -> Self {
        Self { path: path.into(), kind }
    }
}
