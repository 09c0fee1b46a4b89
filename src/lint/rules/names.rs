//! An item's `name`.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::lint::finding::Finding;
use crate::lint::input::Input;
use crate::lint::rule::{Level, rules};
use crate::lint::verdict::and_list;
use crate::model::name::{MAX_LENGTH, Name};
use crate::model::platform::Platform;

rules! {
    MISSING_NAME = "missing-name", Warning + Spec + Fixable, [
        "Some hosts fall back on the name of the folder or the file, and the others skip the item.",
        "---\ndescription: Use when a release is due\n---",
        "Add `name:` with the name of the folder or the file.",
    ];
    NAME_TOO_LONG = "name-too-long", Warning + Spec, [
        "A name has 64 characters at most.",
        "name: (65 characters)",
        "Shorten the name, and the folder's with it.",
    ];
    NOT_SLUG = "name-not-slug", Warning + Spec + Fixable, [
        "A name is lower-case letters and digits, in words joined by single hyphens. \
         Hosts change any other, each in its own way.",
        "name: Deploy_Service",
        "Write it like `deploy-service`.",
    ];
    CHARACTERS = "name-characters", HostsOnly, [
        "Some hosts take only part of ASCII in a name, though the specification allows every script.",
        "name: déployer",
        "Use `a-z`, `0-9` and hyphens, and start with a letter or a digit.",
    ];
    DIFFERS = "name-differs-from-folder", Warning + Spec, [
        "Some hosts call a skill by its folder and others by its `name`, so it answers to two. \
         They are compared after NFKC normalisation.",
        "# in deploy/SKILL.md\nname: release",
        "Give the folder and the skill one name.",
    ];
    RESERVED = "reserved-name", Warning, [
        "A host has a command, a skill or an agent of this name built in, and one hides the other.",
        "name: debug",
        "Choose a more specific name.",
    ];
}

pub(crate) fn check(input: &Input, findings: &mut Vec<Finding>) {
    let subject = input.subject;
    let span = input.header.value_span("name");
    // A host's own agent file need only please that host.
    let taste = if subject.host_agent().is_some() { Level::HostsOnly } else { Level::Warning };
    let rename = || {
        let stem = Name::new(&subject.stem).ok()?;
        Some(input.document?.set("name", stem.as_str()))
    };
    let Some(name) = input.header.string("name") else {
        let level = if Name::from_text(&subject.stem).is_some() { taste } else { Level::Unusable };
        let finding = MISSING_NAME.at(span, "there is no `name`").level(level).fixed_by(rename());
        let is_empty = input.header.fields.contains_key("name");
        return findings.push(finding.case(if is_empty { "empty" } else { "absent" }));
    };
    let normal: String = if name.is_ascii() { name.to_owned() } else { name.nfkc().collect() };
    let length = normal.chars().count();
    if length > MAX_LENGTH {
        let message = format!("the name has {length} characters, more than {MAX_LENGTH}");
        findings.push(NAME_TOO_LONG.at(span.clone(), message).level(taste));
    }
    let slug = Name::from_text(name);
    let becomes_stem = slug.as_ref().is_some_and(|slug| slug.as_str() == subject.stem);
    let is_slug = is_slug(&normal);
    if !is_slug {
        let is_hopeless = slug.is_none() && Name::from_text(&subject.stem).is_none();
        let finding = NOT_SLUG.at(span.clone(), format!("the name `{name}` is not a slug"));
        let finding = finding.level(if is_hopeless { Level::Unusable } else { taste });
        let hint = slug.as_ref().map(|slug| format!("write `{slug}`"));
        findings.push(Finding { hint, ..finding }.fixed_by(if becomes_stem {
            rename()
        } else {
            None
        }));
    }
    let cases = character_cases(name);
    if !cases.is_empty() {
        let message = format!("the name `{name}` has characters that not every host takes");
        let finding = cases.into_iter().fold(CHARACTERS.at(span.clone(), message), Finding::case);
        findings.push(finding.fixed_by(if becomes_stem { rename() } else { None }));
    }
    let is_same = normal == subject.stem || subject.stem.nfkc().eq(normal.chars());
    if input.is_skill() && !is_same && (is_slug || !becomes_stem) {
        let message = format!("the name `{name}` is not the folder's, `{}`", subject.stem);
        findings.push(DIFFERS.at(span.clone(), message));
    }
    let hosts = if subject.is_contract() { &input.settings.hosts } else { &input.readers };
    let has_it = |host: &&&Platform| {
        host.loading(subject.kind).is_some_and(|it| it.reserved.iter().any(|word| word == name))
    };
    let hosts: Vec<&str> = hosts.iter().filter(has_it).map(|host| &*host.name).collect();
    if !hosts.is_empty() {
        findings.push(RESERVED.at(span, format!("`{name}` is built into {}", and_list(&hosts))));
    }
}

/// The specification's test, which allows the letters of every script.
fn is_slug(name: &str) -> bool {
    let fits = |c: char| c.is_alphanumeric() && !is_combining_mark(c) && c.to_lowercase().eq([c]);
    name.split('-').all(|word| !word.is_empty() && word.chars().all(fits))
}

/// The kinds of character in a name that some host may refuse.
fn character_cases(name: &str) -> Vec<&'static str> {
    let case = |c: char| match c {
        'a'..='z' | '0'..='9' | '-' | '_' => None,
        'A'..='Z' => Some("capital"),
        ' ' => Some("space"),
        '.' => Some("dot"),
        ':' => Some("colon"),
        _ => Some("other"),
    };
    let mut cases: Vec<_> = name.chars().filter_map(case).collect();
    cases.sort_unstable();
    cases.dedup();
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    if !name.starts_with(is_plain) {
        cases.push("odd-start");
    }
    if name.starts_with('-') {
        cases.push("hyphen-start");
    }
    if !name.contains(is_plain) {
        cases.push("no-ascii");
    }
    cases
}
