//! `projects exec`: the user's own command, in one project after another.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::text::{count, short_list};
use crate::cli::paths::shown;
use crate::cli::ui::{ACCENT, styled};
use crate::cli::{Context, Exit};
use crate::ops::projects::{self, Project};

/// Run a command in each project, in turn
///
/// It runs with no shell, and a failure in one project does not stop the others.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  skillfoundry projects exec -- skillfoundry add owner/repo --skill pdf
  skillfoundry projects exec -- git status --short")]
pub(crate) struct Args {
    /// Show where it would run, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// The program and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(Serialize)]
struct Ran {
    #[serde(flatten)]
    project: Project,
    /// `None` if it did not run, or a signal ended it.
    code: Option<i32>,
    error: Option<Error>,
    stdout: String,
    stderr: String,
}

pub(crate) fn run(args: Args, group: Option<&str>, context: &Context) -> Result<Exit> {
    let env = &context.env;
    let ui = context.ui;
    let program = program(context, Path::new(&args.command[0]))?;
    let mut all = Vec::new();
    for project in projects::list_some(env, group)? {
        let mut ran =
            Ran { project, code: None, error: None, stdout: String::new(), stderr: String::new() };
        let place = shown(env, &ran.project.root);
        if ran.project.gone {
            ui.warn(format!("`{place}` is gone; `skillfoundry projects prune` forgets it"));
        } else {
            let branch = ran.project.branch.iter().map(|name| format!(" ({name})"));
            ui.raw_status(&(styled(ACCENT, place + &branch.collect::<String>()) + "\n"));
            if !args.dry_run {
                ran.error = ran.run(&program, &args.command[1..], ui.json).err();
                if let Some(error) = &ran.error
                    && !ui.json
                {
                    ui.error(error);
                }
            }
        }
        all.push(ran);
    }
    let present = all.iter().filter(|ran| !ran.project.gone).count();
    let failed = all.iter().filter(|ran| ran.error.is_some());
    let failed: Vec<String> = failed.map(|ran| shown(env, &ran.project.root)).collect();
    let projects = count(present, "project");
    match failed.len() {
        _ if ui.json => ui.print_json(&serde_json::json!({ "projects": all })),
        _ if args.dry_run => ui.status(format!("Would run in {projects}")),
        0 => ui.status(format!("Ran in {projects}")),
        many => ui.error(&Error::new(format!(
            "it failed in {many} of {projects}: {}",
            short_list(&failed, usize::MAX)
        ))),
    }
    Ok(Exit::findings_if(!failed.is_empty() || present == 0))
}

/// A bare name is looked up once, so that a mistyped one is not an error in every project.
fn program(context: &Context, typed: &Path) -> Result<PathBuf> {
    let name = typed.to_string_lossy();
    let is_bare = typed.components().count() == 1 && typed.extension().is_none();
    match context.env.find_program(&name) {
        // Windows would not find a `.cmd` file by itself.
        Some(found) if cfg!(windows) => Ok(found),
        None if is_bare => Err(Error::new(format!("there is no program `{name}` on your `PATH`"))
            .hint("give the program and each argument as a word of its own, or use `sh -c '…'`")),
        _ => Ok(typed.to_owned()),
    }
}

impl Ran {
    fn run(&mut self, program: &Path, args: &[OsString], captures: bool) -> Result<()> {
        let root = &self.project.root;
        // Systems differ over which folder a relative path starts from.
        let is_path = program.components().count() > 1;
        let mut command = Command::new(if is_path { root.join(program) } else { program.into() });
        command.args(args).current_dir(root).env("PWD", root);
        if !captures {
            command.stdin(Stdio::inherit()).stdout(Stdio::inherit()).stderr(Stdio::inherit());
        }
        let output = (command.output())
            .map_err(|error| Error::new(format!("cannot run `{}`: {error}", program.display())))?;
        self.code = output.status.code();
        self.stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        self.stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() {
            Ok(())
        } else {
            Err(Error::new(format!("the command failed ({})", output.status)))
        }
    }
}
