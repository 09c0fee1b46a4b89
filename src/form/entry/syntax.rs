//! What JSON and TOML settings files have in common.

use serde_json::Value;

use crate::base::error::Result;

/// The last step of a pointer to elements of a list.
pub(crate) const IN_LIST: &str = "-";

/// Each edit keeps the rest of the text as it is. A path names a list's element by its index.
pub(super) trait Syntax {
    fn parse(&self, text: &str) -> Result<Value>;
    /// Replaces the value at `path`, or adds it with the tables that lead to it. A last step of
    /// [`IN_LIST`] appends to a list.
    fn set(&self, text: &str, path: &[String], value: &Value) -> Result<String>;
    fn remove(&self, text: &str, path: &[String]) -> Result<String>;
    fn count_comments(&self, text: &str) -> usize;
}
