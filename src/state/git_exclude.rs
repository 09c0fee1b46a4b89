//! Our block in git's `info/exclude`, which hides a person's own files and is never committed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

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
    let file = exclude_file(&top)?;
    // Several projects and work trees may share the file, so each has a block of its own.
    let _lock = FileLock::acquire(&file.with_file_name("skillfoundry.lock"), || ())?;
    let text = files::read_text(&file)?.unwrap_or_default();
    let [before, block, after] = split(&text, root);
    let mut paths = existing_paths(block, &top);
    paths.extend(labels.iter().map(|label| root.join(label)));
    paths.retain(|path| !team.contains(&files::shown(path, root)));
    let lines: String = paths.iter().map(|path| pattern(&files::shown(path, &top))).collect();
    let gap = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
    let new = if lines.is_empty() {
        format!("{before}{after}")
    } else {
        format!("{before}{gap}{}{lines}{END}{after}", start(root))
    };
    if new == text { Ok(()) } else { files::write_atomically(&file, new.as_bytes()) }
}

/// The files and folders that the project's block hides.
pub(crate) fn hidden(root: &Path) -> Result<BTreeSet<PathBuf>> {
    let top = repository(root)?.top;
    let text = files::read_text(&exclude_file(&top)?)?.unwrap_or_default();
    Ok(existing_paths(split(&text, root)[1], &top))
}

fn exclude_file(top: &Path) -> Result<PathBuf> {
    let file = git::output(git::command(top).args(["rev-parse", "--git-path", "info/exclude"]))?;
    files::resolve(&top.join(String::from_utf8_lossy(&file).trim_end()))
}

fn start(root: &Path) -> String {
    format!("# skillfoundry: personal files in {}\n", root.display())
}

/// The text before the project's block, within it, and after it.
fn split<'a>(text: &'a str, root: &Path) -> [&'a str; 3] {
    let (before, rest) = text.split_once(&start(root)).unwrap_or((text, ""));
    let (block, after) = rest.split_once(END).unwrap_or(("", rest));
    [before, block, after]
}

fn existing_paths(block: &str, top: &Path) -> BTreeSet<PathBuf> {
    let paths = block.lines().map(|line| top.join(line.replace('\\', "").trim_start_matches('/')));
    paths.filter(|path| path.exists()).collect()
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
