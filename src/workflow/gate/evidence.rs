//! The gate's results, tied to the content that was checked, and the hooks' question to them.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::leaks;
use super::report::{Report, Verdict};
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::manifest::{self, Manifest};
use crate::workflow::change::repo::Repo;
use crate::workflow::change::snapshot::Snapshot;
use crate::workflow::change::texts::Texts;
use crate::workflow::change::{Change, ChangedFile, Location, Scope, role};
use crate::workflow::project::Project;
use crate::workflow::settings::Settings;
use crate::workflow::store;

const NAME: &str = "evidence";
const MAX_KEPT: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "state", rename_all = "kebab-case")]
pub(crate) enum Freshness {
    /// No code has changed, so no evidence is needed.
    Unchanged,
    /// The whole gate ran on exactly this content, and did not block.
    Fresh { verdict: Verdict, at: String },
    Stale {
        /// Why, as a sentence without its period.
        reason: String,
        /// What to run.
        command: String,
        /// Equal for as long as the code is, so that a hook can tell when nothing moves.
        content: Digest,
    },
    /// Without git there is no telling what changed.
    NotInGit,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Record {
    content: Digest,
    base: Option<String>,
    verdict: Verdict,
    /// The first failure, if it blocked.
    failure: Option<String>,
    /// The ids of the changed PRDs and stories, which `content` leaves out.
    records: Vec<String>,
    at: String,
}

/// The seal stops a hand edit and a file that came with a clone. It is no signature.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Sealed {
    /// Newest first, and one for each content.
    results: Vec<Record>,
    seal: Option<Digest>,
}

fn seal(root: &Path, results: &[Record]) -> Option<Digest> {
    let json = serde_json::to_vec(results).ok()?;
    Some(Digest::of_all([root.as_os_str().as_encoded_bytes(), &json]))
}

/// Evidence that cannot be trusted is no evidence.
fn read(root: &Path) -> Vec<Record> {
    let sealed: Sealed = store::load(root, NAME).unwrap_or_default();
    if sealed.seal == seal(root, &sealed.results) { sealed.results } else { Vec::new() }
}

pub(crate) fn keep(change: &Change, report: &Report) -> Result<()> {
    let folder = store::ensure(&change.root)?;
    let _lock = store::lock(&folder, NAME)?;
    let records = change.files.iter().filter(|file| !role::is_checked(&file.path));
    let mut results = vec![Record {
        content: report.content,
        base: change.base.clone(),
        verdict: report.verdict,
        failure: report.failures().next().map(|failure| failure.headline),
        records: records.map(|file| file.id().to_owned()).collect(),
        at: store::to_the_second(jiff::Timestamp::now()),
    }];
    results.extend(read(&change.root).into_iter().filter(|old| old.content != report.content));
    results.truncate(MAX_KEPT);
    store::write(&folder, NAME, &Sealed { seal: seal(&change.root, &results), results })
}

