//! Where everything of an item went.

use super::writes::Writes;
use crate::model::part::Part;
use crate::model::slot::Slot;
use std::collections::BTreeMap;

#[derive(Default)]
pub(crate) struct Layout {
    pub writes: Writes,
    /// The slots that were filled before we came.
    pub preexisting: Vec<Slot>,
    /// For each part with a private edit, the slots that get it.
    pub private_holders: BTreeMap<Part, Vec<Slot>>,
}
