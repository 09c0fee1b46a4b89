//! Compares the item as it is to be with each slot on disk, and gives the changes.

mod files;
mod writes;

use std::collections::{BTreeMap, BTreeSet};

use super::change::{Change, NodeId, Role};
use super::context::Context;
use super::copy::{self, ParsedCopy};
use super::gather::LocalItem;
use super::inputs::ItemAction;
use super::merge_upstream::TargetItem;
use super::outcome::Outcome;
use super::pool::version_of;
use crate::base::content::Tree;
use crate::base::error::{Error, ErrorKind, Result};
use crate::manifest::source::{BUILT_IN, PROJECT};
use crate::model::copy_warning::CopyWarning;
use crate::model::part::{self, Part, Parts};
use crate::model::slot::{Form, Slot};
use crate::state::actual::{ActualCopy, Content, Unread};
use crate::state::git::Tracking;
use crate::state::lock::LockedItem;
pub(crate) use files::files_in_slot;
pub(super) use writes::Writes;

/// Where everything went.
#[derive(Default)]
pub(super) struct Layout {
    pub writes: Writes,
    /// The slots that were filled before we came.
    pub preexisting: Vec<Slot>,
    /// For each part with a private edit, the slots that get it.
    pub private_holders: BTreeMap<Part, Vec<Slot>>,
}

/// What stays the same while the slots of one item are laid out.
pub(super) struct LayoutInputs<'a> {
    pub context: &'a Context<'a>,
    pub entry: Option<&'a LockedItem>,
    pub copies: &'a [ParsedCopy<'a>],
    pub local: &'a LocalItem,
}

/// Takes out of `target` the slots where something else is in the way.
pub(super) fn lay_out(
    inputs: &LayoutInputs,
    target: &mut TargetItem,
    outcome: &mut Outcome,
) -> Result<Layout> {
    let context = inputs.context;
    let host_slots = target.private.keys().chain(target.public.keys()).filter_map(Part::host_slot);
    let wanted: BTreeSet<Slot> =
        target.copies.iter().chain(host_slots).map(Slot::outermost).collect();
    let mut layout = Layout::default();
    for copy in inputs.copies {
        warn_of_unread(copy, context.inputs.moves(copy.slot), outcome);
        if context.inputs.moves(copy.slot) || !wanted.contains(copy.slot) {
            vacate(inputs, copy, target, &mut layout, outcome)?;
        }
    }
    for slot in &wanted {
        let actual = context.inputs.final_copy(slot);
        let parts = parts_for(context, target, slot, actual, &mut layout)?;
        let ours =
            inputs.copies.iter().find(|copy| copy.slot == slot && !context.inputs.moves(slot));
        if let Some(copy) = ours {
            update(inputs, copy, &parts, target, &mut layout, outcome)?;
        } else if let Err(error) = fill(inputs, slot, &parts, target, &mut layout) {
            skip_slot(inputs, slot, error, outcome)?;
            target.drop_slot(slot);
        }
    }
    for (slot, (old, files)) in &context.inputs.ignored_files {
        move_ignored_files(context, slot, old, files, &mut layout, outcome)?;
    }
    Ok(layout)
}

/// The parts that belong in a slot. This is where private edits are kept out of every file that git
/// does not ignore.
fn parts_for(
    context: &Context,
    target: &TargetItem,
    slot: &Slot,
    actual: &ActualCopy,
    layout: &mut Layout,
) -> Result<Parts> {
    let is_copy = target.copies.contains(slot);
    let mut parts = part::in_slot(&target.public, slot, is_copy);
    for part in part::differences(&target.public, &target.private)
        .filter(|part| part.belongs_in(slot, is_copy))
    {
        if context.settings.git.tracking(&copy::file_of(slot, actual, part))? == Tracking::Ignored {
            part::set(&mut parts, part, target.private.get(part).cloned());
            layout.private_holders.entry(part.clone()).or_default().push(slot.clone());
        }
    }
    Ok(parts)
}

