//! A user with a throwaway home, and an upstream repository at `../kit`.
//!
//! The library and its git read the process's environment, which tests share. So each test runs
//! again in a process of its own.

use std::fs;
use std::io::Write;
use std::ops::Deref;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::base::error::Result;
use crate::source::git::{Access, Repository};
use crate::sys::env::Env;

use crate::support::{Run, Sandbox};

const INSIDE: &str = "GIT_CACHE_TEST";

pub(super) struct World {
    sandbox: Sandbox,
    pub env: Env,
}

pub(super) fn isolated(test: impl FnOnce(&World)) {
    isolated_with(|_, command| command, test);
}

/// `prepare` may change or wrap the command that runs the test.
pub(super) fn isolated_with(
    prepare: impl FnOnce(&Sandbox, Command) -> Command,
    test: impl FnOnce(&World),
) {
    let (sandbox, env) = (Sandbox::new(), Env::capture(None).unwrap());
    if env.var(INSIDE).is_some() {
        return test(&World { sandbox, env });
    }
    let mut command = sandbox.program(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap(), "--color=never"]);
    command.env(INSIDE, "1").env("SKILLFOUNDRY_HOME", sandbox.path("../home/skillfoundry"));
    Run::of(&mut prepare(&sandbox, command)).ok().says("1 passed");
}

/// For `isolated_with`: sets variables.
pub(super) fn vars(vars: &[(&str, &str)]) -> impl FnOnce(&Sandbox, Command) -> Command {
    |_, mut command| {
        command.envs(vars.iter().copied());
        command
    }
}

impl World {
    /// Commits `version.txt`, and whatever else was written to `../kit`. Gives the commit.
    pub(super) fn publish(&self, version: &str) -> String {
        self.write("../kit/version.txt", version);
        self.commit("../kit");
        self.upstream("rev-parse HEAD")
    }

    #[track_caller]
    pub(super) fn upstream(&self, args: &str) -> String {
        self.git(&format!("-C ../kit {args}")).trim().to_owned()
    }

    #[track_caller]
    pub(super) fn upstream_fed(&self, args: &str, input: &str) -> String {
        let mut git = self.program("git");
        git.args(["-C", "../kit"]).args(args.split(' '));
        let mut git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        git.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = git.wait_with_output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub(super) fn url(&self) -> String {
        let root = self.root.display().to_string().replace('\\', "/");
        format!("file:///{}/kit", root.trim_start_matches('/'))
    }

    pub(super) fn open(&self, url: &str) -> Repository {
        Repository::open(url, &self.env, Access::default()).unwrap()
    }

    pub(super) fn offline(&self, url: &str) -> Repository {
        Repository::open(url, &self.env, Access { offline: true, may_prompt: false }).unwrap()
    }

    /// Adds to the git configuration of the user, but not of upstream.
    pub(super) fn configure(&self, text: &str) {
        let path = self.env.var("GIT_CONFIG_GLOBAL").unwrap();
        writeln!(fs::OpenOptions::new().append(true).open(path).unwrap(), "{text}").unwrap();
    }

    /// The only cached repository.
    #[track_caller]
    pub(super) fn cache(&self) -> PathBuf {
        let all = fs::read_dir(self.env.cache_folder().unwrap().join("git")).unwrap();
        let [only] = all.map(|entry| entry.unwrap().path()).collect::<Vec<_>>().try_into().unwrap();
        only
    }

    #[track_caller]
    pub(super) fn in_cache(&self, args: &str) -> String {
        let mut git = self.program("git");
        git.arg("-C").arg(self.cache()).args(args.split(' '));
        Run::of(&mut git).ok().stdout.trim().to_owned()
    }

    pub(super) fn clear_cache(&self) {
        fs::remove_dir_all(self.cache()).unwrap();
    }

    /// Writes a shell script beside the project, and gives its path.
    #[cfg(unix)]
    pub(super) fn script(&self, name: &str, body: &str) -> String {
        let path = self.path(&format!("../{name}"));
        self.write(&format!("../{name}"), format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        path.display().to_string()
    }
}

impl Deref for World {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

/// What [`World::publish`] wrote in a commit.
#[track_caller]
pub(super) fn version_at(repository: &Repository, commit: &str) -> String {
    let entries = repository.list(commit).unwrap();
    let entry = entries.iter().find(|entry| entry.path == b"version.txt").unwrap();
    repository.read(&[entry]).unwrap()[0].text().unwrap().to_owned()
}

/// Asserts an error that says `text`, and gives its message and hint.
#[track_caller]
pub(super) fn fails<T: std::fmt::Debug>(result: Result<T>, text: &str) -> String {
    let error = result.unwrap_err();
    let all = format!("{error}\nhint: {}", error.hint.as_deref().unwrap_or("none"));
    assert!(all.contains(text), "no {text:?} in:\n{all}");
    all
}

/// Bytes that do not compress.
pub(super) fn noise(length: usize) -> Vec<u8> {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(1), next).map(|state| (state >> 56) as u8).take(length).collect()
}
