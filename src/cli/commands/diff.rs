use std::io::IsTerminal;

use crate::base::error::Result;
use crate::cli::{Context, Exit, patch};
use crate::engine::Mode;
use crate::ops::diff;

/// Show your edits, or upstream's changes, as a patch that applies in the source
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  skillfoundry diff pdf\n  skillfoundry diff --upstream")]
pub struct Args {
    /// Items or sources to show [default: all]
    #[arg(value_name = "ITEM")]
    names: Vec<String>,
    /// Show what `update` would take
    #[arg(long)]
    upstream: bool,
    /// Where copies disagree, show this host's
    #[arg(long, value_name = "PLATFORM", conflicts_with = "upstream")]
    from: Option<String>,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let ui = context.ui;
    let session = context.session(&context.site()?, Mode::Read)?;
    let sources = context.sources();
    let diff = if args.upstream {
        diff::upstream(&session.workspace, &sources, &args.names)?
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
