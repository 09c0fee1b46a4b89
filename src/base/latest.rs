//! The latest answers to a costly question, for a server that is asked the same again and again.

use std::sync::{Mutex, PoisonError};

use super::error::Result;

/// Enough for the old and the new side of an update.
const MAX_KEPT: usize = 2;

/// The key must be all that the answer depends on, so that a kept answer is never out of date.
pub(crate) struct Latest<V>(Mutex<Vec<(String, V)>>);

impl<V: Clone> Latest<V> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// Only an answer that `is_large` is kept.
    pub(crate) fn get(
        &self,
        key: &str,
        find: impl FnOnce() -> Result<V>,
        is_large: impl FnOnce(&V) -> bool,
    ) -> Result<V> {
        let kept = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, answer)) = kept().iter().find(|(known, _)| known == key) {
            return Ok(answer.clone());
        }
        let answer = find()?;
        if is_large(&answer) {
            let mut kept = kept();
            kept.insert(0, (key.to_owned(), answer.clone()));
            kept.truncate(MAX_KEPT);
        }
        Ok(answer)
    }
}

#[cfg(test)]
mod tests {
    use super::Latest;

    #[test]
    fn the_last_two_large_answers_are_kept_for_their_own_keys() {
        let latest = Latest::new();
        let get = |key, answer| latest.get(key, || Ok(answer), |it| *it >= 100).unwrap();
        assert_eq!([get("a", 100), get("a", 0), get("b", 1), get("b", 2)], [100, 100, 1, 2]);
        assert_eq!([get("a", 0), get("c", 300), get("a", 3)], [100, 300, 100]);
        assert_eq!([get("d", 400), get("c", 0), get("a", 3)], [400, 300, 3]);
    }
}
