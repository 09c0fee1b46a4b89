//! Code that stands in for code that was not written.

use std::ops::RangeInclusive;

use super::grammar::{Function, Grammar};
use super::node::Node;

#[derive(Debug, Clone)]
pub(crate) struct Stub {
    pub kind: StubKind,
    pub lines: RangeInclusive<usize>,
    /// The statement, or the function's name.
    pub text: String,
    /// The class of the method that it is in. A subclass may be meant to fill the method in.
    pub class: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum StubKind {
    /// It says that the work is still to come, as `todo!()` does.
    Postponed,
    /// The function always fails as not implemented.
    NotImplemented,
    /// One branch fails as not implemented, which may be a deliberate limit.
    UnsupportedCase,
    EmptyFunction,
    /// An empty function that has a comment, or one that ignores its input and returns nothing.
    IdleFunction,
}

/// A statement that fails or returns with "not implemented", or the like.
pub(crate) fn statement(node: Node, grammar: &dyn Grammar, is_test_code: bool) -> Option<Stub> {
    let is_candidate = match node.kind() {
        "raise_statement" | "throw_statement" => true,
        "return_statement" => matches!(node.children()[..], [value] if value.is_string()),
        _ => node.as_call().is_some_and(|call| {
            const FAILING: [&str; 7] =
                ["todo!", "unimplemented!", "panic!", "bail!", "panic", "errors.New", "fmt.Errorf"];
            FAILING.contains(&call.callee.trim_start_matches("std::"))
        }),
    };
    if !is_candidate {
        return None;
    }
    let text = node.text();
    let lower = text.to_lowercase();
    let quotes_todo = ["\"", "'", "`"].iter().any(|quote| {
        text.contains(&format!("{quote}TODO"))
            || text.contains(&format!("{quote}FIXME"))
            || lower.contains(&format!("{quote}todo{quote}"))
    });
    // A bare "TODO" that is returned may be the name of a status.
    let is_status = node.kind() == "return_statement" && !text.contains(':');
    let is_postponed = lower.trim_start_matches("std::").starts_with("todo!")
        || (quotes_todo && !is_status)
        || ["not yet implemented", "not implemented yet"].iter().any(|words| lower.contains(words));
    let is_missing =
        ["notimplemented", "not implemented", "unimplemented"].iter().any(|it| lower.contains(it));
    if !is_postponed && !is_missing {
        return None;
    }
    let function = node.ancestors().find_map(|outer| grammar.function(outer));
    // Outside any function, Go declares an error value for later use.
    let is_declaration = node.kind() == "call_expression" && function.is_none();
    let kind = if is_postponed {
        StubKind::Postponed
    } else if is_test_code || is_declaration || function.as_ref().is_some_and(is_for_subclasses) {
        return None;
    } else if node.is_conditional() || function.as_ref().is_some_and(|it| returns_before(it, node))
    {
        StubKind::UnsupportedCase
    } else {
        StubKind::NotImplemented
    };
    let class = function.and_then(|function| function.class).map(str::to_owned);
    Some(Stub { kind, lines: node.line()..=node.last_line(), text: text.to_owned(), class })
}

/// Whether a function can return before it reaches `node`.
fn returns_before(function: &Function, node: Node) -> bool {
    function.body.any(|it| it.kind().starts_with("return_") && it.span().end <= node.span().start)
}

fn is_for_subclasses(function: &Function) -> bool {
    const WORDS: [&str; 4] = ["subclass", "overrid", "abstract", "implemented by"];
    let Some(class) = function.class else { return function.is_abstract };
    let body = function.body.text().to_lowercase();
    function.is_abstract
        || ["Base", "Abstract", "Mixin", "Interface"].iter().any(|part| class.contains(part))
        || WORDS.iter().any(|word| body.contains(word))
}

/// A function whose body is empty, or only returns a constant.
pub(crate) fn function(node: Node, function: &Function) -> Option<Stub> {
    const ADMISSIONS: [&str; 7] =
        ["simplified", "for now", "placeholder", "stub", "temporar", "dummy", "hard-coded"];
    let name = function.name.to_lowercase().replace('_', "");
    let is_named_idle = ["noop", "nop", "nothing", "ignore"].iter().any(|word| name.contains(word));
    if is_named_idle || is_for_subclasses(function) {
        return None;
    }
    let is_empty = function.body.is_empty_body();
    let constant = match function.body.statements()[..] {
        [only] if !is_empty => returned_constant(only),
        _ => None,
    };
    if !is_empty && constant.is_none() {
        return None;
    }
    let mut comments = String::new();
    node.walk(|inner| {
        if inner.is_comment() {
            comments += &inner.text().to_lowercase();
        }
        true
    });
    let kind = if ADMISSIONS.iter().any(|words| comments.contains(words)) {
        StubKind::Postponed
    } else if function.may_be_empty {
        return None;
    } else if is_empty && comments.is_empty() {
        StubKind::EmptyFunction
    } else if is_empty
        || (function.takes_input && matches!(constant?, "None" | "null" | "nil" | "undefined"))
    {
        StubKind::IdleFunction
    } else {
        return None;
    };
    Some(Stub {
        kind,
        lines: node.line()..=node.last_line(),
        text: function.name.to_owned(),
        class: function.class.map(str::to_owned),
    })
}

fn returned_constant(statement: Node<'_>) -> Option<&str> {
    let text = statement.text().trim_end_matches(';');
    // Rust's `None` is an identifier, and its last expression needs no `return`.
    let value = text.strip_prefix("return ").unwrap_or(text);
    (value == "None" || statement.is_constant()).then_some(value)
}
