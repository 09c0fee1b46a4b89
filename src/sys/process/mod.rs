//! Starting other programs, and ending them with everything that they started.

mod shell;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io::{self, BufReader, Write};
use std::process::{ChildStdout, Command, Output, Stdio};

pub(crate) use shell::shell;
#[cfg(unix)]
pub(crate) use unix::{Process, leave_terminal};
#[cfg(windows)]
pub(crate) use windows::{Process, leave_terminal};

/// Writes `input` to a program while `read` takes its stdout, so that no pipe fills up.
///
/// The returned `Output` has the exit status and stderr.
pub(crate) fn converse<T>(
    command: &mut Command,
    input: &[u8],
    read: impl FnOnce(&mut BufReader<ChildStdout>) -> T,
) -> io::Result<(T, Output)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let mut stdin = child.stdin.take().expect("stdin is piped");
    let stdout = child.stdout.take().expect("stdout is piped");
    std::thread::scope(|scope| {
        // If the program stops reading, its exit status says why.
        scope.spawn(move || stdin.write_all(input));
        let waiter = scope.spawn(|| child.wait_with_output());
        // Dropping the reader ends a program that has more to print.
        let value = read(&mut BufReader::with_capacity(64 << 10, stdout));
        Ok((value, waiter.join().expect("waiting does not panic")?))
    })
}
