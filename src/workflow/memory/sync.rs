//! Keeping the user's own memory the same on several machines, through a git repository.
//!
//! A memory is a set of lines that only grows, so syncing appends to each side what the other has.
//! Git never merges: each commit is made on the remote's tip, and made again if that has moved.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::line::{self, Line};
use super::remote::{self, RemoteMemory};
use super::{Bank, Kind};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::scan::secrets;
use crate::sys::env::Env;
use crate::workflow::store;

/// In the memory's folder, the record of the repository that it last synced with.
const SETTINGS: &str = "sync";
/// An attempt fails only if another machine's push succeeded, so this many can sync at once.
const MAX_ATTEMPTS: usize = 10;

#[derive(Default, Serialize, Deserialize)]
struct Settings {
    url: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Synced {
    pub url: String,
    /// Numbers of lines: entries, confirmations and notes of forgetting.
    pub received: usize,
    pub sent: usize,
    pub commit: Option<String>,
    /// Lines that could not be read, as `file:line`. They stay where they are.
    pub damaged: Vec<String>,
}

/// Without `typed`, syncs with the repository of the last sync.
pub(crate) fn sync(env: &Env, typed: Option<&str>, may_prompt: bool) -> Result<Synced> {
    let bank = Bank::for_user(env)?;
    let url = match typed {
        Some(typed) => remote::parse_url(env, typed)?,
        None => store::read::<Settings>(&bank.folder, SETTINGS)?.url.ok_or_else(|| {
            Error::new("your memory has no repository on this machine yet")
                .hint("run `skillfoundry memory sync URL` once, with a private git repository")
        })?,
    };
    let synced = exchange(&bank, &url, || RemoteMemory::fetch(&url, env, may_prompt))?;
    store::write(&bank.folder, SETTINGS, &Settings { url: Some(url) })?;
    Ok(synced)
}

fn exchange(bank: &Bank, url: &str, fetch: impl Fn() -> Result<RemoteMemory>) -> Result<Synced> {
    let mut synced = Synced { url: url.to_owned(), ..Synced::default() };
    let mut remote = fetch()?;
    for _ in 0..MAX_ATTEMPTS {
        synced.received += receive(bank, &remote.lines)?;
        let local = bank.read_lines()?;
        synced.damaged = [local.damaged, remote.damaged.clone()].concat();
        let outgoing: Vec<Line> =
            missing(&local.lines, &remote.lines).into_iter().map(without_project).collect();
        if outgoing.is_empty() {
            return Ok(synced);
        }
        outgoing.iter().try_for_each(refuse_secret)?;
        let refusal = match remote.append(&by_kind(&outgoing, &local.lines)) {
            Ok(commit) => {
                return Ok(Synced { sent: outgoing.len(), commit: Some(commit), ..synced });
            }
            Err(refusal) => refusal,
        };
        match fetch() {
            Ok(newer) if newer.tip() != remote.tip() => remote = newer,
            _ => return Err(refusal.context("your memory is safe here, but was not sent")),
        }
    }
    Err(Error::new(format!("`{url}` kept changing, so your memory was not sent")).hint("try again"))
}

/// Appends the remote's lines that this machine lacks, and returns their number.
fn receive(bank: &Bank, remote: &[Line]) -> Result<usize> {
    let _lock = bank.lock()?;
    separate_namesakes(bank, remote)?;
    let local = bank.read_lines()?.lines;
    let incoming = missing(remote, &local);
    for (kind, lines) in by_kind(incoming.iter().copied(), remote) {
        bank.append(kind, &lines)?;
    }
    Ok(incoming.len())
}

/// Gives a new id to each entry whose id has another text in the remote, as after an edit by hand.
/// Both texts are then kept.
fn separate_namesakes(bank: &Bank, remote: &[Line]) -> Result<()> {
    let forgotten = line::forgotten(&bank.read_lines()?.lines);
    // In reverse, since the first line with an id is the one that counts.
    let entries = remote.iter().rev().filter_map(|it| it.id.as_ref().zip(it.content.as_ref()));
    let texts: HashMap<&String, &String> = entries.collect();
    bank.change_ids(|line| {
        let (id, content) = line.id.as_ref().zip(line.content.as_ref())?;
        let is_namesake = *texts.get(id)? != content && !forgotten.contains(id);
        is_namesake.then(|| line::id_from(&format!("{id} {content}")))
    })
}

/// What makes two lines the same line.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Entry(&'a str),
    Confirmation { entry: &'a str, id: Option<&'a str>, is_by_test: bool },
    Forgetting(&'a [String]),
}

impl<'a> Key<'a> {
    /// `None` for a line that means nothing to this release.
    fn new(line: &'a Line) -> Option<Self> {
        let id = line.id.as_deref();
        match (&line.confirms, &line.content) {
            (Some(entry), _) => {
                Some(Self::Confirmation { entry, id, is_by_test: line.test.is_some() })
            }
            (None, Some(_)) => id.map(Self::Entry),
            (None, None) => line.forgets.as_deref().map(Self::Forgetting),
        }
    }

