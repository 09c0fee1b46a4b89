//! Lessons that several projects learned, which is the only thing that crosses between them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use serde::Serialize;

use super::changes;
use super::{Bank, GATE_TAG, Kind, Memory, NewMemory};
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::scan::rank;
use crate::sys::env::Env;
use crate::sys::files;
use crate::user::registry::Registry;

const MIN_PROJECTS: usize = 3;
/// How many wordings one is compared with, which keeps the search linear.
const MAX_CANDIDATES: usize = 200;

#[derive(Debug, Clone, Default)]
pub(crate) struct PromoteOptions {
    /// Whether to copy the lessons to the user's memory, and not only list them.
    pub copy: bool,
    /// Only the lessons with these ids.
    pub only: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Promotion {
    /// Those that the user's memory did not have yet.
    pub lessons: Vec<Lesson>,
    pub copied: bool,
    /// How many projects were read.
    pub projects: usize,
    /// Why others were not.
    pub skipped: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Lesson {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: Kind,
    /// The shortest wording, which says nothing that the others do not.
    pub content: String,
    pub projects: Vec<PathBuf>,
}

/// The entries that have one sequence of keywords, each with its project.
struct Wording {
    terms: Vec<String>,
    entries: Vec<(usize, Memory)>,
}

pub(crate) fn promote(env: &Env, options: &PromoteOptions) -> Result<Promotion> {
    let roots = Registry::read(env)?.projects;
    let user = Bank::for_user(env)?;
    let mut by_terms = HashMap::<_, Vec<_>>::new();
    let mut skipped = Vec::new();
    // Clones and work trees of one project share their entries, which then count once.
    let mut seen = HashSet::new();
    for (project, root) in roots.iter().enumerate() {
        let read = if root.is_dir() {
            files::resolve(root).and_then(|root| Bank::in_project(&root)?.read())
        } else {
            Err(Error::new("the folder is gone"))
        };
        match read {
            Err(error) => skipped.push(error.context(root.display()).message),
            Ok(contents) => {
                let is_new = |it: &Memory| seen.insert((it.id.clone(), it.content.clone()));
                for memory in contents.memories.into_iter().filter(is_lesson).filter(is_new) {
                    by_terms
                        .entry(rank::keywords(&memory.content))
                        .or_default()
                        .push((project, memory));
                }
            }
        }
    }
    let mut wordings: Vec<Wording> =
        by_terms.into_iter().map(|(terms, entries)| Wording { terms, entries }).collect();
    wordings.sort_by(|a, b| (a.terms.len(), &a.terms).cmp(&(b.terms.len(), &b.terms)));

    let known: Vec<_> =
        user.read()?.memories.iter().map(|it| rank::keywords(&it.content)).collect();
    let mut lessons = Vec::new();
    for group in groups(&wordings) {
        let entries = || group.iter().flat_map(|wording| &wording.entries);
        let projects: BTreeSet<usize> = entries().map(|(project, _)| *project).collect();
        let terms = &group[0].terms;
        let (_, memory) = &group[0].entries[0];
        let is_known = || known.iter().any(|other| extends(other, terms) || extends(terms, other));
        let new =
            NewMemory { kind: memory.kind, content: memory.content.clone(), tags: Vec::new() };
        if projects.len() >= MIN_PROJECTS && !is_known() && changes::entry(&new, None).is_ok() {
            lessons.push(Lesson {
                id: Digest::of_all(terms).to_string()[..12].to_owned(),
                kind: new.kind,
                content: new.content,
                projects: projects.into_iter().map(|at| roots[at].clone()).collect(),
            });
        }
    }
    if let Some(unknown) = options.only.iter().find(|id| lessons.iter().all(|it| it.id != **id)) {
        return Err(Error::new(format!("there is no lesson `{unknown}` to promote"))
            .hint("`skillfoundry memory promote` lists them"));
    }
    lessons.retain(|lesson| options.only.is_empty() || options.only.contains(&lesson.id));
    if options.copy {
        let _lock = user.lock()?;
        for Lesson { kind, content, .. } in lessons.iter().cloned() {
            user.append(
                kind,
                &[&changes::entry(&NewMemory { kind, content, tags: Vec::new() }, None)?],
            )?;
        }
    }
    Ok(Promotion { lessons, copied: options.copy, projects: roots.len() - skipped.len(), skipped })
}

/// What the gate noted is a lesson only once somebody has found it useful.
fn is_lesson(memory: &Memory) -> bool {
    let is_mere_note = memory.confirmations == 0 && memory.tags.iter().any(|tag| tag == GATE_TAG);
    memory.corrected_by.is_none() && !is_mere_note
}

/// Each wording, shortest first, with the longer ones that say the same.
fn groups(wordings: &[Wording]) -> Vec<Vec<&Wording>> {
    let mut holders: HashMap<&str, Vec<usize>> = HashMap::new();
    for (at, wording) in wordings.iter().enumerate() {
        wording.terms.iter().for_each(|term| holders.entry(term).or_default().push(at));
    }
    let mut is_taken = vec![false; wordings.len()];
    let mut groups = Vec::new();
    for (at, wording) in wordings.iter().enumerate() {
        let rarest =
            wording.terms.iter().map(|term| &holders[&**term]).min_by_key(|list| list.len());
        let Some(rarest) = rarest else { continue };
        if is_taken[at] {
            continue;
        }
        let mut group = vec![wording];
        for &other in
            rarest[rarest.partition_point(|other| *other <= at)..].iter().take(MAX_CANDIDATES)
        {
            if !is_taken[other] && extends(&wordings[other].terms, &wording.terms) {
                is_taken[other] = true;
                group.push(&wordings[other]);
            }
        }
        groups.push(group);
    }
    groups
}

/// Whether `longer` is `shorter` with a few words put in, none of which turns it round.
fn extends(longer: &[String], shorter: &[String]) -> bool {
    // As the ranker cuts them; `t` is what is left of "n't".
    const NEGATIONS: [&str; 9] =
        ["not", "no", "never", "t", "avoid", "without", "cannot", "stop", "except"];
    let mut wanted = shorter.iter().peekable();
    let mut extra = longer.iter().filter(|term| wanted.next_if_eq(term).is_none());
    shorter.len() * 3 >= longer.len() * 2
        && !extra.any(|term| NEGATIONS.contains(&term.as_str()))
        && wanted.peek().is_none()
}
