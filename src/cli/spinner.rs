//! A spinner that never clears its line, where git or ssh may be asking for a password.

use std::io::{Write, stderr};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

/// Turns until it is dropped.
pub(crate) struct Spinner(Option<(Sender<()>, JoinHandle<()>)>);

impl Spinner {
    pub(crate) fn start(message: &str) -> Self {
        let _ = writeln!(stderr(), "{message}");
        let (running, stopped) = channel();
        let turn = move || {
            for frame in ['|', '/', '-', '\\'].into_iter().cycle() {
                if stopped.recv_timeout(Duration::from_millis(100))
                    != Err(RecvTimeoutError::Timeout)
                {
                    break;
                }
                draw(frame);
            }
            draw(' ');
        };
        Self(Some((running, std::thread::spawn(turn))))
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        if let Some((running, thread)) = self.0.take() {
            drop(running);
            let _ = thread.join();
        }
    }
}

/// Under the cursor, which then steps back, so whatever is printed next covers it.
fn draw(frame: char) {
    let _ = stderr().write_all(format!("{frame}\x08").as_bytes());
}
