//! The queue as `forge` uses it: a story stays claimed until it has landed on the run's branch.
//!
//! Only one run works on a branch at a time. So the branch's name stands in for a token, and a new
//! run takes over what a killed one left.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::board::Board;
use super::brief::Brief;
use super::file::{Status, Story};
use super::ledger::{Lease, LedgerDir, Pinned, Record, Start};
use crate::base::digest::Digest;
use crate::base::error::{Error, ErrorKind, Result};
use crate::manifest::Manifest;
use crate::manifest::gate::GateConfig;
use crate::sys::random::random_id;
use crate::workflow::change::repo::Repo;
use crate::workflow::change::{Change, Scope};
use crate::workflow::map::CodeMap;
use crate::workflow::project::Project;
use crate::workflow::settings::Settings;

/// Short, so that a killed run soon frees its stories. A live run renews it.
pub(crate) const RUN_LEASE_SECONDS: u32 = 120;

/// The leases of one run.
pub(crate) struct Leases {
    branch: String,
    ledger_dir: LedgerDir,
}

impl Leases {
    pub(crate) fn new(project: &Project, repo: &Repo, branch: &str) -> Result<Self> {
        Ok(Self { branch: branch.to_owned(), ledger_dir: LedgerDir::find(project, Some(repo))? })
    }

    /// Claims a story for the work tree `tree`, whose `HEAD` is the story's base. Edits no file.
    ///
    /// `prepared` lists the changed files that are no part of the work. `map` is the tree's, if it
    /// has been made already. The inner error says why the story cannot be claimed.
    pub(crate) fn claim(
        &self,
        tree: &Project,
        story: &str,
        prepared: &[String],
        map: Option<CodeMap>,
    ) -> Result<Result<Brief, String>> {
        let (start, gate) = start_in(tree, prepared)?;
        let mut board = Board::lock_in(tree, self.ledger_dir.clone())?;
        let story = board.get(story)?.clone();
        if board.record(&story).is_some_and(|record| self.owns(record)) {
            *board.ledger.record_mut(&story) = Record::default();
        }
        match board.status(&story) {
            Status::Pending | Status::Failed => {}
            status => {
                let note = board.note(&story).map(|note| format!(" ({note})")).unwrap_or_default();
                return Ok(Err(format!("it is {status}{note}")));
            }
        }
        if let Some(obstacle) = board.obstacle(&story) {
            return Ok(Err(obstacle.to_string()));
        }
        let mut brief = board.brief(&story)?;
        let holder = Some("skillfoundry forge".to_owned());
        *board.ledger.record_mut(&story) = Record {
            status: Status::Claimed,
            checkout: tree.root.clone(),
            run_branch: Some(self.branch.clone()),
            lease: Some(Lease::new(&random_id(24), RUN_LEASE_SECONDS, holder)),
            start: Some(start),
            pinned: Some(Pinned { terms: story.terms.clone(), gate, loosened: Vec::new() }),
            failure: None,
        };
        board.save()?;
        drop(board);
        brief.add_context(tree, map);
        Ok(Ok(brief))
    }

    /// Renews them all, without reading a story.
    pub(crate) fn renew(&self) -> Result<()> {
        let _lock = self.ledger_dir.lock()?;
        let mut ledger = self.ledger_dir.read()?;
        let own = ledger.records_mut().filter(|record| self.owns(record));
        for lease in own.filter_map(|record| record.lease.as_mut()) {
            lease.renew(0);
        }
        self.ledger_dir.write(&ledger)
    }

    /// Fails if a person has taken the story over.
    pub(crate) fn require_held(&self, story: &Story) -> Result<()> {
        if self.ledger_dir.read()?.record(story).is_some_and(|record| self.owns(record)) {
            return Ok(());
        }
        Err(Error::new(format!("{} was taken over by another", story.id))
            .with_kind(ErrorKind::LeaseLost))
    }

    /// Ends the leases of these stories with a status, unless another has taken them over.
    pub(crate) fn release(&self, stories: &[&Story], status: Status) -> Result<()> {
        let _lock = self.ledger_dir.lock()?;
        let mut ledger = self.ledger_dir.read()?;
        for story in stories {
            if ledger.record(story).is_some_and(|record| self.owns(record)) {
                let run_branch = Some(self.branch.clone());
                // With no checkout, it stays done only as long as some branch has it.
                *ledger.record_mut(story) =
                    Record { status, run_branch, checkout: PathBuf::new(), ..Record::default() };
            }
        }
        self.ledger_dir.write(&ledger)
    }

    fn owns(&self, record: &Record) -> bool {
        record.run_branch.as_ref() == Some(&self.branch)
    }
}

/// Where a story begins in its work tree, and the gate's settings there.
fn start_in(tree: &Project, prepared: &[String]) -> Result<(Start, GateConfig)> {
    let repo = Repo::find(tree)?;
    let head = repo.as_ref().and_then(|repo| repo.head.clone());
    let mut start = Start { base: head.clone(), head, changed: BTreeMap::new() };
    // A run undoes edits to the manifest, so only preparing can have changed it.
    if prepared.is_empty() {
        return Ok((start, Manifest::read(&tree.root)?.unwrap_or_default().gate));
    }
    let change = Change::read(tree, repo, &Scope::Uncommitted)?;
    for file in change.files.iter().filter(|file| prepared.contains(&file.path)) {
        start.changed.insert(file.path.clone(), file.id().to_owned());
    }
    Ok((start, Settings::judging(&change)?.config))
}

impl Story {
    /// Writes in the story's file that the gate passed `content`. The ledger learns it only later,
    /// when the story has landed.
    pub(crate) fn mark_done(
        &self,
        project: &Project,
        base: &str,
        content: Digest,
        is_proven_by_commands: bool,
        summary: &str,
    ) -> Result<()> {
        let verified = &content.to_string()[..16];
        let mut keys =
            vec![("status", Some("done")), ("base", Some(base)), ("verified", Some(verified))];
        if is_proven_by_commands {
            // A later `gate --since` sees this story's files among other stories' code.
            keys.push(("proof", Some("commands")));
        }
        self.record(project, &keys, &format!("Done: {summary}"))
    }
}
