//! Process trees on Windows, which are job objects.

use std::io;
use std::process::{ChildStderr, ChildStdout, Command, ExitStatus};
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap, JobObject};

/// A running program. Dropping it ends the program.
pub(crate) struct Process {
    job: Box<dyn ChildWrapper>,
    /// Whether descendants are ended even if the program itself has finished.
    is_contained: bool,
}

impl Process {
    /// Starts a program that may prompt on the terminal, and may leave a daemon behind.
    pub(crate) fn start(command: Command) -> io::Result<Self> {
        let job = CommandWrap::from(command).wrap(JobObject).spawn()?;
        Ok(Self { job, is_contained: false })
    }

    /// Starts a program whose descendants do not outlive this value.
    pub(crate) fn start_contained(command: Command) -> io::Result<Self> {
        let mut process = Self::start(command)?;
        process.is_contained = true;
        Ok(process)
    }

    pub(crate) fn take_pipes(&mut self) -> (Option<ChildStdout>, Option<ChildStderr>) {
        (self.job.stdout().take(), self.job.stderr().take())
    }

    /// Ends the program. Windows has no signal that a console program could answer first.
    pub(crate) fn ask_to_stop(&mut self) {
        let _ = self.job.start_kill();
    }

    pub(crate) fn wait(&mut self) -> io::Result<ExitStatus> {
        self.job.inner_mut().wait()
    }

    /// Waits until the program has ended, or for `timeout` at most.
    pub(crate) fn wait_for(&mut self, timeout: Duration) -> io::Result<Option<ExitStatus>> {
        let start = Instant::now();
        while self.try_wait()?.is_none() && start.elapsed() < timeout {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.try_wait()
    }

    pub(crate) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.job.inner_mut().try_wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.is_contained || matches!(self.try_wait(), Ok(None)) {
            let _ = self.job.start_kill();
            let _ = self.wait();
        }
    }
}

/// Does nothing: here the variables that turn prompts off have to do, with a timeout behind them.
pub(crate) fn leave_terminal(_: &mut Command) {}
