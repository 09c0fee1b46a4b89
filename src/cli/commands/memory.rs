//! `skillfoundry memory`.

use crate::base::error::{Error, Result};
use crate::base::text::{self, count, printable};
use crate::cli::gate_report::show;
use crate::cli::ui::{self, ACCENT, FAINT, Ui, styled};
use crate::cli::{Context, Exit};
use crate::workflow::memory::{self, Bank, Kind, Memory, NewMemory, Owner, PromoteOptions, Query};
use crate::workflow::project::Project;

/// Keep and recall what the project has learned; with --global, your own memory
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  skillfoundry memory add \"Migrations run with just migrate\"
  skillfoundry memory recall database migration")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Remember one fact, decision, error or preference
    #[command(
        after_help = "Example:\n  skillfoundry memory add \"Money is stored in cents\" --type decision --tag billing"
    )]
    Add {
        /// The lesson, in a sentence or two
        text: String,
        /// fact, decision, error or preference
        #[arg(long = "type", value_name = "TYPE", default_value = "fact")]
        kind: Kind,
        /// A further word to find it by (repeatable)
        #[arg(long, value_delimiter = ',')]
        tag: Vec<String>,
    },
    /// Show what is remembered about some words, best first
    #[command(after_help = "Example:\n  skillfoundry memory recall flaky test --type error")]
    Recall {
        /// What to look for
        #[arg(required = true)]
        words: Vec<String>,
        /// Only facts, decisions, errors or preferences
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<Kind>,
        /// The most entries to show
        #[arg(long, value_name = "N", default_value_t = 10)]
        limit: usize,
    },
    /// Raise an entry's weight by 0.1 because it was of use, or by 0.2 because a test confirms it
    #[command(
        after_help = "Example:\n  skillfoundry memory confirm 3f9a0c --test rounds_half_cents"
    )]
    Confirm {
        /// The entry's id, or its start
        id: String,
        /// The test that confirms it
        #[arg(long, value_name = "NAME")]
        test: Option<String>,
    },
    /// Replace an entry that is wrong
    #[command(
        after_help = "Example:\n  skillfoundry memory correct 3f9a0c \"Money is stored in tenths of a cent\""
    )]
    Correct {
        /// The entry's id, or its start
        id: String,
        /// What is true
        text: String,
    },
    /// Stop recalling an entry, and those that it corrected
    #[command(after_help = "Example:\n  skillfoundry memory forget 3f9a0c")]
    Forget {
        /// The entry's id, or its start
        id: String,
    },
    /// Exchange your own memory with a git repository, so that all your machines have it
    ///
    /// Nothing of a project's memory is sent, and a secret is refused before the push.
    #[command(
        after_help = "Examples:\n  skillfoundry memory sync git@github.com:me/memory.git\n  skillfoundry memory sync"
    )]
    Sync {
        /// A private repository, empty at first [default: that of the last sync]
        url: Option<String>,
    },
    /// Count the entries
    #[command(after_help = "Example:\n  skillfoundry memory stats")]
    Stats,
    /// List the lessons that three registered projects share
    #[command(
        after_help = "Example:\n  skillfoundry memory promote\n  skillfoundry memory promote --copy"
    )]
    Promote {
        /// Only these lessons
        #[arg(value_name = "ID")]
        only: Vec<String>,
        /// Copy them to your own memory, which every project recalls
        #[arg(long)]
        copy: bool,
    },
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let env = &context.env;
    let ui = context.ui;
    let banks: Vec<Bank> = if context.global {
        vec![Bank::for_user(env)?]
    } else {
        Bank::in_reach(&Project::find(env))?
    };
    let saved = match args.command {
        Command::Add { text, kind, tag } => {
            memory::add(&banks[0], &NewMemory { kind, content: text, tags: tag })?
        }
        Command::Confirm { id, test } => memory::confirm(&banks, &id, test.as_deref())?,
        Command::Correct { id, text } => memory::correct(&banks, &id, &text)?,
        Command::Recall { words, kind, limit } => {
            return recall(&banks, &Query { words: words.join(" "), kind, limit }, ui);
        }
        Command::Forget { id } => return forget(&banks, &id, ui),
        Command::Sync { url } => return sync(url.as_deref(), context),
        Command::Stats => return stats(&banks[0], ui),
        Command::Promote { only, copy } => return promote(&PromoteOptions { copy, only }, context),
    };
    let known = format!(
        "that was known already; if it helped, run `skillfoundry memory confirm {}`",
        saved.memory.id
    );
    show(ui, &saved, if saved.changed { "" } else { &known }, || line(&saved.memory));
    Ok(Exit::Done)
}

