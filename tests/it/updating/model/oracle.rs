//! Where each line must and must not be, and the four invariants as checks of that.
#![expect(clippy::unnecessary_debug_formatting, reason = "a quoted path reads well in a failure")]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use super::checkout::{Checkout, HOSTS, Lines, all_lines, lines_in, main_file, read_lines};
use super::steps::Item;
use crate::support::Run;

pub(super) const ITEMS: [Item; 4] = [Item::Skill, Item::Agent, Item::Rule, Item::Hook];

#[derive(Default)]
pub(super) struct Oracle {
    /// The item that each line of a user's was written in.
    pub items: BTreeMap<String, Item>,
    /// Lines that git ignored where they were written, and that the user has not published.
    pub private: Lines,
    /// Lines of `.env` files, which even `--share` leaves private.
    pub secrets: Lines,
    /// Lines in this checkout that no command has published yet.
    pub unshared: Lines,
    /// The published lines of the current branch.
    pub shared: Lines,
    /// Lines that a person has deleted or overruled somewhere, so that they may be there or not.
    pub optional: Lines,
    /// Lines that a person has deleted from a copy. Once no copy has one, our records may drop it.
    pub deleted: Lines,
    /// Recent deletions: a file, and the lines that must not come back to it.
    pub deletions: Vec<(PathBuf, Vec<String>)>,
    /// Whether upstream's supporting file has been deleted or emptied, which later lines share.
    pub lacks_notes: bool,
    /// The state files with which a clone was last tried.
    cloned: BTreeMap<PathBuf, Vec<u8>>,
}

/// The lines of the files that git would commit.
pub(super) fn visible_lines(checkout: Checkout) -> BTreeMap<PathBuf, Vec<String>> {
    let read = |file: PathBuf| (file.clone(), lines_in(&fs::read_to_string(file).unwrap()));
    checkout.committable().into_iter().map(read).collect()
}

impl Oracle {
    fn required<'a>(&'a self, lines: &'a Lines, item: Item) -> impl Iterator<Item = &'a String> {
        lines.iter().filter(move |line| self.items[*line] == item && !self.optional.contains(*line))
    }

    /// Invariant 1: text that only the user has leaves the disk only into the history.
    pub(super) fn check_nothing_is_lost(checkout: Checkout, before: &Lines) {
        let after = all_lines(&checkout.path("."));
        for line in before.difference(&after).filter(|line| line.starts_with("User")) {
            let mut log = checkout.sandbox.program("git");
            let commits =
                Run::of(log.args(["log", "--all", "--reflog", "--format=%h", "-S", line]));
            assert!(!commits.stdout.is_empty(), "{line:?} is on no disk and in no commit");
        }
    }

    /// Nor does an edit leave the copies. A private one may wait in the local texts for a copy that
    /// git ignores.
    pub(super) fn check_edits_stay(&self, checkout: Checkout) {
        let mut kept = checkout.lines_in_hosts();
        kept.extend(all_lines(&checkout.path(".skillfoundry/local/texts")));
        for item in ITEMS {
            for line in self.required(&self.unshared, item) {
                assert!(kept.contains(line), "the edit {line:?} is in no copy");
            }
        }
        for (file, lines) in &self.deletions {
            let now = all_lines(file);
            assert!(!lines.iter().any(|line| now.contains(line)), "{lines:?} is back in {file:?}");
        }
    }

