//! The stop hook, which sends an agent back to the gate a few times and then lets it go.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::adapter::Verdict;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::workflow::change::repo::Repo;
use crate::workflow::gate::{self, Freshness, Scope};
use crate::workflow::project::Project;
use crate::workflow::{store, story};

/// How often in a row one session is held back.
const MAX_HOLDS: u32 = 3;
const STORE: &str = "stops";
const MAX_SESSIONS: usize = 32;

/// What the hook remembers of one session.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
struct SessionState {
    session: String,
    /// How often in a row it has been held back.
    times: u32,
    /// `HEAD` when it was first held back, so that committing is no way past.
    head: Option<String>,
    /// The code that it was last let go with. That gets one reminder a turn, and no more.
    excused: Option<Digest>,
    /// Whether its last stop was answered with a reminder of a claimed story.
    #[serde(default)]
    was_reminded: bool,
}

/// The verdict on a stop event with Claude's fields: that of the first project which objects.
pub(crate) fn answer(projects: &[Project], event: &Value) -> Verdict {
    let session = event["session_id"].as_str().unwrap_or_default();
    let judge = |project| {
        decide(project, session).unwrap_or_else(|error| {
            let message = format!("skillfoundry cannot check for the gate's evidence: {error}");
            // Without our own count, only the host can tell a first stop from a later one.
            if event["stop_hook_active"] == true {
                Verdict::message(message)
            } else {
                Verdict::block(message)
            }
        })
    };
    projects.iter().map(judge).find(|verdict| *verdict != Verdict::default()).unwrap_or_default()
}

fn decide(project: &Project, session: &str) -> Result<Verdict> {
    let all: Vec<SessionState> = store::load(&project.root, STORE).unwrap_or_default();
    let before = all.into_iter().find(|state| state.session == session).unwrap_or_default();
    // What was committed without evidence counts too, even if that was before the first stop.
    let start = before.head.clone().or_else(|| gate::base_of_unjudged_commits(project).ok()?);
    let since = start.clone().map(|head| gate::freshness(project, &Scope::Since(head)));
    let freshness = match since {
        Some(Ok(freshness)) => Ok(freshness),
        _ => gate::freshness(project, &Scope::Uncommitted),
    };
    let (reason, command, content) = match freshness {
        Ok(Freshness::Stale { reason, command, content }) => (reason, command, Some(content)),
        Err(error) => (error.message, "skillfoundry gate".to_owned(), None),
        Ok(freshness) => return let_go(project, session, &before, &freshness),
    };
    let max_holds = if content.is_some() && before.excused == content { 1 } else { MAX_HOLDS };
    if before.times >= max_holds {
        remember(project, session, SessionState { excused: content, ..SessionState::default() })?;
        return Ok(Verdict::message(format!(
            "The agent stopped without passing the gate: {reason}."
        )));
    }
    let head = start.or_else(|| Repo::find(project).ok()??.head);
    remember(project, session, SessionState { times: before.times + 1, head, ..before })?;
    Ok(Verdict::block(format!(
        "Not done yet: {reason}. Run `{command}` and fix what blocks. \
         If you cannot, tell the user what still fails."
    )))
}

/// The verdict when no evidence is lacking. A claimed story with work in it gets one reminder a turn.
fn let_go(
    project: &Project,
    session: &str,
    before: &SessionState,
    freshness: &Freshness,
) -> Result<Verdict> {
    let has_edits = matches!(freshness, Freshness::Fresh { .. });
    if !before.was_reminded
        && let Some(id) = story::awaiting_done(project, has_edits)?
    {
        remember(project, session, SessionState { was_reminded: true, ..SessionState::default() })?;
        return Ok(Verdict::block(format!(
            "{id} is still claimed, and `skillfoundry gate` does not finish it. If it is yours, run \
             `skillfoundry story done {id} --token TOKEN`, or tell the user what is left."
        )));
    }
    if before.times > 0 || before.was_reminded {
        remember(project, session, SessionState::default())?;
    }
    Ok(Verdict::default())
}

fn remember(project: &Project, session: &str, state: SessionState) -> Result<()> {
    let folder = store::ensure(&project.root)?;
    let _lock = store::lock(&folder, STORE)?;
    let mut all: Vec<SessionState> = store::read(&folder, STORE).unwrap_or_default();
    all.retain(|other| other.session != session);
    all.insert(0, SessionState { session: session.to_owned(), ..state });
    all.truncate(MAX_SESSIONS);
    store::write(&folder, STORE, &all)
}
