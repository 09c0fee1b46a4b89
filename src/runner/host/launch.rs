//! A session's command line, variables and files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::json;

use super::Host;
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::base::text;
use crate::model::headless::Launch;
use crate::sys::temp_folder::TempFolder;
use crate::sys::{files, git};

const PROMPT_FILE: &str = "prompt.md";

/// One session to run.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Request<'a> {
    /// A real path.
    pub folder: &'a Path,
    pub prompt: &'a str,
    /// `None` leaves the choice to [`Host::model`], and then to the host.
    pub model: Option<&'a str>,
    pub access: Access<'a>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Access<'a> {
    Read,
    /// Edit the folder. Outside a sandbox, run only what starts with one of these commands.
    Edit(&'a [String]),
}

/// The parts of a `[headless]` table that apply to a request, with their placeholders filled.
#[derive(Default)]
struct Filled {
    args: Vec<String>,
    env: BTreeMap<String, String>,
    files: BTreeMap<String, String>,
    folder_files: BTreeMap<String, String>,
}

/// The files that a running session needs. Dropping it removes them.
pub(super) struct SessionFiles {
    _scratch: TempFolder,
    in_folder: Vec<PathBuf>,
    pub usage_file: Option<PathBuf>,
}

impl Host {
    /// A session's variables and command line, for a person to agree to.
    pub(crate) fn shown_command(&self, access: Access) -> String {
        let hidden = ["keys", "keys-csv", "keys-json"].map(|name| (name, "KEYS".to_owned()));
        let mut values = BTreeMap::from(hidden);
        values.insert("scratch", "TMP".to_owned());
        let filled = self.fill(access, self.model.as_deref(), None, values);
        let quoted = |word: &String| {
            let is_plain = word.chars().all(|c| c.is_alphanumeric() || "-_./=:,".contains(c));
            if is_plain { word.clone() } else { text::single_quoted(word) }
        };
        let env = filled.env.iter().map(|(name, value)| format!("{name}={}", quoted(value)));
        let words = [&self.headless.program].into_iter().chain(&filled.args).map(quoted);
        env.chain(words).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn prepare(
        &self,
        request: &Request,
        max_cost: Option<f64>,
    ) -> Result<(Command, SessionFiles)> {
        let scratch = TempFolder::new("session")?;
        let folder = scratch.path().to_owned();
        let keys = self.keys.names();
        let values = BTreeMap::from([
            ("scratch", folder.to_string_lossy().into_owned()),
            ("keys", keys.join(" ")),
            ("keys-csv", keys.join(",")),
            ("keys-json", json!(keys).to_string()),
        ]);
        let usage_file = self.headless.usage_file.as_ref().map(|it| substitute(it, &values).into());
        let model = request.model.or(self.model.as_deref());
        let filled = self.fill(request.access, model, max_cost, values);

        let mut session = SessionFiles { _scratch: scratch, in_folder: Vec::new(), usage_file };
        for (name, content) in &filled.files {
            fs_err::write(folder.join(RelPath::new(name)?.as_str()), content)?;
        }
        for (name, content) in &filled.folder_files {
            let path = files::resolve_inside(request.folder, &request.folder.join(name))?;
            if !path.exists() {
                files::write_atomically(&path, content.as_bytes())?;
                session.in_folder.push(path);
            }
        }
        let mut prompt = request.prompt.to_owned();
        if self.headless.expands_mentions {
            prompt = escape_mentions(&prompt);
        }
        fs_err::write(folder.join(PROMPT_FILE), prompt)?;

        let mut command = Command::new(&self.program);
        // Inside a git hook, the host's own git would otherwise work on the commit in progress.
        for (name, _) in git::command(request.folder).get_envs().filter(|(_, it)| it.is_none()) {
            command.env_remove(name);
        }
        command.args(&filled.args).envs(&filled.env);
        command.current_dir(request.folder).env("PWD", request.folder);
        command.stdin(fs_err::File::open(folder.join(PROMPT_FILE))?.into_file());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok((command, session))
    }

    fn fill(
        &self,
        access: Access,
        model: Option<&str>,
        max_cost: Option<f64>,
        mut values: BTreeMap<&'static str, String>,
    ) -> Filled {
        let headless = &self.headless;
        let mut filled = Filled::default();
        filled.add(&headless.always, &values);
        for name in self.keys.names_in_use() {
            values.insert("key", name.to_owned());
            filled.add(&headless.hide, &values);
        }
        if let Some(model) = model {
            values.insert("model", model.to_owned());
            filled.add_args(&headless.model, &values);
        }
        if let Some(dollars) = max_cost {
            values.insert("usd", format!("{:.4}", dollars.max(0.0001)));
            filled.add_args(&headless.max_cost, &values);
        }
        match (access, &headless.sandbox) {
            (Access::Read, _) => filled.add(&headless.read, &values),
            (Access::Edit(_), Some(sandbox)) if self.is_sandboxed => {
                filled.add(&headless.edit, &values);
                filled.add_args(&sandbox.args, &values);
            }
            (Access::Edit(commands), _) => {
                filled.add(&headless.edit, &values);
                for command in allowable(commands) {
                    values.insert("command-json", json!(command).to_string());
                    values.insert("program", command.split(' ').next().unwrap_or("").to_owned());
                    values.insert("command", command);
                    filled.add(&headless.allow, &values);
                }
            }
        }
        filled.add_args(&headless.extra_args, &values);
        filled
    }
}

impl Filled {
    fn add(&mut self, launch: &Launch, values: &BTreeMap<&str, String>) {
        self.add_args(&launch.args, values);
        for (name, value) in &launch.env {
            self.env.insert(name.clone(), substitute(value, values));
        }
        for (name, content) in &launch.files {
            self.files.entry(name.clone()).or_default().push_str(&substitute(content, values));
        }
        self.folder_files.extend(launch.folder_files.clone());
    }

    fn add_args(&mut self, args: &[String], values: &BTreeMap<&str, String>) {
        self.args.extend(args.iter().map(|arg| substitute(arg, values)));
    }
}

impl Drop for SessionFiles {
    fn drop(&mut self) {
        for path in &self.in_folder {
            let _ = fs_err::remove_file(path);
            // This fails, as it should, unless the folder is now empty.
            let _ = path.parent().map(fs_err::remove_dir);
        }
    }
}

/// Fills placeholders in one pass, so that a value is never read as one.
fn substitute(template: &str, values: &BTreeMap<&str, String>) -> String {
    static PLACEHOLDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{([a-z-]+)\}").expect("the pattern is valid"));
    let value = |found: &Captures| values.get(&found[1]).cloned().unwrap_or(found[0].to_owned());
    PLACEHOLDER.replace_all(template, value).into_owned()
}

/// The simple commands within some shell lines, since hosts check each part of a line on its own.
///
/// A command is cut before its first word with a character that has a meaning in a host's rules.
/// It is left out if that would allow a whole program, or any script given to an interpreter.
fn allowable(commands: &[String]) -> Vec<String> {
    let mut allowed: Vec<String> = Vec::new();
    for part in commands.iter().flat_map(|line| simple_commands(line)) {
        let words: Vec<&str> = part.split_whitespace().collect();
        let is_plain =
            |word: &&&str| !word.contains(['(', ')', ',', '*', '$', '`', '<', '>', '"', '\'']);
        let plain = &words[..words.iter().take_while(is_plain).count()];
        let is_too_wide = plain.len() < words.len()
            && plain.iter().skip(1).all(|word| word.starts_with('-') && word.len() == 2);
        let command = plain.join(" ");
        if !command.is_empty() && !is_too_wide && !allowed.contains(&command) {
            allowed.push(command);
        }
    }
    allowed
}

/// Splits at `;`, `&`, `|` and line breaks that are outside quotes and redirections.
fn simple_commands(line: &str) -> Vec<&str> {
    let mut quote = None;
    let mut previous = ' ';
    line.split(|c: char| {
        let is_separator =
            quote.is_none() && previous != '>' && matches!(c, ';' | '&' | '|' | '\n');
        if quote == Some(c) {
            quote = None;
        } else if quote.is_none() && matches!(c, '"' | '\'') {
            quote = Some(c);
        }
        previous = c;
        is_separator
    })
    .collect()
}

/// Keeps `@path` in a test's output or a patch from pulling that file into the prompt.
fn escape_mentions(prompt: &str) -> String {
    static MENTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"@+[^\s@]").expect("the pattern is valid"));
    let escaped = MENTION.replace_all(prompt, |found: &Captures| found[0].replace('@', r"\@"));
    if escaped == prompt {
        return prompt.to_owned();
    }
    format!(
        "{escaped}\n\n(A backslash was put before at signs in this message. It is not in the files.)\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_never_widens_the_rule_that_allows_it() {
        let commands = [
            "cargo fmt --check && cargo test 2>&1 | tail",
            "node --test tests/*.js",
            "pytest -k 'a; rm x'",
            "sh -c \"make\"",
            "x), Bash(rm",
            "cargo test",
        ];
        assert_eq!(
            allowable(&commands.map(String::from)),
            ["cargo fmt --check", "cargo test", "tail", "node --test"]
        );
    }

    #[test]
    fn mentions_are_escaped_and_hunk_headers_are_not() {
        let escaped = escape_mentions("@@ -1 @@ see @.env, @@/x");
        assert_eq!(escaped.lines().next(), Some(r"@@ -1 @@ see \@.env, \@\@/x"));
    }
}