    fn entry(&self) -> Option<&'a str> {
        match *self {
            Self::Entry(entry) | Self::Confirmation { entry, .. } => Some(entry),
            Self::Forgetting(ids) => ids.first().map(String::as_str),
        }
    }
}

/// The lines of `from` that `to` lacks, each once. A forgotten entry goes nowhere that it has not been.
fn missing<'a>(from: &'a [Line], to: &'a [Line]) -> Vec<&'a Line> {
    let forgotten = line::forgotten(from.iter().chain(to));
    let mut known: HashSet<Key> = to.iter().filter_map(Key::new).collect();
    let is_missing = |line: &&'a Line| match Key::new(line) {
        Some(Key::Entry(entry) | Key::Confirmation { entry, .. }) if forgotten.contains(entry) => {
            false
        }
        Some(key) => known.insert(key),
        None => false,
    };
    from.iter().filter(is_missing).collect()
}

/// A confirmation's test belongs to a project. That there was one is all that counts.
fn without_project(line: &Line) -> Line {
    Line { test: line.test.as_ref().map(|_| String::new()), ..line.clone() }
}

/// Sorts lines by the kind of the entry in `all` that each is about.
fn by_kind<'a>(
    lines: impl IntoIterator<Item = &'a Line>,
    all: &[Line],
) -> BTreeMap<Kind, Vec<&'a Line>> {
    let entries = all.iter().filter(|line| line.content.is_some());
    let kinds: HashMap<&str, Kind> = entries
        .filter_map(|it| Some((it.id.as_deref()?, it.kind.as_ref()?.parse().ok()?)))
        .collect();
    let mut sorted: BTreeMap<Kind, Vec<&Line>> = BTreeMap::new();
    for line in lines {
        let kind = Key::new(line).and_then(|key| kinds.get(key.entry()?));
        sorted.entry(kind.copied().unwrap_or_default()).or_default().push(line);
    }
    sorted
}

/// `memory add` refuses a secret too, but other tools, editors and older releases write these files.
fn refuse_secret(line: &Line) -> Result<()> {
    let fields = [&line.content, &line.id, &line.kind, &line.created_at, &line.confirms];
    let lists = line.tags.iter().chain(&line.forgets).flatten().chain(line.supersedes());
    let mut texts = fields.into_iter().flatten().chain(lists);
    let Some(secret) = texts.find_map(|text| secrets::find(text).into_iter().next()) else {
        return Ok(());
    };
    let id = text::one_line(&secrets::redact(line.id.as_deref().unwrap_or_default()));
    let message =
        format!("your memory `{id}` holds a secret ({}), so nothing was sent", secret.kind);
    Err(Error::new(message).hint(format!(
        "run `skillfoundry memory forget --global {id}`, or take the secret out of its line, and sync again"
    )))
}
