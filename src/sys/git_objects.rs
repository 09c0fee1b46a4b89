//! Reading many objects from git in one run of `git cat-file --batch`.

use std::io::{self, BufRead, Read};
use std::process::{Command, Output};

use super::{git, process};
use crate::base::error::Result;

/// Calls `visit` with the index, the size and the content of each object that exists, in order.
/// Content that `visit` leaves unread is skipped.
///
/// The returned `Output` has git's exit status and stderr, for the caller to word a failure.
pub(crate) fn read_each(
    mut git: Command,
    names: &[&str],
    mut visit: impl FnMut(usize, u64, &mut dyn Read) -> Result<()>,
) -> Result<Output> {
    let request: String = names.iter().flat_map(|name| [name, "\n"]).collect();
    git.args(["cat-file", "--batch", "--buffer"]);
    let answered = process::converse(&mut git, request.as_bytes(), |answers| -> Result<()> {
        let mut header = Vec::new();
        for index in 0..names.len() {
            header.clear();
            answers.read_until(b'\n', &mut header)?;
            // The header is `ID TYPE SIZE`, or `NAME missing`.
            let header = String::from_utf8_lossy(&header);
            let Some(Ok(size)) = header.trim_end().rsplit(' ').next().map(str::parse::<u64>) else {
                continue;
            };
            let mut content = answers.take(size);
            visit(index, size, &mut content)?;
            let unread = content.limit();
            io::copy(&mut answers.take(unread + 1), &mut io::sink())?;
        }
        Ok(())
    });
    let (visited, output) = answered.map_err(git::cannot_start)?;
    visited.map(|()| output)
}
