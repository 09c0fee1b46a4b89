//! The user's edits, or upstream's changes, as a patch that applies in the source.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Serialize;
use similar::DiffOp;

use super::patch::{SourceLayout, file_patch};
use crate::base::content::{Blob, Tree, digest_of};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::base::text;
use crate::engine::reconcile::job::{Remark, Want};
use crate::engine::reconcile::{open, select};
use crate::engine::{Refresh, Request, Session, Sources, Workspace};
use crate::manifest::Manifest;
use crate::merge::{self, Chunk, Clash, Style};
use crate::model::command;
use crate::model::item::{Item, ItemId};
use crate::model::name::Name;
use crate::model::part::BODY;
use crate::model::reference::{self, Respelling};
use crate::plan::{Answer, Edits, Question, Sides};
use crate::render::references;
use crate::state::installation::InstallationLayer;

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
    /// The changed files, those that are not text included.
    #[serde(skip)]
    pub files: Vec<ChangedFile>,
    /// Where the main file is in the source's repository.
    #[serde(skip)]
    pub main_path: Option<String>,
    /// For upstream's news, the item before and after.
    #[serde(skip)]
    pub old: Option<Item>,
    #[serde(skip)]
    pub new: Option<Item>,
}

#[derive(Debug)]
pub(crate) struct ChangedFile {
    /// From the top of the source's repository.
    pub path: String,
    /// `None` is a deletion.
    pub new: Option<Blob>,
    pub is_binary: bool,
}

/// Which of the user's edits a patch holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Audience {
    User,
    /// What only git-ignored copies hold is private, and left out.
    Upstream,
}

pub(crate) fn edits(
    session: &Session,
    sources: &Sources,
    names: &[String],
    from: Option<String>,
) -> Result<Diff> {
    edits_for(Audience::User, session, sources, names, from)
}

/// One item's edits that may leave this checkout.
pub(crate) fn shared_edit(
    session: &Session,
    sources: &Sources,
    id: &ItemId,
    from: Option<String>,
) -> Result<ItemDiff> {
    let diff = edits_for(Audience::Upstream, session, sources, &[id.qualified()], from)?;
    if let Some(error) = diff.errors.into_iter().next() {
        return Err(error);
    }
    let edited = diff.items.into_iter().find(|item| item.id == *id);
    edited.ok_or_else(|| Error::new(format!("{id} has no edit to push")))
}

