use crate::apply::Reader;
use crate::apply::history::{self, HistoryEntry};
use crate::base::error::Result;
use crate::cli::personal::{LayerReport, Local, in_each};
use crate::cli::ui::table;
use crate::cli::{Context, Exit};
use crate::ops::personal::Target;
use crate::state::installation::Installation;

/// List the changes that can be undone in this checkout, newest first
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  skillfoundry history")]
pub(crate) struct Args {
    #[command(flatten)]
    layer: Local,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let layers = args.layer.histories(context)?.into_iter();
    let targets: Vec<Target> =
        layers.map(|installation| Target { installation, names: Vec::new() }).collect();
    in_each(context, &targets, |target| in_layer(context, &target.installation))
}

fn in_layer(context: &Context, installation: &Installation) -> Result<LayerReport> {
    let ui = context.ui;
    let reader = Reader::open(installation, || context.announce_wait())?;
    reader.interruption.iter().for_each(|note| ui.warn(note));
    let entries = history::list(installation)?;
    if ui.json {
        return Ok(LayerReport {
            exit: Exit::Done,
            json: serde_json::json!({ "entries": entries }),
        });
    } else if entries.is_empty() {
        ui.status("This checkout has no history yet");
    } else {
        let zone = jiff::tz::TimeZone::system();
        let row = |HistoryEntry { id, header }: &HistoryEntry| {
            let time = header.time.to_zoned(zone.clone()).strftime("%Y-%m-%d %H:%M").to_string();
            vec![id.to_string(), time, header.command.clone(), header.summary.clone()]
        };
        ui.raw(&table(&entries.iter().map(row).collect::<Vec<_>>()));
    }
    Ok(LayerReport { exit: Exit::Done, json: serde_json::Value::Null })
}
