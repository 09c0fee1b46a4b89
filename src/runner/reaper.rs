//! Ending every process that a command started, even if we are killed.
//!
//! Hosts run the model's commands in sessions of their own, so a signal to a process group misses
//! them. A reaper marks a command with a variable, which its descendants inherit. A small shell
//! waits until our end of a pipe closes, and then kills all that have the mark, and their children.
//! On Windows, [`Process`] does the same with a job object.

use std::io;
use std::process::{Child, Command};

use crate::sys::process::Process;
use crate::sys::random::random_id;

#[cfg(unix)]
const SCRIPT: &str = r#"
trap '' HUP INT TERM
read -r mark || exit
read -r _
find_marked() {
  pids=
  if [ -e /proc/self/environ ]; then
    for file in $(grep -lsF "$mark" /proc/[0-9]*/environ); do file=${file#/proc/}; pids="$pids ${file%/*}"; done
  else
    pids=$(ps -axEww -o pid= -o command= | while read -r pid rest; do case $rest in (*"$mark"*) echo "$pid" ;; esac; done)
  fi
}
end() {
  kill -s STOP "$1" || return
  for child in $(cat /proc/"$1"/task/*/children || pgrep -P "$1"); do end "$child"; done
  kill -s KILL "$1"
}
for _ in 1 2 3 4 5 6 7 8 9; do
  find_marked
  [ -n "$pids" ] || break
  for pid in $pids; do end "$pid"; done
done
"#;

/// Dropping it kills every process that has its mark.
pub(super) struct Reaper {
    variable: String,
    shell: Option<Child>,
}

impl Reaper {
    pub(super) fn start() -> io::Result<Self> {
        // The id is in the name, so that a process can have several marks.
        let variable = format!("SKILLFOUNDRY_RUN_{}", random_id(16));
        Ok(Self { shell: start_shell(&variable)?, variable })
    }

    /// The variable that marks a process, whatever its value.
    pub(super) fn variable(&self) -> &str {
        &self.variable
    }

    /// Starts a marked program, which Ctrl-C on our terminal does not reach.
    pub(super) fn spawn(&self, mut command: Command) -> io::Result<Process> {
        command.env(self.variable(), "1");
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        if self.shell.is_some() {
            Process::start(command)
        } else {
            Process::start_contained(command)
        }
    }
}

#[cfg(unix)]
fn start_shell(variable: &str) -> io::Result<Option<Child>> {
    use std::io::Write;
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;

    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", SCRIPT]).env("LC_ALL", "C").current_dir("/").process_group(0);
    let mut shell =
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    // On stdin, because the shell would find the mark in its own command line.
    writeln!(shell.stdin.as_mut().expect("stdin is piped"), "{variable}=")?;
    Ok(Some(shell))
}

#[cfg(windows)]
#[expect(clippy::unnecessary_wraps, reason = "it can fail on Unix")]
fn start_shell(_: &str) -> io::Result<Option<Child>> {
    Ok(None)
}

impl Drop for Reaper {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.shell {
            // Waiting closes its stdin first.
            let _ = shell.wait();
        }
    }
}
