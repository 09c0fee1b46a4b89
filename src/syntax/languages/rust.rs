//! Rust.

use std::ops::Range;

use crate::syntax::grammar::{
    Function, Grammar, Import, ImportKind, SkipKind, Symbol, TestSyntax, takes_input,
};
use crate::syntax::node::Node;

pub(crate) struct Rust;

impl Grammar for Rust {
    fn test<'a>(&self, node: Node<'a>) -> Option<TestSyntax<'a>> {
        if node.kind() != "function_item" {
            return None;
        }
        let attributes = attributes(node);
        attributes.iter().find(|attribute| marks_test(**attribute))?;
        let body = node.field("body")?;
        let should_panic = attributes.iter().find(|it| attribute_name(**it) == "should_panic");
        let asserts =
            body.any(|it| it.as_call().is_some_and(|call| call.callee.starts_with("assert")));
        // With no particular message expected, the panic of a failed assertion will do.
        let takes_any_panic = should_panic.is_some_and(|attribute| {
            let message = attribute.text().split('"').nth(1).unwrap_or_default();
            "assertion `left == right` failed".contains(message) || message == "assertion failed"
        });
        Some(TestSyntax {
            name: node.field("name")?,
            first: *attributes.last()?,
            // The attribute is the assertion of a test that should panic.
            body: (should_panic.is_none() || body.is_empty_body()).then_some(body),
            context: None,
            is_inverted: takes_any_panic && asserts,
        })
    }

    fn skip(&self, node: Node) -> Option<SkipKind> {
        if node.kind() != "attribute_item" {
            return None;
        }
        let ignores = || node.any(|it| it.is_identifier() && it.text() == "ignore");
        match attribute_name(node) {
            "ignore" => Some(SkipKind::Always),
            "cfg_attr" if ignores() => Some(SkipKind::Conditional),
            _ => None,
        }
    }

    fn function<'a>(&self, node: Node<'a>) -> Option<Function<'a>> {
        if node.kind() != "function_item" {
            return None;
        }
        let container = node.parent()?.parent();
        let is_in_trait = container.is_some_and(|outer| outer.kind() == "trait_item");
        let implements_trait = container.is_some_and(|outer| outer.field("trait").is_some());
        let takes_input = takes_input(node.field("parameters"));
        let is_public = node.child("visibility_modifier").is_some();
        let is_variant = std::iter::once(node)
            .chain(node.ancestors())
            .any(|item| attributes(item).iter().any(|it| attribute_name(*it) == "cfg"));
        Some(Function {
            name: node.field_text("name"),
            body: node.field("body")?,
            takes_input,
            may_be_empty: implements_trait || is_variant || !(takes_input || is_public),
            is_abstract: is_in_trait,
            class: None,
        })
    }

    fn inline_tests(&self, root: Node) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        root.walk(|node| {
            let is_item = (node.kind().ends_with("_item") && node.kind() != "attribute_item")
                || node.kind() == "use_declaration";
            if is_item {
                let attributes = attributes(node);
                let is_for_tests = |attribute: &Node| {
                    let text = attribute.text().replace(' ', "");
                    text.starts_with("#[cfg(test)")
                        || text.starts_with("#[cfg(all(test")
                        || marks_test(*attribute)
                };
                if let Some(first) = attributes.last()
                    && attributes.iter().any(is_for_tests)
                {
                    spans.push(first.span().start..node.span().end);
                    return false;
                }
            }
            matches!(node.kind(), "source_file" | "mod_item" | "declaration_list")
        });
        spans
    }

    fn symbol(&self, node: Node) -> Option<Symbol> {
        const ITEMS: [&str; 10] = [
            "function_item",
            "function_signature_item",
            "struct_item",
            "enum_item",
            "union_item",
            "trait_item",
            "type_item",
            "const_item",
            "static_item",
            "macro_definition",
        ];
        if !ITEMS.contains(&node.kind()) {
            return None;
        }
        let container = node.parent()?.parent();
        let owner = container.and_then(|outer| match outer.kind() {
            "impl_item" => outer.field_text("type").split('<').next(),
            "trait_item" => Some(outer.field_text("name")),
            _ => None,
        });
        let is_public = node.child("visibility_modifier").is_some()
            || node.kind() == "macro_definition"
            || container.is_some_and(|outer| outer.kind() == "trait_item");
        Some(Symbol::new(node, node.field("name")?.text(), owner, is_public))
    }

    /// Paths are made relative to the file's own module, whatever inline module they stand in.
    fn imports(&self, node: Node, found: &mut Vec<Import>) {
        let mut paths = Vec::new();
        let kind = match node.kind() {
            "use_declaration" => {
                node.field("argument").inspect(|tree| expand(*tree, "", &mut paths));
                let is_public = node.child("visibility_modifier").is_some();
                if is_public { ImportKind::Reexport } else { ImportKind::Use }
            }
            "mod_item" if node.field("body").is_none() => {
                paths.push(format!("self::{}", node.field_text("name")));
                ImportKind::Module
            }
            "scoped_identifier" | "scoped_type_identifier" => {
                let path = node.text();
                let is_foreign = ["std::", "core::"].iter().any(|root| path.starts_with(root));
                if is_foreign || !path.starts_with(char::is_lowercase) {
                    return;
                }
                let is_part = |outer: Node| {
                    outer.kind().starts_with("scoped_") || outer.kind().starts_with("use_")
                };
                if node.parent().is_some_and(is_part) {
                    return;
                }
                paths.push(path.split("::<").next().unwrap_or(path).to_owned());
                ImportKind::Use
            }
            _ => return,
        };
        for path in paths {
            found.push(Import::new(from_file_module(node, path), kind));
        }
    }
}

