//! Checking a result with the case's own commands.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::project::FreshProject;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::runner::keys::Keys;
use crate::sys::process::{Process, shell};

/// Names the file that holds the model's last message.
const REPLY_VARIABLE: &str = "SKILLFOUNDRY_REPLY";
const MAX_TIME: Duration = Duration::from_mins(10);
const MAX_TAIL_BYTES: u64 = 4096;

/// Why each command that failed did so.
pub(super) fn failures(
    commands: &[String],
    project: &FreshProject,
    reply: &str,
    keys: &Keys,
    cancel: &AtomicBool,
) -> Result<Vec<String>> {
    let reply_file = project.scratch_file("reply.md");
    let log_file = project.scratch_file("command.log");
    fs_err::write(&reply_file, reply)?;
    let mut failures = Vec::new();
    for script in commands {
        let log = fs_err::File::create(&log_file)?.into_file();
        let mut command = shell(script, &project.root);
        command.env(REPLY_VARIABLE, &reply_file);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        // The command may run code that the model wrote.
        for name in keys.names() {
            command.env_remove(name);
        }
        if let Some(how) = wait(Process::start_contained(command)?, cancel)? {
            let said = last_line(&keys.redact(&tail(&log_file)?));
            failures.push(format!("`{}` {how}{said}", text::cut(&text::one_line(script), 120)));
        }
    }
    Ok(failures)
}

/// How the process failed, if it did.
fn wait(mut process: Process, cancel: &AtomicBool) -> Result<Option<String>> {
    let started = Instant::now();
    while started.elapsed() < MAX_TIME {
        if cancel.load(Ordering::Relaxed) {
            return Err(Error::new("the check was stopped"));
        }
        match process.wait_for(Duration::from_millis(25))? {
            Some(status) if status.success() => return Ok(None),
            Some(status) => return Ok(Some(format!("ended with {status}"))),
            None => {}
        }
    }
    Ok(Some(format!("was ended after {} minutes", MAX_TIME.as_secs() / 60)))
}

fn tail(path: &Path) -> Result<String> {
    let mut file = fs_err::File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MAX_TAIL_BYTES)))?;
    let mut bytes = Vec::new();
    file.take(MAX_TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn last_line(output: &str) -> String {
    let line = output.lines().rfind(|line| !line.trim().is_empty());
    line.map(|line| format!(": {}", text::cut(line.trim(), 200))).unwrap_or_default()
}
