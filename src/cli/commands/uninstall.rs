use super::hook;
use crate::base::error::{Error, Result};
use crate::cli::driver::{Driver, Finished, Preview};
use crate::cli::personal::in_each;
use crate::cli::{Context, Exit};
use crate::engine::{Goal, Mode, Request};
use crate::ops::adopt;
use crate::ops::personal::{self, Target};
use crate::state::installation::InstallationLayer;
use crate::user::registry::Registry;
use crate::workflow::store;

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
    let Args { preview } = args;
    let layers = personal::layers_to_uninstall(&context.installation()?).into_iter();
    let targets: Vec<Target> =
        layers.map(|installation| Target { installation, names: Vec::new() }).collect();
    in_each(context, &targets, |Target { installation, .. }| {
        let mut driver = Driver::open_layer(context, installation, preview)?;
        driver.always_confirms = true;
        driver.keeps_history = false;
        let finished = match installation.layer {
            InstallationLayer::Team => remove_team(driver)?,
            InstallationLayer::Personal | InstallationLayer::Mirror => remove_personal(driver)?,
        };
        Ok(finished.report())
    })
}

fn remove_personal(driver: Driver) -> Result<Finished> {
    let installation = driver.session.workspace.installation.clone();
    let writes = driver.preview.mode() == Mode::Write;
    let keep_manifest = personal::has_own_comments(&driver.session.workspace);
    let request = Request { goal: Goal::Uninstall, keep_manifest, ..Request::default() };
    let finished = driver.run("uninstall", |_| Ok(request))?;
    if finished.was_applied {
        personal::take_back_settings(&installation)?;
    }
    if writes && finished.exit != Exit::Done {
        return Err(Error::new(
            "your personal layer is still installed, so the team's was left too",
        )
        .hint("no command would find yours without it"));
    }
    Ok(finished)
}

fn remove_team(driver: Driver) -> Result<Finished> {
    let context = driver.context;
    let installation = driver.session.workspace.installation.clone();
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
        store::clear(&installation.root)?;
        Registry::change(&context.env, |Registry { projects, .. }| {
            projects.retain(|project| *project != installation.root);
        })?;
    }
    Ok(finished)
}
