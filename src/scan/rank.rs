//! Ranking documents by relevance to a query, with BM25F: BM25 over fields of different weights.
#![expect(clippy::cast_precision_loss, reason = "counts of words are far below 2^52")]

use std::borrow::Cow;
use std::collections::BTreeMap;

use rayon::prelude::*;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

/// How much a field that is longer than the average is marked down.
const LENGTH_PENALTY: f64 = 0.75;
const STOP_WORDS: [&str; 26] = [
    "a", "an", "and", "are", "as", "at", "be", "by", "do", "for", "from", "how", "i", "in", "is",
    "it", "my", "of", "on", "or", "that", "the", "this", "to", "when", "with",
];

pub(crate) struct Weights<const N: usize> {
    /// What one occurrence in each field counts for. Under 1, a field is only supporting evidence.
    pub fields: [f64; N],
    /// The weighted count at which a word earns half of its highest score.
    pub saturation: f64,
}

/// A document that shares a word with the query.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hit {
    pub index: usize,
    pub score: f64,
    /// The share of the query's words that the document has, not counting supporting evidence.
    pub coverage: f64,
}

/// The index and score of each text that shares a word with the query, best first.
pub(crate) fn rank<T: AsRef<str> + Sync>(query: &str, texts: &[T]) -> Vec<(usize, f64)> {
    let weights = Weights { fields: [1.0], saturation: 1.2 };
    let hits = rank_fields(query, texts, &weights, |text| [text.as_ref()]);
    hits.into_iter().map(|hit| (hit.index, hit.score)).collect()
}

/// The documents that share a word with the query, best first.
///
/// `fields` may read files: it runs in parallel, and its texts are dropped once they are counted.
pub(crate) fn rank_fields<'a, D: Sync, T: AsRef<str>, const N: usize>(
    query: &str,
    documents: &'a [D],
    weights: &Weights<N>,
    fields: impl Fn(&'a D) -> [T; N] + Sync,
) -> Vec<Hit> {
    let query = Query::new(query);
    let count = |document| Counts::new(&query, &fields(document));
    let counted: Vec<Counts<N>> = documents.par_iter().with_min_len(64).map(count).collect();
    let scorer = Scorer::new(&query, &counted, weights);
    let matching = counted.iter().enumerate().filter(|(_, counts)| !counts.terms.is_empty());
    let mut hits: Vec<Hit> = matching.map(|(index, counts)| scorer.hit(index, counts)).collect();
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits
}

/// The stems of a text's words, without the stop words.
pub(crate) fn keywords(text: &str) -> Vec<String> {
    let mut stems = Vec::new();
    for_each_word(text, |word| {
        if !STOP_WORDS.contains(&word) {
            stems.push(stem(word).into_owned());
        }
    });
    stems
}

struct Query {
    /// Sorted, and each once.
    stems: Vec<String>,
    /// What a word must start with to have one of those stems, sorted.
    prefixes: Vec<Vec<u8>>,
    /// The words as they were typed, each with the position of its stem.
    typed: BTreeMap<String, usize>,
}

impl Query {
    fn new(text: &str) -> Self {
        let mut stems = keywords(text);
        if stems.is_empty() {
            for_each_word(text, |word| stems.push(stem(word).into_owned()));
        }
        stems.sort();
        stems.dedup();
        // The stemmer respells at most the last two letters that it leaves, as in "dying" → "die".
        let prefix =
            |stem: &String| stem.as_bytes()[..stem.len().saturating_sub(2).clamp(1, 3)].to_vec();
        let mut prefixes: Vec<Vec<u8>> = stems.iter().map(prefix).collect();
        prefixes.sort();
        prefixes.dedup();
        let mut typed = BTreeMap::new();
        for_each_word(text, |word| {
            if let Ok(position) = stems.binary_search(&stem(word).into_owned()) {
                typed.insert(word.to_owned(), position);
            }
        });
        Self { stems, prefixes, typed }
    }

    /// Which of the stems a word has. Stemming is slow, so most words are ruled out by their start.
    fn position(&self, word: &str) -> Option<usize> {
        let bytes = word.as_bytes();
        let first = self.prefixes.partition_point(|prefix| prefix[0] < bytes[0]);
        let mut near = self.prefixes[first..].iter().take_while(|prefix| prefix[0] == bytes[0]);
        near.find(|prefix| bytes.starts_with(prefix))?;
        if let Some(position) = self.typed.get(word) {
            return Some(*position);
        }
        let stem = stem(word);
        self.stems.binary_search_by(|known| known.as_str().cmp(&stem)).ok()
    }
}

/// What one document holds of the query.
struct Counts<const N: usize> {
    /// The number of words in each field.
    lengths: [usize; N],
    /// The position of each stem that occurs, with its count in each field.
    terms: Vec<(usize, [usize; N])>,
}

