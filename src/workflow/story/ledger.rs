//! What all the work trees of one clone know of its stories: leases, outcomes and the last number.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::file::{Status, Story};
use super::terms::Terms;
use crate::base::digest::Digest;
use crate::base::error::{Error, ErrorKind, Result};
use crate::manifest::gate::GateConfig;
use crate::sys::file_lock::FileLock;
use crate::sys::files;
use crate::workflow::change::repo::Repo;
use crate::workflow::project::Project;
use crate::workflow::store;

/// How often one failure may come in a row before the story is blocked.
pub(crate) const MAX_REPEATS: u32 = 3;

const NAME: &str = "stories";
/// Version 1 had no `version`, and reads as this one does.
const VERSION: u64 = 2;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Ledger {
    pub last_number: u32,
    records: BTreeMap<String, Record>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub status: Status,
    /// The work tree that last claimed the story.
    pub checkout: PathBuf,
    /// The branch of the `forge` run that last claimed it, unless a person has since.
    pub run_branch: Option<String>,
    pub lease: Option<Lease>,
    pub start: Option<Start>,
    /// What the story is held to, from its claim until it is retried.
    pub pinned: Option<Pinned>,
    /// The last failure, and how often it came in a row.
    pub failure: Option<(Digest, u32)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Lease {
    /// Only the holder has the token itself.
    pub token: Digest,
    pub expires: Timestamp,
    pub seconds: u32,
    pub holder: Option<String>,
}

/// The work tree as it was when work on a story began.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Start {
    /// `None` if there was no commit.
    pub base: Option<String>,
    /// `HEAD` at the claim. It is later than `base` if the work began in another checkout.
    #[serde(default)]
    pub head: Option<String>,
    /// The content of each file that was already changed.
    pub changed: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Pinned {
    pub terms: Terms,
    pub gate: GateConfig,
    /// Each way in which the terms are looser than at an earlier claim.
    #[serde(default)]
    pub loosened: Vec<String>,
}

impl Record {
    /// Notes a failure, and returns how often it has now come in a row.
    pub(crate) fn add_failure(&mut self, signature: Digest) -> u32 {
        let repeats = match self.failure {
            Some((last, count)) if last == signature => count + 1,
            _ => 1,
        };
        self.failure = Some((signature, repeats));
        repeats
    }

    /// Ends the lease, and gives the story a new status.
    pub(crate) fn release(&mut self, status: Status) {
        self.status = status;
        self.lease = None;
        self.run_branch = None;
    }
}

impl Lease {
    pub(crate) fn new(token: &str, seconds: u32, holder: Option<String>) -> Self {
        let token = Digest::exact(token.as_bytes());
        let mut lease = Self { token, expires: Timestamp::now(), seconds, holder };
        lease.renew(0);
        lease
    }

    pub(crate) fn is_held_with(&self, token: &str) -> bool {
        self.token == Digest::exact(token.trim().as_bytes())
    }

    pub(crate) fn is_live(&self) -> bool {
        Timestamp::now() < self.expires
    }

    /// Makes it last its own length and `extra` seconds from now.
    pub(crate) fn renew(&mut self, extra: u32) {
        let length = SignedDuration::from_secs(i64::from(self.seconds) + i64::from(extra));
        self.expires = Timestamp::now() + length;
    }
}

impl Ledger {
    pub(crate) fn record(&self, story: &Story) -> Option<&Record> {
        self.records.get(&key(story))
    }

    pub(crate) fn record_mut(&mut self, story: &Story) -> &mut Record {
        self.records.entry(key(story)).or_default()
    }

    pub(crate) fn records_mut(&mut self) -> impl Iterator<Item = &mut Record> {
        self.records.values_mut()
    }
}

fn key(story: &Story) -> String {
    format!("{}/{}", story.prd, story.id)
}

/// The project's folder in the main work tree, which keeps the ledger for all work trees. It is not
/// in `.git`, since hosts' sandboxes guard that.
#[derive(Clone)]
pub(crate) struct LedgerDir(PathBuf);

impl LedgerDir {
    pub(crate) fn find(project: &Project, repo: Option<&Repo>) -> Result<Self> {
        let Some(repo) = repo else { return Ok(Self(project.root.clone())) };
        // A bare repository or a submodule has no main work tree that the others can find.
        let main = if repo.common.ends_with(".git") { repo.common.parent() } else { None };
        Ok(Self(files::resolve(&main.unwrap_or(&repo.common).join(&repo.prefix))?))
    }

    pub(crate) fn read(&self) -> Result<Ledger> {
        let stored: serde_json::Value = store::load(&self.0, NAME)?;
        let place = format!("{}/{NAME}.json", store::FOLDER);
        if stored["version"].as_u64().is_some_and(|version| version > VERSION) {
            return Err(Error::new(format!("a newer skillfoundry wrote `{place}`"))
                .with_kind(ErrorKind::NewerFormat)
                .hint("run `skillfoundry self-update`"));
        }
        let ledger: Option<Ledger> = serde_json::from_value(stored).map_err(|error| {
            Error::new(format!("`{place}` is damaged: {error}")).hint("delete it")
        })?;
        Ok(ledger.unwrap_or_default())
    }

    pub(crate) fn lock(&self) -> Result<FileLock> {
        store::lock(&store::ensure(&self.0)?, NAME)
    }

    pub(crate) fn write(&self, ledger: &Ledger) -> Result<()> {
        let mut stored = serde_json::to_value(ledger).map_err(std::io::Error::from)?;
        stored["version"] = VERSION.into();
        store::write(&store::locate(&self.0)?, NAME, &stored)
    }
}
