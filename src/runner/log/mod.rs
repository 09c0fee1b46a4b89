//! Each run's log of JSON lines, and reading and stopping runs from another process.
//!
//! A run has a folder in the user's data folder, with the log, a lock that it holds while it
//! lives, and perhaps a file that asks it to stop.

mod event;
mod state;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;
use serde_json::Value;

use super::keys::Keys;
use crate::base::error::{Error, Result};
use crate::sys::env::Env;
use crate::sys::file_lock::FileLock;
use crate::sys::files;
use crate::sys::random::random_id;
use crate::workflow::store;
pub(crate) use event::{Entry, Event, Outcome, PlannedStory, Requirement, Step, Stop, StoryStatus};
pub(crate) use state::{Activity, RunState, RunStatus, StoryState};

const LOG_FILE: &str = "events.jsonl";
const LOCK_FILE: &str = "running.lock";
const STOP_FILE: &str = "stop";
const MAX_RUNS: usize = 200;

/// Called with each entry, and the state after it.
pub(crate) type Observer<'a> = &'a (dyn Fn(&Entry, &RunState) + Sync);

/// The present and past runs of one project, in all its work trees.
#[derive(Debug, Clone)]
pub(crate) struct Runs {
    folder: PathBuf,
}

impl Runs {
    pub(crate) fn new(env: &Env, root: &Path) -> Result<Self> {
        Ok(Self { folder: super::data_folder(env, Some(root))?.join("runs") })
    }

    /// The newest first.
    pub(crate) fn ids(&self) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        for entry in files::optional(fs_err::read_dir(&self.folder))?.into_iter().flatten() {
            let entry = entry?;
            if entry.path().join(LOG_FILE).metadata().is_ok_and(|log| log.len() > 0) {
                ids.push(entry.file_name().to_string_lossy().into_owned());
            }
        }
        ids.sort_by(|a, b| b.cmp(a));
        Ok(ids)
    }

    /// The newest first.
    pub(crate) fn all(&self) -> Result<Vec<RunState>> {
        self.ids()?.iter().map(|id| self.state(id)).collect()
    }

    pub(crate) fn state(&self, id: &str) -> Result<RunState> {
        // Asked first: a run that ends in between has its last entry in the log.
        let is_running = self.is_running(id)?;
        let log = self.run_folder(id)?.join(LOG_FILE);
        let mut state = RunState { id: id.to_owned(), log, ..RunState::default() };
        for entry in self.entries(id)? {
            state.apply(&entry);
        }
        if !state.has_ended && !is_running {
            state.end(Some(Stop::Killed));
        }
        Ok(state)
    }

    /// Leaves out a line that a kill has torn, or that a newer version wrote.
    pub(crate) fn entries(&self, id: &str) -> Result<Vec<Entry>> {
        let bytes = fs_err::read(self.run_folder(id)?.join(LOG_FILE))?;
        let lines = bytes.split(|byte| *byte == b'\n');
        Ok(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect())
    }

    pub(crate) fn is_running(&self, id: &str) -> Result<bool> {
        Ok(FileLock::is_held(&self.run_folder(id)?.join(LOCK_FILE)))
    }

    /// Asks a run to stop, and does not wait. Returns whether it was running.
    pub(crate) fn request_stop(&self, id: &str) -> Result<bool> {
        let is_running = self.is_running(id)?;
        if is_running {
            fs_err::write(self.run_folder(id)?.join(STOP_FILE), "")?;
        }
        Ok(is_running)
    }

    /// Deletes the log of a run that has ended. Its branches and work trees stay.
    pub(crate) fn delete(&self, id: &str) -> Result<()> {
        if self.is_running(id)? {
            return Err(Error::new(format!("the run {id} is still going on"))
                .hint(format!("stop it first, with `skillfoundry forge stop {id}`")));
        }
        Ok(fs_err::remove_dir_all(self.run_folder(id)?)?)
    }

    fn run_folder(&self, id: &str) -> Result<PathBuf> {
        let folder = self.folder.join(id);
        let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        if is_plain && folder.join(LOG_FILE).is_file() {
            return Ok(folder);
        }
        Err(Error::new(format!("there is no run `{id}`"))
            .hint("`skillfoundry forge status` lists the runs"))
    }
}

/// The log of the run in this process.
pub(super) struct Log<'a> {
    folder: PathBuf,
    keys: &'a Keys,
    observer: Observer<'a>,
    open: Mutex<(fs_err::File, RunState)>,
    _running: FileLock,
}

impl<'a> Log<'a> {
    /// Also deletes the oldest runs.
    pub(super) fn create(runs: &Runs, keys: &'a Keys, observer: Observer<'a>) -> Result<Self> {
        store::ensure_private_folder(&runs.folder)?;
        for old in runs.ids()?.iter().skip(MAX_RUNS - 1) {
            if !runs.is_running(old).unwrap_or(true) {
                // Another run may be deleting it too.
                let _ = fs_err::remove_dir_all(runs.folder.join(old));
            }
        }
        let time = Timestamp::now().strftime("%Y%m%d-%H%M%S%3f");
        let id = format!("{time}-{}", random_id(4));
        let folder = runs.folder.join(&id);
        let running = FileLock::acquire(&folder.join(LOCK_FILE), || ())?;
        let log = folder.join(LOG_FILE);
        let file = fs_err::File::create_new(&log)?;
        let open = Mutex::new((file, RunState { id, log, ..RunState::default() }));
        Ok(Self { folder, keys, observer, open, _running: running })
    }

    /// Secrets are redacted before the entry reaches the file, the state or the observer.
    pub(super) fn record(&self, story: Option<&str>, event: Event) -> Result<()> {
        let entry = Entry { time: Timestamp::now(), story: story.map(String::from), event };
        let mut line = serde_json::to_value(entry).map_err(std::io::Error::from)?;
        redact(&mut line, self.keys);
        let text = format!("{line}\n");
        let entry = serde_json::from_value(line).map_err(std::io::Error::from)?;
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        let (file, state) = &mut *open;
        state.apply(&entry);
        (self.observer)(&entry, state);
        Ok(file.write_all(text.as_bytes())?)
    }

    pub(super) fn state(&self) -> RunState {
        self.open.lock().unwrap_or_else(PoisonError::into_inner).1.clone()
    }

    pub(super) fn is_asked_to_stop(&self) -> bool {
        self.folder.join(STOP_FILE).exists()
    }
}

fn redact(value: &mut Value, keys: &Keys) {
    match value {
        Value::String(text) => *text = keys.redact(text),
        Value::Array(values) => values.iter_mut().for_each(|value| redact(value, keys)),
        Value::Object(fields) => {
            // A stand-in key such as `security` must not spoil a value that has to be read back.
            let is_fixed =
                |name: &str| ["event", "kind", "step", "status", "cap", "tier"].contains(&name);
            for (_, value) in fields.iter_mut().filter(|(name, _)| !is_fixed(name)) {
                redact(value, keys);
            }
        }
        _ => {}
    }
}
