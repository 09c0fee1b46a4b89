//! The workflow's next steps, as hints that name commands.

use crate::base::text::short_list;
use crate::workflow::prd::add_story_hint;
use crate::workflow::story::{MAX_REPEATS, NextStep};

pub(crate) fn hint(step: &NextStep) -> String {
    match step {
        NextStep::WritePrd => "there is no PRD yet: run `skillfoundry prd new TITLE`".to_owned(),
        NextStep::FixPrd { prd: Some(prd) } => {
            format!("fix what `skillfoundry prd lint {prd}` reports")
        }
        NextStep::FixPrd { prd: None } => {
            "fix the errors that `skillfoundry prd lint` shows, then run it again".to_owned()
        }
        NextStep::FixStory(problem) => format!("fix {problem}, then run `skillfoundry prd lint`"),
        NextStep::AddStories { prd, uncovered } if uncovered.is_empty() => add_story_hint(prd),
        NextStep::AddStories { prd, uncovered } => {
            format!("no story covers {} yet; {}", short_list(uncovered, 8), add_story_hint(prd))
        }
        NextStep::AddStoriesOrClaim => {
            "add more stories, or start with `skillfoundry story claim`".to_owned()
        }
        NextStep::Claim { story, prd } => {
            let only = prd.as_ref().map(|prd| format!(" --prd {prd}")).unwrap_or_default();
            format!("{story} is ready: run `skillfoundry story claim{only}`")
        }
        NextStep::Build { story, token, expires: Some(expires) } => format!(
            "build it test-first, then run `skillfoundry story done {story} --token {token}`; to keep the lease past {expires}, run `skillfoundry story heartbeat {story} --token {token}`"
        ),
        NextStep::Build { story, token, expires: None } => {
            format!("when it is built, run `skillfoundry story done {story} --token {token}`")
        }
        NextStep::FixAndFinish { story, token, is_last_try, has_ignored_edits } => {
            let mut hint =
                format!("fix that, then run `skillfoundry story done {story} --token {token}`");
            if *is_last_try {
                hint += "; the same failure once more blocks the story";
            }
            if *has_ignored_edits {
                hint += "; the story is verified as it was when claimed, so an edit to it counts only after `skillfoundry story fail`, `retry` and `claim`";
            }
            hint
        }
        NextStep::RetryLater { story } => format!(
            "once the cause is settled, run `skillfoundry story retry {story}`; `skillfoundry story claim` gives other work"
        ),
        NextStep::Retry { story } => {
            format!("{story} has failed: read its log, then run `skillfoundry story retry {story}`")
        }
        NextStep::AwaitHolder { story } => format!(
            "{story} is claimed: its holder runs `skillfoundry story done {story} --token TOKEN`; if the holder is gone, run `skillfoundry story claim {story} --take-over`"
        ),
        NextStep::AskPerson { story } => format!(
            "{story} is blocked, having failed {MAX_REPEATS} times in the same way: ask a person, then run `skillfoundry story retry {story} --reason TEXT`"
        ),
        NextStep::Wait { story, obstacle } => {
            format!("{story} waits ({obstacle}): settle that, then run `skillfoundry story claim`")
        }
        NextStep::Unavailable { story, status, note, then } => {
            let note = note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
            format!("{story} is {status}{note}; {}", hint(then))
        }
        NextStep::JudgeBranch => {
            "every story is finished: judge the whole branch with `skillfoundry gate --since REF`"
                .to_owned()
        }
    }
}
