//! How much a test's assertions can tell.

use super::node::{Call, Node};

/// The best that a test's assertions do, from worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strength {
    /// The body is empty.
    Empty,
    /// It has assertions, but none can fail: they compare constants, are never reached, or are
    /// caught and ignored.
    CannotFail,
    /// It runs code, and asserts nothing.
    NoAssertion,
    /// It checks only that a result exists, or equals itself.
    Presence,
    Real,
}

/// Parts of the names of functions that assert.
const ASSERTING: [&str; 15] = [
    "assert", "expect", "verify", "check", "should", "must", "require", "raises", "warns", "fail",
    "panic", "snapshot", "throws", "getby", "findby",
];
/// Assertions on one condition.
const UNARY: [&str; 7] =
    ["assert", "asserttrue", "assert_", "ok", "true", "truthy", "debug_assert"];
/// Assertions that compare two values.
const BINARY: [&str; 12] = [
    "assertequal",
    "assertequals",
    "assert_eq",
    "assert_ne",
    "assertis",
    "assertsame",
    "equal",
    "strictequal",
    "deepequal",
    "deepstrictequal",
    "is",
    "assertnotequal",
];
const PRESENCE: [&str; 10] = [
    "assertisnotnone",
    "assertnotnull",
    "assertisinstance",
    "notnil",
    "isnotnull",
    "tobedefined",
    "tobeinstanceof",
    "tobetypeof",
    "unwrap",
    "isdefined",
];
/// Methods of a test's context, such as Go's `t`, that report no failure.
const BOOKKEEPING: [&str; 17] = [
    "log",
    "logf",
    "skip",
    "skipf",
    "skipnow",
    "parallel",
    "helper",
    "run",
    "cleanup",
    "tempdir",
    "setenv",
    "pass",
    "teardown",
    "timeout",
    "test",
    "name",
    "diagnostic",
];
/// Rust macros that cannot fail a test. Any other may.
const HARMLESS_MACROS: [&str; 8] =
    ["println", "eprintln", "print", "format", "vec", "dbg", "matches", "json"];

/// `context` is the parameter through which the test reports failures.
pub(crate) fn strength(body: Node, context: Option<&str>) -> Strength {
    if body.is_empty_body() {
        return Strength::Empty;
    }
    let mut best = None;
    let mut has_returned = false;
    let mut guards = Vec::new();
    for statement in body.statements() {
        statement.walk(|node| {
            if let Some(found) = assertion(node, context) {
                let is_void = has_returned
                    || guards.iter().any(|guard| decides(*guard, node))
                    || is_disarmed(node, body, context);
                best = best.max(Some(if is_void { Strength::CannotFail } else { found }));
            }
            best != Some(Strength::Real)
        });
        guards.extend(early_return(statement));
        has_returned |= matches!(statement.text().trim_end_matches(';'), "return" | "return None");
    }
    best.unwrap_or(Strength::NoAssertion)
}

