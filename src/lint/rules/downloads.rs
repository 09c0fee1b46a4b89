//! Finds the commands that run what they download.

use std::ops::Range;

use crate::base::text;
use crate::lint::input::Page;
use crate::source::folder_names::is_test;

const DOWNLOADERS: [&str; 7] =
    ["curl", "wget", "iwr", "irm", "invoke-webrequest", "invoke-restmethod", "downloadstring"];
const SHELLS: [&str; 10] =
    ["sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "iex", "invoke-expression"];
/// These run their input only if they are given no program of their own.
const INTERPRETERS: [&str; 5] = ["python", "python3", "node", "perl", "ruby"];
/// A line with one of these warns against the command.
const WARNINGS: [&str; 8] =
    ["never", "don't", "do not", "avoid", "instead of", "unsafe", "dangerous", "blocked"];
/// These mark a command as a quoted attack, also from the lines before it or from the file's name.
const ATTACKS: [&str; 11] = [
    "attack",
    "bad:",
    "exploit",
    "injection",
    "malicious",
    "red flag",
    "risky",
    "suspicious",
    "threat",
    "vulnerab",
    "❌",
];
const LINES_OF_CONTEXT: usize = 5;
/// Nobody means to install from a host with one of these in its name.
const MADE_UP_HOSTS: [&str; 4] = ["evil", "attacker", "malicious", "malware"];

/// Where a page runs a download, as against mentioning one.
pub(super) fn find(page: &Page) -> Vec<Range<usize>> {
    if is_test(page.name) || page.name.starts_with("CHANGELOG") {
        return Vec::new();
    }
    let text = page.text;
    let spellings = ["curl", "wget", "iex", "IEX", "Invoke-Expression"];
    let mut starts: Vec<usize> = spellings
        .iter()
        .flat_map(|word| memchr::memmem::find_iter(text.as_bytes(), word))
        .collect();
    starts.sort_unstable();
    let mut found = Vec::new();
    let mut done = 0;
    for at in starts {
        if at < done {
            continue;
        }
        let start = text[done..at].rfind('\n').map_or(done, |end| done + end + 1);
        // A command goes on in the next line after a backslash.
        let is_last = |(_, line): &(usize, &str)| !line.trim_end().ends_with('\\');
        done = text::lines_with_offsets(&text[start..])
            .find(is_last)
            .map_or(text.len(), |(at, line)| start + at + line.len());
        let command = text[start..done].to_ascii_lowercase();
        let Some(download) = runs_download(&command) else { continue };
        if !is_only_mentioned(page, start, &command, download) {
            found.push(start + download..start + command.trim_end().len());
        }
    }
    found
}

pub(super) fn is_script(page: &Page) -> bool {
    let extension = page.name.rsplit('.').next().unwrap_or("");
    page.text.starts_with("#!")
        || ["sh", "bash", "zsh", "ps1", "py", "js", "mjs", "ts"].contains(&extension)
}

/// Whether a lower-case command, which starts at `start`, warns of its download, or only prints it.
fn is_only_mentioned(page: &Page, start: usize, command: &str, download: usize) -> bool {
    let (addresses, words): (Vec<&str>, Vec<&str>) =
        command.split_whitespace().partition(|word| word.contains("://") || word.contains(".com"));
    let words = words.join(" ");
    let is_made_up =
        |address: &&str| address.split(['/', '.', '-']).any(|it| MADE_UP_HOSTS.contains(&it));
    if WARNINGS.iter().any(|word| words.contains(word)) || addresses.iter().any(is_made_up) {
        return true;
    }
    let lines_before: Vec<&str> = page.text[..start].lines().rev().take(LINES_OF_CONTEXT).collect();
    let context = format!("{} {words} {}", page.name, lines_before.join(" ")).to_lowercase();
    if ATTACKS.iter().any(|word| context.contains(word)) {
        return true;
    }
    if page.is_markdown && !page.markdown().is_in_block(start + download) {
        return false;
    }
    let before = command[..download].trim_start();
    let is_comment =
        ["#", "//", "* "].iter().any(|mark| before.starts_with(mark)) || before.contains(" # ");
    // In a string, a command that is run comes first. After other words, it is advice.
    let in_string = ['"', '\''].iter().find_map(|quote| {
        let (outside, inside) = before.rsplit_once(*quote)?;
        (before.matches(*quote).count() % 2 == 1).then_some((outside, inside))
    });
    is_comment
        || in_string.is_some_and(|(outside, inside)| {
            let is_printed = ["echo", "print", "log", "write-host", "fix", "hint", "message"]
                .iter()
                .any(|it| outside.contains(it));
            !inside.ends_with('(') && (is_printed || inside.trim_end().ends_with(':'))
        })
}

/// The offset of the downloader in a lower-case command that runs what it fetches.
fn runs_download(command: &str) -> Option<usize> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let is_word = |(at, word): &(usize, &str)| {
        !command[..*at].ends_with(is_in_word) && !command[at + word.len()..].starts_with(is_in_word)
    };
    let (at, _) =
        DOWNLOADERS.iter().filter_map(|word| command.match_indices(word).find(is_word)).min()?;
    let before = command[..at].trim_end();
    let rest = command[at..].split(['`', ';']).next()?.split("&&").next()?.split("||").next()?;
    let mut stages = rest.split('|');
    // Without an address, it is the name of the habit and not a command.
    let has_address = stages.next()?.split_whitespace().any(|word| {
        word.contains("://") || word.contains('$') || word.trim_matches('.').contains('.')
    });
    let before_words = || {
        before
            .split(|c: char| !is_in_word(c))
            .filter(|word| !word.is_empty() && !word.starts_with('-'))
    };
    // `sh -c "$(curl ...)"`, `bash <(curl ...)` and `iex (irm ...)`.
    let is_substituted = (before.ends_with('(') || before.ends_with(")."))
        && (before_words()
            .next_back()
            .is_some_and(|word| SHELLS.contains(&word) || matches!(word, "eval" | "source"))
            || before_words().any(|word| matches!(word, "iex" | "invoke-expression")));
    (has_address && (is_substituted || stages.any(runs_its_input))).then_some(at)
}

fn runs_its_input(stage: &str) -> bool {
    let is_prefix = |word: &&str| {
        matches!(*word, "sudo" | "env" | "\\") || word.starts_with('-') || word.contains('=')
    };
    let mut words = stage
        .split_whitespace()
        .map(|word| word.trim_end_matches(['"', '\'', ')', '.', ',']))
        .skip_while(is_prefix);
    let program = words.next().and_then(|path| path.rsplit('/').next()).unwrap_or("");
    let argument = words.next();
    (SHELLS.contains(&program)
        && argument != Some("-c")
        && argument.is_none_or(|it| it.strip_suffix(".sh").is_none()))
        || (INTERPRETERS.contains(&program) && argument.is_none_or(|it| it == "-"))
}
