//! `skillfoundry story`.

mod board;

use crate::base::error::Result;
use crate::base::text::printable;
use crate::cli::gate_report::{self, show_with_next};
use crate::cli::next_step;
use crate::cli::ui::{self, Ui};
use crate::cli::{Context, Exit};
use crate::workflow::finish;
use crate::workflow::project::Project;
use crate::workflow::story::{
    self, AddedStory, Claim, ClaimOptions, Complexity, NewStory, Proof, Update,
};

/// Split a PRD into stories, claim them, and finish them through the gate
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  skillfoundry story list
  skillfoundry story claim
  skillfoundry story done STORY-001 --token TOKEN")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Add a story to a valid PRD
    #[command(after_help = "Example:
  skillfoundry story new word-count \"Count words\" --covers FR-1 --criterion \"an empty text gives 0\" --file src/lib.rs --verify \"cargo test count\"
  skillfoundry story new word-count \"Count lines\" --ac AC-2,AC-3 --file src/ --verify \"cargo test lines\"")]
    New(Box<New>),
    /// Show each story's state, and the progress
    #[command(after_help = "Example:\n  skillfoundry story list --watch")]
    List {
        /// Only the stories of this PRD
        #[arg(long)]
        prd: Option<String>,
        /// Redraw as stories change, until all are finished
        #[arg(long, conflicts_with = "json")]
        watch: bool,
    },
    /// Show the next ready story without claiming it; with none, exit 1
    #[command(after_help = "Example:\n  skillfoundry story next")]
    Next {
        /// Only from this PRD
        #[arg(long)]
        prd: Option<String>,
    },
    /// Take the next ready story, with its brief and a lease token; with none, exit 1
    #[command(
        after_help = "Example:\n  skillfoundry story claim\n  skillfoundry story claim STORY-002 --lease 7200"
    )]
    Claim {
        /// This story, and not the next
        id: Option<String>,
        /// Only from this PRD
        #[arg(long, conflicts_with = "id")]
        prd: Option<String>,
        /// How long the lease lasts without a heartbeat
        #[arg(long, value_name = "SECONDS", default_value_t = story::LEASE_SECONDS)]
        lease: u32,
        /// A name to show as the holder
        #[arg(long, value_name = "NAME")]
        by: Option<String>,
        /// End the present lease, whose holder is gone
        #[arg(long, requires = "id")]
        take_over: bool,
    },
    /// Renew a lease
    #[command(after_help = "Example:\n  skillfoundry story heartbeat STORY-001 --token TOKEN")]
    Heartbeat(Held),
    /// Run a story's verification and the gate, and finish it if both pass; otherwise exit 1
    #[command(
        after_help = "Example:\n  skillfoundry story done STORY-001 --token TOKEN\n  skillfoundry story done STORY-001 --dry-run"
    )]
    Done {
        /// The story
        id: String,
        /// The lease token that `story claim` gave
        #[arg(long, required_unless_present = "dry_run")]
        token: Option<String>,
        /// List the commands, and run none
        #[arg(long)]
        dry_run: bool,
    },
    /// Give a claimed story up
    #[command(
        after_help = "Example:\n  skillfoundry story fail STORY-001 --token TOKEN --reason \"The API has no such field\""
    )]
    Fail {
        #[command(flatten)]
        held: Held,
        /// Why, for whoever takes it up
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        reason: String,
    },
    /// Put a failed, blocked, dropped or done story back in the queue
    #[command(
        after_help = "Example:\n  skillfoundry story retry STORY-001 --reason \"The field was added\""
    )]
    Retry {
        /// The story
        id: String,
        /// What has changed; only a failed story can do without
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        reason: Option<String>,
    },
    /// Take a story out of the plan, keeping its file
    #[command(
        after_help = "Example:\n  skillfoundry story drop STORY-003 --reason \"Merged into STORY-002\""
    )]
    Drop {
        /// The story
        id: String,
        /// Why it is no longer wanted
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        reason: String,
        /// The lease token, if it is claimed
        #[arg(long)]
        token: Option<String>,
    },
}

#[derive(Debug, clap::Args)]
struct Held {
    /// The story
    id: String,
    /// The lease token that `story claim` gave
    #[arg(long)]
    token: String,
}

