//! Our block in git's `info/exclude`, which hides a person's own files and is never committed.

use std::collections::BTreeSet;
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::sys::file_lock::FileLock;
use crate::sys::files;
use crate::sys::git::{self, Repository};

const END: &str = "# End of skillfoundry's lines\n";
/// What a pattern would read as something other than itself.
const SPECIAL: &str = "*?[] ";

/// Hides `labels`, which are paths from the project's `root`. A path that was hidden before stays
/// so while it exists, unless it is now one of the team's.
pub(crate) fn update(
    root: &Path,
    labels: &BTreeSet<String>,
    team: &BTreeSet<String>,
) -> Result<()> {
    let top = repository(root)?.top;
    let file = git::output(git::command(&top).args(["rev-parse", "--git-path", "info/exclude"]))?;
    let file = files::resolve(&top.join(String::from_utf8_lossy(&file).trim_end()))?;
    // Several projects and work trees may share the file, so each has a block of its own.
    let _lock = FileLock::acquire(&file.with_file_name("skillfoundry.lock"), || ())?;
    let start = format!("# skillfoundry: personal files in {}\n", root.display());
    let text = files::read_text(&file)?.unwrap_or_default();
    let (before, rest) = text.split_once(&start).unwrap_or((&text, ""));
    let (block, after) = rest.split_once(END).unwrap_or(("", rest));
    let old = block.lines().map(|line| top.join(line.replace('\\', "").trim_start_matches('/')));
    let mut paths: BTreeSet<_> = old.filter(|path| path.exists()).collect();
    paths.extend(labels.iter().map(|label| root.join(label)));
    paths.retain(|path| !team.contains(&files::shown(path, root)));
    let lines: String = paths.iter().map(|path| pattern(&files::shown(path, &top))).collect();
    let gap = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
    let new = format!("{before}{gap}{start}{lines}{END}{after}");
    if new == text { Ok(()) } else { files::write_atomically(&file, new.as_bytes()) }
}

pub(crate) fn repository(root: &Path) -> Result<Repository> {
    Repository::find(root).ok_or_else(|| {
        Error::new("only git can keep personal files out of the project, and this is no repository")
            .hint("run `git init` first")
    })
}

fn pattern(path: &str) -> String {
    let mut line = "/".to_owned();
    for character in path.chars() {
        if SPECIAL.contains(character) {
            line.push('\\');
        }
        line.push(character);
    }
    line + "\n"
}

/// Whether git neither tracks a file nor would add it.
pub(crate) fn is_ignored(root: &Path, path: &Path) -> bool {
    git::output(git::command(root).args(["check-ignore", "--quiet", "--"]).arg(path)).is_ok()
}

/// Whether git tracks a file, or any file below a folder.
pub(crate) fn is_tracked(root: &Path, path: &Path) -> bool {
    let mut git = git::command(root);
    git.args(["--literal-pathspecs", "ls-files", "--"]).arg(path);
    git::output(&mut git).is_ok_and(|listing| !listing.is_empty())
}
