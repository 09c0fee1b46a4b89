//! `skillfoundry map`.

use std::fmt::Write as _;

use crate::base::error::Result;
use crate::base::text::{count, one_line, printable};
use crate::cli::gate_report::{self, show};
use crate::cli::ui::Ui;
use crate::cli::{Context, Exit};
use crate::workflow::change::Scope;
use crate::workflow::map::{self, Answer, CodeMap, Impact, Unread};

/// How many files of one list are printed without `--verbose`.
const MAX_LISTED: usize = 40;

/// Show the code's folders, public symbols and imports, the most used first
///
/// It reads Python, JavaScript, TypeScript, Rust, Go and Java, and names the files that it could
/// not read.
#[derive(Debug, clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Example:
  skillfoundry map --tokens 1000
  skillfoundry map query parse_config
  skillfoundry map impact"
)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// The most tokens to print, estimated at four bytes each
    #[arg(long, value_name = "N", default_value_t = map::DEFAULT_TOKENS,
        value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(50..=1_000_000))]
    tokens: usize,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Show where a symbol or a file is defined, and what uses it; with no match, exit 1
    #[command(
        after_help = "Example:\n  skillfoundry map query Config.load\n  skillfoundry map query src/config.py"
    )]
    Query {
        /// A symbol, TYPE.METHOD, or a file's path
        name: String,
    },
    /// List what imports the current change, and the tests that reach it
    #[command(after_help = "Example:\n  skillfoundry map impact --since main")]
    Impact {
        /// Everything since this branch parted from REF [default: since the last commit]
        #[arg(long, value_name = "REF")]
        since: Option<String>,
    },
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let project = gate_report::project(context)?;
    let ui = context.ui;
    match args.command {
        None => {
            let overview = CodeMap::read(&project)?.overview(args.tokens, &[]);
            show(ui, &overview, "", || printable(&overview.to_string()).into_owned());
        }
        Some(Command::Query { name }) => {
            let answer = CodeMap::read(&project)?.query(&name);
            let hint = match &answer.suggestion {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => String::new(),
            };
            show(ui, &answer, &hint, || printable(&answer_text(&name, &answer, ui)).into_owned());
            warn_of_unread(&answer.unread, ui);
            return Ok(Exit::findings_if(answer.is_empty()));
        }
        Some(Command::Impact { since }) => {
            let impact = map::impact(&project, &since.map_or(Scope::Uncommitted, Scope::Since))?;
            show(ui, &impact, "", || printable(&impact_text(&impact, ui)).into_owned());
            warn_of_unread(&impact.unread, ui);
        }
    }
    Ok(Exit::Done)
}

fn answer_text(name: &str, answer: &Answer, ui: Ui) -> String {
    if answer.is_empty() {
        return format!("No symbol or file on the map is named `{name}`\n");
    }
    let mut out = String::new();
    for found in &answer.symbols {
        let _ = writeln!(
            out,
            "{}:{}: {}",
            one_line(&found.path),
            found.symbol.line,
            found.symbol.signature
        );
        let users = found.users.iter().map(|user| {
            let lines: Vec<String> = user.lines.iter().map(usize::to_string).collect();
            format!("{}:{}", user.path, lines.join(",")).trim_end_matches(':').to_owned()
        });
        out += &list("Used in", &users.collect::<Vec<_>>(), ui);
    }
    for file in &answer.files {
        let _ = writeln!(out, "{}", one_line(&file.path));
        let symbols =
            file.symbols.iter().map(|symbol| format!("{}: {}", symbol.line, symbol.signature));
        out += &list("Defines", &symbols.collect::<Vec<_>>(), ui);
        out += &list("Imports", &file.imports, ui);
        out += &list("Used by", &file.users, ui);
    }
    if answer.omitted > 0 {
        let _ = writeln!(
            out,
            "… and {} more: add a type, a module or a folder to the name",
            answer.omitted
        );
    }
    out
}

fn impact_text(impact: &Impact, ui: Ui) -> String {
    if impact.changed.is_empty() && impact.unmapped.is_empty() {
        return "No file has changed\n".to_owned();
    }
    let mut out = list("Changed", &impact.changed, ui)
        + &list("Imported by", &impact.importers, ui)
        + &list("Reached through those", &impact.indirect, ui)
        + &list("Tests that reach it", &impact.tests, ui);
    if !impact.unmapped.is_empty() {
        out += &list("Changed, but not on the map", &impact.unmapped, ui);
    }
    out
}

fn list(title: &str, items: &[String], ui: Ui) -> String {
    if items.is_empty() {
        return format!("{title}: none\n");
    }
    let shown = if ui.verbose { items.len() } else { items.len().min(MAX_LISTED) };
    let mut out = format!("{title}:\n");
    for item in &items[..shown] {
        let _ = writeln!(out, "  {}", one_line(item));
    }
    if shown < items.len() {
        let _ = writeln!(out, "  … and {} more, which `--verbose` lists", items.len() - shown);
    }
    out
}

fn warn_of_unread(unread: &[Unread], ui: Ui) {
    if let Some(first) = unread.first()
        && !ui.json
    {
        let files = count(unread.len(), "source file");
        ui.warn(format!(
            "{files} could not be read in full, such as `{}` ({}); `--json` lists them",
            first.path, first.reason
        ));
    }
}
