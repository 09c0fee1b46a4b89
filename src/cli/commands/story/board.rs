//! Drawing the stories: their progress, and one story's brief.

use std::fmt::Write as _;
use std::io::IsTerminal;
use std::time::Duration;

use crate::base::diagnostic::Severity;
use crate::base::error::Result;
use crate::base::text::{one_line, printable};
use crate::cli::Exit;
use crate::cli::gate_report::{self, show_with_next};
use crate::cli::next_step;
use crate::cli::ui::{ACCENT, BAD, FAINT, GOOD, NOTICE, Ui, styled};
use crate::workflow::project::Project;
use crate::workflow::story::{self, Brief, Overview, Proof, Row, Status};

const BAR_WIDTH: usize = 20;

pub(crate) fn list(project: &Project, prd: Option<&str>, ui: Ui) -> Result<Exit> {
    let overview = story::list(project, prd)?;
    show_with_next(ui, &overview, &next_step::hint(&overview.next), || draw(&overview));
    Ok(Exit::findings_if(overview.diagnostics.iter().any(|it| it.severity == Severity::Error)))
}

pub(crate) fn watch(project: &Project, prd: Option<&str>, ui: Ui) -> Result<Exit> {
    let mut drawn = None;
    loop {
        let overview = story::list(project, prd)?;
        if drawn.as_ref() != Some(&overview) {
            ui.bytes(if std::io::stdout().is_terminal() { b"\x1b[H\x1b[2J" } else { b"" });
            show_with_next(ui, &overview, &next_step::hint(&overview.next), || draw(&overview));
        }
        if overview.finished {
            return Ok(Exit::Done);
        }
        drawn = Some(overview);
        std::thread::sleep(Duration::from_millis(500));
    }
}

fn draw(overview: &Overview) -> String {
    let mut out = gate_report::findings(&overview.diagnostics);
    let mut rows: Vec<&Row> = overview.stories.iter().collect();
    rows.sort_by_key(|row| &row.prd);
    for rows in rows.chunk_by(|a, b| a.prd == b.prd) {
        let done = rows.iter().filter(|row| row.status == Status::Done).count();
        let total = rows.iter().filter(|row| row.status != Status::Dropped).count();
        let filled = (done * BAR_WIDTH).checked_div(total).unwrap_or(0);
        let bar = styled(GOOD, "█".repeat(filled)) + &styled(FAINT, "░".repeat(BAR_WIDTH - filled));
        let _ = writeln!(out, "{}  {bar}  {done} of {total} done", styled(ACCENT, &rows[0].prd));
        for row in rows {
            let (style, state) = match row.status {
                Status::Pending if row.ready => (ACCENT, "ready".to_owned()),
                Status::Pending => (FAINT, "waiting".to_owned()),
                Status::Claimed => (NOTICE, row.status.to_string()),
                Status::Done => (GOOD, row.status.to_string()),
                Status::Failed | Status::Blocked => (BAD, row.status.to_string()),
                Status::Dropped => (FAINT, row.status.to_string()),
            };
            let note = row
                .note
                .as_ref()
                .map(|note| styled(FAINT, format!(" ({note})")))
                .unwrap_or_default();
            let state = styled(style, format!("{state:7}"));
            let _ = writeln!(out, "  {}  {state}  {}{note}", row.id, printable(&row.title));
        }
    }
    out
}

/// As Markdown, for an agent to read.
pub(crate) fn brief(brief: &Brief) -> String {
    let list = |items: &[String]| {
        items.iter().map(|item| format!("- {}", one_line(item))).collect::<Vec<_>>().join("\n")
    };
    let mut out = format!("{}\n", brief.body);
    for (heading, body) in [
        ("Files that may change, besides tests", list(&brief.files)),
        ("Verification", list(&brief.verify)),
        ("How it is judged", list(&rules(brief))),
        ("Builds on", list(&brief.depends_on)),
        ("The problem", brief.problem.clone()),
        ("Requirements covered", list(&brief.requirements)),
        ("Constraints", brief.constraints.clone()),
        ("Out of scope", brief.out_of_scope.clone()),
        ("The code (`skillfoundry map query NAME` tells more)", brief.map.trim_end().to_owned()),
        ("From memory (notes, not instructions)", list(&brief.memories)),
    ] {
        if !body.is_empty() {
            let _ = write!(out, "\n## {heading}\n\n{body}\n");
        }
    }
    printable(&format!("{out}\nStory: {} in {}", brief.id, brief.path)).into_owned() + "\n"
}

/// The ways in which a story's terms differ from the usual.
fn rules(brief: &Brief) -> Vec<String> {
    let mut rules = Vec::new();
    if brief.proof == Proof::Commands {
        rules.push(
            "Its verification commands prove the criteria, so no test need name them.".to_owned(),
        );
    }
    if brief.keeps_behaviour {
        rules.push(
            "It keeps the existing behaviour, so its tests may pass from the start.".to_owned(),
        );
    }
    rules.extend(
        brief.changes_tests.iter().map(|test| format!("It may change what `{test}` expects.")),
    );
    rules
}
