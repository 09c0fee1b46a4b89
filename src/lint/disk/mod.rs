//! Linting what is on disk: finding items, reading them, and writing fixes back.

mod find;
mod folders;
mod read;
mod walk;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::GitignoreBuilder;
use rayon::prelude::*;

use super::checked::Checked;
use super::report::Report;
use super::rules;
use super::settings::Settings;
use super::subject::{Content, File};
use super::verdict;
use crate::base::error::{Error, Result};
use crate::model::document::apply_edits;
use crate::model::item::Kind;
use crate::sys::files;
use crate::sys::ignores::Patterns;
use find::Candidate;
use folders::HostFolders;

pub(crate) struct Request<'a> {
    /// Files and folders, relative to `cwd`.
    pub paths: &'a [PathBuf],
    /// A real path. Messages show paths relative to it.
    pub cwd: &'a Path,
    pub home: Option<&'a Path>,
    pub excluded: Patterns,
    pub fix: Fix,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fix {
    No,
    /// Report as if the fixes had been made.
    DryRun,
    Write,
}

/// The manifest's `exclude` patterns, of which each must be valid.
pub(crate) fn excluded(root: &Path, patterns: &[String]) -> Result<Patterns> {
    for pattern in patterns {
        GitignoreBuilder::new(root).add_line(None, pattern).map_err(|error| {
            Error::new(format!("{}: `[lint]` `exclude`: {error}", crate::manifest::FILE))
                .hint("write each pattern as in `.gitignore`")
        })?;
    }
    Ok(Patterns::default().with(root, patterns.iter().map(String::as_str)))
}

pub(crate) fn lint(request: &Request, settings: &Settings) -> Result<Report> {
    let folders = HostFolders::new(settings.platforms, request.home);
    let mut candidates = Vec::new();
    for path in request.paths {
        candidates.extend(find::below(path, request.cwd, &request.excluded, &folders)?);
    }
    candidates.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    candidates.dedup_by(|a, b| a.path == b.path);
    let check = |candidate: &Candidate| {
        let subject = read::subject(candidate, request.cwd, &folders)?;
        let mut checked = rules::check(subject, settings);
        let mut fixed = Ok(Vec::new());
        if request.fix != Fix::No {
            let before = checked.subject.files.clone();
            checked = fix(checked, candidate, settings);
            fixed = save(&checked, &before, candidate, request.fix);
        }
        checked.findings.retain(|it| {
            !it.unless_present.as_ref().is_some_and(|path| candidate.leads_to_file(path))
        });
        checked.lighten();
        Some(fixed.map(|fixed| (checked, fixed)))
    };
    let (all, fixed): (Vec<Checked>, Vec<Vec<String>>) =
        candidates.par_iter().filter_map(check).collect::<Result<_>>()?;
    let other_skills = skills_near(&candidates, &folders);
    Ok(Report { fixed: fixed.concat(), ..Report::new(all, &other_skills, settings) })
}

/// Mends in memory. One fix can uncover another, so it goes round until none is left.
fn fix(mut checked: Checked, candidate: &Candidate, settings: &Settings) -> Checked {
    const MAX_ROUNDS: usize = 8;
    for _ in 0..MAX_ROUNDS {
        let verdicts = verdict::verdicts(&checked, settings);
        let mut subject = checked.subject.clone();
        let mut has_changed = false;
        for verdicts in verdicts.chunk_by(|a, b| a.finding.file == b.finding.file) {
            let index = verdicts[0].finding.file;
            let edits: Vec<_> = verdicts.iter().flat_map(|it| &it.finding.edits).collect();
            let file = &mut subject.files[index];
            let may_write = || candidate.real_file_in_project(index).is_some();
            if !edits.is_empty()
                && may_write()
                && let Some(text) = file.text()
            {
                file.content = Content::Bytes(Arc::new(apply_edits(text, edits).into_bytes()));
                has_changed = true;
            }
        }
        if !has_changed {
            break;
        }
        checked = rules::check(subject, settings);
    }
    checked
}

/// Returns the changed files, as messages show them.
fn save(
    checked: &Checked,
    before: &[File],
    candidate: &Candidate,
    fix: Fix,
) -> Result<Vec<String>> {
    let mut saved = Vec::new();
    for (index, (file, old)) in checked.subject.files.iter().zip(before).enumerate() {
        let Some(bytes) = file.bytes().filter(|bytes| Some(*bytes) != old.bytes()) else {
            continue;
        };
        if fix == Fix::Write
            && let Some(path) = candidate.real_file_in_project(index)
        {
            files::write_atomically(&path, bytes)?;
        }
        saved.push(checked.subject.path_of(index));
    }
    Ok(saved)
}

/// An item may need a skill that lies beside the paths that were linted.
fn skills_near(candidates: &[Candidate], folders: &HostFolders) -> HashSet<String> {
    let roots: BTreeSet<&Path> =
        candidates.iter().flat_map(|it| it.path.ancestors().skip(2).take(2)).collect();
    let projects: BTreeSet<&Path> = candidates.iter().map(|it| &*it.project.typed).collect();
    let in_projects = projects.iter().flat_map(|project| {
        folders
            .for_kind(Kind::Skill)
            .chain([".skillfoundry/skills", "skills"])
            .map(|it| project.join(it))
    });
    let parents = roots.iter().map(|root| root.join("skills")).chain(in_projects);
    let entries = parents.filter_map(|parent| fs_err::read_dir(parent).ok()).flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}