/// The condition of an `if` that only returns.
fn early_return(statement: Node<'_>) -> Option<Node<'_>> {
    // Rust's `if` is an expression inside a statement.
    let branch = if statement.kind() == "expression_statement" {
        *statement.children().first()?
    } else {
        statement
    };
    let action = branch.field("consequence")?.text();
    if action.trim_matches(|c: char| c.is_whitespace() || "{};".contains(c)) != "return" {
        return None;
    }
    branch.field("condition")
}

/// Whether a condition is about nothing but what an assertion checks, as in
/// `if r != 2: return` before `assert r == 2`.
fn decides(condition: Node, assertion: Node) -> bool {
    let is_checked = |name: &str| assertion.any(|it| it.is_identifier() && it.text() == name);
    !condition.is_constant() && !condition.any(|it| it.is_identifier() && !is_checked(it.text()))
}

/// Whether `outer` drops a failure in its part `inner`: an empty `.catch`, a loop over an empty
/// list, or a timer that the test does not wait for.
fn drops_failure(outer: Node, inner: Node, body: Node, context: Option<&str>) -> bool {
    let Some(call) = outer.as_call() else {
        return outer.kind().starts_with("for_") && outer.field_text("right") == "[]";
    };
    if call.list != inner {
        let is_catch = call.callee.rsplit('.').next() == Some("catch");
        return is_catch
            && context.is_none()
            && !call.list.any(|it| assertion(it, context).is_some());
    }
    let may_wait = context.is_some()
        || ["await", "Promise", "Timers", "tick("].iter().any(|it| body.text().contains(it));
    call.callee.starts_with("[].") || (call.callee == "setTimeout" && !may_wait)
}

fn assertion(node: Node, context: Option<&str>) -> Option<Strength> {
    let found = match node.kind() {
        "assert_statement" => {
            let condition = *node.children().first()?;
            // `assert (a, "why")` tests a tuple, which is true whatever it holds.
            let is_always_true =
                matches!(condition.kind(), "tuple" | "lambda" | "generator_expression");
            of_condition(condition.text(), is_always_true || condition.is_constant())
        }
        "raise_statement" | "throw_statement" => Strength::Real,
        "member_expression" if node.field_text("property") == "should" => Strength::Real,
        "try_expression" => Strength::Presence,
        _ => of_call(node, &node.as_call()?, context)?,
    };
    // `assert False` in a branch, or after a call that should have thrown, is a way to fail.
    let text = node.text();
    let is_failure = (text.contains("alse") || text.ends_with(" 0"))
        && (node.is_conditional() || node.ancestors().any(|it| it.kind() == "try_statement"));
    Some(if found == Strength::CannotFail && is_failure { Strength::Real } else { found })
}

fn of_condition(text: &str, is_constant: bool) -> Strength {
    const EXISTS: [&str; 8] = [
        " is not None",
        "!= None",
        "!= null",
        "!== null",
        "!== undefined",
        "!= nil",
        ".is_some()",
        ".is_ok()",
    ];
    const KIND_CHECKS: [&str; 4] = ["callable(", "isinstance(", "hasattr(", "typeof "];
    let is_always_true = [" or True", "|| true"].iter().any(|end| text.ends_with(end))
        || ["True or ", "true ||"].iter().any(|start| text.starts_with(start));
    let is_compound = text.contains(" and ") || text.contains("&&");
    let is_weak = EXISTS.iter().any(|end| text.ends_with(end))
        || KIND_CHECKS.iter().any(|start| text.starts_with(start))
        || text.split_once(" == ").is_some_and(|(left, right)| left == right);
    if is_constant || is_always_true {
        Strength::CannotFail
    } else if is_weak && !is_compound {
        Strength::Presence
    } else {
        Strength::Real
    }
}

fn of_call(node: Node, call: &Call, context: Option<&str>) -> Option<Strength> {
    let path = call.path();
    let name = path.last()?.to_lowercase();
    // In `expect(x).toBe(y)`, the inner call answers for the whole chain.
    if ["expect(", "assertThat("].iter().any(|start| call.callee.starts_with(start)) {
        return None;
    }
    if matches!(call.callee, "expect" | "assertThat") && node.kind() != "call" {
        return Some(of_chain(node, call));
    }
    let mut arguments = call.arguments();
    let passes_context = arguments.iter().any(|(text, _)| Some(*text) == context);
    arguments.retain(|(text, _)| Some(*text) != context);
    let is_on_context = path.len() > 1 && Some(path[0]) == context;
    let is_asserting = path.iter().any(|part| {
        let part = part.to_lowercase();
        ASSERTING.iter().any(|word| part.contains(word))
    }) && call.callee != "require";

    if PRESENCE.contains(&&*name)
        || (name == "expect" && call.callee.contains('.') && path[0] != "t")
    {
        return Some(Strength::Presence);
    }
    let can_fail = if call.is_macro() {
        !HARMLESS_MACROS.contains(&&*name)
    } else if is_on_context {
        !BOOKKEEPING.contains(&&*name)
    } else {
        is_asserting || passes_context
    };
    if !can_fail {
        return None;
    }
    Some(match arguments[..] {
        [(text, is_constant), ..] if UNARY.contains(&&*name) => {
            // JUnit 4 puts the message first.
            let is_message = arguments.len() == 2 && text.starts_with('"');
            let (text, is_constant) = if is_message { arguments[1] } else { (text, is_constant) };
            of_condition(text, is_constant)
        }
        [first, second, ..] if BINARY.contains(&&*name) => {
            if arguments.iter().all(|(_, is_constant)| *is_constant) {
                Strength::CannotFail
            } else if first == second {
                Strength::Presence
            } else {
                Strength::Real
            }
        }
        _ => Strength::Real,
    })
}

/// An assertion of the form `expect(subject).matcher(value)`. Without a matcher it checks nothing.
fn of_chain(subject: Node, call: &Call) -> Strength {
    let is_link = |node: &Node| {
        node.span().start == subject.span().start
            && matches!(node.kind(), "member_expression" | "call_expression" | "method_invocation")
    };
    let Some(chain) = subject.ancestors().take_while(is_link).last() else {
        // Hamcrest and Chai also take what is expected as a second argument.
        let has_matcher = call.callee == "assertThat" && call.arguments().len() > 1;
        return if has_matcher { Strength::Real } else { Strength::CannotFail };
    };
    let Some(matcher) = chain.as_call() else {
        // Chai's matchers can be properties. Jest's do nothing unless they are called.
        let property = chain.field_text("property");
        let is_uncalled = property.starts_with("to") && property.len() > 2;
        let is_void = is_uncalled || call.list.is_constant();
        return if is_void { Strength::CannotFail } else { Strength::Real };
    };
    let names = matcher.path().join(".").to_lowercase();
    let is_presence = PRESENCE.iter().any(|name| names.ends_with(name))
        || names.ends_with("not.tobenull")
        || names.ends_with("not.tobeundefined")
        || call.list.text().starts_with("(typeof ");
    if call.list.is_constant() && matcher.list.is_constant() {
        Strength::CannotFail
    } else if is_presence || call.list.text() == matcher.list.text() {
        Strength::Presence
    } else {
        Strength::Real
    }
}

/// Whether an assertion is in code that never runs, or its failure is caught and ignored.
fn is_disarmed(node: Node, body: Node, context: Option<&str>) -> bool {
    let mut inner = node;
    for outer in node.ancestors().take_while(|outer| *outer != body) {
        let condition = outer.field_text("condition").trim_matches(['(', ')']);
        let is_dead = matches!(condition, "false" | "False" | "0")
            && outer.field("consequence") == Some(inner);
        let is_guarded = outer.field("body") == Some(inner);
        let is_caught = match outer.kind() {
            "try_statement" => {
                is_guarded && outer.children().iter().any(|clause| swallows(*clause, context))
            }
            "with_statement" => {
                let header = outer.text_before(inner);
                is_guarded && header.contains("suppress(") && catches_assertions(header)
            }
            _ => false,
        };
        if is_dead
            || is_caught
            || drops_failure(outer, inner, body, context)
            || is_never_called(outer, body)
        {
            return true;
        }
        inner = outer;
    }
    false
}

/// Whether a node is a function within the test that nothing names. A decorator may register one.
fn is_never_called(node: Node, body: Node) -> bool {
    let is_plain =
        matches!(node.kind(), "function_definition" | "function_declaration" | "function_item")
            && node.parent() == Some(body);
    let name = node.field("name");
    is_plain
        && !body.any(|it| {
            it.is_identifier() && Some(it) != name && it.text() == node.field_text("name")
        })
}

fn swallows(clause: Node, context: Option<&str>) -> bool {
    let Some(handler) = clause.children().pop() else { return false };
    let header = clause.text_before(handler);
    let is_broad = match clause.kind() {
        "except_clause" => header.starts_with("except:") || catches_assertions(header),
        // Java names a type, and its `Exception` does not cover a failed assertion.
        "catch_clause" if clause.child("catch_formal_parameter").is_some() => {
            ["Throwable", "AssertionError", "(Error "].iter().any(|name| header.contains(name))
        }
        "catch_clause" => true,
        _ => false,
    };
    is_broad && !handler.any(|node| assertion(node, context).is_some())
}

fn catches_assertions(header: &str) -> bool {
    let mut names = header.split(|c: char| !c.is_alphanumeric());
    names.any(|name| matches!(name, "Exception" | "BaseException" | "AssertionError"))
}
