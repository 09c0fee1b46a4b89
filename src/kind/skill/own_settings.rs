//! Keeps a setting in a skill's own YAML file in step with a key of its frontmatter.
//!
//! Each line that we add or change ends in a comment, by which it is taken back later. All other
//! lines stay as they are.

use serde_json::Value;

use crate::base::text;
use crate::model::yaml;

const ADDED: &str = " # follows SKILL.md";
/// Followed by the value that the line had.
const CHANGED: &str = " # follows SKILL.md; was ";

#[derive(Debug, Clone, Copy)]
pub(super) struct Change {
    /// Whether the frontmatter has the key, with the user's edits.
    pub is_set: bool,
    /// Whether upstream's frontmatter has it.
    pub was_set: bool,
}

/// `wanted` is the YAML that the key stands for. `None` if `own` cannot be made to agree, or if
/// upstream set the two against each other on purpose.
pub(super) fn follow(own: &str, wanted: &str, change: Change) -> Option<String> {
    let mut text = take_back(&text::to_lf(own));
    for (path, value) in leaves(&Value::Object(yaml::parse_map(wanted).unwrap_or_default())) {
        match (value_at(&text, &path), change.is_set) {
            (Some(found), true) if found == value => {}
            (Some(_), true) if change.was_set => return None,
            (_, true) => text = set(&text, &path, &value)?,
            (Some(found), false) if found == value => {
                text = set(&text, &path, &Value::Bool(!value.as_bool()?))?;
            }
            (_, false) => {}
        }
    }
    if text == text::to_lf(own) {
        return Some(own.to_owned());
    }
    Some(text::with_endings_of(&text, own).into_owned())
}

/// Each scalar of a map, with the keys that lead to it.
fn leaves(value: &Value) -> Vec<(Vec<String>, Value)> {
    let Value::Object(fields) = value else { return vec![(Vec::new(), value.clone())] };
    let mut all = Vec::new();
    for (key, field) in fields {
        for (mut path, leaf) in leaves(field) {
            path.insert(0, key.clone());
            all.push((path, leaf));
        }
    }
    all
}

fn value_at(text: &str, path: &[String]) -> Option<Value> {
    let root = Value::Object(yaml::parse_map(text).ok()?);
    path.iter().try_fold(&root, |value, key| value.get(key)).cloned()
}

fn take_back(text: &str) -> String {
    let mut kept: Vec<String> = Vec::new();
    for line in text.split_inclusive('\n').rev() {
        let content = line.trim_end();
        if let Some((ours, before)) = content.split_once(CHANGED) {
            let key = ours.split_once(':').map_or(ours, |(key, _)| key);
            kept.push(format!("{key}: {before}\n"));
        } else if let Some(ours) = content.strip_suffix(ADDED) {
            // A map that we added stays if the user has put keys into it.
            if kept.last().is_some_and(|next| indent(next) > indent(line)) {
                kept.push(format!("{ours}\n"));
            }
        } else {
            kept.push(line.to_owned());
        }
    }
    kept.into_iter().rev().collect()
}

/// Sets a value in block-style YAML. `None` if the result does not read as intended.
fn set(text: &str, path: &[String], value: &Value) -> Option<String> {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let mut block = 0..lines.len();
    let mut depth = 0;
    for (index, key) in path.iter().enumerate() {
        let is_leaf = index + 1 == path.len();
        let first = lines[block.clone()].iter().find(|line| is_content(line));
        depth = first.map_or(depth, |line| indent(line));
        let start = format!("{:depth$}{key}:", "");
        let new = if is_leaf { format!("{start} {}", yaml::inline(value)) } else { start.clone() };
        if let Some(at) = block.clone().find(|at| lines[*at].starts_with(&start)) {
            if is_leaf {
                lines[at] = format!("{new}{CHANGED}{}", lines[at][start.len()..].trim());
            }
            let ends_block = |at: &usize| is_content(&lines[*at]) && indent(&lines[*at]) <= depth;
            block = at + 1..(at + 1..block.end).find(ends_block).unwrap_or(block.end);
        } else {
            lines.insert(block.end, format!("{new}{ADDED}"));
            block = block.end + 1..block.end + 1;
        }
        depth += 2;
    }
    let changed = lines.join("\n") + "\n";
    (value_at(&changed, path)? == *value).then_some(changed)
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn is_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

#[cfg(test)]
mod tests {
    use super::*;

    const POLICY: &str = "policy:\n  implicit: false\n";

    fn implicit(text: &str) -> Option<Value> {
        value_at(text, &["policy".into(), "implicit".into()])
    }

    #[test]
    fn adding_the_key_and_removing_it_again_restores_the_file() {
        for own in [
            "interface:\n  name: S\n",
            "interface:\r\n  name: S\r\n",
            "policy:\n    products: [a]\n# End.\nother: 1\n",
            "policy:\n  implicit: true # Theirs.\n",
        ] {
            let added = follow(own, POLICY, Change { is_set: true, was_set: false }).unwrap();
            assert_eq!(implicit(&added), Some(false.into()), "{added}");
            let again = follow(&added, POLICY, Change { is_set: true, was_set: false });
            assert_eq!(again.as_ref(), Some(&added));
            assert_eq!(follow(&added, "", Change { is_set: false, was_set: false }).unwrap(), own);
        }
    }

    #[test]
    fn removing_upstreams_key_turns_upstreams_policy_off() {
        let removed = follow(POLICY, POLICY, Change { is_set: false, was_set: true }).unwrap();
        assert_eq!(implicit(&removed), Some(true.into()));
        assert_eq!(
            follow(&removed, POLICY, Change { is_set: true, was_set: true }).unwrap(),
            POLICY
        );
    }

    #[test]
    fn a_file_that_cannot_be_edited_by_lines_is_left() {
        for own in ["policy: {products: [a]}\n", "- a list\n"] {
            assert_eq!(follow(own, POLICY, Change { is_set: true, was_set: false }), None);
        }
    }
}
