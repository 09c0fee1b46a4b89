//! What a git source follows, and moving it to another ref or range.

use crate::base::error::{Error, Result};
use crate::engine::{Origin, Refresh, Request, Sources, Workspace};
use crate::manifest::source::SourceConfig;
use crate::manifest::{self, Manifest};
use crate::model::name::Name;
use crate::model::release_tag::VersionRange;
use crate::state::lock::Lock;

/// The tag that a source's range is locked at, or else the ref that it follows.
pub(crate) fn current(workspace: &Workspace, source: &str) -> Option<String> {
    locked(&workspace.manifest, &workspace.lock, source)
}

pub(super) fn locked(manifest: &Manifest, lock: &Lock, source: &str) -> Option<String> {
    let tag = lock.sources.get(source).and_then(|locked| locked.tag.clone());
    tag.or_else(|| manifest.sources.get(source)?.reference.clone())
}

/// The request that moves `source` to `target`, a ref or a range, and takes no other source's news.
pub(crate) fn request(
    workspace: &Workspace,
    sources: &Sources,
    source: &str,
    target: &str,
    base: &Request,
) -> Result<Request> {
    let mut configs = workspace.manifest.sources.clone();
    let Some((id, old)) = workspace.manifest.sources.get_key_value(source) else {
        let error = Error::new(format!("the manifest has no source `{source}`"));
        return Err(error.suggest(source, configs.keys().map(Name::as_str)));
    };
    if old.git.is_none() {
        return Err(Error::new(format!("`--to` needs a git source, and `{id}` is none")));
    }
    let mut new = SourceConfig { reference: None, version: None, ..old.clone() };
    if VersionRange::is_range(target) {
        new.version = Some(target.to_owned());
    } else {
        new.reference = Some(target.to_owned());
    }
    // A ref that cannot be read must not reach the manifest.
    sources.open(workspace, &Origin::new(workspace, id, &new)?, &new)?;
    if new == *old {
        let only = whole_source(workspace, id);
        return Ok(Request { only, refresh: Refresh::Everything, ..base.clone() });
    }
    configs.insert(id.clone(), new);
    let manifest = Some(manifest::edit::set_sources(workspace.manifest_file.text(), &configs)?);
    // A source whose table has changed is read again without being asked for.
    Ok(Request { manifest, only: Vec::new(), refresh: Refresh::Nothing, ..base.clone() })
}

/// The words that mean a source and all its items, even if one of those has the source's name.
pub(super) fn whole_source(workspace: &Workspace, source: &Name) -> Vec<String> {
    let items = workspace.lock.items_of(source).map(|(id, _)| id.qualified());
    items.chain([source.to_string()]).collect()
}

/// The source that `--to` is about.
pub(crate) fn one_source(names: &[String]) -> Result<&str> {
    match names {
        [source] => Ok(source),
        _ => {
            Err(Error::new("`--to` moves one source")
                .hint("name it, as in `update team --to v2.0.0`"))
        }
    }
}
