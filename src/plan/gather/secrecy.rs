//! The private edits that even `--share` does not publish.

use super::ancestry::PartInputs;
use crate::base::content::Blob;
use crate::base::error::Result;
use crate::model::part::Part;
use crate::scan::secrets;
use crate::state::git::{Commits, Tracking};

/// Whether an added file is ignored in every copy by a pattern of its own, and never was committed.
pub(super) fn is_ignored_anywhere(inputs: &PartInputs) -> Result<bool> {
    let PartInputs { context, part, holders, .. } = *inputs;
    let git = context.git;
    let Part::Shared(path) = part else { return Ok(false) };
    for copy in holders {
        let is_committed = |blob: &Blob| git.was_locked(blob.digest(), Commits::CurrentBranch);
        if git.tracking(&copy.file_of(part))? != Tracking::Ignored
            || !git.ignores_anywhere(path)?
            || copy.parts.get(part).map_or(Ok(false), is_committed)?
        {
            return Ok(false);
        }
    }
    Ok(!holders.is_empty())
}

/// Whether a private edit adds a credential, an `.env` file, or a file that the user has kept from
/// others who may read the rest of the copy.
pub(super) fn looks_secret(
    inputs: &PartInputs,
    public: Option<&Blob>,
    private: Option<&Blob>,
) -> bool {
    let Some(private) = private else { return false };
    if public.is_some_and(|public| public.digest() == private.digest()) {
        return false;
    }
    let count =
        |blob: Option<&Blob>| blob.and_then(Blob::text).map_or(0, |text| secrets::find(text).len());
    if count(Some(private)) > count(public) {
        return true;
    }
    let (Part::Shared(path), None) = (inputs.part, public) else { return false };
    let is_env = match path.file_name().strip_prefix(".env") {
        Some("" | "rc") => true,
        Some(rest) => {
            rest.starts_with('.') && !matches!(rest, ".example" | ".sample" | ".template")
        }
        None => false,
    };
    let mut neighbours = inputs.holders.iter().flat_map(|copy| copy.parts.values());
    is_env || neighbours.any(|other| private.withheld & !other.withheld != 0)
}
