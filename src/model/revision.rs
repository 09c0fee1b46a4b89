//! The version of a source that an item was taken from.

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Revision {
    /// A folder has none.
    #[default]
    None,
    Commit(String),
    Release(String),
}

impl Revision {
    pub fn commit(&self) -> Option<&str> {
        if let Self::Commit(commit) = self { Some(commit) } else { None }
    }
}
