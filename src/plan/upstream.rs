//! Merges upstream's change into the user's files.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};

use super::item::Planner;
use super::pool::version_of;
use super::soundness;
use super::stop::Stop;
use super::three_way::{Answer, Question, Sides, ThreeWay, Unsettled};
use crate::base::content::{Blob, Tree};
use crate::base::rel_path::RelPath;
use crate::merge::{self, Style};
use crate::model::item::Kind;

impl Planner<'_> {
    /// `details` gains what the user should know of their own files.
    pub(super) fn take_upstream(
        &self,
        base: &Tree,
        yours: &Tree,
        new: &Tree,
        details: &mut Vec<String>,
    ) -> Result<Tree, Stop> {
        let (mut base, mut yours) = (base.clone(), yours.clone());
        for (from, to) in renames(&base, &yours, new) {
            details.push(format!("your change to `{from}` follows it to `{to}`"));
            for tree in [&mut base, &mut yours] {
                if let Some(file) = tree.remove(&from) {
                    tree.insert(to.clone(), file);
                }
            }
        }
        let mut merged = Tree::new();
        for path in base.keys().chain(yours.keys()).chain(new.keys()).collect::<BTreeSet<_>>() {
            let file = match (base.get(path), yours.get(path), new.get(path)) {
                (Some(base), None, new) => {
                    let is_news = new.is_some_and(|new| new.digest() != base.digest());
                    details.extend(is_news.then(|| {
                        format!(
                            "upstream changed `{path}`, which you deleted, and it stays deleted"
                        )
                    }));
                    None
                }
                (Some(base), Some(yours), None) if base.digest() == yours.digest() => None,
                (Some(_), Some(yours), None) => {
                    details.push(format!(
                        "upstream deleted `{path}`; your edited one is kept as your own"
                    ));
                    Some(yours.clone())
                }
                (base, yours, new) => self
                    .merge_shared(path, Sides::Upstream, base, yours, new)
                    .map_err(|unsettled| self.clash(unsettled))?,
            };
            merged.extend(file.map(|file| (path.clone(), file)));
        }
        let mut folders = merged.keys().flat_map(|path| {
            path.as_str().match_indices('/').map(|(end, _)| &path.as_str()[..end])
        });
        match folders.find(|folder| merged.contains_key(*folder)) {
            Some(path) => {
                Err(self
                    .broken(format!("`{path}` is a file on one side and a folder on the other")))
            }
            None => Ok(merged),
        }
    }

    pub(super) fn merge_shared(
        &self,
        path: &RelPath,
        sides: Sides,
        base: Option<&Blob>,
        ours: Option<&Blob>,
        theirs: Option<&Blob>,
    ) -> Result<Option<Blob>, Unsettled> {
        let check = |text: &str| {
            if self.is_skill_file(path) { soundness::check_skill(text) } else { Ok(()) }
        };
        let file = if self.kind() == Kind::Agent { "body" } else { path.as_str() };
        let is_chosen = |label: &str| {
            self.settings.from.iter().any(|place| place.of(self.situation.old_name) == label)
        };
        let (ask, is_overruled) = (self.settings.resolver, AtomicBool::new(false));
        let chosen = match sides {
            Sides::Copies(ours, _) if is_chosen(ours) => Some(Answer::Ours),
            Sides::Copies(_, theirs) if is_chosen(theirs) => Some(Answer::Theirs),
            _ => None,
        };
        let resolver = &|question: &Question| {
            let answer = chosen.clone().unwrap_or_else(|| ask(question));
            let loses = matches!((sides, &answer), (Sides::Upstream, Answer::Theirs));
            is_overruled.fetch_or(loses, Ordering::Relaxed);
            answer
        };
        let merged = ThreeWay {
            item: self.situation.id,
            file,
            style: Style::for_file(path.as_str()),
            sides,
            resolver,
            check: &check,
        }
        .merge(base, ours, theirs);
        self.overruled.borrow_mut().extend(is_overruled.into_inner().then(|| path.clone()));
        merged.map_err(|Unsettled(what)| match sides {
            Sides::Upstream => Unsettled(what),
            Sides::Copies(ours, theirs) => Unsettled(format!("{what}, in `{ours}` and `{theirs}`")),
        })
    }
}

/// Files that upstream moved, where the user has changed or deleted the old one.
fn renames(base: &Tree, yours: &Tree, new: &Tree) -> Vec<(RelPath, RelPath)> {
    let gone: Vec<_> = base.iter().filter(|(path, _)| !new.contains_key(*path)).collect();
    let is_edited =
        |(path, blob): (&RelPath, &Blob)| version_of(yours.get(path)) != Some(blob.version);
    if !gone.iter().copied().any(is_edited) {
        return Vec::new();
    }
    let added: Vec<_> = new
        .iter()
        .filter(|(path, _)| !base.contains_key(*path) && !yours.contains_key(*path))
        .collect();
    // A binary is compared by its digest, as if that were its one line.
    let digests: HashMap<_, _> = gone
        .iter()
        .chain(&added)
        .map(|(_, blob)| (blob.digest(), blob.digest().to_string()))
        .collect();
    let [gone_texts, added_texts] = [&gone, &added].map(|files| {
        files
            .iter()
            .map(|(_, blob)| blob.text().unwrap_or(&digests[&blob.digest()]))
            .collect::<Vec<_>>()
    });
    let pairs = merge::pair_up(&gone_texts, &added_texts)
        .into_iter()
        .filter(|(from, _)| is_edited(gone[*from]));
    pairs.map(|(from, to)| (gone[from].0.clone(), added[to].0.clone())).collect()
}
