//! Go.

use crate::syntax::grammar::{
    Function, Grammar, Import, ImportKind, SkipKind, Symbol, TestSyntax, takes_input,
};
use crate::syntax::node::Node;

pub(crate) struct Go;

impl Grammar for Go {
    fn test<'a>(&self, node: Node<'a>) -> Option<TestSyntax<'a>> {
        if node.kind() != "function_declaration" || !node.field_text("name").starts_with("Test") {
            return None;
        }
        let parameter = *node.field("parameters")?.children().first()?;
        (parameter.field_text("type").rsplit('.').next() == Some("T")).then_some(TestSyntax {
            name: node.field("name")?,
            first: node,
            body: node.field("body"),
            context: Some(parameter.field_text("name")),
            is_inverted: false,
        })
    }

    fn skip(&self, node: Node) -> Option<SkipKind> {
        let ["t" | "b" | "tb", "Skip" | "Skipf" | "SkipNow"] = node.as_call()?.path()[..] else {
            return None;
        };
        // A skip in a helper applies only when that is called.
        let is_in_test = node.ancestors().any(|outer| self.test(outer).is_some());
        Some(if is_in_test { SkipKind::at(node) } else { SkipKind::Conditional })
    }

    fn function<'a>(&self, node: Node<'a>) -> Option<Function<'a>> {
        if !matches!(node.kind(), "function_declaration" | "method_declaration") {
            return None;
        }
        let name = node.field_text("name");
        let takes_input = takes_input(node.field("parameters"));
        let is_variant = node.parent()?.text_before(node).contains("//go:build ");
        Some(Function {
            name,
            body: node.field("body")?,
            takes_input,
            // A method may only be there to satisfy an interface.
            may_be_empty: node.field("receiver").is_some()
                || is_variant
                || !(takes_input || is_exported(name)),
            is_abstract: false,
            class: None,
        })
    }

    fn symbol(&self, node: Node) -> Option<Symbol> {
        const DECLARATIONS: [&str; 6] = [
            "function_declaration",
            "method_declaration",
            "type_spec",
            "type_alias",
            "const_spec",
            "var_spec",
        ];
        if !DECLARATIONS.contains(&node.kind()) {
            return None;
        }
        let name = node.field("name")?.text();
        let receiver = node.field("receiver").and_then(|list| list.children().first().copied());
        let owner =
            receiver.and_then(|it| it.field_text("type").trim_start_matches('*').split('[').next());
        let mut symbol = Symbol::new(node, name, owner, is_exported(name));
        // The keyword stands before a group of declarations, and so outside this node.
        if let Some((keyword @ ("type" | "const" | "var"), _)) = node.kind().split_once('_') {
            symbol.signature = format!("{keyword} {}", symbol.signature);
        }
        Some(symbol)
    }

    fn imports(&self, node: Node, found: &mut Vec<Import>) {
        if node.kind() == "import_spec"
            && let Some(path) = node.field("path")
        {
            found.push(Import::new(path.unquoted(), ImportKind::Use));
        }
    }
}

fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}