fn warn_of_unread(copy: &ParsedCopy, moves: bool, outcome: &mut Outcome) {
    let paths: Vec<_> = copy.actual.ignored_files().cloned().collect();
    if !paths.is_empty() && !moves {
        outcome.warn(CopyWarning::IgnoredFiles { copy: copy.label.clone(), paths });
    }
    let paths: Vec<_> = copy.actual.unread(Unread::Link).cloned().collect();
    if !paths.is_empty() {
        outcome.warn(CopyWarning::Links { copy: copy.label.clone(), paths });
    }
}

/// Takes our files out of a slot that the item leaves.
fn vacate(
    inputs: &LayoutInputs,
    copy: &ParsedCopy,
    target: &TargetItem,
    layout: &mut Layout,
    outcome: &mut Outcome,
) -> Result<()> {
    let context = inputs.context;
    if is_preexisting(inputs, copy.slot) && !context.inputs.moves(copy.slot) {
        outcome.warn(CopyWarning::PreexistingLeft(copy.label.clone()));
    } else if let Content::Link { target: link, .. } = &copy.actual.content {
        // A link to a copy that stays is the user's way to serve a host that we no longer do.
        if linked_copy(inputs, copy.actual).is_some_and(|other| !stays(inputs, other, target)) {
            let before = Some(NodeId::Link { link: link.clone() });
            layout.writes.files.push(Change::new(
                copy.actual.path.clone(),
                before,
                None,
                Role::Generated,
            ));
        }
    } else {
        let kept = orphaned_edits(inputs, copy, target, outcome)?;
        if kept.is_empty() || copy.slot.is_folder() {
            layout.writes.replace(inputs, copy, None, &kept)?;
        }
    }
    Ok(())
}

/// Brings one of our copies up to date.
fn update(
    inputs: &LayoutInputs,
    copy: &ParsedCopy,
    parts: &Parts,
    target: &TargetItem,
    layout: &mut Layout,
    outcome: &mut Outcome,
) -> Result<()> {
    if is_preexisting(inputs, copy.slot) {
        layout.preexisting.push(copy.slot.clone());
    }
    let mut not_kept_current = |what: String| {
        let error = Error::new(format!("{what}, so that copy is not kept current"));
        outcome.problems.push(
            error.with_kind(ErrorKind::Occupied).hint("delete it and run `skillfoundry sync`"),
        );
    };
    match (&copy.actual.content, linked_copy(inputs, copy.actual)) {
        (Content::Link { .. }, Some(other)) if stays(inputs, other, target) => {}
        // The copy that it leads to is going, so a real copy takes the link's place.
        (Content::Link { .. }, Some(_)) => layout.writes.replace(inputs, copy, Some(parts), &[])?,
        (Content::Link { .. }, None) => not_kept_current(format!("`{}` is a link", copy.label)),
        (Content::Other, _) => {
            not_kept_current(format!("something else stands at `{}`", copy.label))
        }
        _ => {
            let mut parts = parts.clone();
            let mut links = BTreeSet::new();
            parts.retain(|part, _| match copy.unread_at(part) {
                Some((link, Unread::Link)) => {
                    links.insert(link);
                    false
                }
                _ => true,
            });
            for link in links {
                not_kept_current(format!("`{}/{link}` is a link", copy.label));
            }
            let kept = orphaned_edits(inputs, copy, target, outcome)?;
            layout.writes.replace(inputs, copy, Some(&parts), &kept)?;
        }
    }
    Ok(())
}

