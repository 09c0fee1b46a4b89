//! Shows an adoption and sees it through, for `adopt` and `init`.

use super::driver::{Driver, Finished};
use super::ui::{Ui, table};
use crate::base::error::Result;
use crate::base::text::printable;
use crate::engine::trust;
use crate::ops::adopt::{Adoption, Move};
use crate::plan::Plan;

pub(crate) fn finish(
    mut driver: Driver,
    command: &str,
    adoption: Result<Adoption>,
) -> Result<Finished> {
    let context = driver.context;
    let mut allowed_folders = Vec::new();
    let plan = adoption.and_then(|adoption| {
        let has_work = adoption.request.manifest.is_some();
        let mut plan = if has_work { driver.plan(&adoption.request)? } else { Plan::default() };
        plan.notes.extend(adoption.notes);
        plan.failures.extend(adoption.failures);
        print_moves(context.ui, &adoption.moves);
        driver.json.insert("adopted".into(), serde_json::json!(adoption.moves));
        allowed_folders = adoption.allowed_folders;
        Ok(plan)
    });
    let finished = driver.finish(command, plan)?;
    if finished.was_applied {
        trust::remember(&context.env, &allowed_folders)?;
    }
    Ok(finished)
}

fn print_moves(ui: Ui, moves: &[Move]) {
    if ui.json || moves.is_empty() {
        return;
    }
    let row = |it: &Move| {
        let entry = if it.id.kind.is_entry() { format!(": {}", it.id.name) } else { String::new() };
        vec![format!("  {}{entry}", it.to), format!("from {}", printable(&it.from.join(", ")))]
    };
    ui.status("Edit these from now on:");
    ui.raw_status(&table(&moves.iter().map(row).collect::<Vec<_>>()));
}
