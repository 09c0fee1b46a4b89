//! Which host has called a hook, and for which projects.

use std::path::Path;

use super::adapter::Adapter;
use crate::base::error::Result;
use crate::manifest::overrides::Overrides;
use crate::model::platform::Platform;
use crate::model::platforms::Platforms;
use crate::sys::env::Env;
use crate::sys::files;
use crate::workflow::project::Project;

/// Hooks are written in this host's format, and an entry in its settings names no platform.
const NATIVE_HOST: &str = "claude";

pub(crate) struct Caller {
    host: Platform,
    pub env: Env,
    /// The project that the session started in, then that of the working folder if it is another.
    pub projects: Vec<Project>,
}

impl Caller {
    /// `named` is the platform that the hook's entry names. Several hosts also run Claude's entries.
    /// `None` if one of them did so and has an entry of its own, which answers in its place.
    pub(crate) fn identify(env: &Env, named: Option<&str>) -> Result<Option<Self>> {
        let projects = projects(env);
        let root = &projects[0].root;
        // A broken override must not turn the gate's hook off.
        let platforms = Overrides::read(root)
            .and_then(|overrides| Platforms::with_overrides(&overrides.platforms))
            .unwrap_or_else(|_| Platforms::embedded());
        let has_marker = |host: &&Platform| {
            host.hook_protocol.marker.as_ref().is_some_and(|name| env.var(name).is_some())
        };
        let host = match (named, platforms.all().iter().find(has_marker)) {
            (Some(id), _) => platforms.get(id)?,
            (None, Some(host)) if has_own_entry(host, root) => return Ok(None),
            (None, Some(host)) => host,
            (None, None) => platforms.get(NATIVE_HOST)?,
        };
        Ok(Some(Self { host: host.clone(), env: env.clone(), projects }))
    }

    pub(crate) fn adapter<'a>(&'a self, event: &'a str) -> Adapter<'a> {
        Adapter { protocol: &self.host.hook_protocol, event }
    }
}

/// The working folder follows the agent's `cd`, which may lead into a nested repository.
fn projects(env: &Env) -> Vec<Project> {
    let start = env.var("CLAUDE_PROJECT_DIR").map(|folder| Env::capture(Some(Path::new(folder))));
    let mut projects: Vec<Project> =
        start.iter().flatten().chain([env]).map(Project::find).collect();
    projects.dedup_by(|next, first| next.root == first.root);
    projects
}

fn has_own_entry(host: &Platform, root: &Path) -> bool {
    let flag = format!("--platform {}", host.id);
    let mut paths = host.hooks.iter().filter_map(|file| file.project.as_ref());
    paths.any(|path| {
        let text = files::read_text(&root.join(path)).ok().flatten().unwrap_or_default();
        ["stop", "loaded"].iter().any(|hook| text.contains(&format!("hook {hook} {flag}")))
    })
}
