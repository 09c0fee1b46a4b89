//! Running a git that talks to a server, and ending it if it falls silent.

use std::io::Read;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use crate::base::error::Result;
use crate::sys::git;
use crate::sys::process::Process;

/// How much of the end of stderr to hold. The server decides how much there is.
const MESSAGE_BYTES: usize = 64 << 10;
const POLL: Duration = Duration::from_millis(50);

enum Printed {
    Data(Vec<u8>),
    Message(Vec<u8>),
}

/// What git printed, or `None` if it was ended after printing nothing for `max_silence`.
pub(crate) fn run(mut git: Command, max_silence: Duration) -> Result<Option<Output>> {
    git.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = Process::start(git).map_err(git::cannot_start)?;
    let (data_pipe, message_pipe) = child.take_pipes();
    let (sender, receiver) = mpsc::sync_channel(16);
    let data = forward(data_pipe, Printed::Data, sender.clone());
    forward(message_pipe, Printed::Message, sender);
    let mut stdout = Vec::new();
    let mut stderr = Vec::new();
    let mut last_heard = Instant::now();
    let mut ended = None;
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
            Err(RecvTimeoutError::Timeout) => {
                // A shared ssh connection outlives git and holds stderr open, so no end comes.
                if let Some(status) = ended {
                    break status;
                } else if last_heard.elapsed() > max_silence {
                    return Ok(None);
                } else if data.is_finished() {
                    ended = child.try_wait()?;
                }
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
