//! What happens to an item, beyond its action. `Display` gives the words that front ends show.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::base::rel_path::RelPath;
use crate::base::text::short_list;
use crate::model::item::ItemId;
use crate::model::name::Name;

/// A part is named by its label: a file's path within the item, or `body`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Detail {
    /// An identical copy was there before us.
    Preexisting,
    AddedWithEdits,
    RenamedFrom(Name),
    Moved {
        from: Vec<String>,
        to: Vec<String>,
    },
    EditsCarried(Vec<String>),
    DeletionsCarried(Vec<String>),
    /// Parts that were edited, and are upstream's text again.
    EditsReverted(Vec<String>),
    /// An edit to a host part, by the label of its slot.
    HostEditKept {
        label: String,
        is_frame: bool,
    },
    EditFollowsFile {
        from: RelPath,
        to: RelPath,
    },
    /// Upstream changed a file that the user has deleted.
    StaysDeleted(RelPath),
    /// Upstream deleted a file that the user has edited.
    KeptAfterDeletion(RelPath),
    /// The user chose upstream's text over their own.
    Overruled(String),
    /// Files that someone added on another branch, or in a stash.
    DroppedWithBranch(Vec<String>),
    MergedAfterGit,
    MissingRestored(ItemId),
    BaselineRewritten,
    Disowned,
    /// The user has an item of their own with a bundled item's name.
    NameInUse,
    /// Why a source's item is added or removed.
    Reason(String),
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Preexisting => f.write_str("already there, and recorded as found"),
            Self::AddedWithEdits => f.write_str("with your edits"),
            Self::RenamedFrom(name) => write!(f, "renamed from `{name}`"),
            Self::Moved { from, to } => {
                write!(f, "moved from {} to {}", short_list(from, 6), short_list(to, 6))
            }
            Self::EditsCarried(parts) => {
                write!(f, "every copy has your edit of {}", part_list(parts, 3))
            }
            Self::DeletionsCarried(parts) => {
                write!(f, "every copy has your deletion of {}", part_list(parts, usize::MAX))
            }
            Self::EditsReverted(parts) => write!(f, "{} is no longer edited", part_list(parts, 3)),
            Self::HostEditKept { label, is_frame } => {
                let of = if *is_frame { "the header of " } else { "" };
                write!(f, "your edit of {of}`{label}` stays with its host")
            }
            Self::EditFollowsFile { from, to } => {
                write!(f, "your change to `{from}` follows it to `{to}`")
            }
            Self::StaysDeleted(path) => {
                write!(f, "upstream changed `{path}`, which you deleted, and it stays deleted")
            }
            Self::KeptAfterDeletion(path) => {
                write!(f, "upstream deleted `{path}`; your edited one is kept as your own")
            }
            Self::Overruled(part) => write!(
                f,
                "upstream's text replaces yours where the two clash, in {}",
                part_list(std::slice::from_ref(part), 1)
            ),
            Self::DroppedWithBranch(parts) => write!(
                f,
                "removed {}, which is in another commit or a stash, and not in this one",
                part_list(parts, usize::MAX)
            ),
            Self::MergedAfterGit => f.write_str("merged what git left in conflict"),
            Self::MissingRestored(id) if !id.kind.is_chosen() => {
                f.write_str("put back what was missing")
            }
            Self::MissingRestored(ItemId { name, .. }) => {
                write!(
                    f,
                    "put back what was missing (`skillfoundry remove {name}` removes it for good)"
                )
            }
            Self::BaselineRewritten => f.write_str("wrote its baseline again"),
            Self::Disowned => f.write_str("it has your edits, so it stays as your own"),
            Self::NameInUse => {
                f.write_str("you have one of your own with this name, which is kept")
            }
            Self::Reason(reason) => f.write_str(reason),
        }
    }
}

fn part_list(parts: &[String], most: usize) -> String {
    if parts == ["body"] { "the body".to_owned() } else { short_list(parts, most) }
}

impl Serialize for Detail {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
