//! Making hand-written items the project's own.
//!
//! All of them are found first, whatever the user has named, because an item that several hosts
//! have must leave all of those places or none.

mod agents;
mod files;
mod found;
mod generators;
mod hooks;
mod instructions;
mod judge;
mod links;
mod named;
mod nested;
mod scan;
mod servers;
mod take;
mod twins;
mod walk;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::adoption::{Adoption, Move};
use super::record::{self, Adopted};
use super::{places, skills_lock};
use crate::base::error::{Error, Result};
use crate::base::text::short_list;
use crate::engine::Workspace;
use crate::model::item::{Item, Kind, SKILL_FILE};
use crate::model::name::Name;
use crate::ops::{init, own};
use crate::state::git_view::GitView;
use crate::state::installation::STATE_FOLDER;
use crate::sys;
use found::{Findings, Found};
use judge::{Group, Judge, Verdict};
use scan::Managed;

/// What the user has asked to adopt.
#[derive(Debug, Clone, Default)]
pub(crate) struct Options {
    pub paths: Vec<PathBuf>,
    /// Everything hand-written, and other tools' installs.
    pub all: bool,
    /// Whether a named item that git ignores may go into files that git commits.
    pub share: bool,
}

/// The labels of the files and folders that hold what `adopt --all` would look at.
pub(crate) fn hand_written(workspace: &Workspace) -> Vec<String> {
    let findings = find(workspace, &Managed::read(workspace));
    let labels: BTreeSet<String> =
        findings.found.iter().map(|it| record::label(workspace, &it.path)).collect();
    labels.into_iter().collect()
}

fn find<'h>(workspace: &'h Workspace, managed: &Managed) -> Findings<'h> {
    let mut findings = scan::hosts(workspace, managed);
    generators::read(workspace, &mut findings);
    // The `skills` tool's skills have an upstream, which `adopt` without a path keeps.
    if let Ok((_, Some(lock))) = skills_lock::read(workspace) {
        let names = lock["skills"].as_object().into_iter().flatten();
        let names: Vec<Name> = names.filter_map(|(name, _)| Name::from_text(name)).collect();
        findings.found.retain(|it| it.id.kind != Kind::Skill || !names.contains(&it.id.name));
    }
    findings
}

pub(super) fn take_over(
    workspace: &Workspace,
    options: &Options,
    adoption: &mut Adoption,
) -> Result<()> {
    let managed = Managed::read(workspace);
    let mut findings = find(workspace, &managed);
    // What another tool installed is taken over by the same request.
    let changes = &adoption.request.changes;
    findings.found.retain(|it| changes.iter().all(|change| change.path != it.file()));
    findings.unread.retain(|it| changes.iter().all(|change| !change.path.starts_with(&it.path)));
    let mut named = Vec::new();
    for typed in &options.paths {
        named.push(add_named(workspace, &managed, typed, &mut findings)?);
    }
    let is_below_named = |path: &Path| named.iter().any(|it| path.starts_with(it));
    let manifest = match adoption.request.manifest.clone() {
        Some(text) => text,
        None => init::manifest_with_platforms(workspace)?,
    };
    let hosts = crate::manifest::Manifest::parse(&manifest)?.platforms;
    let judge = Judge {
        workspace,
        git: GitView::new(&workspace.installation),
        renderer: workspace.renderer(&hosts)?,
    };

    let mut adopted = Vec::new();
    let mut private = Vec::new();
    for mut group in groups(&findings.found) {
        let is_covered = group.twins.iter().any(|twin| is_below_named(&twin.path));
        if !options.all && !is_covered {
            continue;
        }
        group.is_named = group.twins.iter().any(|twin| named.contains(&twin.path));
        group.is_shared = options.share && is_covered;
        let unread = findings.unread.iter().find(|it| it.id.as_ref() == Some(&group.id));
        let verdict = match unread {
            Some(unread) => Err(Error::new(format!(
                "`{}` has one of that name that stays",
                record::label(workspace, &unread.path)
            ))
            .hint(unread.error.to_string())),
            None => judge.verdict(&group),
        };
        match verdict {
            Ok(Verdict::Adopt(item, recorded)) => adopted.push((group, *item, recorded)),
            Ok(Verdict::Private) => private.push(record::label(workspace, &group.twins[0].path)),
            Err(error) => {
                adoption.failures.push(error.context(format!("{} was left as it is", group.id)));
            }
        }
    }
    let unread = findings.unread.iter().filter(|it| options.all || is_below_named(&it.path));
    adoption.failures.extend(unread.map(|it| it.error.clone().context("left as it is")));
    note_private(private, adoption);
    let own_events =
        findings.own_events.iter().filter(|(path, _)| options.all || is_below_named(path));
    let own_events: Vec<&str> = own_events.map(|(_, event)| event.as_str()).collect();
    if !own_events.is_empty() {
        adoption.notes.push(format!(
            "other hosts have no such event, so the hooks at {} go on running where they are",
            short_list(&own_events, 10)
        ));
    }
    if options.all {
        note_links(workspace, &managed, &findings, adoption);
        adoption.notes.extend(nested::note(workspace));
    }
    if adopted.is_empty() {
        return if !options.all && adoption.failures.len() == 1 {
            Err(adoption.failures.remove(0))
        } else {
            Ok(())
        };
    }

    adoption.request.manifest = Some(manifest);
    let taken: Vec<&Found> = adopted.iter().flat_map(|(group, ..)| group.twins.clone()).collect();
    adoption.keep_serving(workspace, &taken.iter().map(|found| found.path.clone()).collect())?;
    for (group, item, recorded) in adopted {
        adopt(workspace, &findings, &group, item, &recorded, adoption)?;
    }
    instructions::follow(workspace, &taken, adoption)?;
    if taken.iter().any(|found| places::is_in_generator(workspace, &found.path)) {
        adoption.notes.push(
            "stop running rulesync or ruler here: it would write over the hosts' files".to_owned(),
        );
    }
    Ok(())
}

