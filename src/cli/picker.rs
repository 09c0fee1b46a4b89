//! A multiple choice that filters as you type, for sources with hundreds of items.

use std::collections::BTreeSet;
use std::io;

use dialoguer::console::{Alignment, Key, Term, pad_str, truncate_str};
use unicode_width::UnicodeWidthStr;

use super::ui::{ACCENT, FAINT, Ui, styled};
use crate::base::error::Result;
use crate::base::text::{one_line, printable};

/// The lines that are not rows: the question, the help and the filter, and one to spare.
const FRAME_LINES: usize = 4;
const HELP: &str = "space picks, enter accepts, → and ← pick all or none shown, esc clears";

pub(crate) struct Row {
    pub label: String,
    pub description: String,
    /// The index of the row that heads its group.
    pub heading: Option<usize>,
}

/// The indexes of the picked rows. None is picked at the start, or if the person gives up.
pub(crate) fn pick(ui: Ui, question: &str, rows: &[Row]) -> Result<BTreeSet<usize>> {
    ui.prompt(|| Ok(interact(&Term::stderr(), question, rows)?))
}

fn interact(terminal: &Term, question: &str, rows: &[Row]) -> io::Result<BTreeSet<usize>> {
    let mut picker = Picker::new(rows);
    let mut erase = String::new();
    loop {
        let (height, width) = terminal.size();
        let page = usize::from(height).saturating_sub(FRAME_LINES).max(1);
        let lines = picker.lines(question, page, usize::from(width).saturating_sub(1));
        terminal.write_str(&(erase + &super::ui::as_coloured(&lines.join("\n"))))?;
        erase = format!("\r\x1b[{}A\x1b[J", lines.len() - 1);
        if !picker.press(&terminal.read_key()?, page) {
            terminal.write_str(&erase)?;
            return Ok(picker.picked);
        }
    }
}

struct Picker<'a> {
    rows: &'a [Row],
    filter: String,
    /// The rows that the filter lets through.
    matching: Vec<usize>,
    /// Those, with their headings.
    shown: Vec<usize>,
    /// A place in `shown`.
    cursor: usize,
    picked: BTreeSet<usize>,
}

impl<'a> Picker<'a> {
    fn new(rows: &'a [Row]) -> Self {
        let all: Vec<usize> = (0..rows.len()).collect();
        let picked = BTreeSet::new();
        Self { rows, filter: String::new(), matching: all.clone(), shown: all, cursor: 0, picked }
    }

    /// Returns whether to go on.
    fn press(&mut self, key: &Key, page: usize) -> bool {
        let last = self.shown.len().saturating_sub(1);
        match key {
            Key::Enter => return false,
            Key::Escape if self.filter.is_empty() => {
                self.picked.clear();
                return false;
            }
            Key::Escape => self.set_filter(String::new()),
            Key::Backspace => {
                let mut filter = self.filter.clone();
                filter.pop();
                self.set_filter(filter);
            }
            Key::Char(' ') | Key::Tab => self.toggle(),
            Key::Char(typed) if !typed.is_control() => {
                self.set_filter(format!("{}{typed}", self.filter));
            }
            Key::ArrowRight => self.picked.extend(self.members()),
            Key::ArrowLeft => self.picked.retain(|index| !self.shown.contains(index)),
            Key::ArrowUp => self.cursor = self.cursor.saturating_sub(1),
            Key::ArrowDown => self.cursor = last.min(self.cursor + 1),
            Key::PageUp => self.cursor = self.cursor.saturating_sub(page),
            Key::PageDown => self.cursor = last.min(self.cursor + page),
            Key::Home => self.cursor = 0,
            Key::End => self.cursor = last,
            _ => {}
        }
        true
    }

    fn toggle(&mut self) {
        if let Some(index) = self.shown.get(self.cursor)
            && !self.picked.remove(index)
        {
            self.picked.insert(*index);
        }
    }

    /// The matching rows that are no headings, since a heading stands for hidden rows too.
    fn members(&self) -> Vec<usize> {
        self.matching.iter().copied().filter(|index| self.rows[*index].heading.is_some()).collect()
    }

