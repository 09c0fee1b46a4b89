//! A shell command, with everything that it starts, which never outlives us.

use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};

use crate::sys::git;

pub(crate) struct Process {
    child: Child,
    /// Leads the process group, and ends it when our end of its pipe closes. That happens however
    /// we end, so an interrupted gate leaves no test running.
    #[cfg(unix)]
    watchdog: Child,
}

/// The system's shell, with both outputs going to `log`.
pub(crate) fn shell(line: &str, folder: &Path, log: std::fs::File) -> io::Result<Command> {
    #[cfg(unix)]
    let mut shell = Command::new("/bin/sh");
    #[cfg(unix)]
    shell.args(["-ec", line]);
    #[cfg(windows)]
    let mut shell = Command::new("cmd");
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(&mut shell, format!("/d /s /c \"{line}\""));

    // Inside a git hook, a test that runs git would otherwise work on the commit in progress.
    for (inherited, _) in git::command(folder).get_envs().filter(|(_, value)| value.is_none()) {
        shell.env_remove(inherited);
    }
    // `CI` keeps runners out of watch mode. Python's cache misses an edit within the same second.
    shell.envs([("CI", "true"), ("NO_COLOR", "1"), ("PYTHONDONTWRITEBYTECODE", "1")]);
    shell.current_dir(folder).stdin(Stdio::null()).stderr(log.try_clone()?).stdout(log);
    Ok(shell)
}

impl Process {
    #[cfg(unix)]
    pub(crate) fn start(command: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        let watchdog = Command::new("/bin/sh")
            .args(["-c", "trap '' HUP INT TERM; read -r _; kill -s KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { child: command.process_group(watchdog.id().cast_signed()).spawn()?, watchdog })
    }

    #[cfg(windows)]
    pub fn start(command: &mut Command) -> io::Result<Self> {
        Ok(Self { child: command.spawn()? })
    }

    pub(crate) fn ended(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            // The watchdog is not reaped yet, so the group's id cannot be another's.
            let _ = kill_process_group(Pid::from_child(&self.watchdog), Signal::KILL);
            let _ = self.watchdog.wait();
        }
        #[cfg(windows)]
        if matches!(self.child.try_wait(), Ok(None)) {
            let id = self.child.id().to_string();
            let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &id]).output();
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