/// Fills a slot where we have no copy. What is there is never overwritten.
fn fill(
    inputs: &LayoutInputs,
    slot: &Slot,
    parts: &Parts,
    target: &mut TargetItem,
    layout: &mut Layout,
) -> Result<()> {
    let context = inputs.context;
    let actual = context.inputs.final_copy(slot);
    if let Content::Unreadable(error) = &actual.content {
        return Err(error.clone());
    }
    if linked_copy(inputs, actual).is_some_and(|other| stays(inputs, other, target)) {
        return Ok(());
    }
    let there = ParsedCopy::new(context, &[], slot, actual, target.copies.contains(slot));
    let files = |parts: &Parts| -> BTreeMap<_, _> {
        parts
            .iter()
            .map(|(part, blob)| (there.file_of(part), (part.clone(), blob.clone())))
            .collect()
    };
    let is_plain = there.is_accessible()
        && there.parse_error.is_none()
        && actual.unread(Unread::Link).next().is_none();
    let is_wanted = |part: &Part| {
        there
            .parts
            .get(part)
            .zip(parts.get(part))
            .is_some_and(|(a, b)| context.is_equivalent(part, a, b))
    };
    let is_identical = if slot.is_folder() {
        let wanted = files(parts);
        parts.keys().filter(|part| part.shared_path().is_some()).all(is_wanted)
            && files(&there.parts).iter().all(|(file, (_, blob))| {
                wanted
                    .get(file)
                    .is_some_and(|(part, wanted)| context.is_equivalent(part, wanted, blob))
            })
    } else {
        parts.keys().all(is_wanted)
    };
    if is_plain && (there.parts.is_empty() || is_identical) {
        // A section has our markers and a lone file is generated, so those are ours in any case.
        let could_be_users = there.holds_shared || matches!(slot.form(), Form::Entry { .. });
        if !there.parts.is_empty() && could_be_users && !matches!(slot.form(), Form::Section { .. })
        {
            layout.preexisting.push(slot.clone());
        }
        return layout.writes.replace(inputs, &there, Some(parts), &[]);
    }
    if there.is_framed() && has_other_copies(inputs) && is_wanted(&Part::body()) {
        // This copy was kept for its edited frame when its host was dropped.
        let frame = Part::Host(slot.clone());
        part::set(&mut target.private, &frame, there.parts.get(&frame).cloned());
        if context.settings.git.tracking(&actual.path)? == Tracking::Ignored {
            layout.private_holders.insert(frame, vec![slot.clone()]);
        } else {
            part::set(&mut target.public, &frame, there.parts.get(&frame).cloned());
        }
        return Ok(());
    }
    Err(occupied(context, slot, there.holds_shared))
}

/// Reports a slot that could not be filled. It fails the whole item if that has no copy yet.
fn skip_slot(
    inputs: &LayoutInputs,
    slot: &Slot,
    error: Error,
    outcome: &mut Outcome,
) -> Result<()> {
    let context = inputs.context;
    let is_derived = context.kind.derived_slots(context.settings.renderer).contains(slot);
    if error.kind == ErrorKind::Occupied
        && (is_derived || context.inputs.source.as_str() == BUILT_IN)
    {
        outcome.warn(CopyWarning::NotGenerated(slot.label(&context.inputs.id.name)));
    } else if error.kind == ErrorKind::Occupied && has_other_copies(inputs) {
        outcome.problems.push(error.hint("move it away and run `skillfoundry sync`"));
    } else if slot.is_in_shared_file() && error.kind != ErrorKind::ContentLost {
        outcome.problems.push(error);
    } else {
        return Err(error);
    }
    Ok(())
}

fn occupied(context: &Context, slot: &Slot, is_copy: bool) -> Error {
    let name = &context.inputs.id.name;
    let kind = context.inputs.id.kind;
    let hint = match context.inputs.source.as_str() {
        PROJECT if is_copy => {
            "it differs from the new item of that name: move it away, or make all copies equal and \
             `skillfoundry adopt` one"
                .to_owned()
        }
        source => format!(
            "install this one under another name with `skillfoundry add {source} --{kind} {name} --as NAME`, \
             or keep yours: `skillfoundry adopt` takes it over, and `skillfoundry remove {source}/{name}` stops asking"
        ),
    };
    let message =
        format!("`{}` is already there and is not ours, so it was left alone", slot.label(name));
    Error::new(message).with_kind(ErrorKind::Occupied).hint(hint)
}

