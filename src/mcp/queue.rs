//! The task queue and memory. A plan is a PRD, and a task is a story.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::next_step::{with_tool_hint, words};
use super::tool::{Call, Effect, Refusal, Reply, Tool, reply};
use crate::base::error::Error;
use crate::workflow::coverage;
use crate::workflow::memory::{self, Bank, NewMemory, Query};
use crate::workflow::prd::{self, NewPrd};
use crate::workflow::project::Project;
use crate::workflow::story::{self, ClaimOptions, NewStory, Proof, Update};

pub(crate) fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "submit_plan",
            Effect::Adds,
            "Write a plan (a PRD). It comes before its tasks.",
            submit_plan,
        ),
        Tool::new(
            "add_tasks_and_start",
            Effect::Adds,
            "Add tasks (stories) to a plan, and queue them.",
            add_tasks,
        ),
        Tool::new(
            "claim_next_task",
            Effect::Adds,
            "Take the next ready task, with its brief and a lease token.",
            claim,
        ),
        Tool::new("heartbeat_lease", Effect::Adds, "Renew a task's lease.", heartbeat),
        Tool::new("fail_task", Effect::Adds, "Give up a claimed task.", fail),
        Tool::new(
            "retry_task",
            Effect::Adds,
            "Put a failed or blocked task back in the queue.",
            retry,
        ),
        Tool::new("status", Effect::Reads, "Show the plans and the state of each task.", status),
        Tool::new("memory_recall", Effect::Reads, "Find what the project has learned.", recall),
        Tool::new("memory_add", Effect::Adds, "Remember one lesson for the project.", remember),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Plan {
    title: String,
    problem: String,
    /// Numbered FR-1 onwards
    requirements: Vec<String>,
    /// Each as "FR-1: an input and its observable result"
    criteria: Vec<String>,
    out_of_scope: Vec<String>,
    /// Ids of plans
    #[serde(default)]
    depends_on: Vec<String>,
}

fn submit_plan(call: &Call, plan: Plan) -> Reply {
    let Plan { title, problem, requirements, criteria, out_of_scope, depends_on } = plan;
    let problem = Some(problem);
    let new = NewPrd {
        title,
        problem,
        requirements,
        criteria,
        out_of_scope,
        depends_on,
        markdown: None,
        must_be_valid: true,
    };
    let created = prd::create(&Project::find(call.env), &new)?;
    if !created.written {
        let error = "the plan was not written: fix each error, and submit it again";
        return Err(Refusal(json!({ "error": error, "diagnostics": created.diagnostics })));
    }
    reply(json!({
        "plan": created.id,
        "path": created.path,
        "requirements": created.requirements,
        "diagnostics": created.diagnostics,
        "next": "call add_tasks_and_start",
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Tasks {
    plan: String,
    tasks: Vec<Task>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Task {
    title: String,
    description: Option<String>,
    /// Requirement ids
    #[serde(default)]
    covers: Vec<String>,
    /// Ids of plan criteria, such as AC-1
    #[serde(default)]
    ac: Vec<String>,
    /// More criteria. A passing test must name each
    #[serde(default)]
    criteria: Vec<String>,
    /// Shell commands that fail until it is built
    verify: Vec<String>,
    /// commands: verify alone proves the criteria
    #[serde(default)]
    proof: Proof,
    /// Its tests may pass without its code
    #[serde(default)]
    keeps_behaviour: bool,
    /// Existing tests whose behaviour it changes
    #[serde(default)]
    changes_tests: Vec<String>,
    /// Paths that it may change
    #[serde(default)]
    files: Vec<String>,
    /// Ids or titles of earlier tasks
    #[serde(default)]
    depends_on: Vec<String>,
}

fn add_tasks(call: &Call, args: Tasks) -> Reply {
    if args.tasks.is_empty() {
        return Err(Error::new("`tasks` is empty").into());
    }
    let story = |task: Task| NewStory {
        title: task.title,
        description: task.description,
        prd_criteria: task.ac,
        criteria: task.criteria,
        covers: task.covers,
        files: task.files,
        depends_on: task.depends_on,
        verify: task.verify,
        proof: task.proof,
        keeps_behaviour: task.keeps_behaviour,
        changes_tests: task.changes_tests,
        complexity: None,
    };
    let stories: Vec<NewStory> = args.tasks.into_iter().map(story).collect();
    let added = story::add(&Project::find(call.env), &args.plan, &stories)?;
    let next = words(&added.next);
    reply(json!({ "tasks": added.stories, "uncovered": added.uncovered, "next": next }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Claim {
    plan: Option<String>,
    /// This one, not the next
    task: Option<String>,
    lease_seconds: Option<u32>,
    /// End the lease on `task`, whose holder is gone
    #[serde(default)]
    take_over: bool,
}

fn claim(call: &Call, args: Claim) -> Reply {
    let options = ClaimOptions {
        story: args.task,
        prd: args.plan,
        lease_seconds: args.lease_seconds.unwrap_or(story::LEASE_SECONDS),
        holder: None,
        take_over: args.take_over,
    };
    let claim = story::claim(&Project::find(call.env), &options)?;
    reply(json!({
        "task": claim.story,
        "token": claim.token,
        "expires": claim.expires,
        "warnings": claim.warnings,
        "next": words(&claim.next),
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Lease {
    pub task: String,
    pub token: String,
}

fn heartbeat(call: &Call, args: Lease) -> Reply {
    reply(state(
        &story::heartbeat(&Project::find(call.env), &args.task, &args.token)
            .map_err(with_tool_hint)?,
    ))
}

/// A task's state, with the next step in the terms of these tools.
pub(crate) fn state(update: &Update) -> serde_json::Value {
    let next = words(&update.next);
    json!({ "task": update.id, "status": update.status, "expires": update.expires, "repeats": update.repeats, "next": next })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Fail {
    task: String,
    token: String,
    reason: String,
}

fn fail(call: &Call, args: Fail) -> Reply {
    reply(state(
        &story::fail(&Project::find(call.env), &args.task, &args.token, &args.reason)
            .map_err(with_tool_hint)?,
    ))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Retry {
    task: String,
    /// What has changed
    reason: Option<String>,
}

fn retry(call: &Call, args: Retry) -> Reply {
    reply(state(
        &story::retry(&Project::find(call.env), &args.task, args.reason.as_deref())
            .map_err(with_tool_hint)?,
    ))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Progress {
    plan: Option<String>,
}

fn status(call: &Call, args: Progress) -> Reply {
    let project = Project::find(call.env);
    let plans = coverage::survey(&project, args.plan.as_slice())?;
    let tasks = story::list(&project, args.plan.as_deref())?;
    reply(
        json!({ "plans": plans.prds, "tasks": tasks.stories, "finished": tasks.finished, "diagnostics": plans.diagnostics }),
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Recall {
    query: String,
    #[serde(rename = "type")]
    kind: Option<memory::Kind>,
    limit: Option<usize>,
}

fn recall(call: &Call, args: Recall) -> Reply {
    let query = Query { words: args.query, kind: args.kind, limit: args.limit.unwrap_or(10) };
    reply(memory::recall(&Bank::in_reach(&Project::find(call.env))?, &query)?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Remember {
    content: String,
    #[serde(default, rename = "type")]
    kind: memory::Kind,
    #[serde(default)]
    tags: Vec<String>,
}

fn remember(call: &Call, Remember { content, kind, tags }: Remember) -> Reply {
    reply(memory::add(
        &Bank::for_project(&Project::find(call.env))?,
        &NewMemory { kind, content, tags },
    )?)
}
