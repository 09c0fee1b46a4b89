//! Running a git that talks to a server, and ending it if it falls silent.

use std::io::Read;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use crate::base::error::Result;
use crate::sys::git;

/// How much of the end of stderr to hold. The server decides how much there is.
const MESSAGE_BYTES: usize = 64 << 10;
const POLL: Duration = Duration::from_millis(50);

enum Printed {
    Data(Vec<u8>),
    Message(Vec<u8>),
}

/// What git printed, or `None` if it was ended after printing nothing for `patience`.
pub(crate) fn run(git: &mut Command, patience: Duration) -> Result<Option<Output>> {
    git.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = git.spawn().map_err(git::cannot_start)?;
    let (sender, receiver) = mpsc::sync_channel(16);
    let data = forward(child.stdout.take(), Printed::Data, sender.clone());
    forward(child.stderr.take(), Printed::Message, sender);
    let (mut stdout, mut stderr, mut last_heard) = (Vec::new(), Vec::new(), Instant::now());
    let mut has_ended = false;
    let status = loop {
        match receiver.recv_timeout(POLL) {
            Ok(printed) => {
                last_heard = Instant::now();
                match printed {
                    Printed::Data(bytes) => stdout.extend(bytes),
                    Printed::Message(bytes) => append_message(&mut stderr, &bytes),
                }
            }
            Err(RecvTimeoutError::Disconnected) => break child.wait()?,
            // A shared ssh connection outlives git and holds stderr open, so no end comes.
            Err(RecvTimeoutError::Timeout) if has_ended => break child.wait()?,
            Err(RecvTimeoutError::Timeout) if last_heard.elapsed() > patience => {
                end(&mut child);
                return Ok(None);
            }
            Err(RecvTimeoutError::Timeout) => {
                has_ended = data.is_finished() && child.try_wait()?.is_some();
            }
        }
    };
    Ok(Some(Output { status, stdout, stderr }))
}

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    label: fn(Vec<u8>) -> Printed,
    sender: SyncSender<Printed>,
) -> std::thread::JoinHandle<()> {
    std::thread::spawn(move || {
        let Some(mut pipe) = pipe else { return };
        let mut buffer = [0; 16 << 10];
        while let Ok(read @ 1..) = pipe.read(&mut buffer)
            && sender.send(label(buffer[..read].to_vec())).is_ok()
        {}
    })
}

/// Drops whole lines from the start, since half a URL could hide a secret from redaction.
fn append_message(stderr: &mut Vec<u8>, bytes: &[u8]) {
    stderr.extend(bytes);
    if stderr.len() > 2 * MESSAGE_BYTES {
        let excess = stderr.len() - MESSAGE_BYTES;
        let line_end = memchr::memchr2(b'\r', b'\n', &stderr[excess..]);
        stderr.drain(..line_end.map_or(stderr.len(), |end| excess + end));
    }
}

/// ssh and credential helpers ask on `/dev/tty` whatever their input is. A new session has none.
#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library has no stable `setsid`")]
pub(crate) fn leave_terminal(git: &mut Command) {
    use rustix::process;
    let detach = || {
        process::setsid()?;
        // Ctrl-C no longer reaches git. Elsewhere it ends when it next writes to our closed pipe.
        #[cfg(target_os = "linux")]
        process::set_parent_process_death_signal(Some(process::Signal::TERM))?;
        Ok(())
    };
    // SAFETY: the closure makes bare system calls, and neither allocates nor takes a lock.
    unsafe { std::os::unix::process::CommandExt::pre_exec(git, detach) };
}

/// Here the variables that turn prompts off have to do, with the timeout behind them.
#[cfg(not(unix))]
pub fn leave_terminal(_: &mut Command) {}

/// Asks first, so that git removes its lock files and gives the terminal its echo back.
#[cfg(unix)]
fn end(child: &mut Child) {
    use rustix::process::{Pid, Signal, kill_process, kill_process_group};
    let pid = Pid::from_child(child);
    // After `leave_terminal` git leads a group, which takes in ssh and the http helper.
    let _ = kill_process_group(pid, Signal::TERM).or_else(|_| kill_process(pid, Signal::TERM));
    std::thread::sleep(POLL);
    let _ = child.kill().and_then(|()| child.wait());
}

#[cfg(not(unix))]
fn end(child: &mut Child) {
    // `git.exe` only launches the real git, which `kill` would leave running.
    let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &child.id().to_string()]).output();
    let _ = child.kill().and_then(|()| child.wait());
}
