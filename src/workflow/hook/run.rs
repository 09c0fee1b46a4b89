//! Runs a hook that was written for Claude on behalf of another host.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use super::adapter::Verdict;
use super::tool_call::Occurrence;
use crate::base::error::Result;
use crate::base::limits;
use crate::model::hook::{Handler, Hook};
use crate::sys::env::Env;
use crate::sys::process::Process;

pub(crate) struct Runner<'a> {
    pub env: &'a Env,
    /// What the hook sees as `CLAUDE_PROJECT_DIR`.
    pub project: &'a Path,
    /// What it sees as `CLAUDE_PLUGIN_ROOT`.
    pub plugin_root: &'a Path,
}

/// How a handler's process ended.
struct Ended {
    /// `None` if it was stopped, by its time limit or a signal.
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Runner<'_> {
    /// Runs every handler whose matcher selects an occurrence, and joins their answers.
    pub(crate) fn run(&self, hook: &Hook, name: &str, occurrences: Vec<Occurrence>) -> Verdict {
        let mut verdict = Verdict::default();
        for Occurrence { subjects, mut event } in occurrences {
            for group in hook.groups(name) {
                match subjects.iter().find(|subject| group.matches(subject)) {
                    Some(tool) if event.get("tool_name").is_some() => {
                        event["tool_name"] = tool.as_str().into();
                    }
                    None if !subjects.is_empty() => continue,
                    _ => {}
                }
                for handler in group.portable_handlers() {
                    verdict.join(match self.execute(handler, &event) {
                        Ok(Some(ended)) => read_answer(&ended, &event),
                        Ok(None) => Verdict::default(),
                        Err(error) => {
                            Verdict::message(format!("the hook could not start: {error}"))
                        }
                    });
                }
            }
        }
        verdict
    }

    /// `None` for a handler that is not waited for. The streams are files, because a pipe would
    /// stay open for as long as a process that the hook left in the background.
    fn execute(&self, handler: &Handler, event: &Value) -> Result<Option<Ended>> {
        let mut stdin = tempfile::tempfile()?;
        writeln!(stdin, "{event}")?;
        stdin.rewind()?;
        let mut command = self.shell(&handler.script());
        command.stdin(stdin).env("CLAUDE_PROJECT_DIR", self.project);
        command.env("CLAUDE_PLUGIN_ROOT", self.plugin_root).current_dir(&self.env.cwd);
        if handler.is_async() {
            command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
            return Ok(None);
        }
        let mut stdout = tempfile::tempfile()?;
        let mut stderr = tempfile::tempfile()?;
        command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let mut process = Process::start(command)?;
        let status = process.wait_for(Duration::from_secs(handler.time_limit().into()))?;
        let code = status.and_then(|status| status.code());
        Ok(Some(Ended { code, stdout: read_back(&mut stdout)?, stderr: read_back(&mut stderr)? }))
    }

    /// As in Claude: a POSIX shell, which on Windows is git's, or PowerShell if there is none.
    fn shell(&self, script: &str) -> Command {
        let posix = if cfg!(windows) {
            // The `bash` on a Windows PATH is often WSL's.
            let git = self.env.find_program("git");
            git.and_then(|git| {
                git.ancestors().map(|it| it.join("bin/bash.exe")).find(|it| it.is_file())
            })
        } else {
            Some(self.env.find_program("bash").unwrap_or_else(|| "/bin/sh".into()))
        };
        let flag = if posix.is_some() { "-c" } else { "-Command" };
        let mut shell = Command::new(posix.unwrap_or_else(|| "powershell".into()));
        shell.args([flag, script]);
        shell
    }
}

fn read_back(file: &mut File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(limits::FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
}

/// What Claude would make of a handler's exit status and output.
fn read_answer(ended: &Ended, event: &Value) -> Verdict {
    let name = event["hook_event_name"].as_str().unwrap_or_default();
    let takes_plain_text = matches!(name, "SessionStart" | "UserPromptSubmit");
    match (ended.code, serde_json::from_str(&ended.stdout)) {
        (Some(2), _) if name == "SessionStart" => Verdict::message(&ended.stderr),
        (Some(2), _) if ended.stderr.is_empty() => Verdict::block(NO_REASON),
        (Some(2), _) => Verdict::block(&ended.stderr),
        (Some(_), Ok(reply @ Value::Object(_))) => read_reply(&reply, event),
        (Some(0), _) if takes_plain_text && !ended.stdout.is_empty() => {
            Verdict { context: Some(ended.stdout.clone()), ..Verdict::default() }
        }
        (Some(0), _) => Verdict::default(),
        (Some(code), _) => Verdict::message(format!("a hook exited with {code}: {}", ended.stderr)),
        (None, _) => Verdict::message("a hook ran out of time, or was stopped"),
    }
}

const NO_REASON: &str = "A hook blocked this.";

/// An approval is not passed on, so the host asks as it would have. A question or a rewritten call,
/// which few hosts take, blocks and says what to do.
fn read_reply(reply: &Value, event: &Value) -> Verdict {
    let specific = &reply["hookSpecificOutput"];
    let text = |values: &[&Value]| {
        let mut texts = values.iter().filter_map(|value| value.as_str());
        texts.find(|text| !text.is_empty()).map(str::to_owned)
    };
    let reason =
        text(&[&specific["permissionDecisionReason"], &reply["reason"], &reply["stopReason"]]);
    let reason = reason.unwrap_or_else(|| NO_REASON.to_owned());
    let is_stop = event["hook_event_name"].as_str().is_some_and(|name| name.ends_with("Stop"));
    let halts = reply["continue"] == false;
    let block = if halts && is_stop {
        None
    } else if halts || reply["decision"] == "block" || specific["permissionDecision"] == "deny" {
        Some(reason)
    } else if specific["permissionDecision"] == "ask" {
        Some(format!("{reason} The user must do this, or confirm it in another way."))
    } else if let Some(input) = specific["updatedInput"].as_object()
        && input.iter().any(|(key, value)| event["tool_input"].get(key) != Some(value))
    {
        Some(format!("A hook asks for this call with other input: {}", specific["updatedInput"]))
    } else {
        None
    };
    let flat = [&reply["additionalContext"], &reply["additional_context"]];
    let context = text(&[&specific["additionalContext"], flat[0], flat[1]]);
    Verdict { block, context, message: text(&[&reply["systemMessage"]]) }
}
