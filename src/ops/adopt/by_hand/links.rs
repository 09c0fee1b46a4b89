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

/// The destination of a Markdown link that starts with `../`, without its fragment.
static UPWARD_LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\]\((\.\./[^)\s#]+)"));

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
    let moved = UPWARD_LINK.replace_all(text, |link: &Captures| {
        let target = resolve_dots(split(&label).0, &link[1]).filter(stays);
        target.map_or_else(|| link[0].to_owned(), |target| format!("]({to_root}{target}"))
    });
    if moved != text {
        *main = Blob::new(moved.into_owned());
    }
}
