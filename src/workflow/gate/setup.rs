//! `gate --setup`: proposing commands for the tiers that have none.

use serde::Serialize;

use crate::base::error::Result;
use crate::manifest::gate::Tier;
use crate::manifest::{self, Manifest};
use crate::stack::{self, Stack};
use crate::sys::files;
use crate::workflow::command::Planned;
use crate::workflow::project::Project;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Setup {
    pub stacks: Vec<Stack>,
    pub added: Vec<Planned>,
    /// Whether the gate now has a test command.
    pub has_tests: bool,
    pub next: String,
}

/// Makes the manifest if there is none. Runs nothing.
pub(crate) fn setup(project: &Project, dry_run: bool) -> Result<Setup> {
    let old = project.read(manifest::FILE)?;
    let new = stack::propose_gate(&old, &project.root)?;
    let (before, after) = (Manifest::parse(&old)?.gate, Manifest::parse(&new)?.gate);
    if new != old && !dry_run {
        files::write_atomically(&project.path(manifest::FILE)?, new.as_bytes())?;
    }
    let filled = Tier::ALL.into_iter().filter(|tier| before.commands(*tier).is_empty());
    let has_tests = !after.commands(Tier::T3).is_empty();
    let fresh = Manifest::parse(&stack::propose_gate("", &project.root)?)?.gate;
    let other = fresh.commands(Tier::T3).iter().find(|it| !after.commands(Tier::T3).contains(it));
    let other = other.map(|command| {
        format!("`test` is left as it is, though this project suggests `{command}`; ")
    });
    Ok(Setup {
        stacks: stack::detect(&project.root),
        added: super::planned(&after, filled),
        has_tests,
        next: other.unwrap_or_default()
            + match (has_tests, dry_run && new != old) {
                (_, true) => "run `skillfoundry gate --setup` to write them",
                (true, _) => {
                    "check `[gate]` in `skillfoundry.toml`, commit it, and run `skillfoundry gate`"
                }
                (false, _) => {
                    "set `test = \"COMMAND\"` under `[gate]` in `skillfoundry.toml`, or run `skillfoundry gate --setup` again once there are tests"
                }
            },
    })
}
