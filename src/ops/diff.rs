//! The user's edits, or upstream's changes, as a patch that applies in the source.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::Serialize;

use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::base::text;
use crate::engine::reconcile::job::{Remark, Want};
use crate::engine::reconcile::{open, select};
use crate::engine::sources::Origin;
use crate::engine::{Refresh, Request, Session, Sources, Workspace};
use crate::merge::{self, Chunk, Clash, Style};
use crate::model::command;
use crate::model::item::{Item, ItemId};
use crate::model::name::Name;
use crate::model::part::BODY;
use crate::model::reference::{self, Respelling};
use crate::plan::{Answer, Edits, Question, Sides};
use crate::render::references;
use crate::state::baseline::Baseline;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Diff {
    pub items: Vec<ItemDiff>,
    /// Items and sources that could not be compared.
    pub errors: Vec<Error>,
}

#[derive(Debug, Serialize)]
pub(crate) struct ItemDiff {
    #[serde(flatten)]
    pub id: ItemId,
    pub source: Name,
    pub patch: String,
    /// Changes that the patch cannot express.
    pub left_out: Vec<String>,
}

pub(crate) fn edits(
    session: &Session,
    sources: &Sources,
    names: &[String],
    from: Option<String>,
) -> Result<Diff> {
    let workspace = &session.workspace;
    let plan = session.plan(
        &Request { only: names.to_vec(), from, ..Request::default() },
        sources,
        &keep_ours,
        None,
    )?;
    let renderer = workspace.renderer(&workspace.manifest.platforms)?;
    let mut diff = Diff::default();
    for outcome in plan.outcomes.iter().filter(|outcome| outcome.is_installed) {
        let mut item = ItemDiff {
            id: outcome.id.clone(),
            source: outcome.source.clone(),
            patch: String::new(),
            left_out: Vec::new(),
        };
        match plan.edits.get(&outcome.id) {
            Some(edits @ Edits { baseline: Some(old), .. }) => {
                let old = &old.unconverted();
                let respellings = |file: &RelPath| {
                    references::respellings(&renderer, old, &outcome.id.name, file)
                };
                let files = in_source_form(old, edits, respellings, &mut item.left_out);
                item.left_out
                    .extend(edits.hosts.iter().map(|(label, texts)| host_edit(label, texts)));
                item.write(workspace, Some(old), Some(&Item { files, ..old.clone() }));
                diff.items.push(item);
            }
            Some(_) => diff.errors.push(
                Error::new(format!("{}: its baseline is missing or altered", outcome.id))
                    .hint("restore `.skillfoundry/baseline/` from git"),
            ),
            None => diff.errors.extend(outcome.problems.iter().map(|problem| {
                problem.clone().context(&outcome.id).hint(format!(
                    "see one copy's edits with `skillfoundry diff {} --from PLATFORM`",
                    outcome.id.name
                ))
            })),
        }
    }
    Ok(diff)
}

/// Where an edit clashes with what git brought, the patch shows the edit against that text.
fn keep_ours(question: &Question) -> Answer {
    if matches!(question.sides, Sides::OtherBranch) { Answer::Ours } else { Answer::Hold }
}

/// Says what the user changed in a host part, which has no counterpart in the source.
fn host_edit(label: &str, (rendered, yours): &(Blob, Blob)) -> String {
    let [rendered, yours] = [rendered, yours].map(|blob| blob.text().unwrap_or_default());
    let new = yours.lines().filter(|line| !rendered.lines().any(|old| old == *line));
    let new: Vec<_> = new.map(|line| text::cut(line, 200)).collect();
    let lines =
        if new.is_empty() { String::new() } else { format!(": {}", text::short_list(&new, 3)) };
    format!("your edit of `{label}` belongs to one host{lines}")
}

