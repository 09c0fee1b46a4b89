//! A log of skill loads, stories and gate verdicts, which `health` summarises.
//!
//! It is JSON lines in the user's data folder, shared by all the work trees of one clone. It holds
//! names and numbers, and never a prompt, a path or code.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::sys::env::Env;
use crate::sys::file_lock::FileLock;
use crate::sys::{files, git};

const CURRENT_FILE: &str = "activity.jsonl";
const PREVIOUS_FILE: &str = "activity.1.jsonl";
/// A file of this size replaces the previous one, so a log never takes much more than twice this.
const MAX_FILE_BYTES: u64 = 12 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub time: Timestamp,
    /// Tells the work trees of one clone apart.
    pub tree: u32,
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Event {
    /// A hook or the MCP server saw a host load a skill.
    Load { skill: String },
    /// Work on a story began in this work tree.
    Claim { story: String },
    /// A story ended: done, or else failed or blocked. A failed attempt that goes on is no end.
    Finish { story: String, passed: bool },
    /// A run of the gate.
    Gate {
        verdict: Verdict,
        /// The tiers that were not skipped, such as `T3`.
        tiers: BTreeMap<String, Verdict>,
        /// The cause of each block, such as `T3 test: failed`.
        blocks: Vec<String>,
    },
    /// We ran a host once.
    Session {
        host: String,
        story: Option<String>,
        /// The skills that its event stream showed it loading.
        skills: Vec<String>,
        /// Input and output together. `None` if the host did not say.
        tokens: Option<u64>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Pass,
    Warn,
    Block,
}

/// One project's records, oldest first.
#[derive(Debug, Default)]
pub(crate) struct Log {
    pub records: Vec<Record>,
    /// How many lines could not be read.
    pub damaged: usize,
}

/// Adds an event to the log of the project at `root`, or with `None` to the user's own.
///
/// A failure is ignored: a read-only home folder must not stop the work that is being recorded.
pub(crate) fn record(env: &Env, root: Option<&Path>, event: Event) {
    let record = Record { time: Timestamp::now(), tree: root.map_or(0, tree_id), event };
    let _ = folder(env, root).and_then(|folder| append(&folder, &record, MAX_FILE_BYTES));
}

/// The user's own data folder, and that of each project.
pub(crate) fn all_folders(env: &Env) -> Result<Vec<PathBuf>> {
    let own = env.data_folder()?;
    let projects = files::optional(fs_err::read_dir(own.join("projects")))?;
    let mut folders = vec![own];
    for project in projects.into_iter().flatten() {
        folders.push(project?.path());
    }
    Ok(folders)
}

/// The log in a data folder.
pub(crate) fn read(folder: &Path) -> Result<Log> {
    let mut log = Log::default();
    for file in [PREVIOUS_FILE, CURRENT_FILE] {
        let bytes = files::optional(fs_err::read(folder.join(file)))?.unwrap_or_default();
        let lines: Vec<&[u8]> =
            bytes.split(|byte| *byte == b'\n').filter(|it| !it.is_empty()).collect();
        let before = log.records.len();
        log.records.par_extend(
            lines.par_iter().filter_map(|line| serde_json::from_slice::<Record>(line).ok()),
        );
        log.damaged += lines.len() - (log.records.len() - before);
    }
    Ok(log)
}

fn append(folder: &Path, record: &Record, max_bytes: u64) -> Result<()> {
    let _lock = FileLock::acquire(&folder.join("activity.lock"), || ())?;
    let path = folder.join(CURRENT_FILE);
    if files::optional(fs_err::metadata(&path))?.is_some_and(|file| file.len() >= max_bytes) {
        files::rename(&path, &folder.join(PREVIOUS_FILE))?;
    }
    // The line break comes first, so that a line torn by a kill spoils no later one.
    let line = format!("\n{}", serde_json::json!(record));
    let mut file = fs_err::OpenOptions::new().create(true).append(true).open(path)?;
    Ok(file.write_all(line.as_bytes())?)
}

/// The user's data folder for the project at `root`, which all its work trees share.
pub(crate) fn folder(env: &Env, root: Option<&Path>) -> Result<PathBuf> {
    match root {
        Some(root) => env.data_folder_for(&in_main_work_tree(root).unwrap_or(root.to_owned())),
        None => env.data_folder(),
    }
}

/// The same project in the clone's main work tree, if `root` is in a linked one.
fn in_main_work_tree(root: &Path) -> Option<PathBuf> {
    let top = git::Repository::find(root)?.top;
    if top.join(".git").is_dir() {
        return None;
    }
    let common = git::LinkedTree::read(&top).map(|tree| tree.common).or_else(|| {
        let output = git::output(git::command(&top).args(["rev-parse", "--git-common-dir"]));
        files::resolve(&top.join(String::from_utf8(output.ok()?).ok()?.trim_end())).ok()
    })?;
    // A bare repository or a submodule has no main work tree beside its git folder.
    let main = if common.ends_with(".git") { common.parent()? } else { &common };
    Some(main.components().chain(root.strip_prefix(&top).ok()?.components()).collect())
}

fn tree_id(root: &Path) -> u32 {
    let [a, b, c, d, ..] = Digest::exact(root.as_os_str().as_encoded_bytes()).0;
    u32::from_be_bytes([a, b, c, d])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_is_bounded_and_keeps_its_newest_records_in_order() {
        let folder = tempfile::tempdir().unwrap();
        for tree in 0..200 {
            let event = Event::Load { skill: "s".into() };
            append(folder.path(), &Record { time: Timestamp::UNIX_EPOCH, tree, event }, 1000)
                .unwrap();
        }
        let files = std::fs::read_dir(folder.path()).unwrap();
        let bytes: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
        assert!((1000..2200).contains(&bytes), "{bytes}");
        let log = read(folder.path()).unwrap();
        let trees: Vec<u32> = log.records.iter().map(|record| record.tree).collect();
        assert_eq!(trees, (trees[0]..200).collect::<Vec<_>>());
    }
}
