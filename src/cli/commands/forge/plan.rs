//! The plan that a user agrees to: stories, hosts, caps, and every command that may run.

use std::fmt::Write as _;

use serde_json::{Value, json};

use crate::base::text::{self, printable};
use crate::cli::caps;
use crate::cli::ui::{self, ACCENT, Ui, styled};
use crate::runner::budget::Cap;
use crate::runner::host::{Access, Host};
use crate::runner::plan::Plan;
use crate::runner::run::{OWN_COMMANDS, reviewers};
use crate::runner::settings::Settings;
use crate::workflow::story::{Status, Story};

/// `plan` is `None` for drafting a PRD. In a dry run the plan is the result, and goes to stdout.
pub(super) fn show(ui: Ui, settings: &Settings, plan: Option<&Plan>, dry_run: bool) {
    let warnings = settings.warnings.iter().chain(plan.iter().flat_map(|plan| &plan.warnings));
    match (dry_run, ui.json) {
        (true, true) => {
            return ui.print_json(&to_json(settings, plan, &warnings.collect::<Vec<_>>()));
        }
        (true, false) => ui.raw(&describe(settings, plan, ui.verbose)),
        // Nobody agrees to what `--quiet` hid.
        (false, _) if !ui.yes => ui.raw_problem(&describe(settings, plan, ui.verbose)),
        (false, _) => ui.raw_status(&describe(settings, plan, ui.verbose)),
    }
    warnings.for_each(|warning| ui.warn(warning));
}

fn describe(settings: &Settings, plan: Option<&Plan>, verbose: bool) -> String {
    let config = &settings.config;
    let mut text = String::new();
    let mut section = |title: &str, body: &str| {
        let _ = writeln!(text, "{}", styled(ACCENT, title));
        for line in body.lines() {
            let _ = writeln!(text, "  {}", printable(line));
        }
    };
    let commands = plan.map(|plan| plan.commands(settings)).unwrap_or_default();
    match plan {
        Some(plan) => {
            let start = &plan.start[..10];
            section(
                &format!("Build `{}` on the branch `{}`, from {start}", plan.prd.id, plan.branch),
                &stories(plan),
            );
            let mut lines = commands.join("\n");
            if plan.stories.is_empty() {
                lines +=
                    "\nand verification commands that the planner writes for the same programs";
            }
            section(
                "Commands that may run, on code that a model writes, outside any sandbox",
                &lines,
            );
        }
        None => {
            section("Draft a PRD", "The host reads a copy of the project, and runs no command.");
        }
    }
    let allowed = [commands, OWN_COMMANDS.map(String::from).to_vec()].concat();
    let access = if plan.is_some() { Access::Edit(&allowed) } else { Access::Read };
    let hosts: Vec<String> = settings.hosts.iter().map(|it| host(it, access, verbose)).collect();
    section("Hosts", &hosts.join("\n"));
    let attempts = text::count(config.attempts.get() as usize, "attempt");
    let session = format!("{} and {} tool calls", config.session_time, config.session_steps);
    let mut limits = vec![format!("The run: {}", caps::describe(config))];
    if plan.is_some() {
        limits.push(format!("Each story: {attempts} with each host, {} at a time", config.jobs));
    }
    limits.push(format!("Each session: {session}"));
    section("Caps", &limits.join("\n"));
    text
}

fn stories(plan: &Plan) -> String {
    if plan.stories.is_empty() {
        return "The PRD has no stories, so the host writes them first.".to_owned();
    }
    let row = |story: &Story| {
        let mut notes = Vec::new();
        if story.status == Status::Done {
            notes.push("done".to_owned());
        } else {
            if !story.depends_on.is_empty() {
                notes.push(format!("after {}", story.depends_on.join(", ")));
            }
            let complexity = story.complexity().unwrap_or_default();
            notes.extend(complexity.map(|complexity| complexity.to_string()));
            notes.push(text::count(reviewers(complexity).len(), "review"));
        }
        vec![story.id.clone(), text::cut(&story.title, 50), notes.join("; ")]
    };
    ui::table(&plan.stories.iter().map(row).collect::<Vec<_>>())
}

fn host(host: &Host, access: Access, verbose: bool) -> String {
    let mut line = format!("{}: ", host.label());
    line += match access {
        Access::Read => "only reads",
        Access::Edit(_) if host.is_sandboxed => {
            "edits its work tree, and runs any command in its sandbox"
        }
        Access::Edit(_) if host.allows_whole_programs() => {
            "edits its work tree, and runs those programs with any arguments; it has no sandbox here"
        }
        Access::Edit(_) => {
            "edits its work tree, and runs only those commands; it has no sandbox here"
        }
    };
    if host.trusts_folder() {
        line += "; it trusts the work tree for each session, and saves no trust";
    }
    // A cloned project's override could start anything.
    if verbose || host.is_overridden {
        let _ = write!(line, "\n  {}", host.shown_command(access));
    }
    line
}

fn to_json(settings: &Settings, plan: Option<&Plan>, warnings: &[&String]) -> Value {
    let commands = plan.map(|plan| plan.commands(settings)).unwrap_or_default();
    let allowed = [commands.clone(), OWN_COMMANDS.map(String::from).to_vec()].concat();
    let access = if plan.is_some() { Access::Edit(&allowed) } else { Access::Read };
    let story = |story: &Story| {
        json!({
            "id": story.id,
            "title": story.title,
            "status": if story.status == Status::Done { "done" } else { "pending" },
            "attempts": 0,
            "tokens": 0,
            "cost": 0.0,
            "depends_on": story.depends_on,
            "complexity": story.complexity().unwrap_or_default(),
        })
    };
    let host = |host: &Host| {
        json!({
            "id": host.id(),
            "model": host.model,
            "sandbox": host.is_sandboxed,
            "command": host.shown_command(access),
        })
    };
    json!({
        "prd": plan.map(|plan| &plan.prd.id),
        "branch": plan.map(|plan| &plan.branch),
        "start": plan.map(|plan| &plan.start),
        "stories": plan.iter().flat_map(|plan| &plan.stories).map(story).collect::<Vec<_>>(),
        "hosts": settings.hosts.iter().map(host).collect::<Vec<_>>(),
        "commands": commands,
        "caps": Cap::all(&settings.config),
        "jobs": settings.config.jobs,
        "attempts": settings.config.attempts,
        "warnings": warnings,
    })
}
