//! Merges one line of prose by its sentences.

use std::collections::HashMap;

use super::blocks::after_marker;
use super::diff::is_blank;
use super::regions::{Comparison, Verdict};
use super::three::{Side, Three};

/// Those with a full stop inside, such as `e.g.`, and initials are known by their form.
const ABBREVIATIONS: [&str; 26] = [
    "al", "approx", "ca", "cf", "ch", "co", "corp", "dept", "dr", "eg", "esp", "etc", "excl",
    "fig", "ie", "inc", "incl", "ltd", "mr", "mrs", "ms", "prof", "resp", "st", "viz", "vs",
];
const UNSPACED_STOPS: [char; 4] = ['。', '！', '？', '｡'];

/// Gives each side the changes that don't clash, so the two are equal if nothing does.
pub(crate) fn merge(lines: Three<&str>) -> Three<String> {
    let unmerged = || lines.map(str::to_owned);
    let parts = lines.map(Parts::of);
    let padded = parts.map(|parts| with_gap(parts.text));
    let Some(sentences) = padded.as_deref().map(split).transpose() else { return unmerged() };
    let comparison = Comparison::fine(sentences.as_deref());
    let regions = comparison.regions(&[]);
    let decide = |winner: Side| {
        let mut chosen = Vec::new();
        for region in &regions {
            let sentences = comparison.slices(&region.ranges);
            let one_by_one = || -> Option<Vec<&str>> {
                (0..sentences.base.len()).map(|at| sentences.map(|all| all[at]).pick()).collect()
            };
            match region.verdict {
                Verdict::Take(side) => chosen.extend(sentences[side]),
                Verdict::Overlap => {
                    chosen.extend(one_by_one().unwrap_or(sentences[winner].to_vec()));
                }
                Verdict::Clash => chosen.extend(sentences[winner]),
            }
        }
        let text = chosen.concat();
        // A sentence that lost its full stop would run into the one that now follows it.
        let ends_hold = chosen.len() == 1 || split(&text)?.len() == chosen.len();
        let [marker, end] = [parts.map(|parts| parts.marker), parts.map(|parts| parts.end)]
            .map(|part| part.pick().unwrap_or(part[winner]));
        (ends_hold && !chosen.is_empty()).then(|| format!("{marker}{}{end}", text.trim_end()))
    };
    match Side::BOTH.map(decide) {
        [Some(ours), Some(theirs)] => Three { base: lines.base.to_owned(), ours, theirs },
        _ => unmerged(),
    }
}

#[derive(Clone, Copy)]
struct Parts<'a> {
    /// Indentation, bullet or number, so that renumbering changes no sentence.
    marker: &'a str,
    text: &'a str,
    end: &'a str,
}

impl<'a> Parts<'a> {
    fn of(line: &'a str) -> Self {
        let (marker, rest) = line.split_at(line.len() - after_marker(line).len());
        let (text, end) = rest.split_at(rest.trim_end().len());
        Parts { marker, text, end }
    }
}

/// Gives the last sentence the space that it would have in the middle of the line.
fn with_gap(text: &str) -> String {
    format!("{text}{}", if text.ends_with(UNSPACED_STOPS) { "" } else { " " })
}

/// The sentences, each with the space after it. None in what may be a table row or holds no text.
fn split(text: &str) -> Option<Vec<&str>> {
    let mut sentences = Vec::new();
    let mut spans = Spans { text, closers: Vec::new(), last_seen: HashMap::new() };
    let (mut start, mut at) = (0, 0);
    // Where the latest full stop is, if only closing marks have followed it.
    let mut stop = None;
    while let Some(next) = text[at..].chars().next() {
        let open = spans.closers.len();
        let end = stop.filter(|_| open == 0).and_then(|stop| sentence_end(text, start, stop, at));
        if let Some(end) = end {
            sentences.push(&text[start..end]);
            (start, at, stop) = (end, end, None);
            continue;
        }
        if next == '|' && !spans.is_in_code() {
            return None;
        }
        let length = spans.step(at, next);
        let closes = next == '"' || (next != '`' && spans.closers.len() < open);
        let is_stop = ".!?".contains(next) || UNSPACED_STOPS.contains(&next);
        stop = if is_stop && !spans.is_in_code() { Some(at) } else { stop.filter(|_| closes) };
        at += length;
    }
    sentences.extend((start < text.len()).then_some(&text[start..]));
    (!is_blank(text)).then_some(sentences)
}

/// Where the next sentence starts, if the one from `start` has its `stop` and ends before `at`.
fn sentence_end(text: &str, start: usize, stop: usize, at: usize) -> Option<usize> {
    let rest = text[at..].trim_start();
    let end = text.len() - rest.len();
    if text[stop..].starts_with(UNSPACED_STOPS) {
        return (at == stop + '。'.len_utf8() && !rest.starts_with(UNSPACED_STOPS) || end > at)
            .then_some(end);
    }
    let is_lower = |text: &str| text.starts_with(char::is_lowercase);
    if end == at || (is_lower(rest) && !is_lower(&text[start..])) {
        return None;
    }
    let word = text[start..stop].rsplit(char::is_whitespace).next()?;
    let word = word.trim_start_matches(|c: char| !c.is_alphanumeric());
    let is_letter = |part: &str| part.chars().count() == 1 && part.starts_with(char::is_alphabetic);
    let is_short_form = word.split('.').all(is_letter)
        || word.ends_with('.')
        || ABBREVIATIONS.iter().any(|known| word.eq_ignore_ascii_case(known))
        || (word.len() <= 3 && rest.starts_with(|c: char| c.is_ascii_digit()));
    (!text[stop..].starts_with('.') || !is_short_form).then_some(end)
}

/// The code, brackets, quotations and emphasis that are open. No sentence ends inside one.
struct Spans<'a> {
    text: &'a str,
    closers: Vec<&'a str>,
    last_seen: HashMap<char, Option<usize>>,
}

impl Spans<'_> {
    fn is_in_code(&self) -> bool {
        self.closers.last().is_some_and(|closer| closer.starts_with('`'))
    }

    /// Reads the mark that starts with `next` at `at`, and returns its length.
    fn step(&mut self, at: usize, next: char) -> usize {
        let (text, rest) = (self.text, &self.text[at..]);
        let length = match next {
            '`' | '*' | '_' | '~' => rest.len() - rest.trim_start_matches(next).len(),
            '\\' if !self.is_in_code() => rest.ceil_char_boundary(2.min(rest.len())),
            _ => next.len_utf8(),
        };
        let mark = &rest[..length];
        if self.closers.last() == Some(&mark) {
            self.closers.pop();
            return length;
        }
        let starts_word = || {
            !text[..at].ends_with(char::is_alphanumeric)
                && !rest[length..].starts_with(char::is_whitespace)
        };
        let closer = match next {
            _ if self.is_in_code() => return length,
            '`' => mark,
            '*' | '_' | '~' if starts_word() => mark,
            '<' if !rest[length..].starts_with(char::is_whitespace) => ">",
            '(' => ")",
            '[' => "]",
            '{' => "}",
            '“' => "”",
            '«' => "»",
            '（' => "）",
            '「' => "」",
            '『' => "』",
            _ => return length,
        };
        let is_closed = closer.chars().next().is_some_and(|end| {
            *self.last_seen.entry(end).or_insert_with(|| text.rfind(end)) >= Some(at + length)
        });
        self.closers.extend(is_closed.then_some(closer));
        length
    }
}
