use std::collections::BTreeSet;

use super::hook;
use crate::apply::{Reader, Writer, undo};
use crate::base::error::Result;
use crate::base::text::count;
use crate::cli::personal::Local;
use crate::cli::{Context, Exit};
use crate::ops::personal;
use crate::plan::Role;
use crate::state::installation::InstallationLayer;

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
    let layers = args.layer.histories(context)?;
    // An id is one of the first layer's. Without one, the newest entry of any layer is meant.
    let newest = if args.id.is_none() { personal::newest_entries(&layers)? } else { Vec::new() };
    let installation = newest.first().map_or(&layers[0], |(layer, _)| layer).clone();
    let is_personal = installation.layer == InstallationLayer::Personal;
    let mut disabled_before = BTreeSet::new();
    if is_personal {
        disabled_before = personal::disabled(&context.env, &installation)?;
    }
    let wait = || context.announce_wait();
    let (writer, reader) = if args.dry_run {
        (None, Some(Reader::open(&installation, wait)?))
    } else {
        (Some(Writer::open(&installation, wait)?), None)
    };
    let recovered = writer.iter().flat_map(|it| &it.recovered);
    for note in recovered.chain(reader.iter().flat_map(|it| &it.interruption)) {
        ui.warn(note);
    }
    let mut id = args.id;
    if id.is_none() {
        // Asked again now that the lock is held, since another command may have just finished.
        let newest = personal::newest_entries(std::slice::from_ref(&installation))?;
        id = newest.first().map(|(_, entry)| entry.id);
    }
    let undo = undo::plan(&context.env, &installation, id)?;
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
            let place = if is_personal { " in your personal layer" } else { "" };
            ui.status(format!("{verb} {}{place}, `{}` ({}): {}", past.id, past.header.command, past.header.summary, count(files, "file")));
            if let [_, (_, other)] = &newest[..]
                && is_personal
                && other.header.command == past.header.command
            {
                ui.hint(format!("`skillfoundry undo {}` takes back the last `{}` of the team's items", other.id, other.header.command));
            }
        }
    }
    hook::follow_manifest(context, &installation, had_hooks)?;
    if history.is_some() {
        if is_personal {
            for note in personal::follow_undo(&context.env, &installation, &disabled_before)? {
                ui.warn(note);
            }
        }
        context.follow_personal(&installation);
    }
    Ok(Exit::findings_if(refusal.is_some()))
}
