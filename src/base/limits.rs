//! The sizes past which an item is refused.

pub const FRONTMATTER_BYTES: usize = 64 << 10;
/// For a `SKILL.md` or a contract. Other files past this size are streamed and never merged.
pub const DOCUMENT_BYTES: u64 = 4 << 20;
/// A larger binary is streamed too.
pub const HELD_BINARY_BYTES: u64 = 128 << 10;
pub const FILE_BYTES: u64 = 100 << 20;
/// For the baseline of one item, which holds all of its texts.
pub const BASELINE_BYTES: u64 = 256 << 20;
pub const FILES_PER_ITEM: usize = 10_000;
pub const DEPTH: usize = 32;
