//! JavaScript and TypeScript, with the test frameworks that write `test("name", () => …)`.

use std::collections::HashSet;

use crate::syntax::grammar::{
    Function, Grammar, Import, ImportKind, SkipKind, Symbol, TestSyntax, takes_input,
};
use crate::syntax::node::Node;

pub(crate) struct Script;

const TESTS: [&str; 6] = ["it", "test", "specify", "xit", "xtest", "fit"];
const GROUPS: [&str; 6] = ["describe", "context", "suite", "xdescribe", "xcontext", "fdescribe"];
/// Members of `test` that declare no test.
const NOT_TESTS: [&str; 10] = [
    "describe",
    "step",
    "before",
    "after",
    "beforeEach",
    "afterEach",
    "beforeAll",
    "afterAll",
    "use",
    "extend",
];

impl Grammar for Script {
    fn test<'a>(&self, node: Node<'a>) -> Option<TestSyntax<'a>> {
        let call = node.as_call()?;
        let path = call.path();
        let is_test = (TESTS.contains(path.first()?) || path.starts_with(&["Deno", "test"]))
            && !path.iter().any(|name| NOT_TESTS.contains(name));
        if !is_test || call.list.kind() != "arguments" {
            return None;
        }
        let arguments = call.list.children();
        let name = *arguments.first().filter(|first| first.is_string())?;
        let function = arguments.iter().find(|argument| argument.is_function());
        let parameter = function.and_then(|function| {
            function
                .field("parameter")
                .or_else(|| function.field("parameters")?.children().first().copied())
        });
        // The parameters of a table's test are its data.
        let is_table = path.contains(&"each") || path.contains(&"for");
        let context = if is_table { None } else { parameter };
        Some(TestSyntax {
            name,
            first: node,
            body: function.and_then(|function| function.field("body")),
            context: context
                .map(|parameter| parameter.field("pattern").unwrap_or(parameter).text()),
            is_inverted: path.contains(&"fails") || path.contains(&"failing"),
        })
    }

    fn skip(&self, node: Node) -> Option<SkipKind> {
        let call = node.as_call()?;
        let path = call.path();
        let (root, members) = path.split_first()?;
        let arguments = call.list.children();
        let first = arguments.first();
        if matches!((*root, members), ("t" | "this" | "ctx" | "context", ["skip" | "todo"])) {
            let has_condition = first.is_some_and(|first| !first.is_constant());
            return Some(if has_condition { SkipKind::Conditional } else { SkipKind::at(node) });
        }
        if !TESTS.contains(root) && !GROUPS.contains(root) {
            return None;
        }
        let has_name = first.is_some_and(|first| first.is_string());
        let has = |name| members.contains(&name);
        match members.last().copied() {
            // These calls give the function that declares the test.
            Some("each" | "for" | "skipIf" | "runIf") if !call.callee.ends_with([')', '`']) => {
                let condition = first.map(|first| first.text());
                match members.last().copied() {
                    Some("skipIf") => Some(SkipKind::when(condition)),
                    Some("runIf") if condition == Some("false") => Some(SkipKind::Always),
                    Some("runIf") => Some(SkipKind::Conditional),
                    _ => None,
                }
            }
            _ if has("only") || (root.starts_with('f') && has_name) => Some(SkipKind::Focus),
            _ if has("fails") || has("failing") => Some(SkipKind::ExpectedFailure),
            // Playwright's `test.skip(condition, "why")`.
            Some("skip" | "fixme") if first.is_some() && !has_name => {
                Some(SkipKind::when(first.map(|first| first.text())))
            }
            _ if has("skip") || has("todo") || has("fixme") || root.starts_with('x') => {
                Some(SkipKind::at(node))
            }
            _ => arguments.iter().find(|it| it.kind() == "object").and_then(|it| option(*it)),
        }
    }

    fn function<'a>(&self, node: Node<'a>) -> Option<Function<'a>> {
        if !node.is_function() {
            return None;
        }
        let parent = node.parent()?;
        let class = parent
            .parent()
            .filter(|outer| outer.field("body") == Some(parent) && parent.kind() == "class_body");
        let name = match (node.kind(), parent.kind()) {
            ("function_declaration", _) | ("method_definition", "class_body") => node.field("name"),
            // `let handler = () => {}` is a default that is replaced later.
            (_, "variable_declarator") if parent.parent()?.text().starts_with("const") => {
                parent.field("name")
            }
            _ => None,
        }?;
        let is_nested = node.ancestors().any(Node::is_function);
        let is_subclass = class.is_some_and(|class| class.child("class_heritage").is_some());
        Some(Function {
            name: name.text(),
            body: node.field("body")?,
            takes_input: takes_input(node.field("parameters")) || node.field("parameter").is_some(),
            may_be_empty: is_nested || is_subclass || name.text() == "constructor",
            is_abstract: class.is_some_and(|class| class.kind() == "abstract_class_declaration"),
            class: class.map(|class| class.field_text("name")),
        })
    }

    fn base_classes<'a>(&self, node: Node<'a>) -> Vec<&'a str> {
        if node.kind() != "extends_clause" {
            return Vec::new();
        }
        node.field_text("value").split('.').collect()
    }

    fn symbol(&self, node: Node) -> Option<Symbol> {
        let declaration = match node.kind() {
            "function_declaration"
            | "generator_function_declaration"
            | "class_declaration"
            | "abstract_class_declaration"
            | "interface_declaration"
            | "type_alias_declaration"
            | "enum_declaration" => node,
            "variable_declarator" => node.parent()?,
            "method_definition" => return method(node),
            "assignment_expression" => {
                let target = node.field_text("left").trim_start_matches("module.");
                let name = target.strip_prefix("exports.")?;
                // `exports.a = a` exports a definition that stands elsewhere.
                return (node.field_text("right") != name)
                    .then(|| Symbol::new(node, name, None, true));
            }
            _ => return None,
        };
        let name = node.field("name").filter(|name| name.is_identifier())?.text();
        let parent = declaration.parent()?;
        let is_public = match parent.kind() {
            "export_statement" => true,
            "program" if node.field_text("value").starts_with("require(") => return None,
            "program" => false,
            _ => return None,
        };
        Some(Symbol::new(node, name, None, is_public))
    }

    fn exported_names<'a>(&self, root: Node<'a>) -> HashSet<&'a str> {
        let mut names = HashSet::new();
        for statement in root.children() {
            let is_list =
                statement.kind() == "export_statement" && statement.field("declaration").is_none();
            if is_list || statement.text().trim_start_matches("module.").starts_with("exports") {
                statement.walk(|node| {
                    if node.is_identifier() {
                        names.insert(node.text());
                    }
                    !node.is_function()
                });
            }
        }
        names
    }

    fn imports(&self, node: Node, found: &mut Vec<Import>) {
        let (source, kind) = match node.kind() {
            "import_statement" | "import_require_clause" => (node.field("source"), ImportKind::Use),
            "export_statement" => (node.field("source"), ImportKind::Reexport),
            "call_expression" if matches!(node.field_text("function"), "require" | "import") => {
                let list = node.field("arguments");
                let is_passed_on =
                    node.parent().is_some_and(|it| it.field_text("left").contains("exports"));
                let kind = if is_passed_on { ImportKind::Reexport } else { ImportKind::Use };
                (list.and_then(|list| list.children().first().copied()), kind)
            }
            _ => return,
        };
        if let Some(source) = source.filter(|source| source.is_string()) {
            found.push(Import::new(source.unquoted(), kind));
        }
    }
}

/// The `{ skip: … }` of `node:test` and Vitest.
fn option(options: Node) -> Option<SkipKind> {
    options.children().into_iter().find_map(|pair| {
        let value = pair.field("value").filter(|value| value.text() != "false")?;
        match pair.field_text("key") {
            "skip" | "todo" | "ignore" if value.is_constant() => Some(SkipKind::Always),
            "skip" | "todo" | "ignore" => Some(SkipKind::Conditional),
            "only" => Some(SkipKind::Focus),
            "fails" | "expectFailure" => Some(SkipKind::ExpectedFailure),
            _ => None,
        }
    })
}

fn method(node: Node) -> Option<Symbol> {
    let class = node.parent().filter(|body| body.kind() == "class_body")?.parent()?;
    let name = node.field_text("name");
    let is_hidden = name.starts_with(['#', '_'])
        || node.child("accessibility_modifier").is_some_and(|it| it.text() != "public");
    Some(Symbol::new(node, name, Some(class.field_text("name")), !is_hidden))
}
