//! What installed servers, hooks and rules need of this machine.

use super::Check;
use crate::base::error::Result;
use crate::engine::Workspace;
use crate::manifest::source::BUILT_IN;
use crate::model::item::{Item, ItemId, Kind};
use crate::model::server::{self, Server, Transport};
use crate::release::OnPath;

/// Each check is left out where nothing that it is about is installed.
pub(super) fn check(workspace: &Workspace) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    let servers = servers(workspace)?;
    if !servers.is_empty() {
        let faults = servers.iter().flat_map(|(id, server)| lacks(workspace, id, server));
        let remedy = "install the program, and set each variable where the host is started";
        checks.push(Check::new("servers", faults, remedy));
    }
    let has_hooks = workspace.lock.entries.keys().any(|id| id.kind == Kind::Hook);
    if has_hooks || workspace.manifest.hooks.enabled || workspace.manifest.mcp.enabled {
        let remedy = OnPath::check(&workspace.env).remedy();
        let fault = remedy.map(|_| "the hosts start `skillfoundry`, which is not on `PATH`".into());
        checks.push(Check::new("program", fault, remedy.unwrap_or_default()));
    }
    let faults = overlong_files(workspace)?;
    if !faults.is_empty() {
        let remedy = "shorten the rules, or move detail into skills";
        checks.push(Check::new("rule size", faults, remedy));
    }
    Ok(checks)
}

fn servers(workspace: &Workspace) -> Result<Vec<(&ItemId, Server)>> {
    let mut servers = Vec::new();
    for (id, entry) in &workspace.lock.entries {
        if id.kind != Kind::Mcp || entry.source.as_str() == BUILT_IN {
            continue;
        }
        let item = workspace.locked_item(id)?;
        let text = item.as_ref().and_then(Item::main_text);
        let entries = text.and_then(|text| server::entries(text).ok()).unwrap_or_default();
        servers.extend(entries.values().filter_map(|entry| Some((id, Server::parse(entry).ok()?))));
    }
    Ok(servers)
}

fn lacks(workspace: &Workspace, id: &ItemId, server: &Server) -> Vec<String> {
    let mut faults = Vec::new();
    for variable in server.variables() {
        let is_needed = variable.default.is_none() && variable.name != "CLAUDE_PLUGIN_ROOT";
        if is_needed && workspace.env.var(&variable.name).is_none() {
            faults.push(format!("{id} needs `{}`, which is not set", variable.name));
        }
    }
    if let Transport::Stdio { command, .. } = &server.transport
        && let Ok(program) = command[0].spell(|_| Err(()))
    {
        let is_in_project =
            program.contains('/') && workspace.installation.root.join(&program).is_file();
        if !is_in_project && workspace.env.find_program(&program).is_none() {
            faults.push(format!("{id} starts `{program}`, which is not on `PATH`"));
        }
    }
    faults
}

/// Lint sees one rule at a time, while a host's limit is on the whole file.
fn overlong_files(workspace: &Workspace) -> Result<Vec<String>> {
    let installation = &workspace.installation;
    let mut faults = Vec::new();
    for host in workspace.platforms.choose(&workspace.manifest.platforms)? {
        for route in &host.rules.routes {
            let (Some(limit), Some(slot)) = (route.max_bytes, installation.scope.route(route))
            else {
                continue;
            };
            let Ok(label) = installation.locate(&workspace.env, host, slot.location()) else {
                continue;
            };
            let size = installation.path(&label).metadata().map_or(0, |file| file.len());
            if workspace.lock.shared_files.contains_key(&label) && size > limit as u64 {
                faults.push(format!(
                    "`{label}` has {size} bytes, and {} reads only {limit}",
                    host.name
                ));
            }
        }
    }
    Ok(faults)
}