fn line(memory: &Memory) -> String {
    let mut notes: Vec<String> = memory.tags.iter().map(|tag| format!("#{tag}")).collect();
    if memory.owner == Owner::User {
        notes.push("(yours)".to_owned());
    }
    notes.extend(memory.corrected_by.iter().map(|id| format!("(wrong: corrected by {id})")));
    let notes: String =
        notes.iter().map(|note| styled(FAINT, format!("  {}", text::one_line(note)))).collect();
    let (id, content) =
        (styled(ACCENT, text::one_line(&memory.id)), text::one_line(&memory.content));
    format!("{id}  {:.2}  {:10}  {}{notes}\n", memory.weight, memory.kind, printable(&content))
}

fn warn_of_damage(damaged: &[String], ui: Ui) {
    if !damaged.is_empty() {
        ui.warn(format!("skipped what is not a whole entry, at {}", text::short_list(damaged, 3)));
    }
}

fn recall(banks: &[Bank], query: &Query, ui: Ui) -> Result<Exit> {
    let found = memory::recall(banks, query)?;
    warn_of_damage(&found.damaged, ui);
    let next = match found.matches {
        0 => "nothing matches; keep what you learn with `skillfoundry memory add TEXT`",
        _ => {
            "if one helps, run `skillfoundry memory confirm ID`; if one is wrong, `skillfoundry memory correct ID TEXT`"
        }
    };
    show(ui, &found, next, || found.memories.iter().map(line).collect());
    Ok(Exit::Done)
}

fn forget(banks: &[Bank], id: &str, ui: Ui) -> Result<Exit> {
    let forgotten = memory::forget(banks, id)?;
    show(ui, &serde_json::json!({ "forgotten": forgotten }), "", || {
        forgotten.iter().map(|memory| "Forgot ".to_owned() + &line(memory)).collect()
    });
    Ok(Exit::Done)
}

fn sync(url: Option<&str>, context: &Context) -> Result<Exit> {
    let ui = context.ui;
    if context.offline {
        return Err(Error::new("a sync needs the network").hint("leave `--offline` out"));
    }
    let synced = memory::sync(&context.env, url, ui.can_prompt())?;
    warn_of_damage(&synced.damaged, ui);
    if ui.json {
        ui.print_json(&synced);
    } else {
        let received = count(synced.received, "change");
        ui.status(format!(
            "Synced with `{}`: received {received}, sent {}",
            synced.url, synced.sent
        ));
    }
    Ok(Exit::Done)
}

fn stats(bank: &Bank, ui: Ui) -> Result<Exit> {
    let stats = memory::stats(bank)?;
    warn_of_damage(&stats.damaged, ui);
    show(ui, &stats, "", || {
        let mut rows: Vec<_> =
            stats.types.iter().map(|(kind, n)| vec![format!("{kind}s"), n.to_string()]).collect();
        let totals = [
            ("total", stats.total),
            ("confirmed", stats.confirmed),
            ("corrected", stats.corrected),
        ];
        rows.extend(totals.map(|(name, number)| vec![name.to_owned(), number.to_string()]));
        rows.push(vec!["mean weight".to_owned(), format!("{:.2}", stats.mean_weight)]);
        ui::table(&rows)
    });
    Ok(Exit::Done)
}

fn promote(options: &PromoteOptions, context: &Context) -> Result<Exit> {
    let found = memory::promote(&context.env, options)?;
    found.skipped.iter().for_each(|why| context.ui.warn(format!("skipped {why}")));
    let next = match (found.lessons.len(), found.copied) {
        (0, _) => format!(
            "no new lesson recurs in three of {}",
            count(found.projects, "registered project")
        ),
        (_, false) => {
            "copy them to your own memory with `skillfoundry memory promote --copy`".to_owned()
        }
        (copied, true) => format!(
            "copied {}; `skillfoundry memory recall WORDS` finds them in any project",
            count(copied, "lesson")
        ),
    };
    show(context.ui, &found, &next, || {
        let row = |it: &memory::Lesson| {
            vec![it.id.clone(), count(it.projects.len(), "project"), text::one_line(&it.content)]
        };
        ui::table(&found.lessons.iter().map(row).collect::<Vec<_>>())
    });
    Ok(Exit::Done)
}
