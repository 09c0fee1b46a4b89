//! All printing and prompting. Data goes to stdout and the rest to stderr.
//!
//! Text from sources passes through here, so everything but [`Ui::raw`] is made printable.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use anstream::adapter::strip_str;
use anstream::stream::{AsLockedWrite, RawStream};
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use dialoguer::theme::{SimpleTheme, Theme};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::base::error::{Error, Result};
use crate::base::text::printable;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const NOTICE: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const ACCENT: Style = AnsiColor::Cyan.on_default().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();

/// The `version` of every JSON document that the commands print.
pub(crate) const JSON_VERSION: u32 = 1;

#[derive(Debug, Clone, Copy)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub(crate) struct Ui {
    pub quiet: bool,
    pub verbose: bool,
    pub json: bool,
    /// Take the default answer to every question.
    pub yes: bool,
    pub(super) shared: &'static Shared,
}

/// What all copies of the [`Ui`] record during one command.
#[derive(Debug, Default)]
pub(super) struct Shared {
    stdout_error: OnceLock<io::Error>,
    time_at_prompts: Mutex<Duration>,
}

/// Measures the program's own time, without the time that a person takes to answer.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stopwatch {
    ui: Ui,
    started: Instant,
    earlier_prompts: Duration,
}

impl Stopwatch {
    pub(super) fn elapsed(&self) -> Duration {
        (self.started.elapsed() + self.earlier_prompts).saturating_sub(self.ui.time_at_prompts())
    }
}

/// Untrusted text in a style, for [`Ui::raw`] and [`Ui::raw_status`].
pub(crate) fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", printable(&text.to_string()))
}

impl Ui {
    /// A line of data.
    pub(crate) fn out(&self, line: impl Display) {
        self.raw(&format!("{}\n", printable(&line.to_string())));
    }

    /// Data that is already printable. Its styles are dropped unless colour is on.
    pub(crate) fn raw(&self, text: &str) {
        self.finish_write(write_styled(io::stdout().lock(), text));
    }

    /// Data that must arrive byte for byte, such as a patch.
    pub(crate) fn bytes(&self, bytes: &[u8]) {
        self.finish_write(io::stdout().lock().write_all(bytes));
    }

    /// Flushes stdout, and keeps the first failure for [`Ui::check_stdout`].
    fn finish_write(&self, written: io::Result<()>) {
        if let Err(error) = written.and_then(|()| io::stdout().flush()) {
            let _ = self.shared.stdout_error.set(error);
        }
    }

    /// Fails if any output was lost.
    pub(super) fn check_stdout(&self) -> Result<()> {
        self.shared.stdout_error.get().map_or(Ok(()), check_write_error)
    }

    /// Prints an object's fields as one JSON document, after a `version`.
    pub(crate) fn print_json(&self, object: &impl Serialize) {
        #[derive(Serialize)]
        struct Versioned<T> {
            version: u32,
            #[serde(flatten)]
            object: T,
        }
        let document = Versioned { version: JSON_VERSION, object };
        let text = serde_json::to_string_pretty(&document).expect("our reports are JSON objects");
        self.bytes((text + "\n").as_bytes());
    }

    /// A line of progress or summary, which `--quiet` drops.
    pub(crate) fn status(&self, line: impl Display) {
        self.raw_status(&format!("{}\n", printable(&line.to_string())));
    }

    pub(crate) fn raw_status(&self, text: &str) {
        if !self.quiet {
            self.raw_problem(text);
        }
    }

    /// Printable text for stderr that `--quiet` keeps.
    #[expect(clippy::unused_self, reason = "all output goes through a `Ui`")]
    pub(crate) fn raw_problem(&self, text: &str) {
        // A failure here has nowhere to be reported.
        let _ = write_styled(io::stderr().lock(), text);
    }

    pub(crate) fn warn(&self, message: impl Display) {
        self.raw_status(&labelled(NOTICE, "warning", message));
    }

    pub(crate) fn hint(&self, message: impl Display) {
        self.raw_status(&labelled(ACCENT, "hint", message));
    }

    pub(crate) fn error(&self, error: &Error) {
        let hint = error.hint.as_ref().map(|hint| labelled(ACCENT, "hint", hint));
        self.raw_problem(&(labelled(BAD, "error", error) + &hint.unwrap_or_default()));
    }

    /// Whether a person is watching stderr, so that a spinner makes sense.
    pub(crate) fn is_watched(&self) -> bool {
        !self.quiet && io::stderr().is_terminal()
    }

