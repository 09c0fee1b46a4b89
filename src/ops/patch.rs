//! Patches in git's format, with the paths and object ids that the source's repository has.

use std::fmt::Write;
use std::path::PathBuf;

use crate::base::content::Blob;
use crate::engine::{Origin, Sources, Workspace};
use crate::merge;
use crate::model::item::ItemId;
use crate::model::name::Name;
use crate::source::git::Links;
use crate::sys::files;
use crate::sys::git::Repository;

const SHA256_DIGITS: usize = 64;

type ObjectId = fn(Option<&str>) -> String;

/// Where a source's files really are. `git apply` counts paths from the top of the repository,
/// wherever it is run, and refuses one that leads through a link.
pub(super) struct SourceLayout {
    origin: Option<Origin>,
    /// For a folder source, that folder and the top of its repository.
    on_disk: Option<(PathBuf, PathBuf)>,
    links: Links,
    pub object_id: ObjectId,
}

impl SourceLayout {
    pub(super) fn new(workspace: &Workspace, id: &ItemId, source: &Name) -> Self {
        let origin = Origin::in_manifest(workspace, source).ok();
        let mut on_disk = None;
        if let Some(Origin::Folder(folder) | Origin::Own(folder)) = &origin {
            let top = Repository::find(folder).map_or_else(|| folder.clone(), |it| it.top);
            on_disk = Some((folder.clone(), top));
        }
        let is_sha256 = locked_commit(workspace, id).is_some_and(|it| it.len() == SHA256_DIGITS);
        let object_id = if is_sha256 { object_id::<sha2::Sha256> } else { object_id::<sha1::Sha1> };
        Self { origin, on_disk, links: Links::default(), object_id }
    }

    /// Reads the links of the commit that an item is locked at, if that commit can be had.
    pub(super) fn with_links(
        mut self,
        workspace: &Workspace,
        sources: &Sources,
        id: &ItemId,
    ) -> Self {
        if let Some(Origin::Git { url, .. }) = &self.origin
            && let Some(commit) = locked_commit(workspace, id)
            && let Ok(links) = sources.repository(url).and_then(|it| it.links(commit))
        {
            self.links = links;
        }
        self
    }

    /// From a path as the source lists it to the path in its repository.
    pub(super) fn path(&self, listed: &str) -> String {
        let Some((folder, top)) = &self.on_disk else { return self.links.follow(listed) };
        let path = folder.join(listed);
        files::shown(&files::resolve_inside(top, &path).unwrap_or(path), top)
    }
}

fn locked_commit<'a>(workspace: &'a Workspace, id: &ItemId) -> Option<&'a str> {
    workspace.lock.entry(id)?.revision.commit()
}

/// The id that git gives a file with this text. `None` is a file that does not exist.
fn object_id<H: sha2::Digest>(text: Option<&str>) -> String {
    let Some(text) = text else { return "00".repeat(<H as sha2::Digest>::output_size()) };
    let header = format!("blob {}\0", text.len());
    const_hex::encode(H::new().chain_update(header).chain_update(text).finalize())
}

/// `None` if the file is not text. Without `object_id`, the patch has no `index` line.
pub(super) fn file_patch(
    path: &str,
    old: Option<&Blob>,
    new: Option<&Blob>,
    object_id: Option<ObjectId>,
) -> Option<String> {
    let mode = |blob: &Blob| if blob.version.executable { "100755" } else { "100644" };
    if old == new {
        return Some(String::new());
    }
    let mut patch = format!("diff --git a/{path} b/{path}\n");
    let _ = match (old, new) {
        (None, Some(new)) => writeln!(patch, "new file mode {}", mode(new)),
        (Some(old), None) => writeln!(patch, "deleted file mode {}", mode(old)),
        (Some(old), Some(new)) if mode(old) != mode(new) => {
            writeln!(patch, "old mode {}\nnew mode {}", mode(old), mode(new))
        }
        _ => Ok(()),
    };
    if old.map(Blob::digest) == new.map(Blob::digest) {
        return Some(patch);
    }
    let [before, after] = [old, new].map(|blob| blob.map_or(Some(""), Blob::text));
    // `git apply --3way` finds the text that the patch starts from by its id.
    if let Some(object_id) = object_id {
        let [old_id, new_id] = [old, new].map(|blob| object_id(blob.and_then(Blob::text)));
        let _ = writeln!(patch, "index {old_id}..{new_id}");
    }
    // Git ends a line only at a line feed.
    let [before, after] =
        [before?, after?].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let operations = merge::diff_operations(&before, &after);
    let hunks = similar::group_diff_ops(operations, 3);
    if !hunks.is_empty() {
        // A tab tells git where a name with spaces ends.
        let tab = if path.contains(' ') { "\t" } else { "" };
        let name = |side: &str, blob: Option<&Blob>| {
            if blob.is_some() { format!("{side}/{path}{tab}") } else { "/dev/null".to_owned() }
        };
        let _ = writeln!(patch, "--- {}\n+++ {}", name("a", old), name("b", new));
    }
    for hunk in hunks {
        let _ = writeln!(patch, "{}", similar::udiff::UnifiedHunkHeader::new(&hunk));
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&before, &after)) {
            let line = change.value();
            let ending = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            let _ = write!(patch, "{}{line}{ending}", change.tag());
        }
    }
    Some(patch)
}
