//! Follows files through the renames in a repository's history.

use super::cache::Cache;
use crate::base::error::Result;
use crate::sys::git;

/// One commit's move of one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Rename {
    pub from: String,
    pub to: String,
    /// How much of the file stayed the same, in percent.
    pub similarity: u8,
}

/// The renames after the commit `from`, up to the commit `to`, oldest first.
pub(super) fn list(cache: &Cache, from: &str, to: &str) -> Result<Vec<Rename>> {
    let mut log = cache.command();
    log.args(["log", "--reverse", "--topo-order", "--no-merges", "--format=", "-z"]);
    log.args(["--no-ext-diff", "--no-textconv", "--no-show-signature"]);
    log.args([
        "--find-renames",
        "--diff-filter=R",
        "--name-status",
        &format!("{from}..{to}"),
        "--",
    ]);
    let output = git::output(&mut log)?;
    let output = String::from_utf8_lossy(&output);
    let fields: Vec<&str> = output.split('\0').filter(|field| !field.trim().is_empty()).collect();
    let rename = |fields: &[&str]| {
        let similarity = fields[0].trim().strip_prefix('R')?.parse().ok()?;
        Some(Rename { from: fields[1].to_owned(), to: fields[2].to_owned(), similarity })
    };
    Ok(fields.chunks_exact(3).filter_map(rename).collect())
}

impl Rename {
    /// All the moves of one file as one, with the similarity of the least faithful.
    pub(crate) fn chain(renames: &[Self], file: &str) -> Option<Self> {
        let mut chain = Self { from: file.to_owned(), to: file.to_owned(), similarity: 100 };
        for rename in renames {
            if rename.from == chain.to {
                chain.to.clone_from(&rename.to);
                chain.similarity = chain.similarity.min(rename.similarity);
            }
        }
        (chain.to != file).then_some(chain)
    }
}
