//! Answers a host's event with an installed hook.

use std::path::Path;

use serde_json::{Value, json};

use super::adapter::Verdict;
use super::caller::Caller;
use super::run::Runner;
use super::tool_call;
use crate::base::error::{Error, Result};
use crate::model::hook::{HOOK_FILE, Hook, INSTALLED_FOLDER};
use crate::model::name::Name;
use crate::sys::{files, git};

/// The reply for the host. `root` holds the hook; without one, it is a project's.
///
/// A hook that cannot be read blocks nothing, as in Claude, and the user is told.
pub(crate) fn answer(
    caller: &Caller,
    root: Option<&Path>,
    name: &str,
    event_name: &str,
    event: Value,
) -> Value {
    let adapter = caller.adapter(event_name);
    let Some(event) = adapter.to_claude(event) else { return json!({}) };
    let project = &caller.projects[0].root;
    let verdict = match find(root, project, name) {
        Ok((root, hook)) => {
            let plugin_root = root.join(hook.plugin_root.as_deref().unwrap_or_default());
            let runner = Runner { env: &caller.env, project, plugin_root: &plugin_root };
            runner.run(&hook, event_name, tool_call::occurrences(adapter, event, &caller.env.cwd))
        }
        Err(error) => {
            Verdict::message(format!("skillfoundry cannot run the hook `{name}`: {error}"))
        }
    };
    adapter.reply(&verdict)
}

/// A host that starts in a nested project runs the hooks of the repository's top too.
fn find<'a>(root: Option<&'a Path>, project: &'a Path, name: &str) -> Result<(&'a Path, Hook)> {
    let file = format!("{INSTALLED_FOLDER}/{}/{HOOK_FILE}", Name::new(name)?);
    let top = project.ancestors().find(|folder| git::is_top(folder)).unwrap_or(project);
    let mut around = project.ancestors().take_while(|folder| folder.starts_with(top));
    let root = root.or_else(|| around.find(|it| it.join(&file).is_file())).unwrap_or(project);
    let text = files::read_text(&root.join(&file))?;
    let text =
        text.ok_or_else(|| Error::new(format!("there is no `{file}`; run `skillfoundry sync`")))?;
    Ok((root, Hook::parse(&text).map_err(|fault| fault.in_file(&file))?))
}
