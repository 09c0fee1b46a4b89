//! Where an item and its files lie, and what they are called.

use std::collections::HashMap;

use crate::base::rel_path::{split, windows_refuses};
use crate::lint::finding::{Failure, Finding};
use crate::lint::rule::{Level, Rule, rules};
use crate::lint::settings::Settings;
use crate::lint::subject::{Content, Link, Place, Subject};
use crate::lint::verdict::and_list;
use crate::model::item::{Kind, SKILL_FILE};
use crate::model::platform::Platform;
use crate::source::discover::Shape;

rules! {
    UNREADABLE = "unreadable-file", Error, [
        "A file that cannot be read, such as a link to nothing, cannot be loaded or checked.",
        "SKILL.md -> ../moved/SKILL.md",
        "Restore the file or its permissions, or delete the link.",
    ];
    MISCASED = "miscased-skill-file", Error + Spec, [
        "Where letter case counts, no host finds a `skill.md`.",
        "skills/deploy/skill.md",
        "Rename the file to `SKILL.md`, with `git mv` if it is committed.",
    ];
    FLAT = "flat-skill", Error + Spec, [
        "A skill is a folder. No host loads a lone Markdown file from a `skills` folder.",
        ".gemini/skills/deploy.md",
        "Move the file to `NAME/SKILL.md`.",
    ];
    MISPLACED = "misplaced-item", HostsOnly, [
        "Some hosts look only one level into their folder, or pass over a name that starts with `.` or \
         `_`. One loads even the skills in a hidden backup.",
        ".claude/skills/team/deploy/SKILL.md",
        "Put the item directly in the host's folder, and keep backups outside it.",
    ];
    UNREAD_FOLDER = "unread-folder", Warning, [
        "The folder looks like a host's, but no host reads such a file there.",
        ".copilot/agents/reviewer.md",
        "Move the item to a folder that the host reads, or install it with `skillfoundry add`.",
    ];
    LINKED = "linked-item", HostsOnly, [
        "Some hosts follow no link to a main file, or none to a folder outside the project.",
        ".agents/skills/deploy/SKILL.md -> ../../../docs/deploy.md",
        "Replace the link with a copy.",
    ];
    NESTED_SKILL = "nested-skill", Warning, [
        "Some hosts load a `SKILL.md` inside another skill as a skill of its own, and the others do not.",
        "skills/deploy/examples/basic/SKILL.md",
        "Rename an example, or move a real skill beside the other.",
    ];
    WINDOWS_NAME = "windows-name", Error, [
        "Git cannot check out a file on Windows if its name is a device's, ends in a dot or a space, or \
         holds one of `<>:\"\\|?*`. Names that differ only in letter case are one file there and on macOS.",
        "skills/deploy/references/aux.md",
        "Rename the file.",
    ];
}

pub(crate) fn check(subject: &Subject, settings: &Settings, findings: &mut Vec<Finding>) {
    let main = &subject.files[0];
    if subject.shape == Shape::Flat {
        let finding = FLAT.at(0..0, "no host loads a skill that has no folder of its own");
        findings.push(finding.hint(format!("move it to `{}/{SKILL_FILE}`", subject.stem)));
    } else if subject.shape == Shape::Miscased {
        let message = format!("hosts look for `{SKILL_FILE}`, not `{}`", main.name);
        findings.push(MISCASED.at(0..0, message));
    }
    if main.link.is_some() {
        findings.push(LINKED.at(0..0, "the file is a link").case("file"));
    }
    match &subject.place {
        Some(place) if subject.shape != Shape::Flat => {
            in_host_folder(subject, place, settings, findings);
        }
        Some(_) => {}
        None => findings.extend(unread_folder(subject, settings)),
    }
    files(subject, findings);
}

fn in_host_folder(
    subject: &Subject,
    place: &Place,
    settings: &Settings,
    findings: &mut Vec<Finding>,
) {
    let readers = || settings.hosts.iter().copied().filter(|host| place.readers.contains(&host.id));
    let mut push = |rule: &'static Rule, case: &str, message: &str| {
        let finding = rule.at(0..0, message).case(case);
        let failure = |host| Some((host, finding.failure_in(host, subject.kind)?));
        let failures: Vec<(&Platform, Failure)> = readers().filter_map(failure).collect();
        findings.push(finding.fails_in(failures));
    };
    if place.rest.split('/').any(|part| part.starts_with('.')) && subject.kind == Kind::Skill {
        let case = if place.rest.contains('/') { "below-hidden" } else { "hidden" };
        push(MISPLACED, case, "the skill is in a hidden folder");
    } else if place.rest.contains('/') {
        push(MISPLACED, "subfolder", &format!("it is not directly in `{}`", place.folder));
    } else if place.rest.starts_with('_') {
        push(MISPLACED, "underscore", "its name starts with `_`");
    }
    if subject.link == Some(Link::OutOfProject) && !place.folder.starts_with('~') {
        push(LINKED, "folder", "the folder is a link out of the project");
    }
}

fn unread_folder(subject: &Subject, settings: &Settings) -> Option<Finding> {
    let (parent, folder) = split(split(&subject.path).0);
    let dot_folder = split(parent).1;
    let belongs = |host: &&Platform| {
        let reads =
            Kind::ALL.into_iter().filter_map(|kind| host.loading(kind)).flat_map(|it| &it.reads);
        reads
            .into_iter()
            .any(|read| read.trim_start_matches("~/").split('/').next() == Some(dot_folder))
    };
    if !dot_folder.starts_with('.') || !folder.ends_with(&format!("{}s", subject.kind)) {
        return None;
    }
    let scope = crate::model::platform::Scope::Project;
    let hosts = settings.platforms.all().iter().filter(belongs);
    let mut right: Vec<&str> = hosts.filter_map(|host| host.folder(subject.kind, scope)).collect();
    right.dedup();
    let message =
        format!("no host reads this {} from a project's `{dot_folder}/{folder}`", subject.kind);
    let hint = format!("install it with `skillfoundry add`, which writes to {}", and_list(&right));
    (!right.is_empty()).then(|| UNREAD_FOLDER.at(0..0, message).hint(hint))
}

fn files(subject: &Subject, findings: &mut Vec<Finding>) {
    let own_name = split(&subject.path).1;
    if own_name != "." && windows_refuses(own_name) {
        findings.push(WINDOWS_NAME.at(0..0, format!("Windows cannot hold the name `{own_name}`")));
    }
    let mut by_lower_case = HashMap::new();
    for (index, file) in subject.files.iter().enumerate() {
        let mut push = |finding: Finding| findings.push(finding.in_file(index));
        if let Content::Unreadable(reason) = &file.content {
            let level = if index == 0 { Level::Error } else { Level::Warning };
            push(UNREADABLE.at(0..0, format!("the file cannot be read: {reason}")).level(level));
        }
        let twin = by_lower_case.insert(file.name.to_lowercase(), &file.name);
        if index == 0 {
            continue;
        }
        if let Some(part) = file.name.split('/').find(|part| windows_refuses(part)) {
            push(WINDOWS_NAME.at(0..0, format!("Windows cannot hold the name `{part}`")));
        } else if let Some(twin) = twin {
            push(
                WINDOWS_NAME
                    .at(0..0, format!("on Windows and macOS, this is the same file as `{twin}`")),
            );
        }
        if split(&file.name).1 == SKILL_FILE {
            push(NESTED_SKILL.at(0..0, "some hosts load this file as a skill of its own"));
        }
    }
}