#[derive(Debug, clap::Args)]
struct New {
    /// The PRD's id or path
    prd: String,
    /// What the story delivers
    title: String,
    /// A criterion of the PRD to take over, such as AC-6, with its requirements (repeatable)
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    ac: Vec<String>,
    /// An acceptance criterion, which a passing test must name, unless it ends in "(checked by a person)" or "(checked by `COMMAND`)" (repeatable)
    #[arg(long, value_name = "TEXT", required_unless_present = "ac", allow_hyphen_values = true)]
    criterion: Vec<String>,
    /// A command that fails until the story is built (repeatable)
    #[arg(long, value_name = "COMMAND")]
    verify: Vec<String>,
    /// Whether tests prove the criteria, or the verification commands alone
    #[arg(long, value_name = "tests|commands", default_value_t)]
    proof: Proof,
    /// It only pins down or restructures existing behaviour, so its tests may pass without its code
    #[arg(long)]
    keeps_behaviour: bool,
    /// An existing test, or a file of tests, whose expected behaviour it changes (repeatable)
    #[arg(long, value_name = "TEST")]
    changes_test: Vec<String>,
    /// bug, low, medium or complex, which sets the model and the reviews in `forge`
    #[arg(long, value_name = "LEVEL", value_parser = parse_complexity)]
    complexity: Option<Complexity>,
    /// A requirement that it covers, such as FR-1 (repeatable)
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    covers: Vec<String>,
    /// A file, folder or pattern that it may change (repeatable)
    #[arg(long, value_name = "PATH")]
    file: Vec<String>,
    /// A story that must be done first (repeatable)
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    depends_on: Vec<String>,
    /// What else the builder should know, in Markdown
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let project = &gate_report::project(context)?;
    let ui = context.ui;
    let update = match args.command {
        Command::New(new) => return create(*new, project, ui),
        Command::List { prd, watch: true } => return board::watch(project, prd.as_deref(), ui),
        Command::List { prd, watch: false } => return board::list(project, prd.as_deref(), ui),
        Command::Next { prd } => return Ok(show_claim(&story::next(project, prd.as_deref())?, ui)),
        Command::Claim { id, prd, lease, by, take_over } => {
            let options =
                ClaimOptions { story: id, prd, lease_seconds: lease, holder: by, take_over };
            return Ok(show_claim(&story::claim(project, &options)?, ui));
        }
        Command::Done { id, token: Some(token), dry_run: false } => {
            return done(&id, &token, project, ui);
        }
        Command::Done { id, .. } => {
            return Ok(gate_report::print_planned(ui, &finish::commands(project, &id)?));
        }
        Command::Heartbeat(held) => story::heartbeat(project, &held.id, &held.token)?,
        Command::Fail { held, reason } => story::fail(project, &held.id, &held.token, &reason)?,
        Command::Retry { id, reason } => story::retry(project, &id, reason.as_deref())?,
        Command::Drop { id, reason, token } => {
            story::drop_story(project, &id, token.as_deref(), &reason)?
        }
    };
    show_with_next(ui, &update, &next_step::hint(&update.next), || state(&update));
    Ok(Exit::Done)
}

fn state(update: &Update) -> String {
    let until = update.expires.as_ref().map(|time| format!(" until {time}")).unwrap_or_default();
    format!("{} is {}{until}\n", update.id, update.status)
}

fn parse_complexity(typed: &str) -> Result<Complexity, &'static str> {
    typed.parse().map_err(|_| "choose from bug, low, medium and complex")
}

fn create(new: New, project: &Project, ui: Ui) -> Result<Exit> {
    let story = NewStory {
        title: new.title,
        description: new.description,
        prd_criteria: new.ac,
        criteria: new.criterion,
        covers: new.covers,
        files: new.file,
        depends_on: new.depends_on,
        verify: new.verify,
        proof: new.proof,
        keeps_behaviour: new.keeps_behaviour,
        changes_tests: new.changes_test,
        complexity: new.complexity,
    };
    let added = story::add(project, &new.prd, &[story])?;
    show_with_next(ui, &added, &next_step::hint(&added.next), || {
        let row = |story: &AddedStory| vec![story.id.clone(), story.path.clone()];
        ui::table(&added.stories.iter().map(row).collect::<Vec<_>>())
    });
    Ok(Exit::Done)
}

fn show_claim(claim: &Claim, ui: Ui) -> Exit {
    if !ui.json {
        ui.raw_status(&gate_report::findings(&claim.warnings));
    }
    show_with_next(ui, claim, &next_step::hint(&claim.next), || match &claim.story {
        None => "No story is ready\n".to_owned(),
        Some(brief) => {
            let mut text = board::brief(brief);
            if let (Some(token), Some(end)) = (&claim.token, &claim.expires) {
                text = format!("{text}\nToken: {token}\nExpires: {end}\n");
            }
            text
        }
    });
    Exit::findings_if(claim.story.is_none())
}

fn done(id: &str, token: &str, project: &Project, ui: Ui) -> Result<Exit> {
    let finish =
        gate_report::with_progress(ui, |control| finish::done(project, id, token, control))?;
    show_with_next(ui, &finish, &next_step::hint(&finish.story.next), || {
        let verification = finish.verification.iter().map(|ran| {
            if ran.passed() {
                format!("Verified: `{}` {}\n", printable(&ran.command), ran.message)
            } else {
                gate_report::failure(ran)
            }
        });
        let outcome = match finish.story.expires {
            Some(_) => format!("{} is not done\n", finish.story.id),
            None => state(&finish.story),
        };
        verification.chain(finish.gate.iter().map(gate_report::gate)).chain([outcome]).collect()
    });
    Ok(Exit::findings_if(!finish.done))
}