    fn set_filter(&mut self, filter: String) {
        let word = filter.to_lowercase();
        let has_word = |text: &str| text.to_lowercase().contains(&word);
        let rows = self.rows;
        let matches =
            |index: &usize| has_word(&rows[*index].label) || has_word(&rows[*index].description);
        self.matching = (0..rows.len()).filter(matches).collect();
        let headings = self.matching.iter().filter_map(|index| rows[*index].heading);
        let shown: BTreeSet<usize> = headings.chain(self.matching.iter().copied()).collect();
        self.shown = Vec::from_iter(shown);
        // The cursor never lands on a heading by itself, where a space would take the whole group.
        let members = self.members();
        let best = members.iter().find(|index| has_word(&rows[**index].label)).or(members.first());
        let place = best.and_then(|best| self.shown.iter().position(|index| index == best));
        self.cursor = if filter.is_empty() { 0 } else { place.unwrap_or(0) };
        self.filter = filter;
    }

    /// No line is wider than `width`, so none wraps.
    fn lines(&self, question: &str, page: usize, width: usize) -> Vec<String> {
        let fit = |text: &str| truncate_str(&printable(text), width, "…").into_owned();
        let first = self.cursor - self.cursor % page;
        let label_width = self.shown.iter().map(|it| self.rows[*it].label.width() + 8).max();
        let label_width = label_width.unwrap_or(0).min(width / 2);
        let mut lines = vec![fit(question)];
        for (place, index) in self.shown.iter().enumerate().skip(first).take(page) {
            let Row { label, description, heading } = &self.rows[*index];
            let cursor = if place == self.cursor { '>' } else { ' ' };
            let indent = if heading.is_some() { "  " } else { "" };
            let mark = if self.picked.contains(index) { 'x' } else { ' ' };
            let start = format!("{cursor} {indent}[{mark}] {label}");
            let start = pad_str(&start, label_width, Alignment::Left, None);
            let line = fit(format!("{start}  {}", one_line(description)).trim_end());
            lines.push(if place == self.cursor { styled(ACCENT, line) } else { line });
        }
        let counts = format!("{} picked, {} shown", self.picked.len(), self.members().len());
        lines.push(styled(FAINT, fit(&format!("{counts}; {HELP}"))));
        lines.push(fit(&format!("Type to filter: {}", self.filter)));
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Twenty groups of thirty. Row 40 alone is about a database.
    fn rows() -> Vec<Row> {
        let row = |index: usize| Row {
            label: if index == 40 {
                "skill postgres-tuning".into()
            } else {
                format!("row {index}")
            },
            description: "A long description, 日本語 and \x1b. ".repeat(9),
            heading: (!index.is_multiple_of(31)).then_some(index - index % 31),
        };
        (0..620).map(row).collect()
    }

    fn typed<'a>(rows: &'a [Row], text: &str) -> Picker<'a> {
        let mut picker = Picker::new(rows);
        for key in text.chars() {
            picker.press(&Key::Char(key), 20);
        }
        picker
    }

    #[test]
    fn typing_filters_and_picks_nothing() {
        let rows = rows();
        let picker = typed(&rows, "Postgres");
        assert_eq!((picker.shown, picker.picked.len()), (vec![31, 40], 0));
        assert_eq!(typed(&rows, "postgres ").picked, [40].into());
        assert_eq!(typed(&rows, "nothing-like-it ").picked.len(), 0);
    }

    #[test]
    fn picking_all_shown_takes_no_heading_and_outlives_the_filter() {
        let rows = rows();
        let mut picker = typed(&rows, "postgres");
        picker.press(&Key::ArrowRight, 20);
        picker.press(&Key::Escape, 20);
        assert_eq!((picker.shown.len(), picker.picked), (620, [40].into()));
    }

    #[test]
    fn lines_fill_the_width_and_never_pass_it() {
        let rows = rows();
        for width in [30, 80, 200] {
            let lines = typed(&rows, "").lines("Which?", 20, width);
            let widest = lines.iter().map(|it| dialoguer::console::measure_text_width(it)).max();
            assert!((width - 1..=width).contains(&widest.unwrap()) && lines.len() == 23);
        }
    }
}
