//! Ranking texts by relevance to a query, with BM25.

use std::collections::HashMap;

use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

/// How soon repeating a word stops adding to the score.
const SATURATION: f64 = 1.2;
/// How much a long text is marked down.
const LENGTH_PENALTY: f64 = 0.75;

/// The index and score of each text that shares a word with the query, best first.
pub(crate) fn rank<T: AsRef<str> + Sync>(query: &str, texts: &[T]) -> Vec<(usize, f64)> {
    let wanted = query_terms(query);
    let matches: Vec<Matches> =
        texts.par_iter().with_min_len(256).map(|text| matches(text.as_ref(), &wanted)).collect();
    let total = texts.len() as f64;
    let average_length = matches.iter().map(|text| text.length).sum::<usize>() as f64 / total;
    let mut holders = vec![0.0; wanted.len()];
    matches.iter().flat_map(|text| &text.counts).for_each(|(term, _)| holders[*term] += 1.0);
    let rarity: Vec<f64> =
        holders.iter().map(|held| (1.0 + (total - held + 0.5) / (held + 0.5)).ln()).collect();

    let score = |text: &Matches| {
        let damping = SATURATION
            * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * text.length as f64 / average_length);
        let part = |&(term, count): &(usize, usize)| {
            rarity[term] * count as f64 * (SATURATION + 1.0) / (count as f64 + damping)
        };
        text.counts.iter().map(part).sum()
    };
    let mut ranked: Vec<(usize, f64)> = (matches.iter().enumerate())
        .filter(|(_, text)| !text.counts.is_empty())
        .map(|(index, text)| (index, score(text)))
        .collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked
}

/// The stems of a text's words, without the words that any text holds.
pub(crate) fn keywords(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for_each_term(text, |term| terms.extend((!is_common(term)).then(|| term.to_owned())));
    terms
}

struct Matches {
    length: usize,
    /// Each query term that the text holds, with how often.
    counts: Vec<(usize, usize)>,
}

fn query_terms(query: &str) -> HashMap<String, usize> {
    let mut terms = keywords(query);
    if terms.is_empty() {
        for_each_term(query, |term| terms.push(term.to_owned()));
    }
    terms.sort();
    terms.dedup();
    terms.into_iter().zip(0..).collect()
}

fn matches(text: &str, wanted: &HashMap<String, usize>) -> Matches {
    let (mut length, mut found) = (0, Vec::new());
    for_each_term(text, |term| {
        length += 1;
        found.extend(wanted.get(term).copied());
    });
    found.sort_unstable();
    Matches { length, counts: found.chunk_by(usize::eq).map(|run| (run[0], run.len())).collect() }
}

fn for_each_term(text: &str, mut visit: impl FnMut(&str)) {
    let folded = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
        text.nfkd().filter(|c| !is_accent(c)).nfc().flat_map(char::to_lowercase).collect()
    };
    let is_letter = |c: char| {
        c.is_alphanumeric() || !c.is_ascii() && unicode_normalization::char::is_combining_mark(c)
    };
    for word in folded.split(|c| !is_letter(c)).filter(|word| !word.is_empty()) {
        if word.is_ascii() {
            visit(stem(word));
            continue;
        }
        word.split(is_unspaced).filter(|part| !part.is_empty()).for_each(|part| visit(stem(part)));
        // Where a script marks no word's end, each character and each pair stands for a word.
        for run in word.split(|c| !is_unspaced(c)) {
            for (start, first) in run.char_indices() {
                let end = start + first.len_utf8();
                visit(&run[start..end]);
                if let Some(second) = run[end..].chars().next() {
                    visit(&run[start..end + second.len_utf8()]);
                }
            }
        }
    }
}

/// Thai, Lao, Khmer, kana, Han and Hangul, whose endings join the word.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{2ffff}')
}

/// Cuts English endings, so that the forms of a word meet. The result need not be a word.
fn stem(word: &str) -> &str {
    fn cut<'a>(word: &'a str, endings: &[&str]) -> &'a str {
        let mut stems = endings.iter().filter_map(|ending| word.strip_suffix(ending));
        stems.find(|stem| stem.len() >= 3).unwrap_or(word)
    }
    let word = if word.ends_with("ss") { word } else { cut(word, &["s"]) };
    let word = cut(word, &["ing", "ion", "ed", "er", "ly"]);
    let word = cut(word, &["ie", "e", "y", "i"]);
    match word.as_bytes() {
        [_, _, .., a, b] if a == b && b.is_ascii_alphabetic() => &word[..word.len() - 1],
        _ => word,
    }
}

fn is_common(term: &str) -> bool {
    const STEMS: [&str; 26] = [
        "a", "an", "and", "are", "as", "at", "be", "by", "do", "for", "from", "how", "i", "in",
        "is", "it", "my", "of", "on", "or", "that", "the", "thi", "to", "when", "with",
    ];
    STEMS.contains(&term)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(query: &str, texts: &[&str]) -> Vec<usize> {
        rank(query, texts).into_iter().map(|(index, _)| index).collect()
    }

    #[test]
    fn rare_words_lead_and_non_matches_are_left_out() {
        let texts = ["review the code", "bake the bread", "code a database migration", "code"];
        assert_eq!(order("the migration code", &texts), [2, 3, 0]);
        assert_eq!(order("", &texts), [0; 0]);
        assert_eq!(order("code", &[]), [0; 0]);
        assert_eq!(order("how to", &["how to", "why"]), [0]);
    }

    #[test]
    fn the_forms_of_a_word_meet() {
        for (query, text) in [
            ("testing", "write-tests"),
            ("dependencies", "a dependency"),
            ("debugging", "debug_it"),
            ("migrations", "Migrate"),
            ("caches", "caching"),
            ("reviewer", "reviews"),
            ("classes", "class"),
            ("resume", "RÉSUMÉ"),
        ] {
            assert_eq!(order(query, &["other", text]), [1], "{query}");
        }
    }

    #[test]
    fn other_scripts_match() {
        let texts = ["データベースの移行を行う", "Проверка кода", "使用redis缓存数据", "हिन्दी पाठ"];
        for (query, index) in
            [("移行", 0), ("проверка", 1), ("缓存", 2), ("redis", 2), ("हिन्दी", 3)]
        {
            assert_eq!(order(query, &texts), [index], "{query}");
        }
    }
}
