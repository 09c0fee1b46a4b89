use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::cli::driver::Preview;
use crate::cli::ui::table;
use crate::cli::{Context, Exit, connect};
use crate::engine::BuiltIn;
use crate::manifest::Manifest;
use crate::ops::approval;
use crate::release::Manager;
use crate::state::installation::Installation;
use crate::sys::env::Env;
use crate::workflow::project::Project;
use crate::workflow::{gate, story};

/// Serve the skill library, the task queue and the gate to an MCP client, over stdio
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  skillfoundry mcp install\n  skillfoundry mcp approve")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// The client's open folder, served in place of the working one if it exists
    #[arg(long, value_name = "DIR")]
    workspace: Option<OsString>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Add the server to each host's settings
    #[command(
        after_help = "Examples:\n  skillfoundry mcp install\n  skillfoundry mcp install --print"
    )]
    Install {
        /// Print the entry for any other client, and change nothing
        #[arg(long)]
        print: bool,
        #[command(flatten)]
        preview: Preview,
    },
    /// Take the server out of each host's settings
    #[command(after_help = "Example:\n  skillfoundry mcp remove")]
    Remove(Preview),
    /// Allow the server to run the gate's and the open stories' commands, and to obey `[mcp]`
    ///
    /// It holds until `[gate]` or `[mcp]` changes.
    #[command(
        after_help = "Examples:\n  skillfoundry mcp approve\n  skillfoundry mcp approve --revoke"
    )]
    Approve {
        /// Take the approval back
        #[arg(long)]
        revoke: bool,
    },
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let switch = |enabled, preview| {
        connect::switch(context, &context.installation()?, BuiltIn::Server, enabled, preview)
    };
    match args.command {
        None if context.global => {
            return Err(Error::new("the server always serves your library too")
                .hint("leave out `--global`"));
        }
        None => {
            if std::io::stdin().is_terminal() {
                context.ui.hint("waiting for an MCP client on stdin; `skillfoundry mcp install` sets hosts up to start this");
            }
            // With no folder open, a client passes its variable as it is, or an empty text.
            let workspace =
                args.workspace.and_then(|folder| Env::capture(Some(Path::new(&folder))).ok());
            crate::mcp::serve(workspace.as_ref().unwrap_or(&context.env))?;
        }
        Some(Command::Install { print: true, .. }) => print_entry(context)?,
        Some(Command::Install { preview, .. }) => {
            let finished = switch(true, preview)?;
            if finished.was_applied && !context.global {
                context.ui.hint(
                    "the server runs no command until you allow it with `skillfoundry mcp approve`",
                );
            }
            return Ok(finished.exit);
        }
        Some(Command::Remove(preview)) => return Ok(switch(false, preview)?.exit),
        Some(Command::Approve { revoke }) => return approve(context, revoke),
    }
    Ok(Exit::Done)
}

/// Another client may start the server anywhere, and with another `PATH`.
fn print_entry(context: &Context) -> Result<()> {
    let project = if context.global { None } else { Installation::around(&context.env)? };
    let folder =
        project.iter().flat_map(|installation| ["-C".into(), installation.root.to_string_lossy()]);
    let mut args: Vec<_> = folder.chain(["mcp".into()]).collect();
    let binary = std::env::current_exe()?;
    let mut command = binary.to_string_lossy();
    // A path into npx's cache would not last.
    if Manager::detect(&binary) == Some(Manager::Npx) {
        command = "npx".into();
        args.splice(
            0..0,
            ["--yes", concat!("skillfoundry@", env!("CARGO_PKG_VERSION"))].map(Into::into),
        );
    }
    let entry = serde_json::json!({ "command": command, "args": args });
    let settings = serde_json::json!({ "mcpServers": { "skillfoundry": entry } });
    context.ui.bytes(format!("{settings:#}\n").as_bytes());
    Ok(())
}

fn approve(context: &Context, revoke: bool) -> Result<Exit> {
    let (env, ui) = (&context.env, context.ui);
    let project = (!context.global).then(|| Project::find(env));
    let root = project
        .as_ref()
        .map_or_else(|| Installation::global(env).map(|it| it.root), |it| Ok(it.root.clone()))?;
    let manifest = Manifest::read(&root)?.unwrap_or_default();
    let mut commands: Vec<String> = Vec::new();
    if !revoke && let Some(project) = &project {
        let of_gate =
            gate::commands(project, &gate::Options::default())?.into_iter().map(|it| it.command);
        for command in of_gate.chain(story::verifications(project)?) {
            if !commands.contains(&command) {
                commands.push(command);
            }
        }
    }
    let loosened = [
        (manifest.mcp.any_verification, "run", "any verification command that an agent writes"),
        (
            !manifest.mcp.review,
            "apply",
            "an agent's changes to skills at once, without your review",
        ),
    ];
    let loosened = loosened.into_iter().filter(|(is_set, ..)| *is_set && !revoke);
    // A line break must not hide the rest of a command.
    let rows =
        commands.iter().map(|command| ("run", format!("`{}`", command.replace('\n', "\\n"))));
    let rows = rows.chain(loosened.map(|(_, verb, what)| (verb, what.to_owned())));
    let rows: Vec<_> = rows.map(|(verb, what)| vec![format!("  {verb}"), what]).collect();
    if !rows.is_empty() {
        ui.raw_problem(&format!("Outside any host's sandbox, the server may:\n{}", table(&rows)));
    }
    if !revoke && !rows.is_empty() && !ui.yes && !ui.can_prompt() {
        return Err(
            Error::new("approving needs your word").hint("run this in a terminal, or pass `--yes`")
        );
    }
    let is_approved = !rows.is_empty() && (ui.yes || ui.confirm("Allow that?", false)?);
    if is_approved {
        approval::grant(env, &root, &manifest, &commands)?;
    } else {
        approval::revoke(env, &root)?;
    }
    match ui.json {
        true => {
            ui.print_json(&serde_json::json!({ "approved": is_approved, "commands": commands }));
        }
        false if is_approved => ui.status("Approved, until `[gate]` or `[mcp]` changes"),
        false => ui.status("The server runs no command, and skips no review"),
    }
    Ok(Exit::findings_if(!is_approved && !rows.is_empty()))
}
