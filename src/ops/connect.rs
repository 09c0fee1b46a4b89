//! Turning a built-in item on and off in the manifest. The planner then writes each host's entries.

use crate::base::error::Result;
use crate::engine::{BuiltIn, Request, Workspace};
use crate::manifest;
use crate::ops::init;

pub(crate) fn request(workspace: &Workspace, built_in: BuiltIn, enabled: bool) -> Result<Request> {
    if built_in.is_on(&workspace.manifest) == enabled {
        return Ok(Request::default());
    }
    let text = init::manifest_with_platforms(workspace)?;
    let text = manifest::edit::set(&text, &[built_in.table(), "enabled"], &enabled.into())?;
    Ok(Request { manifest: Some(text), ..Request::default() })
}