pub(crate) fn upstream(workspace: &Workspace, sources: &Sources, names: &[String]) -> Result<Diff> {
    let request =
        Request { only: names.to_vec(), refresh: Refresh::Everything, ..Request::default() };
    let renderer = workspace.renderer(&workspace.manifest.platforms)?;
    let opened = open::open_sources(workspace, &workspace.manifest, &request, sources, &renderer)?;
    let selection = select::select(workspace, &workspace.manifest, &request, &opened)?;
    let mut diff = Diff { items: Vec::new(), errors: selection.failures };
    open::prefetch(&opened, &selection.jobs.iter().collect::<Vec<_>>());
    for job in &selection.jobs {
        let entry = workspace.lock.entry(&job.old);
        let new = match (job.want, &job.remark) {
            (Want::Take(..) | Want::TakeShared(_), _) => job.taken()?.map(|(item, _)| item),
            (Want::Disown, _) if entry.is_some() => None,
            (_, Some(Remark::Problem(problem))) => {
                diff.errors.push(problem.clone().context(&job.id));
                continue;
            }
            _ => continue,
        };
        let baseline = Baseline::read(&workspace.site.baseline_file(&job.old))?;
        let old = entry.map(|entry| baseline.item(job.id.kind, entry));
        let mut item = ItemDiff {
            id: job.old.clone(),
            source: job.source.clone(),
            patch: String::new(),
            left_out: Vec::new(),
        };
        match old {
            Some(None) if new.map(Item::digest) == entry.map(|entry| entry.upstream) => {}
            Some(None) => item
                .left_out
                .push("it changed upstream, but its baseline is missing or altered".to_owned()),
            old => {
                let old = old.flatten().as_ref().map(Item::unconverted);
                item.write(workspace, old.as_ref(), new.map(Item::unconverted).as_ref());
            }
        }
        if !item.patch.is_empty() || !item.left_out.is_empty() {
            diff.items.push(item);
        }
    }
    Ok(diff)
}

/// Upstream's files with the user's edits, and without what rendering changed.
fn in_source_form(
    old: &Item,
    edits: &Edits,
    respellings: impl Fn(&RelPath) -> Vec<Respelling>,
    left_out: &mut Vec<String>,
) -> Tree {
    let mut carry = |name: &str, rendered: &Blob, yours: &Blob, source: &str| {
        let file =
            RelPath::new(if old.body().is_some() { old.id.kind.main_file() } else { name }).ok()?;
        let mut respellings = respellings(&file);
        respellings.extend(command::respelled_arguments(source));
        let back = reference::reverse(respellings, source);
        let [rendered, yours] = [rendered.text()?, yours.text()?]
            .map(|text| reference::respell(&text::to_lf(text), &back));
        let plain = text::to_lf(source);
        let mut merged = String::new();
        for chunk in merge::merge(&rendered, &yours, &plain, Style::for_file(name)) {
            merged.push_str(&match chunk {
                Chunk::Clean(text) => text,
                Chunk::Clash(Clash { line, theirs, .. }) => {
                    left_out.push(format!(
                        "your edit of `{name}` at line {line} changes text that the source does not have in that form"
                    ));
                    theirs
                }
            });
        }
        Some(text::with_endings_of(&merged, source).into_owned())
    };
    let mut files = old.files.clone();
    if let Some(body) = old.body() {
        let contract = old.main().and_then(Blob::text).unwrap_or("");
        let edited = edits
            .rendered
            .get(BODY)
            .zip(edits.yours.get(BODY))
            .and_then(|(rendered, yours)| carry(BODY, rendered, yours, body));
        let head = &contract[..contract.len() - body.len()];
        let executable = old.main().is_some_and(|main| main.version.executable);
        files.extend(edited.map(|body| {
            (
                RelPath::fixed(old.id.kind.main_file()),
                Blob::new(format!("{head}{body}")).executable(executable),
            )
        }));
        return files;
    }
    files.retain(|path, _| edits.yours.contains_key(path));
    for (path, yours) in edits.yours.iter().filter(|(path, yours)| {
        edits.rendered.get(*path).is_none_or(|rendered| rendered.version != yours.version)
    }) {
        let edited = match (edits.rendered.get(path), old.files.get(path).and_then(Blob::text)) {
            (Some(rendered), Some(source)) if yours.text().is_some() => {
                carry(path.as_str(), rendered, yours, source).map(Blob::new)
            }
            _ => Some(yours.clone()),
        };
        files.extend(edited.map(|blob| (path.clone(), blob.executable(yours.version.executable))));
    }
    files
}

