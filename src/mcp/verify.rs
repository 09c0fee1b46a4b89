//! The tools that run a project's commands. The server is outside the host's sandbox, so it runs
//! only what the user has approved.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::next_step::with_tool_hint;
use super::queue::{self, Lease};
use super::tool::{Call, Effect, Refusal, Reply, Tool, reply};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::ops::approval::Approval;
use crate::scan::secrets;
use crate::workflow::command::{Control, Planned};
use crate::workflow::gate::{self, Scope, Verdict};
use crate::workflow::project::Project;
use crate::workflow::{finish, story};

pub(crate) fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "submit_task_result",
            Effect::Runs,
            "Run a task's verification and the gate. It is done only if both pass.",
            submit,
        ),
        Tool::new(
            "run_gate",
            Effect::Runs,
            "Judge the uncommitted change: pass, warn or block.",
            run_gate,
        ),
    ]
}

/// Runs `work` if all that it plans is approved. `instead` does the same in the agent's shell.
fn approved<T>(
    call: &Call,
    project: &Project,
    planned: &[Planned],
    instead: &[&str],
    work: impl FnOnce(Control) -> Result<T>,
) -> Result<T, Refusal> {
    let is_allowed = |approval: &Approval, it: &Planned| match it.tier {
        Some(_) => approval.allows(&it.command),
        None => approval.allows_verification(&it.command),
    };
    let approval = Approval::read(call.env, &project.root)?;
    let refused = planned.iter().filter(|it| !is_allowed(&approval, it));
    let refused: Vec<_> = refused.map(|it| secrets::redact(&it.command)).collect();
    if !refused.is_empty() {
        let run = instead.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ");
        return Err(Refusal(json!({
            "error": "nothing was run, since the user has not approved these commands for the server",
            "commands": refused,
            "run": run,
            "hint": format!("run `{run}` in your own shell; the user can allow them here with `skillfoundry mcp approve`"),
        })));
    }
    // The files may be edited between the plan and each start.
    let permit = |it: &Planned| {
        if is_allowed(&Approval::read(call.env, &project.root)?, it) {
            Ok(())
        } else {
            Err(Error::new("the settings changed during the run, and are not approved"))
        }
    };
    let progress = |it: &Planned, taken: Duration| {
        let command = text::one_line(&secrets::redact(&it.command));
        (call.progress)(format!("Running `{command}` ({} s)", taken.as_secs()));
    };
    Ok(work(Control {
        cancel: call.cancel,
        progress: &progress,
        permit: &permit,
        ..Control::default()
    })?)
}

fn quoted(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)) {
        word.to_owned()
    } else {
        text::single_quoted(word)
    }
}

fn submit(call: &Call, Lease { task, token }: Lease) -> Reply {
    let project = Project::find(call.env);
    let id = story::heartbeat(&project, &task, &token).map_err(with_tool_hint)?.id;
    let planned = finish::commands(&project, &id)?;
    let instead = ["skillfoundry", "story", "done", &id, "--token", &token];
    let finish = approved(call, &project, &planned, &instead, |control| {
        finish::done(&project, &id, &token, control)
    })?;
    let mut result = queue::state(&finish.story);
    result["done"] = finish.done.into();
    result["verification"] = json!(finish.verification);
    result["gate"] = finish.gate.as_ref().map(brief).into();
    Ok(result)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Gate {
    /// Judge all since this git ref
    since: Option<String>,
    /// Also check this task's criteria and files
    task: Option<String>,
}

fn run_gate(call: &Call, args: Gate) -> Reply {
    let project = Project::find(call.env);
    let mut instead = vec!["skillfoundry", "gate"];
    instead.extend(args.since.iter().flat_map(|reference| ["--since", reference]));
    instead.extend(args.task.iter().flat_map(|task| ["--story", task]));
    let scope = args.since.clone().map_or(Scope::Uncommitted, Scope::Since);
    let options = gate::Options { scope, story: args.task.clone(), ..gate::Options::default() };
    let planned = gate::commands(&project, &options)?;
    let report = approved(call, &project, &planned, &instead, |control| {
        gate::run(&project, &options, control)
    })?;
    let mut result = brief(&report);
    result["next"] = match report.verdict {
        Verdict::Block => "fix what blocks, then call run_gate again",
        Verdict::Warn => "tell the user of each warning; any edit needs the gate again",
        Verdict::Pass => "any edit needs the gate again",
    }
    .into();
    reply(result)
}

/// A tier that passed or was skipped needs no more than its line.
fn brief(report: &gate::Report) -> serde_json::Value {
    let tier = |it: &gate::TierReport| {
        if it.status > gate::TierStatus::Pass {
            json!(it)
        } else {
            json!({ "tier": it.tier, "status": it.status, "summary": it.summary })
        }
    };
    let tiers: Vec<_> = report.tiers.iter().map(tier).collect();
    json!({ "verdict": report.verdict, "change": report.change, "tiers": tiers, "flags": report.flags })
}