    /// Invariant 2: what git ignores reaches no path that it does not, and no wider permissions.
    pub(super) fn check_nothing_leaks(
        &self,
        checkout: Checkout,
        visible: &BTreeMap<PathBuf, Vec<String>>,
    ) {
        for (file, lines) in visible {
            let leaked = lines
                .iter()
                .find(|line| self.private.contains(*line) || self.secrets.contains(*line));
            assert_eq!(leaked, None, "a private line is in {file:?}");
        }
        if self.secrets.is_empty() {
            return;
        }
        for (file, lines) in read_lines(&checkout.path(".")) {
            let mode = std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap());
            let has_secret = lines.iter().any(|line| self.secrets.contains(line));
            assert!(
                !has_secret || mode & 0o777 == mode & 0o700,
                "others can read the secret in {file:?}"
            );
        }
    }

    /// After a command that did not hold the item, every host has it with all of its published edits.
    pub(super) fn check_is_synced(
        &self,
        checkout: Checkout,
        item: Item,
        visible: &BTreeMap<PathBuf, Vec<String>>,
    ) {
        let copies = checkout.copies(item);
        assert!(copies.len() >= checkout.copies_needed(item), "a copy is missing: {copies:?}");
        let mut texts = BTreeMap::new();
        for copy in &copies {
            let lines = all_lines(copy);
            for line in self.required(&self.shared, item) {
                assert!(lines.contains(line), "{copy:?} lacks the published edit {line:?}");
            }
            if item == Item::Hook && checkout.has_host(&HOSTS[0]) {
                let settings =
                    read_lines(&checkout.path(".claude/settings.json")).into_values().next();
                assert_eq!(
                    settings,
                    read_lines(copy).into_values().next(),
                    "Claude runs other commands"
                );
            }
            let (main, lines) = read_lines(&main_file(copy)).pop_first().unwrap();
            let alike = texts.entry(visible.contains_key(&main)).or_insert_with(|| lines.clone());
            assert_eq!(*alike, lines, "{copy:?} differs from a copy that git treats alike");
        }
    }

    /// Invariant 3: the committed state alone restores every item and published edit, without the source.
    pub(super) fn check_clone_is_whole(
        &mut self,
        checkout: Checkout,
        visible: &BTreeMap<PathBuf, Vec<String>>,
    ) {
        let root = checkout.path(".");
        let relative = visible.keys().map(|file| file.strip_prefix(&root).unwrap());
        let state = relative.filter(|file| {
            file.to_str().unwrap().trim_start_matches('.').starts_with("skillfoundry")
        });
        let state: BTreeMap<_, _> =
            state.map(|file| (file.to_owned(), fs::read(root.join(file)).unwrap())).collect();
        let clone = Checkout { folder: "../far/clone", ..checkout };
        if state != self.cloned {
            let _ = fs::remove_dir_all(clone.path("."));
            for (file, bytes) in &state {
                checkout.sandbox.write(&format!("{}/{}", clone.folder, file.display()), bytes);
            }
            // The source's relative path leads nowhere from there.
            checkout.sandbox.run(&format!("-C {} sync --offline", clone.folder)).ok();
            self.cloned = state;
        }
        for item in ITEMS {
            self.check_is_synced(clone, item, &BTreeMap::new());
        }
    }

    /// Invariant 4: if `update --check` passes, every copy is upstream's text plus real changes.
    /// Returns whether it passed.
    pub(super) fn check_up_to_date_is_true(
        &self,
        checkout: Checkout,
        upstream: &[PathBuf; 4],
    ) -> bool {
        if checkout.sandbox.run("update --check").code != Some(0) {
            return false;
        }
        for (item, upstream) in ITEMS.into_iter().zip(upstream) {
            let copies = checkout.copies(item);
            assert_eq!(copies.len(), checkout.copies_needed(item), "up to date, with {copies:?}");
            let mut due = all_lines(
                if self.lacks_notes { main_file(upstream) } else { upstream.clone() }.as_path(),
            );
            due.retain(|line| !self.optional.contains(line));
            let known = [&all_lines(upstream), &self.shared, &self.unshared, &self.secrets];
            for copy in copies {
                let lines = all_lines(&copy);
                let missing: BTreeSet<_> = due.difference(&lines).collect();
                assert!(missing.is_empty(), "up to date, but {copy:?} lacks {missing:?}");
                let is_real = |line: &String| {
                    known.iter().any(|lines| lines.contains(line))
                        || (line.starts_with("User") && self.optional.contains(line))
                };
                let stale: Vec<_> = lines.iter().filter(|line| !is_real(line)).collect();
                assert!(stale.is_empty(), "up to date, but {copy:?} has {stale:?}");
                let has_name = item != Item::Skill || copy.file_stem() == upstream.file_stem();
                assert!(has_name, "up to date, under an old name");
            }
        }
        true
    }
}
