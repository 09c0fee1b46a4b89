use crate::base::error::Result;
use crate::base::text::{cut, one_line};
use crate::cli::library_entry::Shown;
use crate::cli::library_entry::States;
use crate::cli::ui::table;
use crate::cli::{Context, Exit};
use crate::library::{Library, search};

/// Find the skills and agents for a task, best first
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry search database migration\n  skillfoundry search the export takes too long"
)]
pub(crate) struct Args {
    /// What to look for
    #[arg(required = true)]
    words: Vec<String>,
    /// Show at most this many items
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let Args { words, limit } = args;
    let ui = context.ui;
    let library = Library::read(&context.env, context.global)?;
    let found = search::search(&library, &words.join(" "), None)?;
    let best = found.iter().take(limit);
    let items: Vec<_> =
        best.map(|found| Shown::new(context, &library, found.entry, &States::new())).collect();
    if ui.json {
        ui.print_json(&serde_json::json!({ "items": items, "matches": found.len() }));
    } else if items.is_empty() {
        ui.status("Nothing matches; `skillfoundry new skill NAME` starts a skill of your own");
    } else {
        let row = |item: &Shown| {
            let unmanaged = (!item.managed).then(|| item.source.to_owned());
            let notes = unmanaged.iter().chain(&item.shadowing).map(|note| format!("({note}) "));
            let text = notes.chain([cut(&one_line(item.description), 80)]).collect();
            [item.cells(), vec![text]].concat()
        };
        ui.raw(&table(&items.iter().map(row).collect::<Vec<_>>()));
    }
    Ok(Exit::Done)
}
