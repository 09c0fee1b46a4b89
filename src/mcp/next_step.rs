//! The workflow's next steps and errors, in the terms of the server's tools.

use crate::base::error::{Error, ErrorKind};
use crate::base::text::short_list;
use crate::workflow::story::{MAX_REPEATS, NextStep};

pub(crate) fn words(step: &NextStep) -> String {
    match step {
        NextStep::WritePrd => "there is no plan yet: call submit_plan".to_owned(),
        NextStep::FixPrd { .. } => "fix the plan's errors, which status lists".to_owned(),
        NextStep::FixStory(problem) => format!("fix {problem}"),
        NextStep::AddStories { uncovered, .. } if uncovered.is_empty() => {
            "call add_tasks_and_start".to_owned()
        }
        NextStep::AddStories { uncovered, .. } => {
            format!("no task covers {}: call add_tasks_and_start", short_list(uncovered, 8))
        }
        NextStep::AddStoriesOrClaim | NextStep::Claim { .. } => "call claim_next_task".to_owned(),
        NextStep::Build { expires: Some(_), .. } => {
            "build it test-first, with each criterion's id in a test's name; then call submit_task_result".to_owned()
        }
        NextStep::Build { .. } => "when it is built, call submit_task_result".to_owned(),
        NextStep::FixAndFinish { is_last_try, has_ignored_edits, .. } => {
            let mut words = "fix that, then call submit_task_result".to_owned();
            if *is_last_try {
                words += "; the same failure once more blocks the task";
            }
            if *has_ignored_edits {
                words += "; an edit to the task counts only after fail_task, retry_task and claim_next_task";
            }
            words
        }
        NextStep::RetryLater { .. } => {
            "call retry_task once the cause is settled, or claim_next_task for other work".to_owned()
        }
        NextStep::Retry { story } => format!("{story} has failed: read its log, then call retry_task"),
        NextStep::AwaitHolder { story } => format!(
            "{story} is claimed; if its holder is gone, call claim_next_task with that task and take_over"
        ),
        NextStep::AskPerson { story } => format!(
            "{story} has failed {MAX_REPEATS} times in the same way: ask the user, then call retry_task with a reason"
        ),
        NextStep::Wait { story, obstacle } => format!("{story} waits ({obstacle})"),
        NextStep::Unavailable { story, status, note, then } => {
            let note = note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
            format!("{story} is {status}{note}; {}", words(then))
        }
        NextStep::JudgeBranch => "every task is finished: call run_gate with since".to_owned(),
    }
}

/// Replaces the hint of an error about a lease, which names CLI commands.
pub(crate) fn with_tool_hint(error: Error) -> Error {
    match error.kind {
        ErrorKind::LeaseLost => error
            .hint("call claim_next_task with this task for a new lease; your work stays as it is"),
        ErrorKind::LeaseHeld => {
            error.hint("if its holder is gone, call claim_next_task with this task and take_over")
        }
        _ => error,
    }
}
