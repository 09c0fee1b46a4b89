use super::hook;
use crate::apply::{Reader, Writer, undo};
use crate::base::error::Result;
use crate::base::text::count;
use crate::cli::personal::Local;
use crate::cli::{Context, Exit};
use crate::ops::personal;
use crate::plan::Role;

/// Take back a past change, unless that would discard work done since
///
/// An undo is a change too, so a second `undo` takes the first one back.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  skillfoundry undo\n  skillfoundry undo 7")]
pub(crate) struct Args {
    /// The entry of `history` to take back [default: the newest]
    id: Option<u64>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    layer: Local,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let ui = context.ui;
    let installation = if args.layer.local {
        args.layer.installation(context, &[])?
    } else {
        context.installation_with_history()?
    };
    let writer = (!args.dry_run)
        .then(|| Writer::open(&installation, || context.announce_wait()))
        .transpose()?;
    let reader = args
        .dry_run
        .then(|| Reader::open(&installation, || context.announce_wait()))
        .transpose()?;
    let recovered = writer.iter().flat_map(|it| &it.recovered);
    for note in recovered.chain(reader.iter().flat_map(|it| &it.interruption)) {
        ui.warn(note);
    }
    let undo = undo::plan(&context.env, &installation, args.id)?;
    let past = &undo.entry;
    let refusal = undo.refusal();
    let files = undo.changes.iter().filter(|change| change.role != Role::Local).count();
    let had_hooks = hook::are_enabled(&installation);
    let history = match writer {
        Some(writer) if refusal.is_none() && files > 0 => {
            writer.apply(&undo.changes, "undo", &undo.summary())?
        }
        _ => None,
    };
    match &refusal {
        _ if ui.json => ui.print_json(&serde_json::json!({ "undone": past, "applied": history.is_some(), "files": files, "history": history, "blockers": undo.blockers })),
        Some(refusal) => ui.error(refusal),
        None if files == 0 => ui.status(format!("Nothing to do: the files are already as they were before entry {}", past.id)),
        None => {
            let verb = if args.dry_run { "Would undo" } else { "Undid" };
            ui.status(format!("{verb} {}, `{}` ({}): {}", past.id, past.header.command, past.header.summary, count(files, "file")));
        }
    }
    hook::follow_manifest(context, &installation, had_hooks)?;
    if history.is_some() {
        if args.layer.local {
            personal::hide_copies(&context.env, &installation)?;
        }
        context.follow_personal(&installation);
    }
    Ok(Exit::findings_if(refusal.is_some()))
}
