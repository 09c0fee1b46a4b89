//! Adding items from a source.

mod list;
mod locate;
mod request;

pub(crate) use list::{ListedItem, ListedPlugin, items, plugins};
pub(super) use locate::free_id;
pub(crate) use locate::{ResolvedSource, SourceArg, locate};
pub(crate) use request::{ItemSelection, request};
