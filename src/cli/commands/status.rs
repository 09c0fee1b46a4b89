use std::collections::BTreeMap;

use crate::base::error::Result;
use crate::base::text::count;
use crate::cli::all_projects::{self, Reach};
use crate::cli::personal::{self, LayerReport, Local};
use crate::cli::ui::table;
use crate::cli::{Context, Exit, report};
use crate::engine::{Mode, Request};
use crate::model::name::Name;
use crate::ops::personal::Target;
use crate::ops::pin;
use crate::ops::status::{self, ItemStatus};
use crate::plan::State;

/// Show what is edited, missing or in conflict
#[derive(Debug, clap::Args)]
#[command(mut_arg("local", |local| local.conflicts_with_all(["all", "group"])))]
#[command(after_help = "Examples:\n  skillfoundry status\n  skillfoundry status --all --json")]
pub(crate) struct Args {
    /// Items or sources to show [default: all]
    #[arg(value_name = "ITEM")]
    names: Vec<String>,
    #[command(flatten)]
    reach: Reach,
    /// Exit 1 if `sync` has work to do
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    layer: Local,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let request = Request { only: args.names, ..Request::default() };
    if let Some(projects) = args.reach.projects(context)? {
        return all_projects::status(context, projects, &request, args.check);
    }
    let targets = args.layer.targets(context, &request.only)?;
    personal::in_each(context, &targets, |target| in_layer(context, target, args.check))
}

fn in_layer(context: &Context, target: &Target, check: bool) -> Result<LayerReport> {
    let ui = context.ui;
    let session = context.session(&target.installation, Mode::Read)?;
    let request = Request { only: target.names.clone(), ..Request::default() };
    let plan = session.plan_offline(&request)?;
    let items = status::items(&plan);
    let exit = Exit::findings_if(status::needs_attention(&plan) || (check && plan.is_pending));
    let workspace = &session.workspace;
    let refs: BTreeMap<&Name, String> = (workspace.manifest.sources.keys())
        .filter_map(|id| Some((id, pin::current(workspace, id.as_str())?)))
        .collect();
    if ui.json {
        let sources: Vec<_> =
            refs.iter().map(|(id, it)| serde_json::json!({ "source": id, "ref": it })).collect();
        let json = serde_json::json!({ "pending": plan.is_pending, "items": items, "sources": sources, "warnings": plan.notes, "errors": status::errors(&plan) });
        return Ok(LayerReport { exit, json });
    }
    let row = |item: &ItemStatus| {
        vec![
            item.state.as_str().to_owned(),
            item.id.kind.to_string(),
            item.id.name.to_string(),
            item.edits.join(", "),
        ]
    };
    let shown = items.iter().filter(|item| ui.verbose || item.state != State::Clean);
    ui.raw(&table(&shown.map(row).collect::<Vec<_>>()));
    report::warnings(ui, &plan);
    report::problems(ui, &plan);
    for (source, reference) in &refs {
        ui.out(format!("{source} is at {reference}"));
    }
    let clean = items.iter().filter(|item| item.state == State::Clean).count();
    ui.out(format!("{} installed, {clean} clean", count(items.len(), "item")));
    if plan.is_pending {
        ui.hint(format!(
            "`skillfoundry sync` would change {}{}",
            count(plan.visible_changes().count(), "file"),
            report::tally(&plan)
        ));
    }
    Ok(LayerReport { exit, json: serde_json::Value::Null })
}
