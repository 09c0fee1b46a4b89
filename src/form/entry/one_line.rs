//! Edits to a JSON object or list that its author wrote on one line.
//!
//! The JSON library would spread it over several, and then could not give the file back as it was.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde_json::{Value, json};

use super::syntax::IN_LIST;
use crate::base::text::without_bom;

/// `None` unless the value is new, and goes into a container of one line.
pub(super) fn add(text: &str, path: &[String], value: &Value) -> Option<String> {
    let (container, [first, below @ ..]) = innermost(text, path)? else { return None };
    if container.members.iter().any(|(name, _)| name == first) {
        return None;
    }
    let value = below.iter().rev().fold(value.clone(), |inner, step| {
        if step == IN_LIST { json!([inner]) } else { json!({ step: inner }) }
    });
    let key = if first == IN_LIST { String::new() } else { format!("{}: ", json!(first)) };
    let (at, comma) =
        container.members.last().map_or((container.start + 1, ""), |(_, last)| (last.end, ", "));
    Some(format!("{}{comma}{key}{value}{}", &text[..at], &text[at..]))
}

/// `None` unless the path leads to a member of such a container.
pub(super) fn remove(text: &str, path: &[String]) -> Option<String> {
    let (Container { members, .. }, [last]) = innermost(text, path)? else { return None };
    let index = members.iter().position(|(name, _)| name == last)?;
    let own = &members[index].1;
    let range = match (index.checked_sub(1), members.get(index + 1)) {
        (Some(previous), _) => members[previous].1.end..own.end,
        (None, Some((_, next))) => own.start..next.start,
        (None, None) if text[own.end..].trim_start().starts_with(',') => return None,
        (None, None) => own.clone(),
    };
    Some(format!("{}{}", &text[..range.start], &text[range.end..]))
}

struct Container {
    /// The offset of its opening bracket.
    start: usize,
    /// Each member's key or index, and its bytes in the text.
    members: Vec<(String, Range<usize>)>,
}

/// The innermost container that exists on the way to `path`, and the rest of the path.
///
/// `None` if it spans lines, or is empty and has its line to itself, as in a file that is `{}`. The
/// library gives those back as they were.
fn innermost<'a>(text: &str, mut path: &'a [String]) -> Option<(Container, &'a [String])> {
    let plain = without_bom(text);
    let offset = text.len() - plain.len();
    let root =
        jsonc_parser::parse_to_ast(plain, &CollectOptions::default(), &ParseOptions::default())
            .ok()?
            .value?;
    let spans_lines = |node: &Node| plain[node.start()..node.end()].contains('\n');
    let mut node = &root;
    let mut has_own_line = true;
    while let [step, rest @ ..] = path
        && !rest.is_empty()
        && let Some(inner) = child(node, step)
    {
        has_own_line = spans_lines(node);
        node = inner;
        path = rest;
    }
    if spans_lines(node) {
        return None;
    }
    let bytes = |member: &dyn Ranged| offset + member.start()..offset + member.end();
    let members: Vec<_> = match node {
        Node::Object(object) => {
            object.properties.iter().map(|it| (it.name.as_str().to_owned(), bytes(it))).collect()
        }
        Node::Array(list) => list
            .elements
            .iter()
            .enumerate()
            .map(|(index, it)| (index.to_string(), bytes(it)))
            .collect(),
        _ => return None,
    };
    if members.is_empty() && has_own_line {
        return None;
    }
    Some((Container { start: offset + node.start(), members }, path))
}

fn child<'a>(node: &'a Node<'a>, step: &str) -> Option<&'a Node<'a>> {
    match node {
        Node::Object(object) => Some(&object.get(step)?.value),
        Node::Array(list) => list.elements.get(step.parse::<usize>().ok()?),
        _ => None,
    }
}
