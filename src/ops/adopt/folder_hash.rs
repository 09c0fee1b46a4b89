//! The hash by which the `skills` tool knows a skill's folder.

use sha2::{Digest as _, Sha256};
use unicode_normalization::UnicodeNormalization;

use crate::base::content::Tree;
use crate::base::digest::Digest;
use crate::base::text;

/// Whether these are the files that were hashed, as they are or as Windows checks them out.
pub(crate) fn matches(files: &Tree, hash: &str) -> bool {
    let mut sorted: Vec<_> = files.iter().collect();
    sorted.sort_by_cached_key(|(path, _)| locale_key(path.as_str()));
    [false, true].into_iter().any(|with_crlf| {
        let mut hasher = Hasher(Sha256::new());
        let is_read = sorted.iter().all(|(path, blob)| {
            hasher.0.update(path.as_str());
            match blob.text().filter(|_| with_crlf) {
                Some(plain) => hasher.0.update(&*text::with_endings_of(plain, "\r\n")),
                None => return blob.write_to(&mut hasher).is_ok(),
            }
            true
        });
        is_read && Digest(hasher.0.finalize().into()).to_string() == hash
    })
}

struct Hasher(Sha256);

impl std::io::Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Sorts as JavaScript's `localeCompare` does: by letter, then by accent, then lower case first.
fn locale_key(path: &str) -> (Vec<u32>, String, Vec<bool>) {
    const SIGNS: &str = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
    let lower: String = path.nfd().flat_map(char::to_lowercase).collect();
    let letters = lower.chars().filter(|c| !unicode_normalization::char::is_combining_mark(*c));
    let rank = |c: char| SIGNS.find(c).map_or(u32::from(c), |index| index as u32);
    let letters = letters.map(rank).collect();
    (letters, lower, path.chars().map(char::is_uppercase).collect())
}
