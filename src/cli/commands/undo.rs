use std::collections::BTreeSet;

use super::hook;
use crate::apply::{Reader, Writer, undo};
use crate::base::error::Result;
use crate::base::text::count;
use crate::cli::personal::{LayerReport, Local, in_each};
use crate::cli::{Context, Exit};
use crate::ops::personal::{self, Target};
use crate::plan::Role;
use crate::state::installation::{Installation, InstallationLayer};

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
    let layers = args.layer.histories(context)?;
    // An id is one of the first layer's. Without one, the newest command in any layer is meant.
    let newest = if args.id.is_none() { personal::newest_change(&layers)? } else { Vec::new() };
    let in_one_layer = |installation: &Installation, id, dry_run| {
        let report = undo_entry(context, installation, id, dry_run)?;
        if context.ui.json {
            context.ui.print_json(&report.json);
        }
        Ok(report.exit)
    };
    let [(_, team_id), (_, own_id)] = newest[..] else {
        let installation = newest.first().map_or(&layers[0], |(layer, _)| layer);
        return in_one_layer(installation, args.id, args.dry_run);
    };
    // Neither layer is changed if one of them refuses.
    for &(installation, id) in &newest {
        if is_refused(context, installation, id)? {
            let exit = in_one_layer(installation, Some(id), true)?;
            context.ui.hint(format!(
                "that command changed two layers; `skillfoundry undo {team_id}` takes back the team's \
                 alone, and `skillfoundry undo {own_id} --local` yours"
            ));
            return Ok(exit);
        }
    }
    let target = |installation: &Installation| Target {
        installation: installation.clone(),
        names: Vec::new(),
    };
    in_each(
        context,
        &layers.iter().map(target).collect::<Vec<_>>(),
        |Target { installation, .. }| {
            let id = if installation.layer == InstallationLayer::Team { team_id } else { own_id };
            undo_entry(context, installation, Some(id), args.dry_run)
        },
    )
}

fn is_refused(context: &Context, installation: &Installation, id: u64) -> Result<bool> {
    let _reader = Reader::open(installation, || context.announce_wait())?;
    Ok(undo::plan(&context.env, installation, Some(id))?.refusal().is_some())
}

/// Takes back one entry of a layer, or its newest.
fn undo_entry(
    context: &Context,
    installation: &Installation,
    mut id: Option<u64>,
    dry_run: bool,
) -> Result<LayerReport> {
    let ui = context.ui;
    let is_personal = installation.layer == InstallationLayer::Personal;
    let mut disabled_before = BTreeSet::new();
    if is_personal {
        disabled_before = personal::disabled(&context.env, installation)?;
    }
    let wait = || context.announce_wait();
    let (writer, reader) = if dry_run {
        (None, Some(Reader::open(installation, wait)?))
    } else {
        (Some(Writer::open(installation, wait)?), None)
    };
    let recovered = writer.iter().flat_map(|it| &it.recovered);
    for note in recovered.chain(reader.iter().flat_map(|it| &it.interruption)) {
        ui.warn(note);
    }
    if id.is_none() {
        // Asked again now that the lock is held, since another command may have just finished.
        let newest = personal::newest_entries(std::slice::from_ref(installation))?;
        id = newest.first().map(|(_, entry)| entry.id);
    }
    let undo = undo::plan(&context.env, installation, id)?;
    let past = &undo.entry;
    let refusal = undo.refusal();
    let files = undo.changes.iter().filter(|change| change.role != Role::Local).count();
    let had_hooks = hook::are_enabled(installation);
    let history = match writer {
        Some(mut writer) if refusal.is_none() && files > 0 => {
            writer.run = Some(context.started);
            writer.apply(&undo.changes, "undo", &undo.summary())?
        }
        _ => None,
    };
    match &refusal {
        _ if ui.json => {}
        Some(refusal) => ui.error(refusal),
        None if files == 0 => ui.status(format!(
            "Nothing to do: the files are already as they were before entry {}",
            past.id
        )),
        None => {
            let verb = if dry_run { "Would undo" } else { "Undid" };
            let place = if is_personal { " in your personal layer" } else { "" };
            ui.status(format!(
                "{verb} {}{place}, `{}` ({}): {}",
                past.id,
                past.header.command,
                past.header.summary,
                count(files, "file")
            ));
        }
    }
    hook::follow_manifest(context, installation, had_hooks)?;
    if history.is_some() {
        if is_personal {
            for note in personal::follow_undo(&context.env, installation, &disabled_before)? {
                ui.warn(note);
            }
        }
        context.follow_personal(installation);
    }
    let json = serde_json::json!({ "undone": past, "applied": history.is_some(), "files": files, "history": history, "blockers": undo.blockers });
    Ok(LayerReport { exit: Exit::findings_if(refusal.is_some()), json })
}
