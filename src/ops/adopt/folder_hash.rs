//! The hash by which the `skills` tool knows a skill's folder.

use sha2::{Digest as _, Sha256};
use unicode_normalization::UnicodeNormalization;

use crate::base::content::Tree;
use crate::base::digest::Digest;
use crate::base::text;

/// That tool does not install this file. Version 1 of its lock hashes it all the same.
pub(super) const NOT_INSTALLED: &str = "metadata.json";

/// Whether these are the files that were hashed, by either version of the lock.
pub(super) fn matches(files: &Tree, hash: &str) -> bool {
    let hashes = [version_2(files), version_1(files, "\n"), version_1(files, "\r\n")];
    hashes.into_iter().flatten().any(|digest| digest.to_string() == hash)
}

/// Each path and its content, in locale order. Git may have checked text out with another `newline`.
fn version_1(files: &Tree, newline: &str) -> Option<Digest> {
    let mut sorted: Vec<_> = files.iter().collect();
    sorted.sort_by_cached_key(|(path, _)| locale_key(path.as_str()));
    let mut hasher = Sha256::new();
    for (path, blob) in sorted {
        hasher.update(path.as_str());
        match blob.text() {
            Some(plain) if newline != "\n" => {
                hasher.update(&*text::with_endings_of(plain, newline));
            }
            _ => hasher.update(blob.to_vec().ok()?),
        }
    }
    Some(Digest(hasher.finalize().into()))
}

/// Each path, length and content, in the order of the paths' bytes, with CRLF read as LF in text.
fn version_2(files: &Tree) -> Option<Digest> {
    let mut sorted: Vec<_> =
        files.iter().filter(|(path, _)| path.file_name() != NOT_INSTALLED).collect();
    sorted.sort_by_key(|(path, _)| path.as_str());
    let mut hasher = Sha256::new();
    for (path, blob) in sorted {
        let mut content = blob.to_vec().ok()?;
        if !content.contains(&0) {
            let kept = (0..content.len()).filter(|at| !content[*at..].starts_with(b"\r\n"));
            content = kept.map(|at| content[at]).collect();
        }
        hasher.update(format!("{path}\0{}\0", content.len()));
        hasher.update(content);
    }
    Some(Digest(hasher.finalize().into()))
}

/// Sorts as JavaScript's `localeCompare` does: by letter, then by accent, then lower case first.
fn locale_key(path: &str) -> (Vec<u32>, String, Vec<bool>) {
    const SIGNS: &str = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
    let lower: String = path.nfd().flat_map(char::to_lowercase).collect();
    let letters = lower.chars().filter(|c| !unicode_normalization::char::is_combining_mark(*c));
    let rank =
        |c: char| SIGNS.chars().zip(0..).find(|it| it.0 == c).map_or(u32::from(c), |it| it.1);
    let letters = letters.map(rank).collect();
    (letters, lower, path.chars().map(char::is_uppercase).collect())
}
