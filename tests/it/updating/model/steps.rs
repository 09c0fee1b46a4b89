//! What can happen to a project.

use proptest::prelude::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Item {
    Skill,
    Agent,
    /// A file in some hosts, and a section of a shared file in Codex.
    Rule,
    /// One file, from which entries in each host's settings are derived.
    Hook,
}

/// How git treats a host's folders.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tracking {
    Tracked,
    Ignored,
    /// Not ignored, and never added either.
    Untracked,
}

/// A place in one of an item's copies. Each number is taken modulo how many there are.
#[derive(Debug, Clone, Copy)]
pub(super) struct Spot {
    pub item: Item,
    pub copy: usize,
    pub file: usize,
    pub line: usize,
}

#[derive(Debug, Clone)]
pub(super) enum Step {
    Write(Spot),
    DeleteLine(Spot),
    AddFile {
        copy: usize,
    },
    AddPrivateFile {
        copy: usize,
    },
    DeleteFile {
        copy: usize,
    },
    EmptyFile {
        copy: usize,
        everywhere: bool,
    },
    DeleteCopy(Item, usize),
    /// Replaces Claude's copy of the skill by a link to the shared one.
    LinkCopy,
    ChangeTemplate,
    DeleteLocal,
    /// Adds text or a key of the user's own to a shared file, beside ours.
    AddOwn(usize),
    /// Adds a key to the server's entry in one host's settings.
    TuneServer(usize),
    DeleteServer(usize),

    UpstreamAdds(Spot),
    UpstreamRewords(Spot),
    UpstreamRenamesSkill,
    UpstreamRenamesFile,
    UpstreamChangesServer,

    Sync,
    Share(Item),
    Update,
    UpdateTakingTheirs,
    UpdateAndUndo,
    Restore(Item),
    RestoreServer,
    ToggleHost(usize),

    SetTracking(usize, Tracking),
    Commit,
    /// Commits the lock but not one host's new and changed files, and then discards those changes.
    PartialCommit(usize),
    SwitchBranch,
    /// A teammate edits or updates, or both, and their commit is merged or rebased on.
    Pull {
        edit: Option<Spot>,
        update: bool,
        rebase: bool,
    },
    FreshClone,
}

fn item() -> impl Strategy<Value = Item> {
    prop_oneof![3 => Just(Item::Skill), 2 => Just(Item::Agent), 3 => Just(Item::Rule), 2 => Just(Item::Hook)]
}

fn tracking() -> impl Strategy<Value = Tracking> {
    prop_oneof![2 => Just(Tracking::Tracked), 2 => Just(Tracking::Ignored), 1 => Just(Tracking::Untracked)]
}

pub(super) fn initial_tracking() -> impl Strategy<Value = [Tracking; 3]> {
    [tracking(), tracking(), tracking()]
}

fn spot() -> impl Strategy<Value = Spot> {
    (item(), 0..3_usize, 0..3_usize, 0..24_usize).prop_map(|(item, copy, file, line)| Spot {
        item,
        copy,
        file,
        line,
    })
}

pub(super) fn step() -> impl Strategy<Value = Step> {
    prop_oneof![16 => by_user(), 10 => by_upstream(), 13 => command(), 12 => with_git()]
}

fn by_user() -> impl Strategy<Value = Step> {
    let copy = || 0..2_usize;
    prop_oneof![
        12 => spot().prop_map(Step::Write),
        4 => spot().prop_map(Step::DeleteLine),
        2 => copy().prop_map(|copy| Step::AddFile { copy }),
        3 => copy().prop_map(|copy| Step::AddPrivateFile { copy }),
        2 => copy().prop_map(|copy| Step::DeleteFile { copy }),
        2 => (copy(), any::<bool>()).prop_map(|(copy, everywhere)| Step::EmptyFile { copy, everywhere }),
        2 => (item(), 0..3_usize).prop_map(|(item, copy)| Step::DeleteCopy(item, copy)),
        2 => Just(Step::LinkCopy),
        1 => Just(Step::ChangeTemplate),
        1 => Just(Step::DeleteLocal),
        5 => (0..6_usize).prop_map(Step::AddOwn),
        5 => (0..3_usize).prop_map(Step::TuneServer),
        1 => (0..3_usize).prop_map(Step::DeleteServer),
    ]
}

fn by_upstream() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => spot().prop_map(Step::UpstreamAdds),
        4 => spot().prop_map(Step::UpstreamRewords),
        1 => Just(Step::UpstreamRenamesSkill),
        1 => Just(Step::UpstreamRenamesFile),
        2 => Just(Step::UpstreamChangesServer),
    ]
}

fn command() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => Just(Step::Sync),
        3 => item().prop_map(Step::Share),
        7 => Just(Step::Update),
        1 => Just(Step::UpdateTakingTheirs),
        1 => Just(Step::UpdateAndUndo),
        1 => item().prop_map(Step::Restore),
        1 => Just(Step::RestoreServer),
        4 => (0..3_usize).prop_map(Step::ToggleHost),
    ]
}

fn with_git() -> impl Strategy<Value = Step> {
    let pull = (prop::option::of(spot()), any::<bool>(), any::<bool>());
    prop_oneof![
        3 => (0..3_usize, tracking()).prop_map(|(host, tracking)| Step::SetTracking(host, tracking)),
        1 => Just(Step::Commit),
        2 => (0..3_usize).prop_map(Step::PartialCommit),
        4 => Just(Step::SwitchBranch),
        4 => pull.prop_map(|(edit, update, rebase)| Step::Pull { edit, update, rebase }),
        1 => Just(Step::FreshClone),
    ]
}