impl<const N: usize> Counts<N> {
    fn new(query: &Query, fields: &[impl AsRef<str>; N]) -> Self {
        let mut lengths = [0; N];
        let mut terms: BTreeMap<usize, [usize; N]> = BTreeMap::new();
        for (field, text) in fields.iter().enumerate() {
            for_each_word(text.as_ref(), |word| {
                lengths[field] += 1;
                if let Some(term) = query.position(word) {
                    terms.entry(term).or_insert([0; N])[field] += 1;
                }
            });
        }
        Self { lengths, terms: terms.into_iter().collect() }
    }
}

struct Scorer<'a, const N: usize> {
    weights: &'a Weights<N>,
    /// Of each field, over the documents in which it is not empty.
    average_lengths: [f64; N],
    /// The inverse document frequency of each stem.
    rarity: Vec<f64>,
}

impl<'a, const N: usize> Scorer<'a, N> {
    fn new(query: &Query, documents: &[Counts<N>], weights: &'a Weights<N>) -> Self {
        let average_lengths = std::array::from_fn(|field| {
            let lengths = || documents.iter().map(|document| document.lengths[field]);
            let filled = lengths().filter(|length| *length > 0).count();
            lengths().sum::<usize>().max(1) as f64 / filled.max(1) as f64
        });
        // A mention in a light field makes a word only a little less rare.
        let mut holders = vec![0.0; query.stems.len()];
        for (term, counts) in documents.iter().flat_map(|document| &document.terms) {
            let weighted = counts.iter().zip(weights.fields).map(|(n, weight)| *n as f64 * weight);
            holders[*term] += weighted.sum::<f64>().min(1.0);
        }
        let total = documents.len() as f64;
        let rarity = |held: f64| (1.0 + (total - held + 0.5) / (held + 0.5)).ln();
        Self { weights, average_lengths, rarity: holders.into_iter().map(rarity).collect() }
    }

    fn hit(&self, index: usize, document: &Counts<N>) -> Hit {
        let Weights { fields, saturation } = self.weights;
        let mut score = 0.0;
        let mut covered = 0.0;
        for (term, counts) in &document.terms {
            let in_field = |field: usize| {
                let relative_length = document.lengths[field] as f64 / self.average_lengths[field];
                let damping = 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * relative_length;
                fields[field] * counts[field] as f64 / damping
            };
            let count: f64 = (0..N).map(in_field).sum();
            score += self.rarity[*term] * count * (saturation + 1.0) / (count + saturation);
            if (0..N).any(|field| counts[field] > 0 && fields[field] >= 1.0) {
                covered += 1.0;
            }
        }
        Hit { index, score, coverage: covered / self.rarity.len() as f64 }
    }
}

fn stem(word: &str) -> Cow<'_, str> {
    Stemmer::create(Algorithm::English).stem(word)
}

/// Visits each word in lower case and without accents. No word is empty.
fn for_each_word(text: &str, mut visit: impl FnMut(&str)) {
    if text.is_ascii() {
        let space_out =
            |byte: u8| if byte.is_ascii_alphanumeric() { byte.to_ascii_lowercase() } else { b' ' };
        let spaced = String::from_utf8(text.bytes().map(space_out).collect()).unwrap_or_default();
        return spaced.split_ascii_whitespace().for_each(visit);
    }
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    let folded: String =
        text.nfkd().filter(|c| !is_accent(c)).nfc().flat_map(char::to_lowercase).collect();
    let is_letter = |c: char| {
        c.is_alphanumeric() || !c.is_ascii() && unicode_normalization::char::is_combining_mark(c)
    };
    for word in folded.split(|c| !is_letter(c)).filter(|word| !word.is_empty()) {
        if word.is_ascii() {
            visit(word);
            continue;
        }
        word.split(is_unspaced).filter(|part| !part.is_empty()).for_each(&mut visit);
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

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::base::embedded;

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
    fn a_word_counts_by_the_weight_of_its_field() {
        let weights = Weights { fields: [2.0, 0.25], saturation: 4.0 };
        let documents = [["bake bread", "deploy it"], ["deploy code", "bake it"], ["sing", ""]];
        let hits = rank_fields("deploy today", &documents, &weights, |fields| *fields);
        let found: Vec<_> = hits.iter().map(|hit| (hit.index, hit.coverage)).collect();
        assert_eq!(found, [(1, 0.5), (0, 0.0)]);
    }

    #[test]
    fn the_prefix_test_loses_no_word_of_the_pack() {
        let texts = embedded::folder("skills").map(|(_, file)| String::from_utf8_lossy(file.bytes));
        let mut words = BTreeSet::from(["dying", "skies", "hoping", "lying"].map(String::from));
        for text in texts {
            for_each_word(&text, |word| {
                words.insert(word.to_owned());
            });
        }
        for word in &words {
            assert_eq!(Query::new(word).position(word), Some(0), "{word}");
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
