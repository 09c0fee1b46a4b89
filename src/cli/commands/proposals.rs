use serde_json::json;

use crate::base::error::{Error, Result};
use crate::base::text::{count, one_line};
use crate::cli::ui::{ACCENT, Ui, styled};
use crate::cli::{Context, Exit, patch};
use crate::ops::proposals::{self, Waiting};
use crate::state::installation::Installation;

/// Review the changes to skills that agents have proposed
///
/// Shows each with its diff, and on a terminal asks what to do with it.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry proposals\n  skillfoundry proposals accept 3f9a0c"
)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Apply proposals; `undo` reverts one
    #[command(after_help = "Example:\n  skillfoundry proposals accept 3f9a0c")]
    Accept {
        /// A proposal's id, or its first characters
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Drop proposals
    #[command(
        after_help = "Example:\n  skillfoundry proposals reject 3f9a0c --reason \"Too specific\""
    )]
    Reject {
        /// A proposal's id, or its first characters
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// The reason, which the agent can read
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        reason: Option<String>,
    },
}

enum Decision {
    Accept,
    Reject(String),
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let all =
        proposals::waiting(&context.env, &Installation::in_reach(&context.env, context.global)?)?;
    let (ids, decision) = match args.command {
        None => return review(context, &all),
        Some(Command::Accept { ids }) => (ids, Decision::Accept),
        Some(Command::Reject { ids, reason }) => {
            (ids, Decision::Reject(reason.unwrap_or_default()))
        }
    };
    let chosen = ids.iter().map(|id| find(&all, id)).collect::<Result<Vec<_>>>()?;
    let results: Vec<_> =
        chosen.into_iter().map(|waiting| decide(context, waiting, &decision)).collect();
    if context.ui.json {
        context.ui.print_json(&json!({ "proposals": results }));
    }
    Ok(Exit::findings_if(results.iter().any(|result| result["status"] == "held")))
}

fn find<'a>(all: &'a [Waiting], id: &str) -> Result<&'a Waiting> {
    match all.iter().filter(|it| it.id.starts_with(id) && id.len() >= 4).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => Err(Error::new(format!("no proposal `{id}` is waiting"))
            .hint("`skillfoundry proposals` shows their ids")),
        _ => Err(Error::new(format!("several ids start with `{id}`")).hint("give more of it")),
    }
}

fn decide(context: &Context, waiting: &Waiting, decision: &Decision) -> serde_json::Value {
    let env = &context.env;
    let ui = context.ui;
    let id = &waiting.id;
    let done = match decision {
        Decision::Accept => waiting.accept(env).map(|history| ("accepted", history)),
        Decision::Reject(reason) => waiting.reject(env, reason).map(|()| ("rejected", None)),
    };
    match done {
        Ok((status, history)) => {
            let global = if waiting.installation.scope.is_global() { " --global" } else { "" };
            let undo =
                history.map(|entry| format!("; `skillfoundry undo{global} {entry}` takes it back"));
            ui.status(format!("{}: {status}{}", heading(waiting), undo.unwrap_or_default()));
            json!({ "id": id, "status": status, "history": history })
        }
        Err(error) => {
            ui.error(&error.clone().context(id));
            json!({ "id": id, "status": "held", "error": error })
        }
    }
}

fn heading(waiting: &Waiting) -> String {
    let Waiting { id, proposal, installation, .. } = waiting;
    let whose = if installation.scope.is_global() { "global skill" } else { "skill" };
    format!("{id}  {} the {whose} `{}`", proposal.verb(), proposal.skill)
}

fn review(context: &Context, all: &[Waiting]) -> Result<Exit> {
    let ui = context.ui;
    if ui.json {
        let entry = |it: &Waiting| {
            let Waiting { id, installation, time, proposal } = it;
            json!({ "id": id, "skill": proposal.skill, "scope": installation.scope, "action": proposal.verb(), "reason": proposal.reason, "time": time, "patch": proposal.patch() })
        };
        ui.print_json(&json!({ "proposals": all.iter().map(entry).collect::<Vec<_>>() }));
        return Ok(Exit::Done);
    }
    let mut is_any_held = false;
    for waiting in all {
        let reason = Some(one_line(&waiting.proposal.reason)).filter(|reason| !reason.is_empty());
        ui.raw(&format!("{}\n", styled(ACCENT, heading(waiting))));
        if let Some(reason) = &reason {
            ui.out(format!("Reason: {reason}"));
        }
        ui.raw(&format!("{}\n", patch::coloured(&waiting.proposal.patch())));
        if let Some(decision) = ask(ui)? {
            is_any_held |= decide(context, waiting, &decision)["status"] == "held";
        }
    }
    if all.is_empty() {
        ui.status("No proposal is waiting");
    } else if !ui.can_prompt() {
        let waiting = count(all.len(), "proposal");
        ui.hint(format!("{waiting}: decide with `skillfoundry proposals accept ID` or `skillfoundry proposals reject ID`"));
    }
    Ok(Exit::findings_if(is_any_held))
}

fn ask(ui: Ui) -> Result<Option<Decision>> {
    let choices = ["Decide later", "Accept", "Reject"].map(String::from);
    Ok(match ui.can_prompt().then(|| ui.select("This proposal", &choices)).transpose()? {
        Some(1) => Some(Decision::Accept),
        Some(2) => Some(Decision::Reject(String::new())),
        _ => None,
    })
}
