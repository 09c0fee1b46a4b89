//! What git's messages mean, and what of them to show.

use std::process::Output;

use crate::base::error::Error;
use crate::base::text::printable;

use super::url::{SIGN_IN, redact};

const MAX_LINES: usize = 12;
const LONGEST_LINE: usize = 500;

pub(crate) enum Failure {
    /// The server answered, but lacks the ref or will not give that commit by its id.
    Missing,
    Other(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

pub(crate) fn is_missing(output: &Output) -> bool {
    says(output, &["find remote ref", "no such remote ref", "not our ref", "unadvertised object"])
        // A server without git's protocol.
        || says(output, &["cannot obtain needed object"])
}

pub(crate) fn cannot_be_shallow(output: &Output) -> bool {
    says(output, &["does not support shallow"])
}

pub(crate) fn wants_sha256(output: &Output) -> bool {
    says(output, &["server sha256", "does not support this repository's object format"])
}

pub(crate) fn is_stall(output: &Output) -> bool {
    says(output, &["operation too slow"])
}

pub(crate) fn is_damage(output: &Output) -> bool {
    says(output, &["bad object", "corrupt", "bad config", "bad shallow", "mismatched algorithms"])
}

/// What to do if the server turned us away.
pub(crate) fn access_hint(output: &Output) -> Option<String> {
    let unknown_user = ["could not read username", "could not read password", "get password"];
    if says(output, &["host key verification failed"]) {
        Some("connect once with `ssh` in a terminal, and check the host's key there".into())
    } else if says(output, &["permission denied (", "permission denied, please"]) {
        Some("load your key with `ssh-add`, and check that it has access to the repository".into())
    } else if says(output, &unknown_user) || says(output, &["authentication failed", "error: 403"])
    {
        Some(format!("check the address; if the repository is private, {SIGN_IN}"))
    } else {
        None
    }
}

fn says(output: &Output, phrases: &[&str]) -> bool {
    let text = String::from_utf8_lossy(&output.stderr).to_ascii_lowercase();
    !output.status.success() && phrases.iter().any(|phrase| text.contains(phrase))
}

/// git's last words, without progress, secrets or anything that a terminal would act on.
pub(crate) fn message(output: &Output) -> String {
    let text = redact(&String::from_utf8_lossy(&output.stderr));
    let is_progress = |line: &str| {
        let starts = ["remote: Total ", "Total ", "Delta compression ", "Cloning into "];
        line.contains("% (")
            || line.ends_with(", done.")
            || starts.iter().any(|it| line.starts_with(it))
    };
    // A progress line ends in CR, and an error may follow it with no line break.
    let lines = text.split(['\r', '\n']).map(str::trim);
    let lines: Vec<&str> = lines
        .filter(|line| !line.is_empty() && *line != "remote:" && !is_progress(line))
        .map(|line| &line[..line.floor_char_boundary(LONGEST_LINE)])
        .collect();
    let last = &lines[lines.len().saturating_sub(MAX_LINES)..];
    if last.is_empty() {
        return format!("git ended with {}", output.status);
    }
    printable(&last.join("\n  ")).into_owned()
}
