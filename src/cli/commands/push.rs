use serde_json::json;

use crate::base::error::{Error, Result};
use crate::cli::paths::short_commit;
use crate::cli::{Context, Exit, patch};
use crate::engine::Mode;
use crate::ops::personal;
use crate::ops::push::{Push, PushOptions};

/// Send your edit of an item upstream, as a commit on a new branch of its source
///
/// Shows the patch and asks first. Off a terminal, `--yes` is the answer.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry push pdf\n  skillfoundry push pdf --branch fix-margins -m \"Fix the margins\" --yes"
)]
pub(crate) struct Args {
    /// The edited item
    #[arg(value_name = "ITEM")]
    name: String,
    /// The new branch [default: `skillfoundry/ITEM-DIGEST`]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// The commit's message
    #[arg(short, long, value_name = "TEXT")]
    message: Option<String>,
    /// Where copies disagree, send this host's
    #[arg(long, value_name = "PLATFORM")]
    from: Option<String>,
    /// Show the patch, and push nothing
    #[arg(long)]
    dry_run: bool,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let installation = personal::layer_with(
        &context.env,
        context.installation()?,
        std::slice::from_ref(&args.name),
    )?;
    let ui = context.ui;
    let options = PushOptions { branch: args.branch, message: args.message, from: args.from };
    let session = context.session(&installation, Mode::Read)?;
    let push = Push::prepare(&session, &context.sources(), &args.name, options)?;
    drop(session);
    let Push { id, url, branch, .. } = &push;
    if !ui.json {
        ui.raw(&patch::coloured(&push.patch));
        for path in &push.binaries {
            ui.out(format!("Binary file `{path}` changes too"));
        }
        for what in &push.left_out {
            ui.warn(format!("{id}: not sent: {what}"));
        }
    }
    let target = format!("the new branch `{branch}` of `{url}`");
    let mut commit = None;
    if args.dry_run {
        ui.status(format!("Would push to {target}"));
    } else if ui.yes || ui.confirm(&format!("Push this to {target}?"), false)? {
        let (sent, said) = push.send()?;
        ui.status(format!("Pushed {} to {target}", short_commit(&sent)));
        for line in said {
            ui.status(line);
        }
        commit = Some(sent);
    } else if ui.can_prompt() {
        ui.status("Nothing was pushed");
        return Ok(Exit::Findings);
    } else {
        return Err(Error::new("nobody is here to agree, so nothing was pushed")
            .hint(format!("pass `--yes` to push this to {target}")));
    }
    if ui.json {
        ui.print_json(&json!({
            "kind": id.kind, "name": id.name, "url": url, "branch": branch, "commit": commit,
            "parent": push.commit.parent, "patch": push.patch, "left_out": push.left_out,
        }));
    }
    Ok(Exit::Done)
}
