//! Everything that goes over the network.

use std::process::{Command, Output};
use std::sync::OnceLock;
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::sys::env::Env;

use super::cache::{Locked, seen_ref};
use super::failure::{self, Failure};
use super::watch;

const TIMEOUT_VARIABLE: &str = "SKILLFOUNDRY_GIT_TIMEOUT";
const TIMEOUT_SECONDS: u32 = 60;
/// The timeout is this many times longer where git may prompt, since a prompt looks like a stall.
const PROMPT_TIMEOUT_FACTOR: u32 = 5;
const SHA256_DIGITS: usize = 64;
const RECENT_HISTORY: u32 = 100;
/// The depth that git takes for infinite.
const WHOLE_HISTORY: u32 = 0x7fff_ffff;
/// A shorter id may well match one commit in a part of the history, and another in the rest.
const DISTINCT_DIGITS: usize = 7;

#[derive(Debug)]
pub(crate) struct Remote {
    url: String,
    may_prompt: bool,
    is_ci: bool,
    timeout: Duration,
    /// A server that stalled or turned us away is not tried again for each commit.
    given_up: OnceLock<Error>,
}

impl Remote {
    pub(crate) fn new(url: &str, env: &Env, may_prompt: bool) -> Result<Self> {
        let seconds = match env.var(TIMEOUT_VARIABLE) {
            None => TIMEOUT_SECONDS,
            Some(text) => {
                text.trim().parse().ok().filter(|seconds| *seconds > 0).ok_or_else(|| {
                    Error::new(format!("`{TIMEOUT_VARIABLE}` is `{text}`"))
                        .hint("set it to a whole number of seconds, from 1")
                })?
            }
        };
        Ok(Self {
            url: url.to_owned(),
            may_prompt,
            is_ci: env.is_ci(),
            timeout: Duration::from_secs(seconds.into()),
            given_up: OnceLock::new(),
        })
    }

    /// The full names of the branches and tags.
    pub(crate) fn refs(&self, cache: &Locked) -> Result<Vec<String>> {
        let listing = self.list(cache, &["ls-remote", "--heads", "--tags", "--refs"], &[])?;
        Ok(listing.lines().filter_map(|line| Some(line.split_once('\t')?.1.to_owned())).collect())
    }

    /// A line with the commit and the name of the default branch, of each branch and of each tag.
    pub(crate) fn listing(&self, cache: &Locked) -> Result<String> {
        self.list(cache, &["ls-remote"], &["HEAD", "refs/heads/*", "refs/tags/*"])
    }

