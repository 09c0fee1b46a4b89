//! `skillfoundry hook`.

use std::io::{IsTerminal, Read};
use std::path::PathBuf;

use serde_json::Value;

use crate::base::error::Result;
use crate::base::limits;
use crate::cli::driver::Preview;
use crate::cli::gate_report;
use crate::cli::{Context, Exit, connect};
use crate::engine::Mode;
use crate::manifest::Manifest;
use crate::ops::connect::Feature;
use crate::state::site::Site;
use crate::sys::env::Env;
use crate::sys::files;
use crate::workflow::hook::pre_commit::{self, Script};
use crate::workflow::hook::{loaded, stop};
use crate::workflow::project::Project;

/// Make hosts and git refuse changed code that has no passing evidence from the gate
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  skillfoundry hook install")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Add a stop hook to each host's settings, and a line to git's pre-commit hook
    #[command(after_help = "Example:\n  skillfoundry hook install --dry-run")]
    Install(Preview),
    /// Take the hooks out again
    #[command(after_help = "Example:\n  skillfoundry hook remove")]
    Remove(Preview),
    /// Answer a host's stop event on stdin
    #[command(after_help = "Example:\n  skillfoundry hook stop < event.json")]
    Stop,
    /// Note the skill that a host's tool event on stdin has loaded
    #[command(after_help = "Example:\n  skillfoundry hook loaded < event.json")]
    Loaded,
    /// Exit 1 unless the staged code has passing evidence
    #[command(after_help = "Example:\n  skillfoundry hook pre-commit")]
    PreCommit {
        /// The project's folder, if it is not the working one
        #[arg(value_name = "DIR")]
        dir: Option<PathBuf>,
    },
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let (project, ui) = (gate_report::project(context)?, context.ui);
    match args.command {
        Command::Install(preview) => return switch(context, true, preview),
        Command::Remove(preview) => return switch(context, false, preview),
        // To a host, a failing exit status is an answer too. These two never give one.
        Command::Stop => ui.bytes(format!("{}\n", stop::answer(&project, &event())).as_bytes()),
        Command::Loaded => {
            loaded::record(&project, &event()).unwrap_or_else(|error| ui.warn(error));
        }
        Command::PreCommit { dir } => {
            let folder = context.env.cwd.join(dir.unwrap_or_default());
            // Another branch may not have this project.
            let env = folder.is_dir().then(|| Env::capture(Some(&folder))).transpose()?;
            let refusal = env.map(|env| pre_commit::refusal(&Project::find(&env)));
            if let Some(refusal) = refusal.transpose()?.flatten() {
                ui.error(&refusal);
                return Ok(Exit::Findings);
            }
        }
    }
    Ok(Exit::Done)
}

/// An event that cannot be read is taken as one without fields.
fn event() -> Value {
    let stdin = std::io::stdin();
    let piped = (!stdin.is_terminal()).then(|| stdin.lock().take(limits::FILE_BYTES));
    let first = |piped| serde_json::Deserializer::from_reader(piped).into_iter().next()?.ok();
    piped.and_then(first).unwrap_or_default()
}

fn switch(context: &Context, enabled: bool, preview: Preview) -> Result<Exit> {
    let (site, ui) = (context.site()?, context.ui);
    let script = script_of(&site)?;
    let exit = connect::switch(context, &site, Feature::Hooks, enabled, preview)?.exit();
    let Some(script) = script else {
        if enabled {
            ui.warn("outside git the hooks cannot tell what has changed; after `git init`, run `skillfoundry hook install` again");
        }
        return Ok(exit);
    };
    if let Some(obstacle) = script.obstacle().filter(|_| enabled) {
        ui.error(&obstacle);
        return Ok(Exit::Findings);
    } else if script.is_installed() == enabled {
        return Ok(exit);
    }
    let verb = match (preview.mode(), enabled) {
        (Mode::Read, _) => "Would change",
        (Mode::Write, true) => script.install().map(|()| "Changed")?,
        (Mode::Write, false) => script.remove().map(|()| "Changed")?,
    };
    ui.status(format!("{verb} git's hook, `{}`", files::shown(&script.path, &site.root)));
    Ok(if preview.check { Exit::Findings } else { exit })
}

pub(crate) fn script_of(site: &Site) -> Result<Option<Script>> {
    Script::of(&Project { root: site.root.clone(), env: Env::capture(Some(&site.root))? })
}

/// After `undo`, since git's hook is no part of a plan. It is never added unasked.
pub(crate) fn follow_manifest(context: &Context, site: &Site, was_enabled: bool) -> Result<()> {
    match (was_enabled, are_enabled(site)) {
        (true, false) => remove_script(site),
        (false, true) => {
            context.ui.hint("`skillfoundry hook install` puts git's hook back too");
            Ok(())
        }
        _ => Ok(()),
    }
}

pub(crate) fn remove_script(site: &Site) -> Result<()> {
    script_of(site)?.map_or(Ok(()), |script| script.remove())
}

pub(crate) fn are_enabled(site: &Site) -> bool {
    Manifest::read(&site.root).ok().flatten().is_some_and(|manifest| manifest.hooks.enabled)
}
