//! The rules in Markdown, for `--explain` and the manual.

use crate::lint::rule::{Level, Rule, Trait};
use crate::lint::verdict::and_list;
use crate::model::item::Kind;
use crate::model::platform::{Loading, Platform};
use crate::model::platforms::Platforms;

/// Every rule, under a heading for each group.
#[cfg(test)]
pub(crate) fn all(platforms: &Platforms) -> String {
    let mut text = String::new();
    for group in crate::lint::rules::GROUPS {
        text.extend([format!("\n### {}\n", group.title)]);
        for rule in group.rules {
            text.extend([format!("\n#### `{}`\n\n{}", rule.name, explain(rule, platforms))]);
        }
    }
    text
}

pub(crate) fn explain(rule: &Rule, platforms: &Platforms) -> String {
    let level = match rule.level {
        Level::Error => "An error.",
        Level::Unusable => "An error, except in an agent file that its hosts load.",
        Level::Warning => "A warning, or an error where a chosen host fails.",
        Level::HostsOnly => "An error where a chosen host fails, and otherwise not reported.",
        Level::Off => "Off, unless `--spec` or the manifest turns it on.",
    };
    let mut facts = vec![level.to_owned()];
    if rule.is(Trait::Spec) {
        facts.push("Part of `--spec`.".to_owned());
    }
    if rule.is(Trait::Fixable) {
        facts.push("`--fix` can mend it.".to_owned());
    }
    let example: String = rule.example.lines().flat_map(|line| ["    ", line, "\n"]).collect();
    let failures: String =
        Kind::ALL.iter().flat_map(|kind| failures(rule, *kind, platforms)).collect();
    let gap = if failures.is_empty() { "" } else { "\n" };
    format!(
        "{}\n\n{example}\nFix: {}\n\n{}\n{gap}{failures}",
        rule.reason,
        rule.remedy,
        facts.join(" ")
    )
}

/// A list item for the hosts that skip such an item, and one for those that misread it.
fn failures(rule: &Rule, kind: Kind, platforms: &Platforms) -> Vec<String> {
    type List = fn(&Loading) -> &Vec<String>;
    let lists: [(&str, List); 2] =
        [("not loaded", |it| &it.rejects), ("misread", |it| &it.garbles)];
    let item = |(what, list): (&str, List)| {
        let named = |host: &Platform| {
            let entries =
                list(host.loading(kind)?).iter().map(|it| it.split_once(':').unwrap_or((it, "")));
            let cases: Vec<&str> =
                entries.filter(|(name, _)| *name == rule.name).map(|(_, case)| case).collect();
            match cases[..] {
                [] => None,
                [""] => Some(host.name.clone()),
                _ => Some(format!("{} (`{}`)", host.name, cases.join("`, `"))),
            }
        };
        let hosts: Vec<String> = platforms.all().iter().filter_map(named).collect();
        let hosts: Vec<&str> = hosts.iter().map(String::as_str).collect();
        let items = if kind == Kind::Skill { "Skills" } else { "Agents" };
        (!hosts.is_empty()).then(|| format!("- {items} are {what} by {}.\n", and_list(&hosts)))
    };
    lists.into_iter().filter_map(item).collect()
}
