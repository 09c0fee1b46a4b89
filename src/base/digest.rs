//! SHA-256 digests that a change of line endings does not alter.

use std::fmt;
use std::io::{self, Read};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest as _, Sha256};

use super::error::Error;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

/// Git's own test for text, so we ignore exactly the conversions that it can make.
pub fn looks_like_text(bytes: &[u8]) -> bool {
    memchr::memchr(0, &bytes[..bytes.len().min(8000)]).is_none()
}

impl Digest {
    /// The digest of exactly these bytes.
    pub fn exact(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The digest of a file's content, with CRLF read as LF in text.
    pub fn of(bytes: &[u8]) -> Self {
        let mut hasher = Sha256::new();
        feed(&mut hasher, bytes, looks_like_text(bytes));
        Self(hasher.finalize().into())
    }

    /// The same as [`Digest::of`], in constant memory.
    pub fn of_stream(mut reader: impl Read) -> io::Result<Self> {
        const BLOCK: usize = 1 << 16;
        let (mut hasher, mut buffer, mut is_text) =
            (Sha256::new(), Vec::with_capacity(BLOCK + 1), None);
        loop {
            let read = reader.by_ref().take(BLOCK as u64).read_to_end(&mut buffer)?;
            let is_text = *is_text.get_or_insert_with(|| looks_like_text(&buffer));
            // A final CR waits for the next block, which may start with its LF.
            let ready = buffer.len() - usize::from(read > 0 && buffer.ends_with(b"\r"));
            feed(&mut hasher, &buffer[..ready], is_text);
            buffer.drain(..ready);
            if read == 0 {
                return Ok(Self(hasher.finalize().into()));
            }
        }
    }

    /// One digest for a sequence of values, which cannot run into each other.
    pub fn of_all<T: AsRef<[u8]>>(values: impl IntoIterator<Item = T>) -> Self {
        let mut hasher = Sha256::new();
        for value in values {
            hasher.update((value.as_ref().len() as u64).to_le_bytes());
            hasher.update(value);
        }
        Self(hasher.finalize().into())
    }
}

fn feed(hasher: &mut Sha256, bytes: &[u8], is_text: bool) {
    let mut start = 0;
    if is_text {
        for at in memchr::memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) == Some(&b'\n')) {
            hasher.update(&bytes[start..at]);
            start = at + 1;
        }
    }
    hasher.update(&bytes[start..]);
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(const_hex::Buffer::<32>::new().format(&self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_string()[..8])
    }
}

impl FromStr for Digest {
    type Err = Error;

    fn from_str(hex: &str) -> Result<Self, Error> {
        match const_hex::decode_to_array(hex) {
            // The library would take a leading `0x` too.
            Ok(bytes) if hex.len() == 64 => Ok(Self(bytes)),
            _ => Err(Error::new(format!("`{hex}` is not a SHA-256 digest"))),
        }
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_endings_count_in_binaries_only() {
        assert_eq!(Digest::of(b"a\r\nb\r\n"), Digest::of(b"a\nb\n"));
        assert_ne!(Digest::of(b"\0\r\n"), Digest::of(b"\0\n"));
    }

    #[test]
    fn a_stream_gives_the_same_digest_across_block_ends() {
        for padding in 0..3 {
            let bytes = ["x".repeat(padding), "a\r\n".repeat(200_000), "\r".into()].concat();
            assert_eq!(Digest::of_stream(bytes.as_bytes()).unwrap(), Digest::of(bytes.as_bytes()));
        }
    }
}
