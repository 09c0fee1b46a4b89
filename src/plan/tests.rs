//! The table of `docs/state.md`, case by case, with the disk and git in memory.

mod world;

use super::{Action, Role, State};
use crate::base::error::ErrorKind;
use crate::state::git::Tracking::{Ignored, Tracked, Untracked};
use world::{CLAUDE, SHARED, World, text};

const MAIN: &str = "SKILL.md";
const NOTES: &str = "notes.md";

#[test]
fn what_an_update_does_with_a_file() {
    const B: Option<&str> = Some("One.\n\nTwo.\n");
    let mine = Some("Mine.\n\nTwo.\n");
    let theirs = Some("One.\n\nTheirs.\n");
    for (yours, upstream, result) in [
        (B, theirs, Ok(theirs)),
        (mine, B, Ok(mine)),
        (mine, mine, Ok(mine)),
        (mine, theirs, Ok(Some("Mine.\n\nTheirs.\n"))),
        (mine, Some("Other.\n\nTwo.\n"), Err(ErrorKind::MergeConflict)),
        (None, B, Ok(None)),
        (None, theirs, Ok(None)),
        (B, None, Ok(None)),
        (mine, None, Ok(mine)),
    ] {
        for tracking in [Tracked, Untracked, Ignored] {
            let mut world = World::installed([tracking; 2]);
            world.set(CLAUDE, NOTES, yours);
            world.set_upstream(NOTES, upstream);
            let case = format!("{yours:?} and {upstream:?}, {tracking:?}");
            match (world.update().stopped_by, result) {
                (None, Ok(result)) => assert_eq!(world.both(NOTES), [result; 2], "{case}"),
                (stopped_by, _) => assert_eq!(stopped_by, result.err(), "{case}"),
            }
        }
    }
}

#[test]
fn a_copy_that_a_pull_left_behind_is_stale() {
    for tracking in [Tracked, Untracked, Ignored] {
        let mut world = World::installed([tracking; 2]);
        world.pull_without_copies(|teammate| {
            teammate.set_upstream(MAIN, Some(&text("One. Theirs.")));
            teammate.set_upstream("new.md", Some("New.\n"));
            teammate.set_upstream(NOTES, None);
            teammate.update();
        });
        let plan = world.sync();
        assert!(plan.edits.is_none(), "{tracking:?}");
        assert!(plan.changes.iter().all(|change| change.role != Role::Precious));
        assert_eq!(world.both(MAIN), [Some(&*text("One. Theirs.")); 2]);
        assert_eq!((world.both("new.md"), world.both(NOTES)), ([Some("New.\n"); 2], [None; 2]));
    }
}

#[test]
fn an_edit_to_a_stale_copy_is_merged_with_what_was_pulled() {
    for tracking in [Tracked, Untracked, Ignored] {
        let mut world = World::installed([tracking; 2]);
        world.pull_without_copies(|teammate| {
            teammate.set_upstream(MAIN, Some(&text("One. Theirs.")));
            teammate.update();
        });
        world.set(CLAUDE, MAIN, Some(&text("Mine. Two.")));
        world.sync();
        assert_eq!(world.both(MAIN), [Some(&*text("Mine. Theirs.")); 2], "{tracking:?}");
    }
}

#[test]
fn an_absent_file_is_a_deletion_only_if_it_was_here() {
    let mut world = World::installed([Untracked; 2]);
    world.set(CLAUDE, NOTES, None);
    let mut clone = world.clone();
    clone.delete_local();
    assert_eq!(clone.sync().outcome.state, State::Missing);
    assert!(clone.both(NOTES).iter().all(Option::is_some));
    assert_eq!(world.sync().outcome.state, State::Edited);
    assert_eq!(world.both(NOTES), [None; 2]);
}

#[test]
fn a_copy_without_its_main_file_is_missing_and_deletes_nothing() {
    let mut world = World::installed([Tracked; 2]);
    world.set(CLAUDE, MAIN, None);
    world.set(CLAUDE, NOTES, None);
    assert_eq!(world.sync().outcome.state, State::Missing);
    assert!([world.both(MAIN), world.both(NOTES)].as_flattened().iter().all(Option::is_some));
}

#[test]
fn a_file_is_emptied_in_every_copy_or_it_is_a_conflict() {
    let mut world = World::installed([Tracked; 2]);
    world.set(CLAUDE, NOTES, Some(""));
    assert_eq!(world.sync().stopped_by, Some(ErrorKind::CopyConflict));
    world.set(SHARED, NOTES, Some(""));
    assert_eq!(world.update().outcome.state, State::Edited);
    assert_eq!(world.both(NOTES), [Some(""); 2]);
}

