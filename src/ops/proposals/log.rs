//! The feedback on each skill and what became of it, as append-only JSON lines.

use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::text;
use crate::model::name::Name;
use crate::scan::secrets;
use crate::state::installation::Installation;
use crate::sys::env::Env;
use crate::sys::files;

const MAX_TEXT_CHARS: usize = 4000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Event {
    pub time: Timestamp,
    pub skill: Name,
    #[serde(rename = "event")]
    pub kind: Kind,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Feedback,
    Proposed,
    Applied,
    Rejected,
}

pub(crate) fn append(
    env: &Env,
    installation: &Installation,
    skill: &Name,
    kind: Kind,
    text: &str,
) -> Result<()> {
    let text = text::cut(&secrets::redact(text), MAX_TEXT_CHARS);
    let event = Event { time: Timestamp::now(), skill: skill.clone(), kind, text };
    let path = file(env, installation)?;
    fs_err::create_dir_all(path.parent().unwrap_or(&path))?;
    // One write, which starts a line of its own whatever a killed writer left.
    let line = format!("\n{}", serde_json::json!(event));
    let mut file = fs_err::OpenOptions::new().create(true).append(true).open(path)?;
    Ok(file.write_all(line.as_bytes())?)
}

/// Oldest first.
pub(crate) fn read(env: &Env, installations: &[Installation]) -> Result<Vec<Event>> {
    let mut events: Vec<Event> = Vec::new();
    for installation in installations {
        let bytes = files::optional(fs_err::read(file(env, installation)?))?.unwrap_or_default();
        events.extend(
            bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()),
        );
    }
    events.sort_by_key(|event| event.time);
    Ok(events)
}

fn file(env: &Env, installation: &Installation) -> Result<PathBuf> {
    Ok(env.data_folder_for(&installation.root)?.join("feedback.jsonl"))
}
