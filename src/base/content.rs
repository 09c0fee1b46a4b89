//! A file's content as a value, and a folder's as a map of them.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::Metadata;
use std::io::{self, Read, Write};
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::digest::{Digest, looks_like_text};
use super::error::{Error, Result};
use super::limits;
use super::rel_path::RelPath;

pub type Tree = BTreeMap<RelPath, Blob>;
/// Changes to a [`Tree`]. `None` deletes a file.
pub type Overlay = BTreeMap<RelPath, Option<Blob>>;

/// Changes when a file's name or content does. The executable bit is left out, because Windows
/// cannot see it.
pub fn digest_of(tree: &Tree) -> Digest {
    Digest::of_all(
        tree.iter().flat_map(|(path, blob)| [path.as_str().as_bytes(), &blob.version.digest.0]),
    )
}

pub fn lay_over(tree: &mut Tree, overlay: &Overlay) {
    for (path, blob) in overlay {
        match blob {
            Some(blob) => tree.insert(path.clone(), blob.clone()),
            None => tree.remove(path),
        };
    }
}

/// Whether this system's files have an executable bit at all.
pub const HAS_EXECUTABLE_BIT: bool = cfg!(unix);

#[cfg(unix)]
pub fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o100 != 0
}

#[cfg(not(unix))]
pub fn is_executable(_: &Metadata) -> bool {
    false
}

/// All permissions of the group, and of others, if they may not read the file.
#[cfg(unix)]
fn withheld(metadata: &Metadata) -> u32 {
    let mode = std::os::unix::fs::PermissionsExt::mode(&metadata.permissions());
    let classes = [(0o040, 0o070), (0o004, 0o007)].into_iter();
    classes.filter(|(read, _)| mode & read == 0).map(|(_, all)| all).sum()
}

#[cfg(not(unix))]
fn withheld(_: &Metadata) -> u32 {
    0
}

/// What tells one state of a file from another. Written as the digest, then `+x` if executable.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileId {
    pub digest: Digest,
    pub executable: bool,
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Blob {
    pub version: FileId,
    pub len: u64,
    /// Unix permission bits that the file lacked, and that no copy of it may gain.
    pub withheld: u32,
    data: Data,
}

#[derive(Clone)]
enum Data {
    Memory(Arc<Vec<u8>>),
    /// A large file stays where it is until it is copied.
    Disk(Arc<Path>),
    /// Only a record of the file is at hand.
    Unknown,
}

impl Blob {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        let version = FileId::from_bytes(&bytes);
        Self { version, len: bytes.len() as u64, withheld: 0, data: Data::Memory(Arc::new(bytes)) }
    }

    /// Whether a file of this length, which starts like this, is too large to hold.
    pub fn is_streamed(len: u64, start: &[u8]) -> bool {
        len > limits::DOCUMENT_BYTES || (len > limits::HELD_BINARY_BYTES && !looks_like_text(start))
    }

    /// A file that is known by its version alone.
    pub fn unknown(version: FileId) -> Self {
        Self { version, len: 0, withheld: 0, data: Data::Unknown }
    }

    pub fn is_known(&self) -> bool {
        !matches!(self.data, Data::Unknown)
    }

    /// Reads a regular file. The caller has decided whether to follow a link to it.
    pub fn read(path: &Path) -> Result<Self> {
        let mut file = fs_err::File::open(path)?;
        let metadata = file.metadata()?;
        let len = metadata.len();
        if len > limits::FILE_BYTES {
            let limit = limits::FILE_BYTES >> 20;
            return Err(Error::new(format!("`{}` is larger than {limit} MiB", path.display())));
        }
        let size = |bytes: u64| usize::try_from(bytes).expect("the limit fits in memory");
        let mut bytes = vec![0; size(len.min(limits::HELD_BINARY_BYTES))];
        file.read_exact(&mut bytes).map_err(|error| Error::from(error).context(path.display()))?;
        let blob = if Self::is_streamed(len, &bytes) {
            let digest = Digest::of_stream(bytes.chain(file))?;
            Self {
                version: FileId { digest, executable: false },
                len,
                withheld: 0,
                data: Data::Disk(path.into()),
            }
        } else {
            let rest = len - bytes.len() as u64;
            bytes.reserve_exact(size(rest));
            file.take(rest).read_to_end(&mut bytes)?;
            Self::new(bytes)
        };
        Ok(Self { withheld: withheld(&metadata), ..blob }.executable(is_executable(&metadata)))
    }

    /// The same file with another text. Its permissions stay.
    #[must_use]
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self::new(text.into()).executable(self.version.executable).as_private_as(self)
    }

    /// Keeps the file from whoever may not read `other`.
    #[must_use]
    pub fn as_private_as(mut self, other: &Self) -> Self {
        self.withheld |= other.withheld;
        self
    }

    /// Keeps the file from all but its owner.
    #[must_use]
    pub fn private(mut self) -> Self {
        self.withheld = 0o077;
        self
    }

    #[must_use]
    pub fn executable(mut self, executable: bool) -> Self {
        self.version.executable = executable;
        self
    }

    pub fn digest(&self) -> Digest {
        self.version.digest
    }

    /// The bytes, unless the file is too large to hold.
    pub fn bytes(&self) -> Option<&[u8]> {
        match &self.data {
            Data::Memory(bytes) => Some(bytes),
            Data::Disk(_) | Data::Unknown => None,
        }
    }

    /// The content, if it is text that can be merged.
    pub fn text(&self) -> Option<&str> {
        std::str::from_utf8(self.bytes().filter(|bytes| looks_like_text(bytes))?).ok()
    }

    /// Whether it starts with `#!`, so that its line endings decide whether it runs.
    pub fn is_script(&self) -> bool {
        self.bytes().is_some_and(|bytes| bytes.starts_with(b"#!"))
    }

    /// The whole content, even of a file that is streamed.
    pub fn to_vec(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes).map(|()| bytes)
    }

    /// Writes the content out, and fails if a streamed file is no longer what was read.
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        let path = match &self.data {
            Data::Memory(bytes) => return out.write_all(bytes),
            Data::Disk(path) => path,
            Data::Unknown => return Err(io::Error::other("the content is not at hand")),
        };
        if Digest::of_stream(Tee(fs_err::File::open(&**path)?, out))? == self.digest() {
            return Ok(());
        }
        Err(io::Error::other(format!("`{}` changed while it was being copied", path.display())))
    }
}

/// Two are equal if their digests and executable bits are, whether or not their bytes are at hand.
impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        self.version == other.version
    }
}

impl fmt::Debug for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.version, f)
    }
}

struct Tee<R, W>(R, W);

impl<R: Read, W: Write> Read for Tee<R, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        self.1.write_all(&buffer[..read]).map(|()| read)
    }
}

impl FileId {
    /// The id of a file with these bytes that is not executable.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self { digest: Digest::of(bytes), executable: false }
    }
}

impl fmt::Display for FileId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.digest, if self.executable { "+x" } else { "" })
    }
}

impl FromStr for FileId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let hex = text.strip_suffix("+x");
        Ok(Self { digest: hex.unwrap_or(text).parse()?, executable: hex.is_some() })
    }
}

impl Serialize for FileId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for FileId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
