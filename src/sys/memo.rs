//! Answers remembered between runs, under the stamps of the files that they came from.
//!
//! A memo only ever saves time. It lives in the user's cache, where no clone can plant one.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::digest::Digest;
use crate::sys::env::Env;
use crate::sys::files;

#[derive(Debug, Default)]
pub struct Memo {
    file: Option<PathBuf>,
    old: HashMap<Digest, Answer>,
    new: Mutex<Vec<(Digest, String)>>,
}

/// What an earlier run left.
#[derive(Debug)]
struct Answer {
    value: String,
    was_used: AtomicBool,
}

impl Memo {
    /// The memo of one subject, such as a project or a source, for this build of the program.
    pub fn open(env: &Env, subject: &[&str]) -> Self {
        let name = Digest::of_all(subject).to_string();
        let file = env.cache_folder().ok().map(|cache| cache.join("memo").join(&name[..32]));
        let text =
            file.as_ref().and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default();
        let entry = |line: &str| {
            let (key, value) = line.strip_suffix('\n')?.split_once(' ')?;
            Some((key.parse().ok()?, Answer { value: value.to_owned(), was_used: false.into() }))
        };
        let entries = text.strip_prefix(HEADER).unwrap_or("").split_inclusive('\n');
        Self { file, old: entries.filter_map(entry).collect(), new: Mutex::default() }
    }

    pub fn get(&self, key: Digest) -> Option<&str> {
        let answer = self.old.get(&key)?;
        answer.was_used.store(true, Ordering::Relaxed);
        Some(&answer.value)
    }

    /// `value` is one line.
    pub fn put(&self, key: Digest, value: String) {
        if self.get(key) != Some(&value) {
            self.new.lock().expect("no holder panics").push((key, value));
        }
    }

    /// Keeps what this run learned or used. Failing to is no error.
    pub fn save(&self) {
        let new = self.new.lock().expect("no holder panics");
        let Some(file) = &self.file else { return };
        if new.is_empty() {
            return;
        }
        let used = self.old.iter().filter(|(_, it)| it.was_used.load(Ordering::Relaxed));
        let used = used.map(|(key, answer)| (key, &answer.value));
        let mut text = HEADER.to_owned();
        // Of two lines with one key, the later one counts.
        for (key, value) in used.chain(new.iter().map(|(key, value)| (key, value))) {
            let _ = writeln!(text, "{key} {value}");
        }
        // Replacing a file in one step makes some file systems flush it, which a cache can spare.
        let _ = std::fs::remove_file(file);
        let _ = files::write_atomically(file, text.as_bytes());
    }
}

const HEADER: &str = concat!("skillfoundry ", env!("CARGO_PKG_VERSION"), "\n");