    pub(crate) fn can_prompt(&self) -> bool {
        !self.yes && !self.json && io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Asks on a terminal, and elsewhere gives `default`.
    pub(crate) fn confirm(&self, question: &str, default: bool) -> Result<bool> {
        if !self.can_prompt() {
            return Ok(default);
        }
        let prompt = dialoguer::Confirm::new().with_prompt(printable(question));
        self.prompt(|| prompt.default(default).interact())
    }

    /// One of several. Call only if [`Ui::can_prompt`].
    pub(crate) fn select(&self, question: &str, choices: &[String]) -> Result<usize> {
        let prompt =
            dialoguer::Select::with_theme(&WithCursor).with_prompt(printable(question)).default(0);
        let choices = choices.iter().map(|choice| printable(choice));
        self.prompt(|| prompt.items(choices).interact())
    }

    /// Any of several, each given with whether it starts ticked. Off a terminal, the ticked ones.
    pub(crate) fn pick(&self, question: &str, choices: &[(String, bool)]) -> Result<Vec<usize>> {
        if !self.can_prompt() {
            return Ok((0..choices.len()).filter(|index| choices[*index].1).collect());
        }
        let question = format!("{} (space picks, enter accepts)", printable(question));
        let choices = choices.iter().map(|(label, ticked)| (printable(label), *ticked));
        let prompt =
            dialoguer::MultiSelect::with_theme(&WithCursor).with_prompt(question).report(false);
        self.prompt(|| prompt.items_checked(choices).interact())
    }

    /// Waits for a person. No [`Stopwatch`] counts that time.
    pub(super) fn prompt<T>(&self, ask: impl FnOnce() -> dialoguer::Result<T>) -> Result<T> {
        let started = Instant::now();
        let answer = ask();
        *self.shared.time_at_prompts.lock().expect("no holder panics") += started.elapsed();
        Ok(answer.map_err(io::Error::from)?)
    }

    pub(super) fn stopwatch(&self) -> Stopwatch {
        Stopwatch { ui: *self, started: Instant::now(), earlier_prompts: self.time_at_prompts() }
    }

    fn time_at_prompts(&self) -> Duration {
        *self.shared.time_at_prompts.lock().expect("no holder panics")
    }
}

/// Styled text for a prompt that writes to the terminal itself.
pub(super) fn as_coloured(text: &str) -> String {
    match AutoStream::choice(&io::stderr()) {
        ColorChoice::Never => strip_str(text).to_string(),
        _ => text.to_owned(),
    }
}

fn write_styled<S: RawStream + AsLockedWrite>(mut stream: S, text: &str) -> io::Result<()> {
    match AutoStream::choice(&stream) {
        // Stripping while writing would make a system call of each piece.
        ColorChoice::Never => stream.write_all(strip_str(text).to_string().as_bytes()),
        choice => AutoStream::new(stream, choice).write_all(text.as_bytes()),
    }
}

/// A closed pipe means that the reader has seen enough. Any other failure lost output.
pub(super) fn check_write_error(error: &io::Error) -> Result<()> {
    if error.kind() == io::ErrorKind::BrokenPipe {
        return Ok(());
    }
    Err(Error::new(format!("cannot write to standard output: {error}")))
}

fn labelled(style: Style, label: &str, message: impl Display) -> String {
    format!("{style}{label}:{style:#} {}\n", printable(&message.to_string()))
}

/// Rows with their columns lined up. The last column is not padded.
pub(crate) fn table(rows: &[Vec<String>]) -> String {
    let printable_row =
        |row: &Vec<String>| row.iter().map(|cell| printable(cell).into_owned()).collect();
    let rows: Vec<Vec<String>> = rows.iter().map(printable_row).collect();
    let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.width())).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let mut table = String::new();
    for row in &rows {
        let pad =
            |(cell, width): (&String, &usize)| cell.clone() + &" ".repeat(width - cell.width());
        table.push_str(row.iter().zip(&widths).map(pad).collect::<Vec<_>>().join("  ").trim_end());
        table.push('\n');
    }
    table
}

/// A menu hides the cursor, which Ctrl-C would then leave hidden. So each item shows it again.
struct WithCursor;

const SHOW_CURSOR: &str = "\x1b[?25h";

impl Theme for WithCursor {
    fn format_select_prompt_item(
        &self,
        out: &mut dyn std::fmt::Write,
        text: &str,
        is_active: bool,
    ) -> std::fmt::Result {
        out.write_str(SHOW_CURSOR)?;
        SimpleTheme.format_select_prompt_item(out, text, is_active)
    }

    fn format_multi_select_prompt_item(
        &self,
        out: &mut dyn std::fmt::Write,
        text: &str,
        is_ticked: bool,
        is_active: bool,
    ) -> std::fmt::Result {
        out.write_str(SHOW_CURSOR)?;
        SimpleTheme.format_multi_select_prompt_item(out, text, is_ticked, is_active)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_by_their_width_on_a_terminal() {
        let rows = [["日本語", "a"], ["e\u{301}", "b"], ["\x1b", "c"]];
        let rows = rows.map(|row| row.map(str::to_owned).to_vec());
        assert_eq!(table(&rows), "日本語  a\ne\u{301}       b\n\\u{1b}  c\n");
    }

    #[test]
    fn a_stopwatch_leaves_out_the_time_at_a_prompt() {
        let shared = Box::leak(Box::default());
        let ui = Ui { quiet: false, verbose: false, json: false, yes: false, shared };
        let started = Instant::now();
        let stopwatch = ui.stopwatch();
        let pause = Duration::from_millis(20);
        ui.prompt(|| {
            std::thread::sleep(pause);
            Ok(())
        })
        .unwrap();
        assert!(stopwatch.elapsed() + pause <= started.elapsed());
    }
}
