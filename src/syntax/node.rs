//! A node of a syntax tree, together with its text.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Node<'a> {
    raw: tree_sitter::Node<'a>,
    source: &'a str,
}

/// A call, a `new`, or a Rust macro.
pub(crate) struct Call<'a> {
    /// All that comes before the arguments, such as `expect(x).toBe`.
    pub callee: &'a str,
    /// The node of the argument list.
    pub list: Node<'a>,
}

impl<'a> Node<'a> {
    pub(crate) fn new(raw: tree_sitter::Node<'a>, source: &'a str) -> Self {
        Self { raw, source }
    }

    fn wrap(self, raw: tree_sitter::Node<'a>) -> Self {
        Self { raw, source: self.source }
    }

    pub(crate) fn kind(self) -> &'a str {
        self.raw.kind()
    }

    pub(crate) fn span(self) -> Range<usize> {
        self.raw.byte_range()
    }

    pub(crate) fn text(self) -> &'a str {
        self.source.get(self.span()).unwrap_or_default()
    }

    /// The text from this node's start to another's.
    pub(crate) fn text_before(self, later: Self) -> &'a str {
        self.source.get(self.span().start..later.span().start).unwrap_or_default()
    }

    /// The text from this node's start to another's end.
    pub(crate) fn text_through(self, last: Self) -> &'a str {
        self.source.get(self.span().start..last.span().end).unwrap_or_default()
    }

    /// The first line, counted from 1.
    pub(crate) fn line(self) -> usize {
        self.raw.start_position().row + 1
    }

    pub(crate) fn last_line(self) -> usize {
        self.raw.end_position().row + 1
    }

    pub(crate) fn has_error(self) -> bool {
        self.raw.has_error()
    }

    pub(crate) fn is_leaf(self) -> bool {
        self.raw.child_count() == 0
    }

    pub(crate) fn is_comment(self) -> bool {
        self.kind().ends_with("comment")
    }

    pub(crate) fn is_identifier(self) -> bool {
        self.kind().contains("identifier") && self.is_leaf()
    }

    pub(crate) fn is_string(self) -> bool {
        self.kind().ends_with("string") || self.kind().ends_with("string_literal")
    }

    /// A string literal's text without its quotation marks.
    pub(crate) fn unquoted(self) -> &'a str {
        self.text().trim_matches(['"', '\'', '`'])
    }

    pub(crate) fn field(self, name: &str) -> Option<Self> {
        self.raw.child_by_field_name(name).map(|raw| self.wrap(raw))
    }

    /// The text of a field, or nothing.
    pub(crate) fn field_text(self, name: &str) -> &'a str {
        self.field(name).map_or("", Self::text)
    }

    /// Every child, with punctuation and comments.
    pub(crate) fn tokens(self) -> Vec<Self> {
        self.raw.children(&mut self.raw.walk()).map(|raw| self.wrap(raw)).collect()
    }

    /// The children, without punctuation and comments.
    pub(crate) fn children(self) -> Vec<Self> {
        let mut children = self.tokens();
        children.retain(|child| child.raw.is_named() && !child.is_comment());
        children
    }

    pub(crate) fn child(self, kind: &str) -> Option<Self> {
        self.tokens().into_iter().find(|child| child.kind() == kind)
    }

    pub(crate) fn parent(self) -> Option<Self> {
        self.raw.parent().map(|raw| self.wrap(raw))
    }

    pub(crate) fn previous(self) -> Option<Self> {
        self.raw.prev_named_sibling().map(|raw| self.wrap(raw))
    }

    /// From the parent outwards.
    pub(crate) fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// Visits this node and its descendants in order. `visit` returns whether to enter a node.
    pub(crate) fn walk(self, mut visit: impl FnMut(Self) -> bool) {
        let mut cursor = self.raw.walk();
        loop {
            if visit(self.wrap(cursor.node())) && cursor.goto_first_child() {
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
            }
        }
    }

    /// Whether this node or a descendant passes a test.
    pub(crate) fn any(self, mut test: impl FnMut(Self) -> bool) -> bool {
        let mut is_found = false;
        self.walk(|node| {
            is_found = is_found || test(node);
            !is_found
        });
        is_found
    }

    /// Whether an expression is made of literals alone.
    pub(crate) fn is_constant(self) -> bool {
        !self.any(|node| node.is_identifier() || matches!(node.kind(), "self" | "this"))
    }

    pub(crate) fn is_function(self) -> bool {
        matches!(
            self.kind(),
            "function_definition"
                | "function_declaration"
                | "function_expression"
                | "function_item"
                | "arrow_function"
                | "method_definition"
                | "method_declaration"
                | "constructor_declaration"
                | "func_literal"
        )
    }

    /// Whether the node runs only under some condition, within its own function.
    pub(crate) fn is_conditional(self) -> bool {
        const BRANCHES: [&str; 9] = [
            "if_", "elif_", "else_", "match_", "switch", "catch_", "except_", "ternary", "let_else",
        ];
        self.ancestors().take_while(|node| !node.is_function()).any(|node| {
            let kind = node.kind();
            BRANCHES.iter().any(|branch| kind.starts_with(branch))
                || kind.ends_with("_case")
                || node.field("alternative").is_some()
        })
    }

    /// The statements of a body, without a docstring. An expression is its own only statement.
    pub(crate) fn statements(self) -> Vec<Self> {
        if !self.kind().ends_with("block") {
            return vec![self];
        }
        let mut statements = self.children();
        if let [list] = statements[..]
            && list.kind() == "statement_list"
        {
            statements = list.children();
        }
        statements.retain(|statement| !statement.is_docstring());
        statements
    }

    pub(crate) fn is_docstring(self) -> bool {
        self.kind() == "expression_statement"
            && matches!(self.children()[..], [only] if only.kind() == "string")
    }

    /// Whether a body has no statement that does anything.
    pub(crate) fn is_empty_body(self) -> bool {
        self.statements().iter().all(|statement| {
            matches!(statement.text().trim_end_matches(';'), "" | "pass" | "..." | "return" | "()")
        })
    }

    pub(crate) fn as_call(self) -> Option<Call<'a>> {
        let list = match self.kind() {
            "call"
            | "call_expression"
            | "method_invocation"
            | "new_expression"
            | "object_creation_expression" => self.field("arguments")?,
            "macro_invocation" => self.child("token_tree")?,
            _ => return None,
        };
        Some(Call { callee: self.text_before(list).trim(), list })
    }
}

