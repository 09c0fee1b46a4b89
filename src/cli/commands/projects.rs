//! `projects`: the registry that `--all` works through.

mod exec;

use std::path::PathBuf;

use serde_json::json;

use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::cli::paths::{project_row, shown};
use crate::cli::ui::table;
use crate::cli::{Context, Exit};
use crate::ops::projects::{self, Amendment, Project};
use crate::state::installation::Installation;

/// Manage the list of projects that `--all` works through
///
/// `init` and `sync` put a project on it, except under `CI`.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry projects\n  skillfoundry projects scan ~/code\n  skillfoundry projects add --group web ../shop ../blog"
)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// The group to show, to run in, to add projects to or to take them out of
    #[arg(long, global = true, value_name = "NAME")]
    group: Option<String>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Show each project, with its git branch
    #[command(after_help = "Example:\n  skillfoundry projects list --json")]
    List,
    /// Register projects that are already set up
    #[command(after_help = "Example:\n  skillfoundry projects add ../api ../web")]
    Add(Folders),
    /// Forget projects, and leave their files as they are
    #[command(after_help = "Example:\n  skillfoundry projects remove ../old-api")]
    Remove(Folders),
    /// Register every project below some folders
    ///
    /// Links, hidden folders, `node_modules` and build caches are passed over.
    #[command(after_help = "Example:\n  skillfoundry projects scan ~/code --dry-run")]
    Scan {
        /// Where to look
        #[arg(value_name = "DIR", default_value = ".")]
        folders: Vec<PathBuf>,
        #[command(flatten)]
        preview: DryRun,
    },
    /// Forget the projects whose folder or manifest is gone
    #[command(after_help = "Example:\n  skillfoundry projects prune")]
    Prune(DryRun),
    Exec(exec::Args),
}

#[derive(Debug, clap::Args)]
struct Folders {
    /// The projects' folders [default: the project that you are in]
    #[arg(value_name = "DIR")]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    preview: DryRun,
}

#[derive(Debug, Clone, Copy, clap::Args)]
struct DryRun {
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let env = &context.env;
    let or_here = |folders: Vec<PathBuf>| {
        if folders.is_empty() {
            Ok::<_, Error>(vec![Installation::find(env, false)?.root])
        } else {
            Ok(folders)
        }
    };
    let group = args.group;
    let mut unread = Vec::new();
    let (amendment, preview, if_none) = match args.command.unwrap_or(Command::List) {
        Command::List => return list(context, group.as_deref()),
        Command::Exec(args) => return exec::run(args, group.as_deref(), context),
        Command::Add(Folders { folders, preview }) => {
            let roots = or_here(folders)?.into_iter().map(|it| projects::root_to_add(env, &it));
            let amendment = Amendment::adding(env, roots.collect::<Result<_>>()?, group)?;
            (amendment, preview, "already registered".to_owned())
        }
        Command::Remove(Folders { folders, preview }) => {
            (Amendment::removing(env, &or_here(folders)?, group)?, preview, String::new())
        }
        Command::Prune(preview) => (Amendment::pruning(env)?, preview, "none is gone".to_owned()),
        Command::Scan { folders, preview } => {
            let mut roots = Vec::new();
            for folder in folders {
                let (found, errors) = projects::scan(env, &folder)?;
                roots.extend(found);
                unread.extend(errors);
            }
            let if_none = format!("found {}, and no new one", count(roots.len(), "project"));
            (Amendment::adding(env, roots, group)?, preview, if_none)
        }
    };
    if !preview.dry_run {
        amendment.save(env)?;
    }
    report(context, &amendment, preview, &if_none, &unread);
    Ok(Exit::findings_if(!unread.is_empty()))
}

fn report(context: &Context, it: &Amendment, preview: DryRun, if_none: &str, errors: &[Error]) {
    let ui = context.ui;
    let Amendment { added, removed, group } = it;
    if ui.json {
        let applied = !preview.dry_run;
        return ui.print_json(
            &json!({ "applied": applied, "added": added, "removed": removed, "errors": errors }),
        );
    }
    for root in added {
        ui.out(format!("+ {}", shown(&context.env, root)));
    }
    for root in removed {
        ui.out(format!("- {}", shown(&context.env, root)));
    }
    for error in errors {
        ui.error(error);
    }
    let projects = count(added.len() + removed.len(), "project");
    ui.status(match (added.len(), removed.len(), preview.dry_run) {
        (0, 0, _) => format!("Nothing to do: {if_none}"),
        (0, _, false) if let Some(group) = group => format!("Took {projects} out of `{group}`"),
        (0, _, true) if let Some(group) = group => {
            format!("Would take {projects} out of `{group}`")
        }
        (_, _, false) if let Some(group) = group => format!("Put {projects} in `{group}`"),
        (0, _, false) => format!("Forgot {projects}"),
        (0, _, true) => format!("Would forget {projects}"),
        (_, _, false) => format!("Registered {projects}"),
        (_, _, true) => format!("Would register {projects}"),
    });
}

fn list(context: &Context, group: Option<&str>) -> Result<Exit> {
    let ui = context.ui;
    let projects = projects::list(&context.env, group)?;
    let row = |it: &Project| {
        let note = if it.gone { "gone".to_owned() } else { it.groups.join(", ") };
        project_row(&context.env, it, [note])
    };
    if ui.json {
        ui.print_json(&json!({ "projects": projects }));
    } else if projects.is_empty() {
        ui.status("No project is registered");
        ui.hint("`skillfoundry projects scan DIR` finds those that are set up below a folder");
    } else {
        ui.raw(&table(&projects.iter().map(row).collect::<Vec<_>>()));
    }
    Ok(Exit::Done)
}
