//! The latest answer to a costly question, for a server that is asked the same again and again.

use std::sync::{Mutex, PoisonError};

use super::error::Result;

/// The key must be all that the answer depends on, so that a kept answer is never out of date.
pub(crate) struct Latest<V>(Mutex<Option<(String, V)>>);

impl<V: Clone> Latest<V> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Only an answer that `is_large` takes the place of the last one.
    pub(crate) fn get(
        &self,
        key: &str,
        find: impl FnOnce() -> Result<V>,
        is_large: impl FnOnce(&V) -> bool,
    ) -> Result<V> {
        let latest = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((known, answer)) = &*latest()
            && known == key
        {
            return Ok(answer.clone());
        }
        let answer = find()?;
        if is_large(&answer) {
            *latest() = Some((key.to_owned(), answer.clone()));
        }
        Ok(answer)
    }
}

#[cfg(test)]
mod tests {
    use super::Latest;

    #[test]
    fn a_large_answer_is_kept_for_its_own_key_only() {
        let latest = Latest::new();
        let get = |key, answer| latest.get(key, || Ok(answer), |it| *it >= 100).unwrap();
        assert_eq!([get("a", 100), get("a", 0), get("b", 1), get("b", 2)], [100, 100, 1, 2]);
        assert_eq!([get("a", 0), get("c", 300), get("a", 3)], [100, 300, 3]);
    }
}