impl<'a> Call<'a> {
    /// The names in the callee, without the arguments of inner calls: `["expect", "toBe"]`.
    pub(crate) fn path(&self) -> Vec<&'a str> {
        let mut names = Vec::new();
        let mut depth = 0_usize;
        for piece in self.callee.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_') {
            let name = piece.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
            if depth == 0 && !name.is_empty() {
                names.push(name);
            }
            if piece.ends_with(['(', '[', '{']) {
                depth += 1;
            } else if piece.ends_with([')', ']', '}']) {
                depth = depth.saturating_sub(1);
            }
        }
        names
    }

    pub(crate) fn is_macro(&self) -> bool {
        self.list.kind() == "token_tree"
    }

    /// Each argument's text, and whether it is made of literals alone.
    pub(crate) fn arguments(&self) -> Vec<(&'a str, bool)> {
        if !self.is_macro() {
            return self.list.children().iter().map(|it| (it.text(), it.is_constant())).collect();
        }
        // A macro's arguments are bare tokens, between a pair of brackets.
        let tokens = self.list.tokens();
        let inner = tokens.get(1..tokens.len().saturating_sub(1)).unwrap_or_default();
        let argument = |tokens: &[Node<'a>]| {
            let text = tokens.first()?.text_through(*tokens.last()?);
            Some((text, tokens.iter().all(|token| token.is_constant())))
        };
        inner.split(|token| token.kind() == ",").filter_map(argument).collect()
    }
}
