use super::hook;
use crate::base::error::Result;
use crate::cli::driver::{Driver, Preview};
use crate::cli::{Context, Exit};
use crate::engine::{Goal, Request};
use crate::ops::adopt;
use crate::user::registry::Registry;

/// Remove all of skillfoundry's files from the project, and keep your own work
///
/// Edited items and the project's own sources stay, and what you adopted goes back to where it was. The undo history goes too.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  skillfoundry uninstall --dry-run")]
pub(crate) struct Args {
    #[command(flatten)]
    preview: Preview,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let installation = context.installation()?;
    let mut driver = Driver::open(context, &installation, args.preview)?;
    driver.always_confirms = true;
    driver.keeps_history = false;
    let had_hooks = driver.session.workspace.manifest.hooks.enabled;
    let keep_manifest = crate::ops::remove::has_own_settings(&driver.session.workspace)?;
    let request = Request { goal: Goal::Uninstall, keep_manifest, ..Request::default() };
    let plan = driver.plan(&request).and_then(|mut plan| {
        adopt::give_back(&driver.session.workspace, &mut plan)?;
        Ok(plan)
    });
    let finished = driver.finish("uninstall", plan)?;
    if finished.was_applied && had_hooks {
        hook::remove_script(&installation)?;
    }
    if finished.was_applied {
        Registry::change(&context.env, |Registry { projects, .. }| {
            projects.retain(|project| *project != installation.root);
        })?;
    }
    Ok(finished.exit())
}
