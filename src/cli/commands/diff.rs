use std::io::IsTerminal;

use crate::base::error::Result;
use crate::cli::{Context, Exit, patch};
use crate::engine::{Mode, Request};
use crate::manifest::Manifest;
use crate::ops::personal;
use crate::ops::review::{self, Review};
use crate::ops::{diff, pin};

/// Show your edits, or upstream's changes, as a patch that applies in the source
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry diff pdf\n  skillfoundry diff --upstream\n  skillfoundry diff team --upstream --stat --to v2.0.0"
)]
pub(crate) struct Args {
    /// Items or sources to show [default: all]
    #[arg(value_name = "ITEM")]
    names: Vec<String>,
    /// Show what `update` would take
    #[arg(long)]
    upstream: bool,
    /// Sum it up for a review: commits, lines, tokens and new risks
    #[arg(long, requires = "upstream")]
    stat: bool,
    /// Compare one source with another ref or range, as `update --to` would take it
    #[arg(long, value_name = "REF", requires_all = ["upstream", "names"])]
    to: Option<String>,
    /// Where copies disagree, show this host's
    #[arg(long, value_name = "PLATFORM", conflicts_with = "upstream")]
    from: Option<String>,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let installation = personal::site_with(&context.env, context.installation()?, &args.names)?;
    let ui = context.ui;
    let session = context.session(&installation, Mode::Read)?;
    let sources = context.sources();
    let diff = if args.upstream {
        let workspace = &session.workspace;
        let mut manifest = workspace.manifest.clone();
        if let Some(target) = &args.to {
            let moved = pin::request(
                workspace,
                &sources,
                pin::one_source(&args.names)?,
                target,
                &Request::default(),
            )?;
            manifest = moved.manifest.map_or(Ok(manifest), |text| Manifest::parse(&text))?;
        }
        let diff = diff::upstream(workspace, &manifest, &sources, &args.names)?;
        if args.stat {
            return Ok(stat(context, &review::review(workspace, &manifest, &sources, diff)?));
        }
        diff
    } else {
        diff::edits(&session, &sources, &args.names, args.from)?
    };
    if let Some(note) = &session.interruption {
        ui.warn(note);
    }
    if ui.json {
        ui.print_json(&diff);
        return Ok(Exit::findings_if(!diff.errors.is_empty()));
    }
    let is_for_people = std::io::stdout().is_terminal()
        || anstream::ColorChoice::global() == anstream::ColorChoice::Always;
    for item in &diff.items {
        if is_for_people {
            ui.raw(&patch::coloured(&item.patch));
        } else {
            ui.bytes(item.patch.as_bytes());
        }
        for what in &item.left_out {
            ui.warn(format!("{}: not in the patch: {what}", item.id));
        }
    }
    for error in &diff.errors {
        ui.error(error);
    }
    if diff.items.is_empty() && diff.errors.is_empty() {
        ui.status(if args.upstream { "Nothing is new upstream" } else { "Nothing is edited" });
    }
    Ok(Exit::findings_if(!diff.errors.is_empty()))
}

fn stat(context: &Context, review: &Review) -> Exit {
    let ui = context.ui;
    if ui.json {
        ui.print_json(review);
    } else {
        crate::cli::review::print(ui, review);
        for error in &review.errors {
            ui.error(error);
        }
        if review.items.is_empty() && review.errors.is_empty() {
            ui.status("Nothing is new upstream");
        }
    }
    Exit::findings_if(!review.errors.is_empty())
}