/// The edited host parts of a copy that the item no longer has. They stay on disk as the user's own.
fn orphaned_edits(
    inputs: &LayoutInputs,
    copy: &ParsedCopy,
    target: &TargetItem,
    outcome: &mut Outcome,
) -> Result<Vec<Part>> {
    let context = inputs.context;
    let mut kept = Vec::new();
    for (part, slot) in copy.parts.keys().filter_map(|part| Some((part, part.host_slot()?))) {
        let rendered = inputs.local.rendered.get(part);
        let is_edited = rendered.is_some()
            && version_of(rendered) != version_of(inputs.local.private.get(part));
        if !is_edited
            || target.private.contains_key(part)
            || matches!(context.inputs.action, ItemAction::Discard)
        {
            continue;
        }
        let label = slot.label(context.inputs.old_name);
        let shared = slot.within_folder().map(|(_, path)| Part::Shared(path));
        if target.copies.contains(copy.slot)
            && shared.is_some_and(|shared| target.private.contains_key(&shared))
        {
            return Err(context.broken_copy(&format!(
                "you edited the generated `{label}`, and the item now has its own"
            )));
        }
        outcome.warn(CopyWarning::OrphanedEdit(label));
        kept.push(part.clone());
    }
    Ok(kept)
}

/// On a rename, files such as `.env` go with their copy, if git ignores them there too.
fn move_ignored_files(
    context: &Context,
    slot: &Slot,
    old: &ActualCopy,
    files: &Tree,
    layout: &mut Layout,
    outcome: &mut Outcome,
) -> Result<()> {
    let destination = context.inputs.final_copy(slot);
    let mut left = Vec::new();
    for (path, blob) in files {
        let to = path.under(&destination.path);
        let git = context.settings.git;
        // Git cannot read the item's own `.gitignore` in the new folder yet, but it moves along.
        let is_ignored_by_own_rules = old
            .folder()
            .is_some_and(|folder| folder.unread.get(path) == Some(&Unread::IgnoredByItem));
        let is_free = destination.folder().is_none_or(|folder| !folder.unread.contains_key(path));
        if is_free
            && (!git.sees(&to)
                || is_ignored_by_own_rules
                || git.tracking(&to)? == Tracking::Ignored)
        {
            let changes = &mut layout.writes.files;
            changes.extend(Change::of_file(
                path.under(&old.path),
                Some(blob.version),
                None,
                Role::Precious,
            ));
            changes.extend(Change::of_file(to, None, Some(blob.clone()), Role::Precious));
        } else {
            left.push(path.clone());
        }
    }
    if !left.is_empty() {
        outcome.warn(CopyWarning::IgnoredFilesLeft {
            copy: old.path.display().to_string(),
            paths: left,
        });
    }
    Ok(())
}

/// The other copy of this item that a link leads to.
fn linked_copy<'a>(inputs: &LayoutInputs<'a>, actual: &ActualCopy) -> Option<&'a ParsedCopy<'a>> {
    let Content::Link { real: Some(real), .. } = &actual.content else { return None };
    inputs.copies.iter().find(|other| other.actual.path == *real)
}

fn stays(inputs: &LayoutInputs, copy: &ParsedCopy, target: &TargetItem) -> bool {
    !inputs.context.inputs.moves(copy.slot)
        && (target.copies.contains(copy.slot) || is_preexisting(inputs, copy.slot))
}

fn is_preexisting(inputs: &LayoutInputs, slot: &Slot) -> bool {
    inputs.entry.is_some_and(|entry| entry.preexisting.contains(slot))
}

fn has_other_copies(inputs: &LayoutInputs) -> bool {
    inputs.entry.is_some() && !inputs.context.inputs.is_renamed()
}

impl TargetItem {
    fn drop_slot(&mut self, slot: &Slot) {
        self.copies.retain(|other| other != slot);
        for parts in [&mut self.rendered, &mut self.public, &mut self.private] {
            parts.retain(|part, _| part.host_slot().is_none_or(|own| own.outermost() != *slot));
        }
    }
}
