//! Reading a source that the user has typed, and showing what is in it.

use std::collections::BTreeSet;

use super::Context;
use super::ui::{Ui, table};
use crate::base::error::Result;
use crate::base::text::{count, cut};
use crate::engine::{Workspace, trust};
use crate::model::cost::Cost;
use crate::model::platform::Scope;
use crate::model::risk::Risk;
use crate::ops::add::{self, ListedItem, ResolvedSource, SourceArg};
use crate::ops::facts::{Addition, Facts};
use crate::state::installation::Installation;

/// Beyond this many, `add` gives only the sum, unless it is verbose.
const MAX_COST_LINES: usize = 8;

/// Reads a source and installs nothing. It needs no project, and a folder is allowed only this once.
pub(crate) fn look_into(context: &Context, source: &str) -> Result<(Workspace, ResolvedSource)> {
    let installation =
        context.installation().or_else(|_| Installation::at(&context.env.cwd, Scope::Project))?;
    let workspace = Workspace::read(&context.env, &installation)?;
    let sources = context.sources();
    if let Some(folder) = trust::named_folder(&context.env, source, None) {
        sources.consent.allow(&folder);
    }
    let typed = SourceArg { source: source.to_owned(), ..SourceArg::default() };
    let resolved = add::locate(&workspace, &sources, &typed)?;
    Ok((workspace, resolved))
}

pub(crate) fn item_row(item: &ListedItem) -> Vec<String> {
    let state = if item.installed { "installed" } else { "" };
    let start = vec![item.id.kind.to_string(), item.id.name.to_string(), state.to_owned()];
    [start, fact_cells(&item.facts), vec![cut(&item.description, 60)]].concat()
}

/// The cells for an item's tokens, licence and sorts of risk.
pub(crate) fn fact_cells(facts: &Facts) -> Vec<String> {
    let Cost { always, loaded } = facts.tokens;
    let sorts: BTreeSet<&str> = facts.risks.iter().map(Risk::plural).collect();
    vec![
        format!("{always}/{loaded} tokens"),
        facts.license.clone().unwrap_or_else(|| "no licence".to_owned()),
        Vec::from_iter(sorts).join(", "),
    ]
}

/// Explains the cells, below a table that has them.
pub(crate) fn explain_facts(ui: Ui) {
    ui.status("Tokens are estimates: always in the prompt/when loaded");
}

/// What an `add` is about to cost.
pub(crate) fn print_costs(ui: Ui, additions: &[Addition]) {
    if ui.json || additions.is_empty() {
        return;
    }
    let license =
        |it: &Addition| it.facts.license.clone().unwrap_or_else(|| "no licence".to_owned());
    if ui.verbose || additions.len() <= MAX_COST_LINES {
        let row = |it: &Addition| {
            vec![
                format!("  {} {}", it.id.kind, it.id.name),
                it.facts.tokens.to_string(),
                license(it),
            ]
        };
        return ui.raw_status(&table(&additions.iter().map(row).collect::<Vec<_>>()));
    }
    let always: usize = additions.iter().map(|it| it.facts.tokens.always).sum();
    let largest = additions.iter().map(|it| it.facts.tokens.loaded).max().unwrap_or(0);
    let licenses: BTreeSet<String> = additions.iter().map(license).collect();
    ui.status(format!(
        "{} cost about {always} tokens always, and up to {largest} each when loaded; licences: {}",
        count(additions.len(), "item"),
        crate::base::text::short_list(&Vec::from_iter(licenses), 3)
    ));
}