impl ItemDiff {
    /// A moved item is shown where it was, so that the patch holds only what changed in it.
    fn write(&mut self, workspace: &Workspace, old: Option<&Item>, new: Option<&Item>) {
        let Some(item) = old.or(new) else { return };
        let prefix = prefix_in_repository(workspace, &self.source);
        for file in
            old.into_iter().chain(new).flat_map(|item| item.files.keys()).collect::<BTreeSet<_>>()
        {
            let path = format!("{prefix}{}", item.source_path(file.as_str()));
            match file_patch(
                &path,
                old.and_then(|item| item.files.get(file)),
                new.and_then(|item| item.files.get(file)),
            ) {
                Some(patch) => self.patch.push_str(&patch),
                None => self.left_out.push(format!("`{path}` changed, and is not text")),
            }
        }
    }
}

/// `git apply` counts paths from the top of the repository, wherever it is run.
fn prefix_in_repository(workspace: &Workspace, source: &Name) -> String {
    let config = workspace.manifest.sources.get(source).cloned().unwrap_or_default();
    let Ok(Origin::Folder(folder) | Origin::Own(folder)) = Origin::new(workspace, source, &config)
    else {
        return String::new();
    };
    let top = folder
        .ancestors()
        .find(|above| crate::sys::git::is_top(above))
        .filter(|top| *top != folder);
    top.map_or_else(String::new, |top| format!("{}/", crate::sys::files::shown(&folder, top)))
}

/// `None` if the file is not text.
pub(super) fn file_patch(path: &str, old: Option<&Blob>, new: Option<&Blob>) -> Option<String> {
    let mode = |blob: &Blob| if blob.version.executable { "100755" } else { "100644" };
    if old.map(|blob| blob.version) == new.map(|blob| blob.version) {
        return Some(String::new());
    }
    let mut patch = format!("diff --git a/{path} b/{path}\n");
    let _ = match (old, new) {
        (None, Some(new)) => writeln!(patch, "new file mode {}", mode(new)),
        (Some(old), None) => writeln!(patch, "deleted file mode {}", mode(old)),
        (Some(old), Some(new)) if mode(old) != mode(new) => {
            writeln!(patch, "old mode {}\nnew mode {}", mode(old), mode(new))
        }
        _ => Ok(()),
    };
    if old.map(Blob::digest) == new.map(Blob::digest) {
        return Some(patch);
    }
    let [before, after] = [old, new].map(|blob| blob.map_or(Some(""), Blob::text));
    // Git ends a line only at a line feed.
    let [before, after] =
        [before?, after?].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let operations = merge::diff_operations(&before, &after);
    let hunks = similar::group_diff_ops(operations, 3);
    if !hunks.is_empty() {
        // A tab tells git where a name with spaces ends.
        let name = |side: &str, blob: Option<&Blob>| {
            blob.map_or_else(
                || "/dev/null".to_owned(),
                |_| format!("{side}/{path}{}", if path.contains(' ') { "\t" } else { "" }),
            )
        };
        let _ = writeln!(patch, "--- {}\n+++ {}", name("a", old), name("b", new));
    }
    for hunk in hunks {
        let _ = writeln!(patch, "{}", similar::udiff::UnifiedHunkHeader::new(&hunk));
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&before, &after)) {
            let line = change.value();
            let _ = write!(
                patch,
                "{}{line}{}",
                change.tag(),
                if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" }
            );
        }
    }
    Some(patch)
}
