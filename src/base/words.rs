//! Words for messages: counts, lists, and the word that a slip meant.

/// The known word that a mistyped one most likely meant.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let distance = |word: &str| strsim::osa_distance(&typed, &word.to_lowercase());
    let length = typed.chars().count();
    let most = (length / 3).max(1);
    let near = known.into_iter().filter(|word| word.chars().count().abs_diff(length) <= most);
    let (distance, word) = near.map(|word| (distance(word), word)).min()?;
    (distance <= most).then_some(word)
}

/// "1 skill", "2 skills".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "`a`, `b` and 3 more".
pub fn short_list(words: &[impl AsRef<str>], most: usize) -> String {
    let shown: Vec<_> =
        words.iter().take(most).map(|word| format!("`{}`", word.as_ref())).collect();
    match words.len().saturating_sub(most) {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}
