//! Keeps an item's links to the project's files working once the item has moved.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::found::{Found, Original};
use crate::base::content::{Blob, Tree};
use crate::base::rel_path::{resolve_dots, split};
use crate::base::text::pattern;
use crate::engine::Workspace;
use crate::model::item::Kind;
use crate::ops::adopt::{places, record};

/// The destination of a Markdown link that is a relative path, without its fragment.
static RELATIVE_LINK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\]\(([^/)\s#:][^)\s#:]*)([)\s#])"));

/// Rewrites the links in the main file of `files`, which were relative to `found`.
pub(super) fn follow_move(workspace: &Workspace, found: &Found, files: &mut Tree) {
    let to_root = match (found.id.kind, &found.original) {
        _ if workspace.installation.scope.is_global() => return,
        // A rule's copies lie at different depths, so its links start at the project's root.
        (Kind::Rule, _) => "",
        // A command becomes a folder in a host's folder of skills.
        (Kind::Skill, Original::File(_)) => "../../../",
        _ => return,
    };
    let Some(main) = files.get_mut(found.id.kind.main_file()) else { return };
    let Some(text) = main.text() else { return };
    let label = record::label(workspace, &found.path);
    let stays = |target: &String| {
        let path = workspace.installation.path(target);
        !target.is_empty() && path.exists() && !places::is_for_hosts(workspace, &path)
    };
    let moved = RELATIVE_LINK.replace_all(text, |link: &Captures| {
        // People start a link at its file, or at the project's root, where the agent works.
        let mut targets = [split(&label).0, ""].into_iter();
        match targets.find_map(|folder| resolve_dots(folder, &link[1]).filter(stays)) {
            Some(target) => {
                let slash = if link[1].ends_with('/') { "/" } else { "" };
                format!("]({to_root}{target}{slash}{}", &link[2])
            }
            None => link[0].to_owned(),
        }
    });
    if moved != text {
        *main = Blob::new(moved.into_owned());
    }
}
