//! What a person should know about a change, apart from any tier. A flag rules out `pass`.

use super::checks;
use super::input::GateInput;
use super::reviews::Reviews;
use crate::base::diagnostic::Diagnostic;
use crate::manifest::{self, gate::Tier};
use crate::workflow::story::{PROVEN_BY_COMMANDS, PinnedStory, Story};

pub(crate) fn find(input: &GateInput, reviews: &Reviews) -> Vec<Diagnostic> {
    let mut flags = weakened_settings(input);
    flags.extend(input.pinned.iter().flat_map(loosened_story));
    for path in checks::altered(input, reviews) {
        let flag = Diagnostic::warning(
            "checks-changed",
            format!("the change alters how checks run, in `{path}`"),
        );
        flags.push(flag.in_file(path).hint("have a person confirm that no check was loosened"));
    }
    if input.settings.config.commands(Tier::T3).is_empty() {
        let flag = Diagnostic::warning(
            "no-test-command",
            "there is no test command, so the gate cannot say pass",
        );
        flags.push(flag.in_file(manifest::FILE).hint("run `skillfoundry gate --setup`"));
    }
    if let Some(base) = &input.lost_base {
        let message = format!(
            "git no longer has `{base}`, where the story began, so its commits were not judged"
        );
        flags.push(
            Diagnostic::warning("base-lost", message).hint("run `skillfoundry gate --since REF`"),
        );
    }
    for story in input.finished.iter().filter(|story| !story.is_verified) {
        let message = format!("{} is marked done, but `story done` did not verify it", story.id);
        flags.push(Diagnostic::warning("story-unverified", message).in_file(&story.path));
    }
    flags.extend(loosened_before_done(input, reviews));
    flags
}

/// A finished story whose terms are looser than at the base, or than at its first claim. Only its
/// builder saw the warning of `story done`, so it is repeated wherever the change is judged.
fn loosened_before_done(input: &GateInput, reviews: &Reviews) -> Vec<Diagnostic> {
    let mut flags = Vec::new();
    for story in &input.finished {
        if input.open_story().is_some() {
            break;
        }
        let text = reviews.texts.files.iter().find(|text| text.file.path == story.path);
        let before = text.and_then(|text| Story::parse(&story.path, text.old.clone()).ok());
        let mut ways = Vec::new();
        if let Some(mut before) = before {
            // `story done` itself sets `proof` for a story without source code.
            if story.text.contains(PROVEN_BY_COMMANDS) {
                before.terms.proof = story.terms.proof;
            }
            ways = story.terms.loosened_since(&before.terms);
        }
        if ways.is_empty() {
            let logged = story
                .text
                .lines()
                .flat_map(|line| line.split("; since the last attempt it ").skip(1));
            ways.extend(logged.map(String::from));
        }
        for what in ways {
            let flag = Diagnostic::warning(
                "story-changed",
                format!("before it was done, {} was changed: it {what}", story.id),
            );
            flags.push(flag.in_file(&story.path).hint("have a person confirm that this is meant"));
        }
    }
    flags
}

fn weakened_settings(input: &GateInput) -> Vec<Diagnostic> {
    let claimed = input.pinned.as_ref().filter(|pinned| pinned.gate.is_some());
    let hint = format!(
        "the settings from before it were applied too; if a person wants the new ones, they commit and merge them on their own, while the old commands still pass{}",
        claimed.map(|pinned| format!(", then {}", reclaim(&pinned.story.id))).unwrap_or_default()
    );
    let flag = |what: &String| {
        let flag = Diagnostic::warning("gate-weakened", format!("the change {what} in `[gate]`"));
        flag.in_file(manifest::FILE).hint(&hint)
    };
    input.settings.weakened.iter().map(flag).collect()
}

fn loosened_story(pinned: &PinnedStory) -> Vec<Diagnostic> {
    let id = &pinned.story.id;
    let flag = |message| Diagnostic::warning("story-changed", message).in_file(&pinned.story.path);
    let mut flags = Vec::new();
    for what in &pinned.loosened {
        let hint = format!(
            "the criteria and commands from the claim still hold; to drop them, {}",
            reclaim(id)
        );
        let hint = if what.ends_with("to its files") {
            "have a person confirm that the story needs it".to_owned()
        } else {
            hint
        };
        flags.push(flag(format!("since its claim, {id} {what}")).hint(hint));
    }
    for what in &pinned.loosened_by_retry {
        flags.push(
            flag(format!("since its first claim, {id} {what}"))
                .hint("have a person confirm that this is meant"),
        );
    }
    flags
}

fn reclaim(story: &str) -> String {
    format!("run `skillfoundry story fail`, `retry` and `claim` on {story}")
}
