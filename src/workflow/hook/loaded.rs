//! The hook that notes when a host loads a skill.

use serde_json::Value;

use crate::base::error::Result;
use crate::model::item::SKILL_FILE;
use crate::model::name::Name;
use crate::user::usage;
use crate::workflow::project::Project;

pub fn record(project: &Project, event: &Value) -> Result<()> {
    let record = |name: Name| usage::record(&project.env, Some(&project.root), name.as_str());
    skill_in(event).map_or(Ok(()), record)
}

/// A host either has a tool for skills, or reads the file like any other.
fn skill_in(event: &Value) -> Option<Name> {
    let input = ["tool_input", "toolInput", "toolArgs"].iter().find_map(|name| event.get(name))?;
    let unpacked = input.as_str().and_then(|json| serde_json::from_str::<Value>(json).ok());
    let named = |(key, value): (&String, &Value)| {
        let mut parts = value.as_str()?.rsplit(['/', '\\']);
        let name = match (key.as_str(), parts.next()?) {
            (_, SKILL_FILE) => parts.next()?,
            ("skill" | "name", name) => name,
            _ => return None,
        };
        Name::new(name).ok()
    };
    unpacked.as_ref().unwrap_or(input).as_object()?.iter().find_map(named)
}