/// The attributes before an item, nearest first.
fn attributes(item: Node<'_>) -> Vec<Node<'_>> {
    std::iter::successors(item.previous(), |node| node.previous())
        .take_while(|node| node.kind() == "attribute_item" || node.is_comment())
        .filter(|node| !node.is_comment())
        .collect()
}

/// The last name in an attribute's path: `test` for `#[tokio::test(…)]`.
fn attribute_name(attribute: Node<'_>) -> &str {
    let path = attribute.text().trim_start_matches(['#', '[', ' ']);
    let path = path.split(['(', ']', '=', ' ']).next().unwrap_or_default();
    path.rsplit(':').next().unwrap_or_default()
}

fn marks_test(attribute: Node) -> bool {
    matches!(attribute_name(attribute), "test" | "rstest" | "test_case")
}

/// Turns `a::{b, c::d}` into `a::b` and `a::c::d`.
fn expand(tree: Node, prefix: &str, paths: &mut Vec<String>) {
    const MAX_PATH_BYTES: usize = 1000;
    if prefix.len() > MAX_PATH_BYTES {
        return;
    }
    match tree.kind() {
        "scoped_use_list" => {
            let prefix = format!("{prefix}{}::", tree.field_text("path"));
            tree.field("list").inspect(|list| expand(*list, &prefix, paths));
        }
        "use_list" => {
            for child in tree.children().into_iter().filter(|child| child.kind() != "use_list") {
                expand(child, prefix, paths);
            }
        }
        "use_as_clause" => paths.push(format!("{prefix}{}", tree.field_text("path"))),
        _ => paths.push(format!("{prefix}{}", tree.text())),
    }
}

fn from_file_module(node: Node, path: String) -> String {
    let Some((first, rest)) =
        path.split_once("::").filter(|(it, _)| matches!(*it, "self" | "super"))
    else {
        return path;
    };
    let modules = node.ancestors().filter(|outer| outer.kind() == "mod_item");
    let mut names: Vec<&str> = modules.map(|module| module.field_text("name")).collect();
    names.push("self");
    names.reverse();
    if first == "super" {
        names.push(first);
    }
    format!("{}::{rest}", names.join("::"))
}
