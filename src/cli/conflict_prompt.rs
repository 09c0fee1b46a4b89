//! Asks a person on a terminal how to settle one clash.

use super::ui::{ACCENT, FAINT, GOOD, NOTICE, Ui, styled};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::merge::Clash;
use crate::plan::{Answer, Question, Sides};
use crate::render::frame;

/// Any failure to ask holds the item, which loses nothing.
pub(crate) fn ask(ui: Ui, question: &Question) -> Answer {
    let (ours, theirs) = question.sides.labels();
    let place = question.clash.map_or_else(String::new, |clash| format!(" at line {}", clash.line));
    ui.raw_problem(&format!(
        "\n{}\n",
        styled(
            NOTICE,
            format!("Conflict in {}: `{}` {}{place}", question.item, question.file, question.why)
        )
    ));
    for (label, lines, style) in question.clash.iter().flat_map(|clash| {
        [("before", &clash.base, FAINT), (ours, &clash.ours, GOOD), (theirs, &clash.theirs, ACCENT)]
    }) {
        let indent = |line: &str| format!("    {}\n", styled(style, line));
        let quoted = frame::shown(lines).lines().map(indent).collect::<Vec<_>>().concat();
        ui.raw_problem(&format!(
            "  {}:\n{}",
            text::printable(label),
            if quoted.is_empty() { "    (nothing)\n" } else { &quoted }
        ));
    }
    let choices = choices(question);
    let labels: Vec<String> = choices.iter().map(|(label, _)| label.clone()).collect();
    loop {
        let Ok(picked) = ui.select("Which text do you want to keep", &labels) else {
            return Answer::Hold;
        };
        match (&choices[picked].1, question.clash) {
            (None, Some(clash)) => match edit(ui, clash, ours, theirs) {
                Ok(text) => return Answer::Text(text),
                Err(error) => ui.error(&error),
            },
            (answer, _) => return answer.clone().unwrap_or(Answer::Hold),
        }
    }
}

/// Each label with its answer. `None` opens the editor.
fn choices(question: &Question) -> Vec<(String, Option<Answer>)> {
    let (ours, theirs) = question.sides.labels();
    let (keep, take) = match question.sides {
        Sides::Upstream => {
            ("Ours: keep your text".to_owned(), "Theirs: take upstream's text".to_owned())
        }
        Sides::OtherBranch => {
            ("Ours: keep your text".to_owned(), "Theirs: take the other branch's text".to_owned())
        }
        Sides::Copies(..) => {
            (format!("Keep the text of {ours}"), format!("Keep the text of {theirs}"))
        }
    };
    let mut choices = vec![(keep, Some(Answer::Ours)), (take, Some(Answer::Theirs))];
    if let Some(clash) = question.clash.filter(|it| !it.ours.is_empty() && !it.theirs.is_empty()) {
        let label = if matches!(question.sides, Sides::Upstream) {
            "Both: keep your text, and then upstream's".to_owned()
        } else {
            format!("Both: keep the text of {ours}, and then that of {theirs}")
        };
        choices.push((label, Some(Answer::Text(clash.both()))));
    }
    choices.extend(question.clash.map(|_| ("Edit: settle it in $EDITOR".to_owned(), None)));
    choices.push(("Skip: hold the item at its old version".to_owned(), Some(Answer::Hold)));
    choices
}

fn edit(ui: Ui, clash: &Clash, ours: &str, theirs: &str) -> Result<String> {
    let mut editor = dialoguer::Editor::default();
    editor.extension(".md").trim_newlines(false).require_save(false);
    let edited = ui.prompt(|| editor.edit(&clash.with_markers(ours, theirs)));
    let edited = edited.map_err(|error| {
        Error::new(format!("cannot run your editor: {error}")).hint("set `EDITOR`")
    })?;
    let mut edited = text::to_lf(text::without_bom(
        &edited.ok_or_else(|| Error::new("the editor saved nothing"))?,
    ))
    .into_owned();
    if edited.lines().any(|line| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>")) {
        return Err(Error::new("the conflict markers are still there")
            .hint("leave only the text that you want to keep"));
    }
    // The next line of the file must not run into the last one typed.
    if !edited.is_empty() && !edited.ends_with('\n') {
        edited.push('\n');
    }
    Ok(edited)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::merge::{self, Chunk, Style};
    use crate::model::item::ItemId;

    /// The file that "Both" gives, or `None` if it is not on offer.
    fn keeping_both(base: &str, ours: &str, theirs: &str) -> Option<String> {
        let item = ItemId::parse("skill:s").unwrap();
        let settle = |chunk| match chunk {
            Chunk::Clean(text) => Some(text),
            Chunk::Clash(clash) => {
                let sides = Sides::Upstream;
                let question =
                    Question { item: &item, file: "SKILL.md", sides, clash: Some(&clash), why: "" };
                match choices(&question).into_iter().find(|it| it.0.starts_with("Both"))?.1 {
                    Some(Answer::Text(text)) => Some(text),
                    other => panic!("\"Both\" answers {other:?}"),
                }
            }
        };
        merge::merge(base, ours, theirs, Style::for_file("SKILL.md"))
            .into_iter()
            .map(settle)
            .collect()
    }

    #[test]
    fn both_keeps_our_text_and_then_theirs_on_lines_of_their_own() {
        let [base, ours, theirs] = ["Old", "Mine", "New"].map(|it| format!("Top\n\n{it}\n\nEnd\n"));
        assert_eq!(keeping_both(&base, &ours, &theirs).unwrap(), "Top\n\nMine\nNew\n\nEnd\n");
        assert_eq!(keeping_both("Old", "Mine", "New").unwrap().trim_end(), "Mine\nNew");
    }

    #[test]
    fn both_is_not_offered_against_a_deletion() {
        assert_eq!(keeping_both("Top\nOld\nEnd\n", "Top\nMine\nEnd\n", "Top\nEnd\n"), None);
    }
}
