//! Process trees on Unix, which are process groups.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions};

/// How long a program has between `SIGTERM` and `SIGKILL`.
const GRACE: Duration = Duration::from_millis(50);

/// A running program. Dropping it ends the program.
pub(crate) struct Process {
    child: Child,
    /// Leads the process group, and kills it when our end of its pipe closes. That happens however
    /// we end, even by `SIGKILL`.
    watchdog: Option<Child>,
    /// Closes when the program has ended. Made by the first [`Self::wait_for`].
    ending: Option<Receiver<()>>,
}

impl Process {
    /// Starts a program that may prompt on the terminal, and may leave a daemon behind.
    pub(crate) fn start(mut command: Command) -> io::Result<Self> {
        Ok(Self { child: command.spawn()?, watchdog: None, ending: None })
    }

    /// Starts a program whose descendants outlive neither this value nor our own process.
    pub(crate) fn start_contained(mut command: Command) -> io::Result<Self> {
        let watchdog = Command::new("/bin/sh")
            .args(["-c", "trap '' HUP INT TERM; read -r _; kill -s KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let child = command.process_group(watchdog.id().cast_signed()).spawn()?;
        Ok(Self { child, watchdog: Some(watchdog), ending: None })
    }

    pub(crate) fn take_pipes(&mut self) -> (Option<ChildStdout>, Option<ChildStderr>) {
        (self.child.stdout.take(), self.child.stderr.take())
    }

    /// Sends `SIGTERM` to the program alone, so that it can report and clean up before it ends.
    pub(crate) fn ask_to_stop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = process::kill_process(Pid::from_child(&self.child), Signal::TERM);
        }
    }

    pub(crate) fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait()
    }

    /// Waits until the program has ended, or for `timeout` at most.
    pub(crate) fn wait_for(&mut self, timeout: Duration) -> io::Result<Option<ExitStatus>> {
        let id = Pid::from_child(&self.child);
        let ending = self.ending.get_or_insert_with(|| {
            let (running, ending) = channel();
            std::thread::spawn(move || {
                // `NOWAIT` leaves the exit status for `try_wait`.
                let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
                let _ = rustix::io::retry_on_intr(|| process::waitid(WaitId::Pid(id), options));
                drop(running);
            });
            ending
        });
        let _ = ending.recv_timeout(timeout);
        self.try_wait()
    }

    pub(crate) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // A leader is signalled before it is reaped, so its id cannot be another process's yet.
        let leader = Pid::from_child(self.watchdog.as_ref().unwrap_or(&self.child));
        if matches!(self.child.try_wait(), Ok(None)) {
            // `SIGTERM` first, so that git removes its lock files and restores the terminal.
            let _ = process::kill_process_group(leader, Signal::TERM)
                .or_else(|_| process::kill_process(leader, Signal::TERM));
            std::thread::sleep(GRACE);
        }
        if let Some(watchdog) = &mut self.watchdog {
            let _ = process::kill_process_group(leader, Signal::KILL);
            let _ = watchdog.wait();
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Gives a program a session of its own, which has no terminal. ssh and credential helpers prompt
/// on `/dev/tty` whatever their stdin is.
#[expect(unsafe_code, reason = "the standard library has no stable `setsid`")]
pub(crate) fn leave_terminal(command: &mut Command) {
    let detach = || {
        process::setsid()?;
        // Ctrl-C no longer reaches it. Off Linux it ends when it next writes to our closed pipe.
        #[cfg(target_os = "linux")]
        process::set_parent_process_death_signal(Some(Signal::TERM))?;
        Ok(())
    };
    // SAFETY: the closure makes bare system calls, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(detach) };
}
