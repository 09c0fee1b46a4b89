//! `gate --setup`: proposing commands for the tiers that have none.

use serde::Serialize;

use crate::base::error::Result;
use crate::manifest::gate::Tier;
use crate::manifest::{self, Manifest};
use crate::stack::{self, MissingTool, Stack};
use crate::sys::files;
use crate::workflow::command::Planned;
use crate::workflow::project::Project;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Setup {
    pub stacks: Vec<Stack>,
    pub added: Vec<Planned>,
    /// The tools that the added commands need, and that are not installed.
    pub missing: Vec<MissingTool>,
    /// Whether the gate now has a test command.
    pub has_tests: bool,
    /// A test command that the project's files suggest, where `test` is set to another.
    pub other_test: Option<String>,
}

/// Makes the manifest if there is none. Runs none of the commands.
pub(crate) fn setup(project: &Project, dry_run: bool) -> Result<Setup> {
    let propose = |text: &str| stack::propose_gate(text, &project.root, &project.env);
    let old = project.read(manifest::FILE)?;
    let new = propose(&old)?;
    if new != old && !dry_run {
        files::write_atomically(&project.path(manifest::FILE)?, new.as_bytes())?;
    }
    let before = Manifest::parse(&old)?.gate;
    let after = Manifest::parse(&new)?.gate;
    let mut added = Vec::new();
    for tier in Tier::ALL.into_iter().filter(|tier| before.commands(*tier).is_empty()) {
        let planned = |command: &String| Planned { tier: Some(tier), command: command.clone() };
        added.extend(after.commands(tier).iter().map(planned));
    }
    let tests = after.commands(Tier::T3);
    let suggested = Manifest::parse(&propose("")?)?.gate;
    Ok(Setup {
        stacks: stack::detect(&project.root),
        missing: stack::missing_tools(
            added.iter().map(|it| &it.command),
            &project.root,
            &project.env,
        ),
        added,
        has_tests: !tests.is_empty(),
        other_test: suggested.commands(Tier::T3).iter().find(|it| !tests.contains(it)).cloned(),
    })
}
