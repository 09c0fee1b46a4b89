//! What an update would bring, summed up for a reviewer.

use std::collections::BTreeSet;

use serde::Serialize;

use super::diff::{Diff, ItemDiff};
use super::{outdated, pin};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::engine::{Origin, Sources, Workspace, trust};
use crate::kind;
use crate::manifest::Manifest;
use crate::model::cost::Cost;
use crate::model::item::{Item, ItemId};
use crate::model::name::Name;
use crate::model::risk::Risk;
use crate::render::Renderer;

/// Beyond this many commits, those that change none of the reviewed items are only counted.
pub(crate) const MAX_SUBJECTS: usize = 30;
/// How many items' paths fit on git's command line everywhere.
const MAX_PATHS: usize = 100;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Review {
    pub sources: Vec<SourceNews>,
    pub items: Vec<ItemNews>,
    pub errors: Vec<Error>,
}

#[derive(Debug, Serialize)]
pub(crate) struct SourceNews {
    pub source: Name,
    /// Commits. A folder has none.
    pub old: Option<String>,
    pub new: Option<String>,
    pub old_ref: Option<String>,
    pub new_ref: Option<String>,
    /// Of upstream's commits, newest first.
    pub subjects: Vec<String>,
    /// How many commits are left out of `subjects`, because they change none of the items.
    pub other_commits: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct ItemNews {
    #[serde(flatten)]
    pub id: ItemId,
    pub source: Name,
    pub lines_added: usize,
    pub lines_removed: usize,
    /// `None` for an item that is new, or that goes.
    pub old_tokens: Option<Cost>,
    pub new_tokens: Option<Cost>,
    /// Those that the installed version does not have.
    pub risks: Vec<Risk>,
}

/// `diff` is upstream's news under `manifest`.
pub(crate) fn review(
    workspace: &Workspace,
    manifest: &Manifest,
    sources: &Sources,
    diff: Diff,
) -> Result<Review> {
    let renderer = workspace.renderer(&manifest.platforms)?;
    let items = diff.items.iter().map(|item| item_news(&renderer, item)).collect();
    let mut review = Review { sources: Vec::new(), items, errors: diff.errors };
    for id in diff.items.iter().map(|item| &item.source).collect::<BTreeSet<_>>() {
        let mut news = SourceNews {
            source: id.clone(),
            old: None,
            new: None,
            old_ref: pin::current(workspace, id.as_str()),
            new_ref: None,
            subjects: Vec::new(),
            other_commits: 0,
        };
        let paths: Vec<&str> =
            diff.items.iter().filter(|item| item.source == *id).filter_map(path_upstream).collect();
        if let Err(error) = add_history(workspace, manifest, sources, &paths, &mut news) {
            review.errors.push(error.context(format!("cannot list the commits of `{id}`")));
        }
        review.sources.push(news);
    }
    Ok(review)
}

fn add_history(
    workspace: &Workspace,
    manifest: &Manifest,
    sources: &Sources,
    item_paths: &[&str],
    news: &mut SourceNews,
) -> Result<()> {
    let Some(config) = manifest.sources.get(&news.source) else { return Ok(()) };
    let origin = Origin::new(workspace, &news.source, config)?;
    let Origin::Git { url, folder, .. } = &origin else { return Ok(()) };
    let source = sources.open(workspace, &origin, config)?;
    news.new = source.revision.commit().map(str::to_owned);
    news.new_ref = source.tag.clone().or_else(|| config.reference.clone());
    let mut locked = outdated::locked_commits(workspace, &news.source);
    if locked.is_empty() {
        return Ok(());
    }
    let repository = sources.repository(url)?;
    // An item is locked at the commit that last changed it, which may be older than the tag.
    if let Some(tag) = &news.old_ref
        && news.old_ref != news.new_ref
    {
        locked.extend(repository.refs()?.tags.get(tag).map(String::as_str));
    }
    let folder: Vec<&str> = folder.iter().map(RelPath::as_str).collect();
    let (old, subjects) = repository.log_since(&locked, news.new_ref.as_deref(), &folder)?;
    news.old = old;
    news.subjects = subjects;
    if news.subjects.len() > MAX_SUBJECTS && (1..=MAX_PATHS).contains(&item_paths.len()) {
        let (_, of_items) = repository.log_since(&locked, news.new_ref.as_deref(), item_paths)?;
        if !of_items.is_empty() {
            news.other_commits = news.subjects.len().saturating_sub(of_items.len());
            news.subjects = of_items;
        }
    }
    Ok(())
}

/// An item's folder or file, from the top of its repository.
fn path_upstream(item: &ItemDiff) -> Option<&str> {
    let main = item.main_path.as_deref()?;
    if main.ends_with(item.id.kind.main_file()) && item.id.kind.is_folder() {
        return Some(main.rsplit_once('/').map_or(".", |(folder, _)| folder));
    }
    Some(main)
}

fn item_news(renderer: &Renderer, diff: &ItemDiff) -> ItemNews {
    let old = diff.old.as_ref();
    let new = diff.new.as_ref();
    ItemNews {
        id: diff.id.clone(),
        source: diff.source.clone(),
        lines_added: count_lines(&diff.patch, '+'),
        lines_removed: count_lines(&diff.patch, '-'),
        old_tokens: old.map(Cost::from_item),
        new_tokens: new.map(Cost::from_item),
        risks: new.map(|new| new_risks(renderer, old, new)).unwrap_or_default(),
    }
}

fn count_lines(patch: &str, sign: char) -> usize {
    let mut is_in_hunk = false;
    let is_counted = |line: &&str| {
        is_in_hunk = line.starts_with("@@") || (is_in_hunk && !line.starts_with("diff "));
        is_in_hunk && line.starts_with(sign)
    };
    patch.lines().filter(is_counted).count()
}

/// What `new` could run or pre-approve, and `old` could not.
pub(crate) fn new_risks(renderer: &Renderer, old: Option<&Item>, new: &Item) -> Vec<Risk> {
    let rendered = |item: &Item| {
        kind::render(renderer, item, &item.id.name).map(|it| it.risks).unwrap_or_default()
    };
    let mut risks = trust::new_dangers(&renderer.platforms, new, || old.cloned());
    risks.extend(rendered(new).difference(&old.map(rendered).unwrap_or_default()).cloned());
    risks
}
