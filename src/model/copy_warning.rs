//! What a person should know about the copies of an item. A `String` is a path for messages.

use std::fmt;

use super::name::Name;
use crate::base::rel_path::RelPath;
use crate::base::text::short_list;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CopyWarning {
    /// Edits that only git-ignored copies hold.
    PrivateEdits {
        name: Name,
        parts: Vec<String>,
    },
    /// Private edits that no copy may hold, because git ignores none.
    DormantEdits {
        name: Name,
        parts: Vec<String>,
    },
    /// Private edits that `--share` does not publish.
    SecretEdits(Vec<String>),
    /// The edit store is new, so `git commit -a` would leave it out.
    NewEditStore(String),
    IgnoredFiles {
        copy: String,
        paths: Vec<RelPath>,
    },
    /// Ignored files that git would not ignore under the item's new name.
    IgnoredFilesLeft {
        copy: String,
        paths: Vec<RelPath>,
    },
    Links {
        copy: String,
        paths: Vec<RelPath>,
    },
    PreexistingLeft(String),
    /// An edited host part whose host is gone.
    OrphanedEdit(String),
    /// The user has a file or an entry of their own where we would generate one.
    NotGenerated(String),
    /// An item is no longer managed, and only this file has some of its edits.
    EditsKeptIn(String),
    /// Another branch left edited copies of an item that the lock does not have.
    LeftByOtherBranch,
    BaselineUnusable,
    /// No chosen host takes this kind of item.
    NoHost,
}

impl fmt::Display for CopyWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PrivateEdits { name, parts } => write!(
                f,
                "git ignores the copies with your edit of {}, so it is in this checkout only; \
                 `skillfoundry sync {name} --share` shares it",
                short_list(parts, 3)
            ),
            Self::DormantEdits { name, parts } => write!(
                f,
                "your private edit of {} is in this checkout only, and in no copy, as git ignores \
                 none now; `skillfoundry sync {name} --share` puts it in and shares it",
                short_list(parts, 3)
            ),
            Self::SecretEdits(parts) => write!(
                f,
                "{} may hold a secret, so it stays in this checkout only; if it does not, `git add -f` it",
                short_list(parts, 3)
            ),
            Self::NewEditStore(file) => write!(
                f,
                "`git add {file}` and commit it with the lock, or no clone can get the edit"
            ),
            Self::IgnoredFiles { copy, paths } => {
                write!(
                    f,
                    "{} in `{copy}` is git-ignored, so not carried to other hosts",
                    short_list(paths, 3)
                )
            }
            Self::IgnoredFilesLeft { copy, paths } => write!(
                f,
                "{} stays in `{copy}`, because git would not ignore it in the new folder",
                short_list(paths, 3)
            ),
            Self::Links { copy, paths } => {
                write!(
                    f,
                    "{} in `{copy}` is a link, so neither read nor carried",
                    short_list(paths, 3)
                )
            }
            Self::PreexistingLeft(copy) => {
                write!(f, "`{copy}` was there before skillfoundry, and is left")
            }
            Self::OrphanedEdit(part) => {
                write!(f, "your edit to `{part}` has nowhere to go, so it is kept as your own")
            }
            Self::NotGenerated(part) => write!(f, "`{part}` is your own, so none is generated"),
            Self::EditsKeptIn(file) => {
                write!(f, "no copy has all of your edits, so `{file}` stays")
            }
            Self::LeftByOtherBranch => f.write_str(
                "the lock no longer has it, and its untracked copy is kept for your edits; \
                 switch back, add it again, or delete that copy",
            ),
            Self::BaselineUnusable => f.write_str(
                "its baseline is missing or altered, so an edited file cannot be merged until \
                 `update` or git restores it",
            ),
            Self::NoHost => {
                f.write_str("none of your hosts takes this kind of item, so it has no copy yet")
            }
        }
    }
}
