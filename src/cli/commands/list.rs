use jiff::{SignedDuration, Timestamp};

use crate::base::error::Result;
use crate::base::text::{count, short_list};
use crate::cli::library_entry::{Shown, states};
use crate::cli::personal::Local;
use crate::cli::ui::table;
use crate::cli::{Context, Exit, source_arg};
use crate::library::{Layer, Library};
use crate::model::item::Kind;
use crate::ops::facts;

/// List the items of the project and your library, hand-written ones included
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  skillfoundry list\n  skillfoundry list --stale 30")]
pub(crate) struct Args {
    /// Only skills that were last loaded more than DAYS ago
    #[arg(long, value_name = "DAYS")]
    stale: Option<u16>,
    #[command(flatten)]
    layer: Local,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let ui = context.ui;
    if args.layer.local {
        // Outside a project there is no personal layer, and this says so.
        context.installation()?;
    }
    let library = Library::read(&context.env, context.global)?;
    let states = states(context, &library, &[])?;
    let all = library.entries.iter().zip(facts::of_library(&library));
    let all = all.map(|(entry, facts)| Shown {
        facts: Some(facts),
        ..Shown::new(context, &library, entry, &states)
    });
    let all = all.filter(|item| !args.layer.local || item.scope == Layer::Local);
    let (available, mut items): (Vec<_>, Vec<_>) = all.partition(|it| it.scope == Layer::Bundled);
    items.sort_by_key(|item| item.scope);
    let mut unknown = Vec::new();
    if let Some(days) = args.stale {
        let limit = Timestamp::now() - SignedDuration::from_hours(24 * i64::from(days));
        items.retain(|item| item.id.kind == Kind::Skill);
        (unknown, items) = items.into_iter().partition(|item| item.last_loaded.is_none());
        items.retain(|item| item.last_loaded < Some(limit));
    }
    if ui.json {
        let mut json = serde_json::json!({ "items": items });
        let (key, rest) =
            if args.stale.is_some() { ("unknown", unknown) } else { ("available", available) };
        json[key] = serde_json::json!(rest);
        ui.print_json(&json);
        return Ok(Exit::Done);
    }
    let row = |item: &Shown| {
        let state = item.state_cell();
        let last =
            if args.stale.is_some() { item.when_loaded() } else { item.shadowing.join("; ") };
        let source = item
            .reference
            .as_ref()
            .map_or_else(|| item.source.to_owned(), |it| format!("{}@{it}", item.source));
        let facts = item.facts.as_ref().map(source_arg::fact_cells).unwrap_or_default();
        [item.cells(), vec![source, state], facts, vec![last]].concat()
    };
    ui.raw(&table(&items.iter().map(row).collect::<Vec<_>>()));
    if !items.is_empty() {
        source_arg::explain_facts(ui);
    }
    let names = |items: &[Shown]| {
        let names: Vec<_> = items.iter().map(|item| &item.id.name).collect();
        short_list(&names, if ui.verbose { usize::MAX } else { 4 })
    };
    match args.stale {
        Some(days) => {
            let stale = count(items.len(), "skill");
            let days = count(days.into(), "day");
            ui.status(format!("{stale} last loaded more than {days} ago"));
            if !unknown.is_empty() {
                ui.status(format!("Unknown, with no record on this machine: {}", names(&unknown)));
            }
        }
        None if args.layer.local && items.is_empty() => {
            ui.status(
                "Your personal layer has no items; `skillfoundry add SOURCE --local` adds some",
            );
        }
        None if available.is_empty() => {}
        None => ui.status(format!(
            "Bundled, and not installed: {} (`skillfoundry add bundled --list`)",
            names(&available)
        )),
    }
    Ok(Exit::Done)
}