/// Whether the changed code has fresh passing evidence. Runs only git, and writes nothing.
///
/// With `Scope::Staged` it reads the index that `GIT_INDEX_FILE` names. With `Scope::Since` the
/// evidence must reach back to that commit, so committing a change does not excuse it.
pub(crate) fn freshness(project: &Project, scope: &Scope) -> Result<Freshness> {
    let Some(repo) = Repo::find(project)? else { return Ok(Freshness::NotInGit) };
    let change = Change::read(project, Some(repo.clone()), scope)?;
    let results = read(&project.root);
    let has_code = change.files.iter().any(|file| file.is_code);
    let is_manifest = |file: &ChangedFile| file.path == manifest::FILE;
    let is_weakened = !has_code
        && change.files.iter().any(is_manifest)
        && !Settings::judging(&change)?.weakened.is_empty();
    let leaking = leaking_files(&change, has_code)?;
    let is_needed = has_code || is_weakened || !leaking.is_empty();
    // Committing what the gate blocked does not make it pass.
    let was_committed = |result: &Record| {
        result.verdict == Verdict::Block && result.base.is_some() && result.base != change.base
    };
    if !is_needed && (change.location == Location::Index || !results.iter().any(was_committed)) {
        return Ok(Freshness::Unchanged);
    }

    let content = change.content.fingerprint();
    let result = results.iter().find(|result| result.content == content);
    let mut command = scope.gate_command();
    let reason = match result {
        _ if !is_needed && !result.is_some_and(was_committed) => return Ok(Freshness::Unchanged),
        Some(Record { verdict: Verdict::Block, failure, base, .. }) => {
            if !is_needed && let Some(base) = base {
                command = Scope::Since(base.clone()).gate_command();
            }
            format!("the gate blocked this code ({})", failure.as_deref().unwrap_or_default())
        }
        Some(result) if !reaches(&repo, result.base.as_deref(), change.base.as_deref())? => {
            "the gate has judged only the later part of this change".to_owned()
        }
        Some(result) => match leaking
            .iter()
            .find(|file| !result.records.iter().any(|id| id == file.id()))
        {
            Some(file) if !role::is_checked(&file.path) => {
                format!("`{}` has gained a secret", file.path)
            }
            _ => return Ok(Freshness::Fresh { verdict: result.verdict, at: result.at.clone() }),
        },
        None if is_weakened => {
            "the change weakens `[gate]`, and the gate has not judged it".to_owned()
        }
        None if !has_code => format!("`{}` has gained a secret", leaking[0].path),
        None if results.is_empty() => "the whole gate has not run on this change".to_owned(),
        None if change.location == Location::Index => {
            "what is staged is not what the gate last judged".to_owned()
        }
        None => "files have changed since the whole gate last ran".to_owned(),
    };
    Ok(Freshness::Stale { reason, command, content })
}

/// The commit before the latest ones that were made in this work tree while the hooks were on, are
/// not pushed, and have no evidence. Git's own hook would have refused those, but a clone lacks it.
pub(crate) fn base_of_unjudged_commits(project: &Project) -> Result<Option<String>> {
    let Some(repo) = Repo::find(project)? else { return Ok(None) };
    // Older commits may have had evidence that is no longer kept.
    let count = format!("--max-count={}", MAX_KEPT / 2);
    let unpushed =
        ["rev-list", "--first-parent", "--parents", &count, "HEAD", "--not", "--remotes", "--"];
    let Some(unpushed) = repo.ask(&unpushed)?.filter(|lines| !lines.is_empty()) else {
        return Ok(None);
    };
    let results = read(&project.root);
    let mut made_here = None;
    let mut base = None;
    for line in unpushed.lines() {
        let [commit, parent] = line.split(' ').collect::<Vec<_>>()[..] else { break };
        let content = Snapshot::from_commit(&repo, Some(commit))?.fingerprint();
        if results.iter().any(|result| result.content == content) {
            break;
        }
        let manifest = repo.file_in(parent, manifest::FILE)?.unwrap_or_default();
        if !Manifest::parse(&String::from_utf8_lossy(&manifest)).is_ok_and(|it| it.hooks.enabled) {
            break;
        }
        if made_here.is_none() {
            made_here = repo.commits_made_here()?;
        }
        if !made_here.iter().flatten().any(|own| own == commit) {
            break;
        }
        base = Some(parent.to_owned());
    }
    Ok(base)
}

/// Whether a run that was measured from `judged` has seen all that came after `needed`.
fn reaches(repo: &Repo, judged: Option<&str>, needed: Option<&str>) -> Result<bool> {
    match (judged, needed) {
        (None, _) => Ok(true),
        (Some(_), None) => Ok(false),
        (Some(judged), Some(needed)) => repo.is_ancestor(judged, needed),
    }
}

/// The files that have gained a secret, among those that could change without needing evidence.
fn leaking_files(change: &Change, has_code: bool) -> Result<Vec<&ChangedFile>> {
    // Memories can be large, and `memory add` refuses secrets.
    let is_unwatched = |file: &ChangedFile| {
        let is_memory = role::extension(&file.path) == "jsonl";
        file.new.is_some()
            && !is_memory
            && if has_code { !role::is_checked(&file.path) } else { !file.is_code }
    };
    let texts = Texts::read(change, is_unwatched)?;
    Ok(texts
        .files
        .iter()
        .filter(|text| !leaks::in_file(&texts, text).is_empty())
        .map(|text| text.file)
        .collect())
}
