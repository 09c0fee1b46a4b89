use std::path::PathBuf;

use crate::base::error::Result;
use crate::cli::driver::{Driver, Preview};
use crate::cli::{Context, Exit};
use crate::engine::trust;
use crate::ops::adopt;
use crate::plan::Plan;
use crate::state::installation::Installation;

/// Take over another tool's install, or a hand-written skill or agent, keeping every edit
///
/// With no PATH: what the `skills` tool or the shell-script SkillFoundry installed here.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry adopt --dry-run\n  skillfoundry adopt .claude/skills/deploy"
)]
pub(crate) struct Args {
    /// A skill's folder, or a command's or an agent's file, to make the project's own
    path: Option<PathBuf>,
    #[command(flatten)]
    preview: Preview,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let installation =
        if context.global { context.installation()? } else { Installation::here(&context.env)? };
    let mut driver = Driver::open(context, &installation, args.preview)?;
    driver.always_confirms = true;
    let workspace = &driver.session.workspace;
    let adoption = match &args.path {
        Some(path) => adopt::from_path(workspace, path),
        None => adopt::from_other_tools(workspace, &driver.sources),
    };
    let mut allowed_folders = Vec::new();
    let plan = adoption.and_then(|adoption| {
        let has_work = adoption.request.manifest.is_some();
        let mut plan = if has_work { driver.plan(&adoption.request)? } else { Plan::default() };
        plan.notes.extend(adoption.notes);
        plan.failures.extend(adoption.failures);
        allowed_folders = adoption.allowed_folders;
        Ok(plan)
    });
    let finished = driver.finish("adopt", plan)?;
    if finished.was_applied {
        trust::remember(&context.env, &allowed_folders)?;
        context.register(&installation);
    }
    Ok(finished.exit())
}
