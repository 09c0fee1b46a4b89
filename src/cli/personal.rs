//! `--local`, the loop over a project's layers, and what `disable` and `enable` share.

use serde_json::Value;

use super::{Context, Exit};
use crate::base::error::{Error, Result};
use crate::ops::personal::{self, Switched, Target};
use crate::state::git_exclude;
use crate::state::installation::{Installation, InstallationLayer};

#[derive(Debug, Clone, Copy, clap::Args)]
pub(crate) struct Local {
    /// Work on your personal layer, `skillfoundry.local.toml`, which git does not see
    #[arg(long, conflicts_with = "global")]
    pub local: bool,
}

impl Local {
    /// Without the flag, the personal installation only if it alone has the named items.
    pub(crate) fn installation(self, context: &Context, names: &[String]) -> Result<Installation> {
        let installation = context.installation()?;
        if !self.local {
            return personal::layer_with(&context.env, installation, names);
        }
        git_exclude::repository(&installation.root)?;
        Ok(installation.in_layer(InstallationLayer::Personal))
    }

    /// Without the flag, each layer that has some of the named items.
    pub(crate) fn targets(self, context: &Context, names: &[String]) -> Result<Vec<Target>> {
        personal::targets(&context.env, &self.installation(context, &[])?, names)
    }

    /// The layers whose history counts.
    pub(crate) fn histories(self, context: &Context) -> Result<Vec<Installation>> {
        if self.local {
            return Ok(vec![self.installation(context, &[])?]);
        }
        personal::layers_with_history(&context.env, &context.installation_with_history()?)
    }
}

/// How a command ended in one layer.
pub(crate) struct LayerReport {
    pub exit: Exit,
    /// The object that `--json` is to print.
    pub json: Value,
}

/// Runs a command in each target. With `--json`, prints their reports as one object.
pub(crate) fn in_each(
    context: &Context,
    targets: &[Target],
    mut run: impl FnMut(&Target) -> Result<LayerReport>,
) -> Result<Exit> {
    let ui = context.ui;
    let mut exit = Exit::Done;
    let mut reports = Vec::new();
    for (index, target) in targets.iter().enumerate() {
        let layer = target.installation.layer;
        if !ui.json && targets.len() > 1 && (index > 0 || layer != InstallationLayer::Team) {
            ui.status(heading(layer));
        }
        let mut report = match run(target) {
            Ok(report) => report,
            // What the earlier layers did must still be reported.
            Err(error) if ui.json && index > 0 => {
                reports.push(serde_json::json!({ "errors": [error] }));
                exit = Exit::Findings;
                break;
            }
            Err(error) => return Err(error),
        };
        exit = exit.max(report.exit);
        if layer == InstallationLayer::Team {
            reports.insert(0, report.json);
        } else {
            for key in ["items", "sources", "entries"] {
                let list = report.json.get_mut(key).and_then(Value::as_array_mut);
                list.into_iter().flatten().for_each(mark);
            }
            reports.push(report.json);
        }
    }
    if ui.json {
        ui.print_json(&reports.into_iter().reduce(merge));
    }
    Ok(exit)
}

fn heading(layer: InstallationLayer) -> &'static str {
    match layer {
        InstallationLayer::Team => "In the team's layer:",
        InstallationLayer::Personal => "In your personal layer:",
        InstallationLayer::Mirror => "The team's items in your own hosts:",
    }
}

/// Marks an object in a JSON report as personal, as `list` does.
pub(crate) fn mark(item: &mut Value) {
    item["scope"] = "local".into();
}

/// Joins the lists and the totals of two reports. For any other field, the first report counts.
fn merge(mut first: Value, second: Value) -> Value {
    let Value::Object(fields) = second else { return first };
    for (key, value) in fields {
        match (key.as_str(), &mut first[&key], value) {
            (_, Value::Array(list), Value::Array(more)) => list.extend(more),
            ("pending", Value::Bool(pending), Value::Bool(more)) => *pending |= more,
            ("files", files, more) => {
                *files = [&*files, &more].into_iter().filter_map(Value::as_u64).sum::<u64>().into();
            }
            ("history", ..) => {}
            (_, absent @ Value::Null, value) => *absent = value,
            _ => {}
        }
    }
    first
}

pub(crate) fn set_disabled(context: &Context, names: &[String], is_off: bool) -> Result<Exit> {
    if context.global {
        return Err(Error::new(
            "an item is turned off in one project, so that does not go with `--global`",
        )
        .hint("`skillfoundry remove --global NAME` takes one out of your library"));
    }
    let ui = context.ui;
    let installation =
        Local { local: true }.installation(context, &[])?.in_layer(InstallationLayer::Team);
    let (items, warnings) = personal::set_disabled(&context.env, &installation, names, is_off)?;
    if ui.json {
        let ids: Vec<_> = items.iter().map(|item| &item.id).collect();
        ui.print_json(
            &serde_json::json!({ "items": ids, "disabled": is_off, "warnings": warnings }),
        );
        return Ok(Exit::Done);
    }
    let state = if is_off { "off" } else { "on" };
    for Switched { id, is_in_every_host } in items {
        ui.status(if is_in_every_host {
            format!("Turned {id} {state} for you, in this project")
        } else {
            format!(
                "Recorded that you want {id} {state} in this project, but not every host follows"
            )
        });
    }
    for warning in warnings {
        ui.warn(warning);
    }
    Ok(Exit::Done)
}