/// Makes sure that the findings cover a path that the user has typed. Returns the real path.
fn add_named<'h>(
    workspace: &'h Workspace,
    managed: &Managed,
    typed: &Path,
    findings: &mut Findings<'h>,
) -> Result<PathBuf> {
    let mut path = sys::files::resolve(&workspace.env.cwd.join(typed))?;
    if path.ends_with(SKILL_FILE) {
        path.pop();
    }
    let shown = sys::files::shown(&path, &workspace.env.cwd);
    if path.starts_with(workspace.installation.path(STATE_FOLDER)) {
        return Err(Error::new(format!("`{shown}` is the project's own already"))
            .hint("run `skillfoundry sync`"));
    }
    if managed.paths.contains(&path) {
        return Err(Error::new(format!("`{shown}` is managed already"))
            .hint("edit it there, and `skillfoundry sync` carries the edit to every host"));
    }
    let found = findings.found.iter().map(|it| &it.path);
    let unread = findings.unread.iter().map(|it| &it.path);
    let own_events = findings.own_events.iter().map(|it| &it.0);
    if !found.chain(unread).chain(own_events).any(|it| it.starts_with(&path)) {
        nested::refuse_rule(workspace, &path)?;
        findings.found.push(named::read(workspace, &path)?);
    }
    Ok(path)
}

/// The findings by id, in order. Equal rules are one whatever they are called.
fn groups<'a>(found: &'a [Found<'a>]) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    for found in found {
        let is_equal_rule = |other: &Found| {
            found.id.kind == Kind::Rule
                && other.id.kind == Kind::Rule
                && (twins::covers_rule(other, found) || twins::covers_rule(found, other))
        };
        let index = groups.iter().position(|group| group.id == found.id);
        match index.or_else(|| groups.iter().position(|group| is_equal_rule(group.twins[0]))) {
            Some(index) => groups[index].twins.push(found),
            None => groups.push(Group {
                id: found.id.clone(),
                twins: vec![found],
                is_named: false,
                is_shared: false,
            }),
        }
    }
    groups.sort_by(|a, b| a.id.cmp(&b.id));
    groups
}

/// An item in a host's folder is moved, since hosts would otherwise see it twice. Any other is copied.
fn adopt(
    workspace: &Workspace,
    findings: &Findings,
    group: &Group,
    item: Item,
    recorded: &[&Found],
    adoption: &mut Adoption,
) -> Result<()> {
    let main = &item.files[item.id.kind.main_file()];
    let mut adopted = Adopted { main: Some(main.digest()), ..Adopted::default() };
    let mut from = Vec::new();
    for twin in &group.twins {
        let label = record::label(workspace, &twin.path);
        if places::is_for_hosts(workspace, &twin.path) {
            let cut = take::remove(workspace, twin, adoption)?;
            if twin.is_among(recorded) {
                take::record(workspace, twin, main, cut, &mut adopted);
            }
        }
        for (link, _) in findings.links.iter().filter(|(_, target)| *target == twin.path) {
            adopted.links.push(record::label(workspace, link));
            adoption.delete_link(link.clone())?;
        }
        adoption.notes.extend(twin.note.clone());
        adoption.notes.extend(twin.loss.as_ref().map(|loss| format!("`{label}` loses {loss}")));
        if !from.contains(&label) {
            from.push(label);
        }
    }
    if item.id.kind == Kind::Hook
        && let Some(host) = group.twins[0].host.filter(|host| !host.hook_protocol.is_native)
    {
        adoption.notes.push(format!(
            "{} was written for {}, which runs it as before; other hosts send it Claude's fields, and block on exit code 2",
            item.id, host.name
        ));
    }
    if !adopted.folders.is_empty() || !adopted.files.is_empty() || !adopted.entries.is_empty() {
        adoption.record.items.insert(item.id.qualified(), adopted);
    }
    let to = item.source_path(item.id.kind.main_file());
    adoption.moves.push(Move { id: item.id.clone(), from, to });
    own::save(workspace, item, &mut adoption.request)
}

fn note_private(mut labels: Vec<String>, adoption: &mut Adoption) {
    labels.dedup();
    if !labels.is_empty() {
        adoption.notes.push(format!(
            "left alone, as git ignores it: {}; `skillfoundry adopt PATH --share` publishes one",
            short_list(&labels, 5)
        ));
    }
}

/// A link out of the hosts' folders leads to a source that the user keeps elsewhere.
fn note_links(
    workspace: &Workspace,
    managed: &Managed,
    findings: &Findings,
    adoption: &mut Adoption,
) {
    let is_known =
        |path: &PathBuf| managed.paths.contains(path) || places::is_for_hosts(workspace, path);
    let links = findings.links.iter().filter(|(_, target)| !is_known(target));
    let labels: Vec<String> = links.map(|(link, _)| record::label(workspace, link)).collect();
    if !labels.is_empty() {
        adoption.notes.push(format!(
            "left alone, as a link to another folder: {}; `skillfoundry adopt PATH` copies one",
            short_list(&labels, 5)
        ));
    }
}
