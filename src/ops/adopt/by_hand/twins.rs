//! Makes one item of those that several places hold under one name, if they are equal.

use super::found::Found;
use super::{agents, hooks, servers};
use crate::base::content::{Blob, Tree};
use crate::base::rel_path::RelPath;
use crate::base::text;
use crate::model::document::Document;
use crate::model::item::{Kind, SKILL_FILE};
use crate::model::rule::{Activation, Rule};
use crate::model::{command, frontmatter};

/// The item's files, or `None` if the twins differ.
pub(super) fn merge(twins: &[&Found]) -> Option<Tree> {
    let first = twins.first()?;
    if twins.len() == 1 {
        return Some(first.files.clone());
    }
    let main = match first.id.kind {
        Kind::Agent => agents::merge(twins)?,
        Kind::Mcp => servers::merge(twins)?,
        Kind::Hook => hooks::merge(twins)?,
        Kind::Rule => return fullest(twins, covers_rule),
        Kind::Skill | Kind::Files => return fullest(twins, covers_skill),
    };
    Some([(RelPath::fixed(first.id.kind.main_file()), Blob::new(main))].into())
}

/// In what twins that cannot be merged differ, in a few words.
pub(super) fn difference(twins: &[&Found]) -> String {
    let Some(first) = twins.first() else { return String::new() };
    match first.id.kind {
        Kind::Mcp => {
            let key = twins.iter().find_map(|twin| servers::differing_key(first, twin));
            key.map_or_else(|| "a host's own keys".to_owned(), |key| format!("`{key}`"))
        }
        Kind::Hook => "their events, matchers or commands".to_owned(),
        _ if !twins.iter().all(|twin| has_same_body(first, twin)) => "their text".to_owned(),
        Kind::Rule => "their scope".to_owned(),
        _ => "their frontmatter or their other files".to_owned(),
    }
}

/// The files of the twin that holds all that each other one does.
fn fullest(twins: &[&Found], covers: fn(&Found, &Found) -> bool) -> Option<Tree> {
    let found = twins.iter().find(|one| twins.iter().all(|other| covers(one, other)))?;
    Some(found.files.clone())
}

pub(super) fn has_same_body(one: &Found, other: &Found) -> bool {
    let body = |found: &Found| {
        let body = text::to_lf(text::without_bom(frontmatter::body(found.main())));
        command::without_arguments_note(&body, "").trim().to_owned()
    };
    body(one) == body(other)
}

/// A description matters only where it is what the rule is chosen by.
pub(super) fn covers_rule(one: &Found, other: &Found) -> bool {
    let (Ok(full), Ok(part)) = (Rule::parse(one.main()), Rule::parse(other.main())) else {
        return false;
    };
    let globs =
        |rule: &Rule| rule.globs().iter().cloned().collect::<std::collections::BTreeSet<_>>();
    let is_on_request = |rule: &Rule| rule.activation == Activation::OnRequest;
    let keeps_description = part.description.is_none()
        || full.description == part.description
        || (full.description.is_some() && !is_on_request(&full));
    has_same_body(one, other)
        && globs(&full) == globs(&part)
        && is_on_request(&full) == is_on_request(&part)
        && keeps_description
}

fn covers_skill(one: &Found, other: &Found) -> bool {
    let (Ok(full), Ok(part)) = (Document::parse(one.main()), Document::parse(other.main())) else {
        return false;
    };
    // A command without a description was given its first line.
    let summary = command::summary(part.body(), &other.id.name);
    let mut fields =
        part.fields.iter().filter(|(key, value)| *key != "description" || **value != summary);
    let mut files = other.files.iter().filter(|(path, _)| path.as_str() != SKILL_FILE);
    has_same_body(one, other)
        && fields.all(|(key, value)| full.fields.get(key) == Some(value))
        && files
            .all(|(path, blob)| one.files.get(path).is_some_and(|it| it.digest() == blob.digest()))
}
