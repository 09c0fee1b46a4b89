use std::io::IsTerminal;

use crate::base::error::Result;
use crate::cli::personal::{LayerReport, in_each};
use crate::cli::{Context, Exit, patch};
use crate::engine::{Mode, Request, parse_manifest};
use crate::ops::diff::{self, Diff};
use crate::ops::personal::{self, Target};
use crate::ops::review::{self, Review};
use crate::ops::{outdated, pin};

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
    let targets = personal::targets(&context.env, &context.installation()?, &args.names)?;
    in_each(context, &targets, move |target| in_layer(&args, context, target))
}

fn in_layer(args: &Args, context: &Context, target: &Target) -> Result<LayerReport> {
    let Target { installation, names } = target;
    let session = context.session(installation, Mode::Read)?;
    let workspace = &session.workspace;
    let sources = context.sources();
    if let Some(note) = &session.interruption {
        context.ui.warn(note);
    }
    if !args.upstream {
        let diff = diff::edits(&session, &sources, names, args.from.clone())?;
        return Ok(patches(context, &diff, "Nothing is edited"));
    }
    let mut manifest = workspace.manifest.clone();
    if let Some(to) = &args.to {
        let source = pin::one_source(&args.names)?;
        if let Some(text) =
            pin::request(workspace, &sources, source, to, &Request::default())?.manifest
        {
            manifest = parse_manifest(installation, &text)?;
        }
    } else {
        for note in outdated::past_pins(workspace, &sources, names) {
            context.ui.warn(note);
        }
    }
    let diff = diff::upstream(workspace, &manifest, &sources, names)?;
    if args.stat {
        return Ok(stat(context, &review::review(workspace, &manifest, &sources, diff)?));
    }
    Ok(patches(context, &diff, "Nothing is new upstream"))
}

fn patches(context: &Context, diff: &Diff, if_empty: &str) -> LayerReport {
    let ui = context.ui;
    let exit = Exit::findings_if(!diff.errors.is_empty());
    if ui.json {
        return LayerReport { exit, json: serde_json::json!(diff) };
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
        ui.status(if_empty);
    }
    LayerReport { exit, json: serde_json::Value::Null }
}

fn stat(context: &Context, review: &Review) -> LayerReport {
    let ui = context.ui;
    if !ui.json {
        crate::cli::review::print(ui, review);
        for error in &review.errors {
            ui.error(error);
        }
        if review.items.is_empty() && review.errors.is_empty() {
            ui.status("Nothing is new upstream");
        }
    }
    LayerReport {
        exit: Exit::findings_if(!review.errors.is_empty()),
        json: serde_json::json!(review),
    }
}