fn edits_for(
    audience: Audience,
    session: &Session,
    sources: &Sources,
    names: &[String],
    from: Option<String>,
) -> Result<Diff> {
    let workspace = &session.workspace;
    // A personal item has only git-ignored copies, so there all but secrets may be sent.
    let share = workspace.installation.layer != InstallationLayer::Team;
    let request = Request { only: names.to_vec(), from, share, ..Request::view() };
    let plan = session.plan(&request, sources, &keep_ours, None)?;
    let renderer = workspace.renderer(&workspace.manifest.platforms)?;
    let mut diff = Diff::default();
    for outcome in plan.outcomes.iter().filter(|outcome| outcome.is_installed) {
        let mut item = ItemDiff::new(&outcome.id, &outcome.source);
        match plan.edits.get(&outcome.id) {
            Some(edits @ Edits { baseline: Some(old), .. }) => {
                let old = &old.unconverted();
                let respellings = |file: &RelPath| {
                    references::respellings(&renderer, old, &outcome.id.name, file)
                };
                let yours = if audience == Audience::User { &edits.yours } else { &edits.public };
                let is_partial = digest_of(yours) != digest_of(&edits.yours);
                if is_partial && share {
                    item.left_out.push("what may hold a secret stays in this checkout".to_owned());
                } else if is_partial {
                    item.left_out.push(format!(
                        "what only git-ignored copies hold is private until `skillfoundry sync {} --share`",
                        outcome.id.name
                    ));
                }
                let new =
                    in_source_form(old, &edits.rendered, yours, respellings, &mut item.left_out);
                item.left_out
                    .extend(edits.hosts.iter().map(|(label, texts)| host_edit(label, texts)));
                let layout = SourceLayout::new(workspace, &outcome.id, &outcome.source);
                let layout = layout.with_links(workspace, sources, &outcome.id);
                item.write(&layout, audience, Some(old), Some(&new));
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

/// `manifest` says what each source follows.
pub(crate) fn upstream(
    workspace: &Workspace,
    manifest: &Manifest,
    sources: &Sources,
    names: &[String],
) -> Result<Diff> {
    let request =
        Request { only: names.to_vec(), refresh: Refresh::Everything, ..Request::default() };
    let renderer = workspace.renderer(&workspace.manifest.platforms)?;
    let opened = open::open_sources(workspace, manifest, &request, sources, &renderer)?;
    let selection = select::select(workspace, manifest, &request, &opened)?;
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
        let mut item = ItemDiff::new(&job.old, &job.source);
        item.old = workspace.locked_item(&job.old)?;
        if item.old.is_some() || entry.is_none() {
            item.new = new.cloned();
            let [old, new] = [item.old.as_ref(), new].map(|it| it.map(Item::unconverted));
            let layout = SourceLayout::new(workspace, &job.old, &job.source);
            item.write(&layout, Audience::User, old.as_ref(), new.as_ref());
        } else if new.map(Item::digest) != entry.map(|entry| entry.upstream) {
            let why = "it changed upstream, but its baseline is missing or altered";
            item.left_out.push(why.to_owned());
        }
        if !item.patch.is_empty() || !item.left_out.is_empty() {
            diff.items.push(item);
        }
    }
    Ok(diff)
}

/// Upstream's item with the user's edits, and without what rendering changed.
fn in_source_form(
    old: &Item,
    rendered: &Tree,
    yours: &Tree,
    respellings: impl Fn(&RelPath) -> Vec<Respelling>,
    left_out: &mut Vec<String>,
) -> Item {
    let mut carry = |name: &str, rendered: &Blob, yours: &Blob, source: &str| {
        let file =
            RelPath::new(if old.body().is_some() { old.id.kind.main_file() } else { name }).ok()?;
        let mut respellings = respellings(&file);
        respellings.extend(command::respelled_arguments(source));
        let spelled = reference::respell(source, &respellings);
        let back = reference::reverse(&respellings, source);
        let [rendered, yours] = [rendered.text()?, yours.text()?]
            .map(|text| command::without_arguments_note(&text::to_lf(text), source))
            .map(|text| with_source_words(&text, &spelled, source))
            .map(|text| reference::respell(&text, &back));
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
    let mut new = old.clone();
    if let Some(body) = old.body() {
        if let (Some(rendered), Some(yours)) = (rendered.get(BODY), yours.get(BODY))
            && let Some(body) = carry(BODY, rendered, yours, body)
        {
            new.set_body(&body);
        }
        return new;
    }
    // A file that no copy gets as it is, such as a server's definition, is not one that the user deleted.
    new.files.retain(|path, _| yours.contains_key(path) || !rendered.contains_key(path));
    for (path, yours) in yours.iter().filter(|(path, yours)| rendered.get(*path) != Some(yours)) {
        let edited = match (rendered.get(path), old.files.get(path).and_then(Blob::text)) {
            (Some(rendered), Some(source)) if yours.text().is_some() => {
                carry(path.as_str(), rendered, yours, source).map(Blob::new)
            }
            _ => Some(yours.clone()),
        };
        new.files.extend(edited.map(|it| (path.clone(), it.executable(yours.version.executable))));
    }
    new
}

/// `text` with the source's spelling of each word that it still has from `spelled`, which is
/// `source` with its references respelled. Only position can tell a reference from the same word
/// in plain text.
fn with_source_words(text: &str, spelled: &str, source: &str) -> String {
    // A name or a path without the punctuation after it, or any other character but a space.
    static WORD: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"[\w$:/{}.+%~-]*[\w/}]|\S"));
    if spelled == source {
        return text.to_owned();
    }
    let [own, spelled, source] = [text, spelled, source]
        .map(|text| WORD.find_iter(text).map(|word| word.as_str()).collect::<Vec<_>>());
    if spelled.len() != source.len() {
        return text.to_owned();
    }
    let operations = merge::diff_operations(&spelled, &own);
    let mut words = operations.iter().flat_map(|operation| match operation {
        DiffOp::Equal { .. } => &source[operation.old_range()],
        _ => &own[operation.new_range()],
    });
    let next_word = |_: &Captures| *words.next().expect("the diff covers every word");
    WORD.replace_all(text, next_word).into_owned()
}

impl ItemDiff {
    fn new(id: &ItemId, source: &Name) -> Self {
        Self {
            id: id.clone(),
            source: source.clone(),
            patch: String::new(),
            left_out: Vec::new(),
            files: Vec::new(),
            main_path: None,
            old: None,
            new: None,
        }
    }

    /// A moved item is shown where it was, so that the patch holds only what changed in it.
    fn write(
        &mut self,
        layout: &SourceLayout,
        audience: Audience,
        old: Option<&Item>,
        new: Option<&Item>,
    ) {
        let Some(item) = old.or(new) else { return };
        let path_of = |file: &str| layout.path(&item.source_path(file));
        self.main_path = item.main().map(|_| path_of(item.id.kind.main_file()));
        let files = old.into_iter().chain(new).flat_map(|item| item.files.keys());
        for file in files.collect::<BTreeSet<_>>() {
            let [old, new] = [old, new].map(|item| item.and_then(|item| item.files.get(file)));
            if old == new {
                continue;
            }
            let path = path_of(file.as_str());
            let patch = file_patch(&path, old, new, Some(layout.object_id));
            if patch.is_none() && audience == Audience::User {
                self.left_out.push(format!("`{path}` changed, and is not text"));
            }
            self.files.push(ChangedFile { path, new: new.cloned(), is_binary: patch.is_none() });
            self.patch.extend(patch);
        }
    }
}
