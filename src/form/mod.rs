//! Reading and editing our parts of a file that is the user's. No I/O.

pub(crate) mod entry;
pub(crate) mod section;
