use crate::base::error::Result;
use crate::cli::all_projects;
use crate::cli::driver::{Driver, OnConflict, Preview};
use crate::cli::{Context, Exit};
use crate::engine::{Refresh, Request};
use crate::manifest::source::BUNDLED;
use crate::source::RELEASE;

/// Take upstream's changes, and keep your edits
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry update\n  skillfoundry update pdf --on-conflict theirs\n  skillfoundry update --all --check"
)]
pub struct Args {
    /// Items or sources to update [default: all]
    #[arg(value_name = "ITEM")]
    names: Vec<String>,
    /// In every registered project
    #[arg(long)]
    all: bool,
    /// How to settle a clash [default: ask on a terminal, else hold]
    #[arg(long, value_name = "HOW")]
    on_conflict: Option<OnConflict>,
    #[command(flatten)]
    preview: Preview,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let request = Request { refresh: Refresh::Everything, only: args.names, ..Request::default() };
    if args.all {
        return all_projects::change(context, "update", &request, args.preview, args.on_conflict);
    }
    let mut driver = Driver::open(context, &context.site()?, args.preview)?;
    driver.on_conflict = args.on_conflict;
    let has_pack = driver.session.workspace.manifest.sources.contains_key(BUNDLED);
    if has_pack {
        driver.json.insert("bundled_release".to_owned(), RELEASE.into());
    }
    let finished = driver.run("update", |_| Ok(request))?;
    if has_pack && !context.ui.json {
        context.ui.status(format!("The bundled pack is that of release {RELEASE}; `skillfoundry self-update` gets a newer one"));
    }
    Ok(finished.exit())
}
