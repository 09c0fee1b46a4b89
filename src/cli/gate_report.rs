//! How the workflow commands show their results.

use std::fmt::Write as _;
use std::io::{IsTerminal, Read};
use std::time::Duration;

use serde::Serialize;

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::text::{self, printable};
use crate::cli::ui::{self, ACCENT, BAD, FAINT, GOOD, NOTICE, Ui, styled};
use crate::cli::{Context, Exit};
use crate::manifest::gate::Tier;
use crate::workflow::command::{Control, Planned, Ran};
use crate::workflow::gate::{Report, TierStatus, Verdict};
use crate::workflow::project::Project;

pub(crate) fn project(context: &Context) -> Result<Project> {
    if context.global {
        return Err(Error::new("this command works on a project").hint("leave out `--global`"));
    }
    Ok(Project::find(&context.env))
}

/// Prints a result as JSON, or as `text`, which is printable, and the next step if there is one.
pub(crate) fn show(ui: Ui, result: &impl Serialize, next: &str, text: impl FnOnce() -> String) {
    if ui.json {
        return ui.print_json(result);
    }
    ui.raw(&text());
    if !next.is_empty() {
        ui.hint(next);
    }
}

/// Like [`show`], with the next step in the JSON too, as `next`.
pub(crate) fn show_with_next(
    ui: Ui,
    result: &impl Serialize,
    next: &str,
    text: impl FnOnce() -> String,
) {
    #[derive(Serialize)]
    struct WithNext<'a, T> {
        #[serde(flatten)]
        result: T,
        next: &'a str,
    }
    show(ui, &WithNext { result, next }, next, text);
}

pub(crate) fn read_stdin(what: &str) -> Result<String> {
    if std::io::stdin().is_terminal() {
        return Err(
            Error::new(format!("{what} is read from stdin")).hint("pipe it in, or use `< FILE`")
        );
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(limits::DOCUMENT_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limits::DOCUMENT_BYTES {
        return Err(Error::new(format!(
            "{what} is larger than {} MiB",
            limits::DOCUMENT_BYTES >> 20
        )));
    }
    Ok(text::decode(&bytes).map_err(|error| error.context("stdin"))?.to_owned())
}

/// Names the running command: in a spinner for a person, and in a line with `--verbose`.
pub(crate) fn with_progress<T>(ui: Ui, work: impl FnOnce(Control) -> T) -> T {
    let spinner = ui.is_watched().then(indicatif::ProgressBar::new_spinner);
    if let Some(spinner) = &spinner {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    let progress = |planned: &Planned, taken: Duration| {
        let line = format!("Running `{}`", text::one_line(&printable(&planned.command)));
        match &spinner {
            Some(spinner) => spinner.set_message(format!("{line} ({} s)", taken.as_secs())),
            None if ui.verbose && taken.as_secs() == 0 => ui.status(line),
            None => {}
        }
    };
    let result = work(Control { progress: &progress, ..Control::default() });
    spinner.iter().for_each(indicatif::ProgressBar::finish_and_clear);
    result
}

pub(crate) fn print_planned(ui: Ui, commands: &[Planned]) -> Exit {
    let next = if commands.is_empty() {
        "there is no command: run `skillfoundry gate --setup`"
    } else {
        ""
    };
    show(ui, &serde_json::json!({ "commands": commands }), next, || planned(commands));
    Exit::Done
}

pub(crate) fn planned(commands: &[Planned]) -> String {
    let row =
        |it: &Planned| vec![it.tier.map_or("verify", Tier::name).to_owned(), it.command.clone()];
    ui::table(&commands.iter().map(row).collect::<Vec<_>>())
}

pub(crate) fn verdict(verdict: Verdict) -> String {
    styled([GOOD, NOTICE, BAD][verdict as usize], verdict)
}

/// The details first, so that the table and the verdict are what a reader of the end sees.
pub(crate) fn gate(report: &Report) -> String {
    let mut out = String::new();
    let mut shown_logs = std::collections::HashSet::new();
    for tier in &report.tiers {
        out += &findings(&tier.findings);
        if tier.omitted > 0 {
            let _ = writeln!(out, "… and {} more in {}", tier.omitted, tier.tier);
        }
        // One run can serve both a story's verification and the tests.
        let failed =
            tier.commands.iter().filter(|ran| !ran.passed() && shown_logs.insert(&ran.log));
        out.extend(failed.map(failure));
    }
    out += &findings(&report.flags);
    if !out.is_empty() && !out.ends_with("\n\n") {
        out.push('\n');
    }
    for tier in &report.tiers {
        let style = match tier.status {
            TierStatus::Skipped => FAINT,
            TierStatus::Pass => GOOD,
            TierStatus::Warn => NOTICE,
            TierStatus::Block => BAD,
        };
        let status = styled(style, format!("{:7}", tier.status));
        let summary = text::one_line(&tier.summary);
        let _ = writeln!(out, "{} {:8}  {status}  {}", tier.tier, tier.name, printable(&summary));
    }
    format!("{out}{}: {}\n", verdict(report.verdict), printable(&report.change))
}

/// One line each, since a source line may hold a secret. A hint follows the last that shares it.
pub(crate) fn findings(all: &[Diagnostic]) -> String {
    let mut out = String::new();
    for (at, finding) in all.iter().enumerate() {
        let level = match finding.severity {
            Severity::Error => styled(BAD, format!("error[{}]", finding.rule)),
            Severity::Warning => styled(NOTICE, format!("warning[{}]", finding.rule)),
        };
        let place = match finding.path.as_str() {
            "" => String::new(),
            path => format!("{}:{}: ", text::one_line(path), finding.line),
        };
        let _ = writeln!(out, "{}{level}: {}", printable(&place), printable(&finding.message));
        if all.get(at + 1).is_none_or(|next| next.hint != finding.hint) {
            out.extend(finding.hint.as_deref().map(help));
        }
    }
    out
}

pub(crate) fn failure(ran: &Ran) -> String {
    let mut out =
        format!("{} `{}` {}\n", styled(BAD, "error:"), printable(&ran.command), ran.message);
    out.extend(ran.excerpt.lines().map(|line| format!("  | {}\n", printable(line))));
    out.extend(ran.hint.map(help));
    format!("{out}  {} {}\n\n", styled(ACCENT, "log:"), printable(&ran.log))
}

fn help(hint: &str) -> String {
    format!("  {} {}\n", styled(ACCENT, "help:"), printable(hint))
}
