//! The stop hook, which sends an agent back to the gate a few times and then lets it go.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::sys::local;
use crate::workflow::change::repo::Repo;
use crate::workflow::gate::{self, Freshness, Scope};
use crate::workflow::project::Project;
use crate::workflow::store;

/// How often in a row one session is held back.
const PATIENCE: u32 = 3;
const NAME: &str = "stops";
const SESSIONS_KEPT: usize = 32;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
struct Held {
    session: String,
    times: u32,
    /// `HEAD` when it was first held back, so that committing is no way past.
    head: Option<String>,
    /// The code that it was last let go with. That gets one reminder a turn, and no more.
    excused: Option<Digest>,
}

/// The reply to a host's stop event. All six hosts take the same one.
pub fn answer(project: &Project, event: &Value) -> Value {
    let field = |names: &[&str]| names.iter().find_map(|name| event.get(name));
    // Hosts also call the hook when a turn is aborted, or the session ends.
    let ending = field(&["status", "reason"]).and_then(Value::as_str);
    if ending.is_some_and(|ending| !matches!(ending, "completed" | "end_turn")) {
        return json!({});
    }
    let session = field(&["session_id", "sessionId", "conversation_id"]).and_then(Value::as_str);
    decide(project, session.unwrap_or_default()).unwrap_or_else(|error| {
        // Without our own count, only the host's tells a first stop from a later one.
        let is_repeat = field(&["stop_hook_active", "stopHookActive", "loop_count"])
            .is_some_and(|repeats| *repeats != false && *repeats != 0);
        let message = format!("skillfoundry cannot check for the gate's evidence: {error}");
        if is_repeat { json!({ "systemMessage": message }) } else { block(&message) }
    })
}

fn decide(project: &Project, session: &str) -> Result<Value> {
    let all: Vec<Held> = store::read(&local::locate(&project.root)?, NAME).unwrap_or_default();
    let before = all.into_iter().find(|held| held.session == session).unwrap_or_default();
    let since = before.head.clone().map(|head| gate::freshness(project, &Scope::Since(head)));
    let freshness = match since {
        Some(Ok(freshness)) => Ok(freshness),
        _ => gate::freshness(project, &Scope::Uncommitted),
    };
    let (reason, command, content) = match freshness {
        Ok(Freshness::Stale { reason, command, content }) => (reason, command, Some(content)),
        Err(error) => (error.message, "skillfoundry gate".to_owned(), None),
        Ok(_) if before.times == 0 => return Ok(json!({})),
        Ok(_) => return remember(project, session, Held::default()).map(|()| json!({})),
    };
    let patience = if content.is_some() && before.excused == content { 1 } else { PATIENCE };
    if before.times >= patience {
        remember(project, session, Held { excused: content, ..Held::default() })?;
        let message = format!("The agent stopped without passing the gate: {reason}.");
        return Ok(json!({ "systemMessage": message }));
    }
    let head = before.head.clone().or_else(|| Repo::of(project).ok()??.head);
    remember(project, session, Held { times: before.times + 1, head, ..before })?;
    Ok(block(&format!(
        "Not done yet: {reason}. Run `{command}` and fix what blocks. If you cannot, tell the user what still fails."
    )))
}

fn block(reason: &str) -> Value {
    json!({ "decision": "block", "reason": reason })
}

fn remember(project: &Project, session: &str, held: Held) -> Result<()> {
    let folder = local::ensure(&project.root)?;
    let _lock = store::lock(&folder, NAME)?;
    let mut all: Vec<Held> = store::read(&folder, NAME).unwrap_or_default();
    all.retain(|other| other.session != session);
    all.insert(0, Held { session: session.to_owned(), ..held });
    all.truncate(SESSIONS_KEPT);
    store::write(&folder, NAME, &all)
}
