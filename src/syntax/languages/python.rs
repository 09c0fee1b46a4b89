//! Python, with pytest and unittest.

use crate::syntax::grammar::{
    Function, Grammar, Import, ImportKind, SkipKind, Symbol, TestSyntax, takes_input,
};
use crate::syntax::node::Node;

pub(crate) struct Python;

impl Grammar for Python {
    fn test<'a>(&self, node: Node<'a>) -> Option<TestSyntax<'a>> {
        if node.kind() != "function_definition" || !node.field_text("name").starts_with("test") {
            return None;
        }
        let decorators = decorators(node);
        let is_fixture = decorators.iter().any(|decorator| decorator.text().contains("fixture"));
        if is_fixture || node.ancestors().any(Node::is_function) {
            return None;
        }
        Some(TestSyntax {
            name: node.field("name")?,
            first: decorators.first().copied().unwrap_or(node),
            body: node.field("body"),
            context: None,
            is_inverted: false,
        })
    }

    fn skip(&self, node: Node) -> Option<SkipKind> {
        match node.kind() {
            "decorator" => marker(*node.children().first()?),
            "assignment" if node.field_text("left") == "pytestmark" => {
                let kind = marker(node.field("right")?)?;
                Some(if node.is_conditional() { SkipKind::Conditional } else { kind })
            }
            "keyword_argument" if node.field_text("name") == "marks" => {
                marker(node.field("value")?).map(|_| SkipKind::Conditional)
            }
            "raise_statement" if node.text().contains("SkipTest") => Some(self.skip_in_body(node)),
            "call" => match node.as_call()?.callee {
                "pytest.skip" | "pytest.xfail" | "self.skipTest" => Some(self.skip_in_body(node)),
                "pytest.importorskip" => Some(SkipKind::Conditional),
                _ => None,
            },
            _ => None,
        }
    }

    fn function<'a>(&self, node: Node<'a>) -> Option<Function<'a>> {
        if node.kind() != "function_definition" {
            return None;
        }
        let name = node.field_text("name");
        let decorators = decorators(node);
        let class = enclosing_class(node);
        let bases = class.map_or("", |class| class.field_text("superclasses"));
        let is_declared =
            |it: &Node| it.text().contains("abstract") || it.text().contains("overload");
        let is_nested = node.ancestors().any(Node::is_function) || node.is_conditional();
        Some(Function {
            name,
            body: node.field("body")?,
            takes_input: takes_input(node.field("parameters")),
            may_be_empty: is_nested
                || !decorators.is_empty()
                || !bases.is_empty()
                || name.starts_with("__"),
            is_abstract: decorators.iter().any(is_declared)
                || bases.contains("ABC")
                || bases.contains("Protocol"),
            class: class.map(|class| class.field_text("name")),
        })
    }

    fn base_classes<'a>(&self, node: Node<'a>) -> Vec<&'a str> {
        if node.kind() != "class_definition" {
            return Vec::new();
        }
        node.field_text("superclasses").split(|c: char| !c.is_alphanumeric() && c != '_').collect()
    }

    fn symbol(&self, node: Node) -> Option<Symbol> {
        let name = match node.kind() {
            "function_definition" | "class_definition" => node.field("name")?,
            "assignment" if node.parent()?.parent()?.kind() == "module" => node.field("left")?,
            _ => return None,
        };
        let owner = enclosing_class(node).map(|class| class.field_text("name"));
        let is_public = !name.text().starts_with('_');
        name.is_identifier().then(|| Symbol::new(node, name.text(), owner, is_public))
    }

    /// `from a import b` gives `a.b`, since `b` may be a module.
    fn imports(&self, node: Node, found: &mut Vec<Import>) {
        if !matches!(node.kind(), "import_statement" | "import_from_statement") {
            return;
        }
        let module = node.field("module_name");
        for imported in node.children().into_iter().filter(|child| Some(*child) != module) {
            let name = imported.field("name").unwrap_or(imported).text();
            let path = match module.map(Node::text) {
                Some(dots) if dots.ends_with('.') => format!("{dots}{name}"),
                Some(module) => format!("{module}.{name}"),
                None => name.to_owned(),
            };
            found.push(Import::new(path, ImportKind::Use));
        }
    }
}

impl Python {
    /// A skip in a helper or a fixture applies only when that is used.
    fn skip_in_body(&self, node: Node) -> SkipKind {
        match node.ancestors().find(|outer| outer.is_function()) {
            Some(function) if self.test(function).is_none() => SkipKind::Conditional,
            _ => SkipKind::at(node),
        }
    }
}

/// A mark or a decorator that skips, called or not.
fn marker(node: Node) -> Option<SkipKind> {
    let call = node.as_call();
    let name = call.as_ref().map_or(node.text(), |call| call.callee).rsplit('.').next()?;
    let arguments = call.map(|call| call.list.children()).unwrap_or_default();
    let condition = arguments.iter().find_map(|argument| match argument.field("name") {
        Some(key) if key.text() == "condition" => Some(argument.field_text("value")),
        Some(_) => None,
        None => Some(argument.text()),
    });
    match name {
        "skip" => Some(SkipKind::Always),
        "skipif" | "skipIf" => Some(SkipKind::when(condition)),
        "skipUnless" if condition == Some("False") => Some(SkipKind::Always),
        "xfail" if matches!(condition, None | Some("True")) => Some(SkipKind::ExpectedFailure),
        "skipUnless" | "xfail" => Some(SkipKind::Conditional),
        "expectedFailure" => Some(SkipKind::ExpectedFailure),
        _ => None,
    }
}

fn decorators(definition: Node<'_>) -> Vec<Node<'_>> {
    let decorated = definition.parent().filter(|parent| parent.kind() == "decorated_definition");
    let mut children = decorated.map(Node::children).unwrap_or_default();
    children.retain(|child| child.kind() == "decorator");
    children
}

fn enclosing_class(node: Node<'_>) -> Option<Node<'_>> {
    let mut outer = node.ancestors().take_while(|outer| !outer.is_function());
    outer.find(|outer| outer.kind() == "class_definition")
}
