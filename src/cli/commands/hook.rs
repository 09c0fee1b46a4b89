//! `skillfoundry hook`.

use std::io::{BufRead, IsTerminal, Read};
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::base::error::Result;
use crate::base::{limits, text};
use crate::cli::driver::Preview;
use crate::cli::gate_report;
use crate::cli::{Context, Exit, connect};
use crate::engine::BuiltIn;
use crate::engine::Mode;
use crate::manifest::Manifest;
use crate::state::installation::Installation;
use crate::sys::env::Env;
use crate::sys::files;
use crate::workflow::hook::caller::Caller;
use crate::workflow::hook::pre_commit::{self, Script};
use crate::workflow::hook::{installed, loaded, stop};
use crate::workflow::project::Project;

/// Make hosts and git refuse changed code that has no passing evidence from the gate
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  skillfoundry hook install")]
pub(crate) struct Args {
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
    Stop(Calling),
    /// Note the skill that a host's tool event on stdin has loaded
    #[command(after_help = "Example:\n  skillfoundry hook loaded < event.json")]
    Loaded(Calling),
    /// Run an installed hook for a host, on that host's event on stdin
    #[command(
        after_help = "Example:\n  skillfoundry hook run guard PreToolUse --platform gemini < event.json"
    )]
    Run {
        /// The hook's name
        name: String,
        /// Claude's name for the event
        event: String,
        /// The folder of the built plugin that has the hook
        #[arg(long, value_name = "DIR")]
        plugin_root: Option<PathBuf>,
        #[command(flatten)]
        calling: Calling,
    },
    /// Exit 1 unless the staged code has passing evidence
    #[command(after_help = "Example:\n  skillfoundry hook pre-commit")]
    PreCommit {
        /// The project's folder, if it is not the working one
        #[arg(value_name = "DIR")]
        dir: Option<PathBuf>,
    },
}

#[derive(Debug, clap::Args)]
struct Calling {
    /// The host whose event and reply these are [default: the one that is running, else claude]
    #[arg(short, long, value_name = "PLATFORM")]
    platform: Option<String>,
}

impl Calling {
    fn identify(&self, env: &Env) -> Result<Option<Caller>> {
        Caller::identify(env, self.platform.as_deref())
    }
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let ui = context.ui;
    if !matches!(args.command, Command::Run { .. }) {
        gate_report::project(context)?;
    }
    match args.command {
        Command::Install(preview) => return switch(context, true, preview),
        Command::Remove(preview) => return switch(context, false, preview),
        // To a host, a failing exit status is an answer too, so an event never causes one.
        Command::Stop(calling) => {
            let reply = calling.identify(&context.env)?.and_then(|caller| {
                let adapter = caller.adapter("Stop");
                let event = adapter.to_claude(read_event())?;
                Some(adapter.reply(&stop::answer(&caller.projects, &event)))
            });
            let reply = reply.unwrap_or_else(|| json!({}));
            ui.bytes(format!("{reply}\n").as_bytes());
        }
        Command::Loaded(calling) => {
            if let Some(caller) = calling.identify(&context.env)?
                && let Some(event) = caller.adapter("PostToolUse").to_claude(read_event())
                && let Err(error) = loaded::record(&caller.projects[0], &event)
            {
                ui.warn(error);
            }
        }
        Command::Run { name, event, plugin_root, calling } => {
            let installation = if context.global {
                Some(Installation::global(&context.env)?.root)
            } else {
                plugin_root
            };
            let mut reply = json!({});
            if let Some(caller) = calling.identify(&context.env)? {
                reply = installed::answer(
                    &caller,
                    installation.as_deref(),
                    &name,
                    &event,
                    read_event(),
                );
            }
            ui.bytes(format!("{reply}\n").as_bytes());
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
fn read_event() -> Value {
    let stdin = std::io::stdin();
    if stdin.is_terminal() {
        return Value::Null;
    }
    // A host may keep the pipe open, so this reads one value and not to the end.
    let mut input = stdin.lock().take(limits::FILE_BYTES);
    // Cursor on Windows starts with a byte order mark.
    if input.fill_buf().is_ok_and(|start| start.starts_with("\u{feff}".as_bytes())) {
        input.consume(text::BOM.len_utf8());
    }
    let mut values = serde_json::Deserializer::from_reader(input).into_iter();
    values.next().and_then(Result::ok).unwrap_or_default()
}

fn switch(context: &Context, enabled: bool, preview: Preview) -> Result<Exit> {
    let (installation, ui) = (context.installation()?, context.ui);
    let script = script_of(&installation)?;
    let exit = connect::switch(context, &installation, BuiltIn::Hooks, enabled, preview)?.exit;
    let Some(script) = script else {
        if enabled {
            ui.warn("outside git the hooks cannot tell what has changed; after `git init`, run `skillfoundry hook install` again");
        }
        return Ok(exit);
    };
    if enabled && let Some(obstacle) = script.obstacle() {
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
    ui.status(format!("{verb} git's hook, `{}`", files::shown(&script.path, &installation.root)));
    Ok(if preview.check { Exit::Findings } else { exit })
}

pub(crate) fn script_of(installation: &Installation) -> Result<Option<Script>> {
    Script::find(&Project {
        root: installation.root.clone(),
        env: Env::capture(Some(&installation.root))?,
    })
}

/// After `undo`, since git's hook is no part of a plan. It is never added unasked.
pub(crate) fn follow_manifest(
    context: &Context,
    installation: &Installation,
    was_enabled: bool,
) -> Result<()> {
    match (was_enabled, are_enabled(installation)) {
        (true, false) => remove_script(installation),
        (false, true) => {
            context.ui.hint("`skillfoundry hook install` puts git's hook back too");
            Ok(())
        }
        _ => Ok(()),
    }
}

pub(crate) fn remove_script(installation: &Installation) -> Result<()> {
    script_of(installation)?.map_or(Ok(()), |script| script.remove())
}

pub(crate) fn are_enabled(installation: &Installation) -> bool {
    Manifest::read(&installation.root).ok().flatten().is_some_and(|manifest| manifest.hooks.enabled)
}
