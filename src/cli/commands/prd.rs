//! `skillfoundry prd`.

use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::base::text::{count, printable};
use crate::cli::gate_report::{self, show_with_next};
use crate::cli::next_step;
use crate::cli::{Context, Exit, diagnostics, ui};
use crate::sys::files;
use crate::workflow::coverage::{self, Summary};
use crate::workflow::prd::{self, NewPrd};
use crate::workflow::project::Project;

/// Write, check and list requirement documents
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  skillfoundry prd new \"Word count\"\n  skillfoundry prd lint")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Write a PRD in genesis/, with a placeholder for whatever is not given
    #[command(after_help = "Example:
  skillfoundry prd new \"Word count\"
  skillfoundry prd new \"Word count\" --from draft.md
  skillfoundry prd new \"Word count\" --problem \"Editors count by hand\" --requirement \"Count words\" --criterion \"FR-1: an empty text gives 0\" --out-of-scope \"PDF input\"")]
    New(New),
    /// Check PRDs and their stories; an error exits 1
    #[command(after_help = "Example:\n  skillfoundry prd lint\n  skillfoundry prd lint word-count")]
    Lint {
        /// Ids or paths [default: all]
        #[arg(value_name = "PRD")]
        prds: Vec<String>,
    },
    /// List the PRDs with their approval and progress
    #[command(after_help = "Example:\n  skillfoundry prd list")]
    List,
}

#[derive(Debug, clap::Args)]
struct New {
    /// The title, which also gives the id
    title: String,
    /// Who has the problem, and what it costs them
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    problem: Option<String>,
    /// A requirement; they are numbered from FR-1 (repeatable)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    requirement: Vec<String>,
    /// An acceptance criterion, as "FR-1: what is observed" (repeatable)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    criterion: Vec<String>,
    /// Something that the work leaves out (repeatable)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    out_of_scope: Vec<String>,
    /// A PRD whose stories come first (repeatable)
    #[arg(long, value_name = "PRD", value_delimiter = ',')]
    depends_on: Vec<String>,
    /// Take the whole text from a file, or from stdin with `-`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["problem", "requirement", "criterion", "out_of_scope", "depends_on"])]
    from: Option<PathBuf>,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let project = gate_report::project(context)?;
    match args.command {
        Command::New(new) => create(new, &project, context),
        Command::Lint { prds } => lint(&prds, &project, context),
        Command::List => {
            let survey = coverage::survey(&project, &[])?;
            show_with_next(context.ui, &survey, &next_step::hint(&survey.next), || {
                ui::table(&survey.prds.iter().map(row).collect::<Vec<_>>())
            });
            Ok(Exit::Done)
        }
    }
}

fn create(new: New, project: &Project, context: &Context) -> Result<Exit> {
    let read = |path: &Path| match path.to_str() {
        Some("-") => gate_report::read_stdin("the PRD"),
        _ => files::read_text(&context.env.cwd.join(path))?
            .ok_or_else(|| Error::new(format!("there is no file `{}`", path.display()))),
    };
    let new = NewPrd {
        markdown: new.from.as_deref().map(read).transpose()?,
        title: new.title,
        problem: new.problem,
        requirements: new.requirement,
        criteria: new.criterion,
        out_of_scope: new.out_of_scope,
        depends_on: new.depends_on,
        must_be_valid: false,
    };
    let created = prd::create(project, &new)?;
    let next = if created.valid {
        prd::add_story_hint(&created.id)
    } else {
        format!("fill in `{}`, then run `skillfoundry prd lint {}`", created.path, created.id)
    };
    show_with_next(context.ui, &created, &next, || format!("{}\n", printable(&created.path)));
    Ok(Exit::Done)
}

fn lint(names: &[String], project: &Project, context: &Context) -> Result<Exit> {
    let survey = coverage::survey(project, names)?;
    if survey.prds.is_empty() && survey.diagnostics.is_empty() {
        return Err(
            Error::new("there is no PRD in `genesis/`").hint("run `skillfoundry prd new TITLE`")
        );
    }
    show_with_next(context.ui, &survey, &next_step::hint(&survey.next), || {
        let mut out = String::new();
        for same_file in survey.diagnostics.chunk_by(|a, b| a.path == b.path) {
            let path = files::resolve_inside(&project.root, &project.root.join(&same_file[0].path));
            let source = path.and_then(|path| files::read_text(&path)).ok().flatten();
            out.extend(same_file.iter().map(|it| diagnostics::render(it, source.as_deref())));
        }
        let prds = count(survey.prds.len(), "PRD");
        let problems = count(survey.diagnostics.len(), "problem");
        format!("{out}Checked {prds}: {problems}\n")
    });
    Ok(Exit::findings_if(survey.has_errors()))
}

fn row(prd: &Summary) -> Vec<String> {
    let state = match (prd.valid, prd.stories, prd.uncovered.len()) {
        (false, ..) => "draft".to_owned(),
        (_, 0, _) => "no stories".to_owned(),
        (_, stories, 0) => format!("{} of {stories} done", prd.done),
        (_, stories, gaps) => format!("{} of {stories} done, {gaps} uncovered", prd.done),
    };
    let approval = match &prd.approved {
        Some(when) if when.starts_with(|c: char| c.is_ascii_digit()) => format!("approved {when}"),
        Some(_) => "approved".to_owned(),
        None => "not approved".to_owned(),
    };
    vec![
        prd.id.clone(),
        approval,
        count(prd.requirements, "requirement"),
        state,
        format!("{} of {} criteria delivered", prd.delivered, prd.criteria),
        prd.path.clone(),
    ]
}
