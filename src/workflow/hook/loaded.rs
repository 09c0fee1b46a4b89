//! The hook that notes when a host loads a skill.

use serde_json::Value;

use crate::base::error::Result;
use crate::model::item::SKILL_FILE;
use crate::model::name::Name;
use crate::user::usage;
use crate::workflow::project::Project;

/// `event` has Claude's fields.
pub(crate) fn record(project: &Project, event: &Value) -> Result<()> {
    match skill_in(event) {
        Some(name) => usage::record(&project.env, Some(&project.root), name.as_str()),
        None => Ok(()),
    }
}

/// A host either has a tool for skills, or reads the file like any other.
fn skill_in(event: &Value) -> Option<Name> {
    let input = &event["tool_input"];
    let name = match event["tool_name"].as_str()? {
        "Skill" => input["skill"].as_str()?,
        "Read" => {
            let folder = input["file_path"].as_str()?.strip_suffix(SKILL_FILE)?;
            folder.strip_suffix(['/', '\\'])?.rsplit(['/', '\\']).next()?
        }
        _ => return None,
    };
    Name::new(name).ok()
}