#[test]
fn a_formatters_version_is_no_edit_and_stays_until_upstream_changes_the_file() {
    let mut world = World::installed([Tracked; 2]);
    let formatted = text("One.\nTwo.");
    world.set(CLAUDE, MAIN, Some(&formatted));
    let plan = world.update();
    assert_eq!((plan.outcome.state, plan.changes.len()), (State::Clean, 0));
    world.set_upstream(MAIN, Some(&text("One. Theirs.")));
    let plan = world.update();
    assert!(plan.changes.iter().all(|change| change.role != Role::Precious));
    assert_eq!(world.both(MAIN), [Some(&*text("One. Theirs.")); 2]);
}

#[test]
fn a_private_edit_reaches_no_committed_file_until_it_is_shared() {
    let mut world = World::installed([Ignored, Tracked]);
    world.set(CLAUDE, MAIN, Some(&text("Private. Two.")));
    world.set(CLAUDE, "mine.md", Some("Private.\n"));
    world.sync();
    world.set(SHARED, MAIN, Some(&text("One. Public.")));
    world.sync();
    assert_eq!(world.both(MAIN), [Some(&*text("Private. Public.")), Some(&*text("One. Public."))]);
    assert!(!world.committable_text().contains("Private"));

    world.share();
    assert_eq!(world.both("mine.md"), [Some("Private.\n"); 2]);
    assert!(world.locked().edits.len() == 2 && world.last_written().private.is_empty());
}

#[test]
fn a_private_edit_outlives_git_writing_over_its_copies() {
    let mut world = World::installed([Ignored; 2]);
    world.set(CLAUDE, MAIN, Some(&text("Private. Two.")));
    world.sync();
    world.tracking = [Tracked; 2];
    world.set_both(MAIN, Some(&text("One. Two.")));
    world.commit();
    world.sync();
    assert!(!world.committable_text().contains("Private"));

    world.tracking = [Ignored; 2];
    world.sync();
    assert_eq!(world.both(MAIN), [Some(&*text("Private. Two.")); 2]);
}

#[test]
fn a_clone_gets_a_shared_edit_from_the_committed_files_alone() {
    let mut world = World::installed([Ignored; 2]);
    world.set(CLAUDE, MAIN, Some(&text("Mine. Two.")));
    world.share();
    world.delete_local();
    world.set_both(MAIN, None);
    world.set_both(NOTES, None);
    world.sync();
    assert_eq!(world.both(MAIN), [Some(&*text("Mine. Two.")); 2]);
}

#[test]
fn an_edit_that_no_commit_has_survives_the_lock_being_reset() {
    let mut world = World::installed([Untracked; 2]);
    let committed = world.clone();
    world.set(CLAUDE, MAIN, Some(&text("Mine. Two.")));
    world.sync();
    world.take_committed_files(&committed);
    world.sync();
    assert_eq!(world.both(MAIN), [Some(&*text("Mine. Two.")); 2]);

    // Once a commit has it, it belongs to that commit, and goes with it.
    world.commit();
    world.take_committed_files(&committed);
    world.sync();
    assert_eq!(world.both(MAIN), [Some(&*text("One. Two.")); 2]);
}

#[test]
fn an_untracked_copy_that_nothing_explains_is_held() {
    let mut world = World::installed([Ignored; 2]);
    world.set(CLAUDE, MAIN, Some(&text("Mine. Two.")));
    world.delete_local();
    let plan = world.sync();
    assert_eq!((plan.outcome.action, plan.changes.len()), (Action::Held, 0));
}

#[test]
fn only_a_file_with_the_users_text_is_precious() {
    let mut world = World::installed([Tracked; 2]);
    world.set(CLAUDE, MAIN, Some(&text("Mine. Two.")));
    world.set_upstream(MAIN, Some(&text("One. Theirs.")));
    let plan = world.update();
    let precious = plan.changes.iter().filter(|change| change.role == Role::Precious);
    let precious: Vec<_> = precious.map(|change| change.path.clone()).collect();
    assert_eq!(precious, [World::path(CLAUDE, MAIN)]);
}

#[test]
fn git_is_asked_nothing_while_there_is_no_difference() {
    let mut world = World::installed([Untracked; 2]);
    world.set_upstream(MAIN, Some(&text("One. Theirs.")));
    assert_eq!(world.update().outcome.action, Action::Updated);
    assert_eq!(world.sync().outcome.action, Action::Unchanged);
    assert_eq!(world.questions(), 0);
}