    fn list(&self, cache: &Locked, args: &[&str], patterns: &[&str]) -> Result<String> {
        let output = self.run(cache, args, patterns)?;
        if !output.status.success() {
            return Err(self.explain(cache, &output));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Makes a branch that the remote does not have. Returns the lines that the server sent back.
    pub(crate) fn push(&self, cache: &Locked, commit: &str, branch: &str) -> Result<Vec<String>> {
        // A lease with no value holds only while the branch does not exist.
        let lease = format!("--force-with-lease=refs/heads/{branch}:");
        let args = ["push", "--progress", "--no-follow-tags", "--no-recurse-submodules", &lease];
        let output = self.run(cache, &args, &[&format!("{commit}:refs/heads/{branch}")])?;
        let message = failure::message(&output);
        if output.status.success() {
            let lines = message.lines().filter_map(|line| line.trim().strip_prefix("remote: "));
            return Ok(lines.map(str::to_owned).collect());
        }
        Err(Error::new(format!("the push to `{}` was refused: {message}", self.url)).hint(
            "your edit is still here; without write access, apply `skillfoundry diff` in a fork",
        ))
    }

    /// Fetches one commit without its history.
    ///
    /// Listing the refs first would cost a second connection and a second password whenever there
    /// is news, and would download a line for every pull request that the repository ever had.
    pub(crate) fn fetch_tip(&self, cache: &Locked, name: &str) -> Result<(), Failure> {
        // With the user's `fetch.prune`, git would delete the very ref that it is updating.
        self.fetch(cache, 1, "--no-prune", &[&format!("+{name}:{}", seen_ref(name))])
    }

    /// For a shortened id, or a server that gives out only the tips of its branches and tags.
    pub(crate) fn find_in_history(&self, cache: &Locked, id: &str) -> Result<Option<String>> {
        let everything = ["+refs/heads/*:refs/history/heads/*", "+refs/tags/*:refs/history/tags/*"];
        let (mut found, depths) = match id.len() {
            ..DISTINCT_DIGITS => (None, &[WHOLE_HISTORY][..]),
            _ => (cache.keep_commit(id)?, &[RECENT_HISTORY, WHOLE_HISTORY][..]),
        };
        for depth in depths {
            if found.is_some() {
                break;
            }
            // A deleted branch `fix` would otherwise stand in the way of a new `fix/login`.
            let fetched = self.fetch(cache, *depth, "--prune", &everything);
            // Two branches that differ only by case can fail a fetch that brought the commit.
            found = cache.keep_commit(id)?;
            if let (None, Err(Failure::Other(error))) = (&found, fetched) {
                return Err(error);
            }
        }
        Ok(found)
    }

    /// Brings the whole history of a branch or tag, or of the default branch.
    pub(crate) fn fetch_history(&self, cache: &Locked, name: &str) -> Result<(), Failure> {
        self.fetch(cache, WHOLE_HISTORY, "--no-prune", &[&format!("+{name}:{}", seen_ref(name))])
    }

    fn fetch(
        &self,
        cache: &Locked,
        depth: u32,
        prune: &str,
        refspecs: &[&str],
    ) -> Result<(), Failure> {
        let depth = format!("--depth={depth}");
        // The progress is how we know that the server is alive.
        let mut args = vec!["fetch", "--progress", "--no-tags", "--no-recurse-submodules", prune];
        args.push(&depth);
        let mut output = self.run(cache, &args, refspecs)?;
        if failure::wants_sha256(&output) && cache.switch_to_sha256()? {
            output = self.run(cache, &args, refspecs)?;
        }
        if failure::cannot_be_shallow(&output) {
            args.pop();
            // A server without git's protocol does not say which kind of object id it has.
            if self.lists_sha256(cache)? {
                cache.switch_to_sha256()?;
            }
            output = self.run(cache, &args, refspecs)?;
        }
        if output.status.success() {
            Ok(())
        } else if failure::is_missing(&output) {
            Err(Failure::Missing)
        } else {
            Err(self.explain(cache, &output).into())
        }
    }

    fn lists_sha256(&self, cache: &Locked) -> Result<bool> {
        let listing = self.run(cache, &["ls-remote"], &[])?.stdout;
        Ok(memchr::memchr(b'\t', &listing) == Some(SHA256_DIGITS))
    }

    fn run(&self, cache: &Locked, args: &[&str], refspecs: &[&str]) -> Result<Output> {
        self.connect(cache.command(), args, refspecs)
    }

    /// Runs `git ARGS -- URL REFSPECS`, with the timeout and the rules for prompts.
    pub(super) fn connect(
        &self,
        mut git: Command,
        args: &[&str],
        refspecs: &[&str],
    ) -> Result<Output> {
        if let Some(error) = self.given_up.get() {
            return Err(error.clone());
        }
        // For `includeIf "hasconfig:remote.*.url:…"`, by which people choose an account.
        git.args(["-c", &format!("remote.source.url={}", self.url)]);
        // Over http git can tell a stall from a prompt, so it gets the plain timeout.
        git.args(["-c", "http.lowSpeedLimit=1"]);
        git.args(["-c", &format!("http.lowSpeedTime={}", self.timeout.as_secs())]);
        git.args(args).arg("--").arg(&self.url).args(refspecs);
        let output = if self.may_prompt {
            watch::run(git, self.timeout * PROMPT_TIMEOUT_FACTOR)?
        } else {
            self.forbid_prompts(&mut git);
            watch::run(git, self.timeout)?
        };
        output.filter(|output| !failure::is_stall(output)).ok_or_else(|| {
            self.give_up(Error::new(format!("cannot fetch `{}`: timed out", self.url)).hint(
                format!(
                    "check your connection, or raise `{TIMEOUT_VARIABLE}` (in seconds, now {})",
                    self.timeout.as_secs()
                ),
            ))
        })
    }

    /// Leaves the user's ssh command and credential helpers in place, with nobody to ask.
    fn forbid_prompts(&self, git: &mut Command) {
        git.env("GIT_TERMINAL_PROMPT", "0").env("GCM_INTERACTIVE", "never");
        // On a desktop an askpass program opens a dialog. In CI it is how the token arrives.
        if !self.is_ci {
            git.env("GIT_ASKPASS", "");
            git.env("SSH_ASKPASS", "false").env("SSH_ASKPASS_REQUIRE", "force");
        }
        crate::sys::process::leave_terminal(git);
    }

    fn explain(&self, cache: &Locked, output: &Output) -> Error {
        let error =
            Error::new(format!("cannot fetch `{}`: {}", self.url, failure::message(output)));
        if let Some(hint) = failure::access_hint(output) {
            self.give_up(error.hint(hint))
        } else if failure::is_damage(output) {
            cache.blame(error)
        } else {
            error.hint("check the address and your connection")
        }
    }

    fn give_up(&self, error: Error) -> Error {
        self.given_up.get_or_init(|| error).clone()
    }
}
