use crate::apply::Reader;
use crate::apply::history::{self, HistoryEntry};
use crate::base::error::Result;
use crate::cli::personal::Local;
use crate::cli::ui::table;
use crate::cli::{Context, Exit};

/// List the changes that can be undone in this checkout, newest first
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  skillfoundry history")]
pub(crate) struct Args {
    #[command(flatten)]
    layer: Local,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let (ui, installation) = (
        context.ui,
        if args.layer.local {
            args.layer.installation(context, &[])?
        } else {
            context.installation_with_history()?
        },
    );
    let reader = Reader::open(&installation, || context.announce_wait())?;
    reader.interruption.iter().for_each(|note| ui.warn(note));
    let entries = history::list(&installation)?;
    if ui.json {
        ui.print_json(&serde_json::json!({ "entries": entries }));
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
    Ok(Exit::Done)
}
