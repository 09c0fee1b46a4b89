use crate::base::error::Result;
use crate::base::text::{cut, one_line};
use crate::cli::library_entry::Shown;
use crate::cli::library_entry::States;
use crate::cli::ui::table;
use crate::cli::{Context, Exit, source_arg};
use crate::library::{Library, search};
use crate::ops::add::{self, ListedItem};
use crate::ops::catalog;

/// Find the skills and agents for a task, best first
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry search database migration\n  skillfoundry search the export takes too long\n  skillfoundry search postgres --in owner/repo"
)]
pub(crate) struct Args {
    /// What to look for
    #[arg(required = true)]
    words: Vec<String>,
    /// Look in a source, as `add` takes it, and install nothing
    #[arg(long = "in", value_name = "SOURCE")]
    source: Option<String>,
    /// Show at most this many items
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let Args { words, source, limit } = args;
    let query = words.join(" ");
    if let Some(source) = &source {
        return in_source(context, source, &query, limit);
    }
    let packs = catalog::search(&query);
    let ui = context.ui;
    let library = Library::read(&context.env, context.global)?;
    let found = search::search(&library, &query, None)?;
    let best = found.iter().take(limit);
    let items: Vec<_> =
        best.map(|found| Shown::new(context, &library, found.entry, &States::new())).collect();
    if ui.json {
        ui.print_json(
            &serde_json::json!({ "items": items, "matches": found.len(), "catalog": packs }),
        );
        return Ok(Exit::Done);
    }
    if items.is_empty() && packs.is_empty() {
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
    for pack in &packs {
        ui.out(format!("\nIn the catalogue: {} Licence: {}", pack.description, pack.license));
        ui.out(format!("  {}", pack.add_command()));
    }
    Ok(Exit::Done)
}

fn in_source(context: &Context, typed: &str, query: &str, limit: usize) -> Result<Exit> {
    let ui = context.ui;
    let (workspace, resolved) = source_arg::look_into(context, typed)?;
    let found = search::search_items(&resolved.source.listed_items(), query)?;
    let listed = add::items(&workspace, &resolved)?;
    let best =
        found.iter().take(limit).filter_map(|item| listed.iter().find(|it| it.id == item.id));
    let best: Vec<&ListedItem> = best.collect();
    if ui.json {
        ui.print_json(&serde_json::json!({ "items": best, "matches": found.len() }));
    } else if let Some(first) = best.first() {
        ui.raw(&table(&best.iter().copied().map(source_arg::item_row).collect::<Vec<_>>()));
        source_arg::explain_facts(ui);
        ui.hint(format!("`skillfoundry show {typed}@{}` shows the first", first.id.name));
    } else {
        ui.status(format!("Nothing in `{typed}` matches"));
    }
    Ok(Exit::Done)
}
