use crate::base::error::{Error, Result};
use crate::cli::all_projects::{self, Change, Reach};
use crate::cli::driver::{Driver, OnConflict, Preview};
use crate::cli::personal::{self, Local};
use crate::cli::{Context, Exit};
use crate::engine::{Refresh, Request};
use crate::manifest::source::BUNDLED;
use crate::ops::commit::CommitOptions;
use crate::ops::pin;
use crate::ops::projects::Rollout;
use crate::plan::Plan;
use crate::source::RELEASE;

/// Take upstream's changes, and keep your edits
#[derive(Debug, clap::Args)]
#[command(mut_arg("local", |local| local.conflicts_with_all(["all", "group", "commit"])))]
#[command(
    after_help = "Examples:\n  skillfoundry update\n  skillfoundry update pdf --on-conflict theirs\n  skillfoundry update --all --check\n  skillfoundry update team --to v2.0.0 --all --commit"
)]
pub(crate) struct Args {
    /// Items or sources to update [default: all]
    #[arg(value_name = "ITEM")]
    names: Vec<String>,
    #[command(flatten)]
    reach: Reach,
    /// Move the one named source to a tag, branch, commit or range, and update nothing else
    #[arg(long, value_name = "REF", requires = "names")]
    to: Option<String>,
    /// Commit the files that are skillfoundry's, and no others
    #[arg(long)]
    commit: bool,
    /// Commit on this new branch
    #[arg(long, value_name = "NAME", requires = "commit")]
    branch: Option<String>,
    /// How to settle a clash [default: ask on a terminal, else hold]
    #[arg(long, value_name = "HOW")]
    on_conflict: Option<OnConflict>,
    /// Let a hook or a server change what it runs; `--yes` does not
    #[arg(long, value_name = "ITEM", value_delimiter = ',')]
    accept: Vec<String>,
    #[command(flatten)]
    preview: Preview,
    #[command(flatten)]
    layer: Local,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let request = Request {
        refresh: Refresh::Everything,
        only: args.names,
        accepted: args.accept,
        ..Request::default()
    };
    if args.to.is_some() {
        pin::one_source(&request.only)?;
    }
    if args.commit && args.on_conflict == Some(OnConflict::Markers) {
        return Err(Error::new("`--commit` would commit the conflict markers")
            .hint("leave one of the two out"));
    }
    let commit = args.commit.then_some(CommitOptions { branch: args.branch });
    let rollout = &Rollout { to: args.to, commit };
    if let Some(projects) = args.reach.projects(context)? {
        let Args { preview, on_conflict, .. } = args;
        let change = Change {
            command: "update",
            request: &request,
            preview,
            on_conflict,
            rollout,
            no_edits: false,
        };
        return all_projects::change(context, projects, &change);
    }
    personal::in_each(context, &args.layer.targets(context, &request.only)?, |target| {
        let mut driver = Driver::open_layer(context, &target.installation, args.preview)?;
        driver.on_conflict = args.on_conflict;
        driver.commit = rollout.commit_in(&target.installation).cloned();
        let has_pack = driver.session.workspace.manifest.sources.contains_key(BUNDLED);
        if has_pack {
            driver.json.insert("bundled_release".to_owned(), RELEASE.into());
        }
        let plan =
            plan(&driver, rollout, Request { only: target.names.clone(), ..request.clone() });
        let covers_pack =
            plan.iter().flat_map(|plan| &plan.outcomes).any(|it| it.source.as_str() == BUNDLED);
        let finished = driver.finish("update", plan)?;
        if covers_pack && !context.ui.json {
            context.ui.status(format!("The bundled pack is that of release {RELEASE}; `skillfoundry self-update` gets a newer one"));
        }
        Ok(finished.report())
    })
}

fn plan(driver: &Driver, rollout: &Rollout, request: Request) -> Result<Plan> {
    let workspace = &driver.session.workspace;
    let request = rollout.request(workspace, &driver.sources, request)?;
    let mut plan = driver.plan(&request)?;
    plan.notes.extend(rollout.notes(workspace, &driver.sources, &request, driver.preview.mode()));
    Ok(plan)
}
