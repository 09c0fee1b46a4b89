//! Java, with JUnit and TestNG.

use crate::syntax::grammar::{
    Function, Grammar, Import, ImportKind, SkipKind, Symbol, TestSyntax, takes_input,
};
use crate::syntax::node::Node;

pub(crate) struct Java;

const TYPES: [&str; 5] = [
    "class_declaration",
    "interface_declaration",
    "enum_declaration",
    "record_declaration",
    "annotation_type_declaration",
];

impl Grammar for Java {
    fn test<'a>(&self, node: Node<'a>) -> Option<TestSyntax<'a>> {
        if node.kind() != "method_declaration" {
            return None;
        }
        let annotations = node.child("modifiers")?.children();
        let marks_test = |it: &&Node| {
            matches!(annotation_name(**it), "Test" | "ParameterizedTest" | "RepeatedTest")
        };
        // `@Test(expected = …)` is itself the assertion.
        let expects_exception = annotations.iter().find(marks_test)?.text().contains("expected");
        Some(TestSyntax {
            name: node.field("name")?,
            first: node,
            body: if expects_exception { None } else { node.field("body") },
            context: None,
            is_inverted: false,
        })
    }

    fn skip(&self, node: Node) -> Option<SkipKind> {
        if node.kind() == "method_invocation" {
            return match (node.field_text("name"), node.field_text("arguments")) {
                ("assumeTrue", "(false)") | ("assumeFalse", "(true)") => Some(SkipKind::at(node)),
                (name, _) => name.starts_with("assume").then_some(SkipKind::Conditional),
            };
        }
        if !matches!(node.kind(), "annotation" | "marker_annotation") {
            return None;
        }
        match annotation_name(node) {
            "Disabled" | "Ignore" => Some(SkipKind::Always),
            "Test" if node.text().replace(' ', "").contains("enabled=false") => {
                Some(SkipKind::Always)
            }
            name if name.starts_with("Disabled") || name.starts_with("Enabled") => {
                Some(SkipKind::Conditional)
            }
            _ => None,
        }
    }

    fn function<'a>(&self, node: Node<'a>) -> Option<Function<'a>> {
        if node.kind() != "method_declaration" {
            return None;
        }
        let class = node.parent()?.parent()?;
        let own = modifiers(node);
        Some(Function {
            name: node.field_text("name"),
            body: node.field("body")?,
            takes_input: takes_input(node.field("parameters")),
            may_be_empty: own.contains('@')
                || own.contains("protected")
                || class.field("interfaces").is_some(),
            is_abstract: class.kind() == "interface_declaration"
                || modifiers(class).contains("abstract"),
            class: (!own.contains("static")).then(|| class.field_text("name")),
        })
    }

    fn base_classes<'a>(&self, node: Node<'a>) -> Vec<&'a str> {
        if node.kind() != "superclass" {
            return Vec::new();
        }
        node.text().split(|c: char| !c.is_alphanumeric() && c != '_').collect()
    }

    fn symbol(&self, node: Node) -> Option<Symbol> {
        if !TYPES.contains(&node.kind()) && node.kind() != "method_declaration" {
            return None;
        }
        let owner = node.ancestors().find(|outer| TYPES.contains(&outer.kind()));
        let is_public = modifiers(node).contains("public")
            || owner.is_some_and(|owner| owner.kind() == "interface_declaration");
        let owner = owner.map(|owner| owner.field_text("name"));
        Some(Symbol::new(node, node.field_text("name"), owner, is_public))
    }

    fn imports(&self, node: Node, found: &mut Vec<Import>) {
        if node.kind() == "import_declaration" {
            let parts: Vec<&str> = node.children().iter().map(|part| part.text()).collect();
            found.push(Import::new(parts.join("."), ImportKind::Use));
        }
    }
}

fn modifiers(declaration: Node<'_>) -> &str {
    declaration.child("modifiers").map_or("", Node::text)
}

fn annotation_name(annotation: Node<'_>) -> &str {
    annotation.field_text("name").rsplit('.').next().unwrap_or_default()
}
