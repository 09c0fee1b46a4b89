//! Splits a paragraph into sentences. A sentence is one sentence however it is wrapped.
//!
//! Lines that are not prose, such as `Name: value` pairs, each count as a sentence.

use std::collections::HashMap;
use std::ops::Range;

use crate::merge::syntax::{after_marker, is_tag};

/// Those with a full stop inside, such as `e.g.`, and initials are known by their form.
const ABBREVIATIONS: [&str; 26] = [
    "al", "approx", "ca", "cf", "ch", "co", "corp", "dept", "dr", "eg", "esp", "etc", "excl",
    "fig", "ie", "inc", "incl", "ltd", "mr", "mrs", "ms", "prof", "resp", "st", "viz", "vs",
];
const UNSPACED_STOPS: [char; 4] = ['。', '！', '？', '｡'];
/// A line with fewer words was not broken for its length.
const MIN_WRAPPED_WORDS: usize = 3;
const MAX_LABEL_WORDS: usize = 3;

/// The range of each sentence, without the space around it. An empty paragraph has one.
pub(super) fn split(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    for end in starts_after_stops(text).into_iter().chain([text.len()]) {
        let run = text[start..end].trim_ascii_end();
        let lines: Vec<_> = run.split_inclusive('\n').collect();
        let mut breaks = vec![false; lines.len()];
        // Backwards, since a break depends on how the lines after it end.
        let mut has_stop = ends_sentence(run);
        for index in (1..lines.len()).rev() {
            breaks[index] = !is_wrap(lines[index - 1], lines[index], has_stop);
            if breaks[index] {
                has_stop = ends_sentence(lines[index - 1]);
            }
        }
        let mut offset = start;
        for (line, is_break) in lines.iter().zip(breaks) {
            if is_break {
                ranges.push(trimmed(text, start..offset));
                start = offset;
            }
            offset += line.len();
        }
        ranges.push(trimmed(text, start..end));
        start = end;
    }
    ranges
}

pub(super) fn word_counts(text: &str, sentences: &[Range<usize>]) -> Vec<usize> {
    sentences.iter().map(|range| text[range.clone()].split_ascii_whitespace().count()).collect()
}

/// Sentences of so many words each. `None` unless they cover the text exactly.
pub(super) fn split_by_counts(text: &str, counts: &[usize]) -> Option<Vec<Range<usize>>> {
    let mut ranges = Vec::new();
    let mut rest = text;
    for count in counts {
        let start = text.len() - rest.trim_ascii_start().len();
        for _ in 0..*count {
            rest = rest.trim_ascii_start();
            if rest.is_empty() {
                return None;
            }
            rest = rest.trim_start_matches(|c: char| !c.is_ascii_whitespace());
        }
        ranges.push(start..text.len() - rest.len());
    }
    rest.trim_ascii().is_empty().then_some(ranges)
}

/// Whether a text ends with a full stop or the like, before any closing marks.
pub(super) fn ends_sentence(text: &str) -> bool {
    let text = text.trim_ascii_end().trim_end_matches([')', ']', '"', '”', '*', '_', '」']);
    text.ends_with(['.', '!', '?', ':']) || text.ends_with(UNSPACED_STOPS)
}

fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let start = range.end - text[range.clone()].trim_ascii_start().len();
    start..start + text[range].trim_ascii().len()
}

/// Whether a sentence runs on from `line` to `next`. `has_stop` says that it would end with a stop.
fn is_wrap(line: &str, next: &str, has_stop: bool) -> bool {
    let next = next.trim_ascii();
    let is_hard_break = line.ends_with("  \n") || line.ends_with("\\\n");
    if is_hard_break || is_tag(line) || is_tag(next) || starts_entry(next) {
        return false;
    }
    let words = line.split_ascii_whitespace().count();
    let continues = !next.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_uppercase);
    if has_stop {
        continues || (words >= MIN_WRAPPED_WORDS && !ends_sentence(line))
    } else {
        continues && words > MIN_WRAPPED_WORDS
    }
}

/// Whether a line starts with a label, a bullet or a symbol such as an emoji.
fn starts_entry(line: &str) -> bool {
    let is_symbol = |c: char| c >= '\u{2022}' && !c.is_alphanumeric() && c != '…';
    let mut first_words = line.split_ascii_whitespace().take(MAX_LABEL_WORDS);
    let has_label = !line.starts_with(char::is_lowercase)
        && first_words.any(|word| word.trim_end_matches(['*', '_']).ends_with(':'));
    has_label || line.starts_with(is_symbol) || after_marker(line) != line
}

/// Where each sentence starts that follows a full stop.
fn starts_after_stops(text: &str) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut spans = Spans { text, closers: Vec::new(), last_seen: HashMap::new() };
    let mut at = 0;
    // Where the latest full stop is, if only closing marks have followed it.
    let mut stop = None;
    while let Some(next) = text[at..].chars().next() {
        let open = spans.closers.len();
        if let Some(stop_at) = stop
            && open == 0
            && let Some(start) = next_start(text, starts.last().copied().unwrap_or(0), stop_at, at)
        {
            starts.push(start);
            at = start;
            stop = None;
            continue;
        }
        let length = spans.step(at, next);
        let closes = next == '"' || (next != '`' && spans.closers.len() < open);
        if (".!?".contains(next) || UNSPACED_STOPS.contains(&next)) && !spans.is_in_code() {
            stop = Some(at);
        } else if !closes {
            stop = None;
        }
        at += length;
    }
    starts
}

/// Where the next sentence starts, if the one from `start` has its `stop` and ends before `at`.
fn next_start(text: &str, start: usize, stop: usize, at: usize) -> Option<usize> {
    let rest = text[at..].trim_ascii_start();
    let next = text.len() - rest.len();
    if rest.is_empty() {
        return None;
    }
    if text[stop..].starts_with(UNSPACED_STOPS) {
        let is_right_after = at == stop + '。'.len_utf8() && !rest.starts_with(UNSPACED_STOPS);
        return (is_right_after || next > at).then_some(next);
    }
    // A stop at the end of a line is the stronger sign, so only an abbreviation outweighs it.
    let ends_line = text[at..next].contains('\n');
    let is_lower = |text: &str| text.starts_with(char::is_lowercase);
    if next == at || (is_lower(rest) && !is_lower(&text[start..]) && !ends_line) {
        return None;
    }
    let word = text[start..stop].rsplit(char::is_whitespace).next()?;
    let word = word.trim_start_matches(|c: char| !c.is_alphanumeric());
    let is_letter = |part: &str| part.chars().count() == 1 && part.starts_with(char::is_alphabetic);
    let is_abbreviation = (word.contains('.') && word.split('.').all(is_letter))
        || ABBREVIATIONS.iter().any(|known| word.eq_ignore_ascii_case(known));
    let is_doubtful = is_letter(word)
        || word.ends_with('.')
        || (word.len() <= 3 && rest.starts_with(|c: char| c.is_ascii_digit()));
    let goes_on = is_abbreviation || (is_doubtful && !ends_line);
    (!text[stop..].starts_with('.') || !goes_on).then_some(next)
}

/// The code spans, brackets, quotations and emphasis that are open. No sentence ends inside one.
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
        let text = self.text;
        let rest = &self.text[at..];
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
        if is_closed {
            self.closers.push(closer);
        }
        length
    }
}
