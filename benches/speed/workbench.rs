//! A throwaway folder and home, and timing commands in them.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// `BINARY` names another build to measure, such as a release's.
pub(crate) const OURS: &str = match option_env!("BINARY") {
    Some(path) => path,
    None => env!("CARGO_BIN_EXE_skillfoundry"),
};

pub(crate) struct Workbench(tempfile::TempDir);

impl Workbench {
    pub(crate) fn empty() -> Self {
        let bench = Self(tempfile::tempdir().unwrap());
        bench.write("home/.gitconfig", "[user]\nname = bench\nemail = bench@example.invalid\n");
        bench
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// How many entries a folder has.
    pub(crate) fn count(&self, folder: &str) -> usize {
        fs::read_dir(self.path(folder)).unwrap().count()
    }

    /// `args` are split at spaces.
    pub(crate) fn command(&self, folder: &str, program: &str, args: &str) -> Command {
        fs::create_dir_all(self.path(folder)).unwrap();
        let mut command = Command::new(program);
        command.args(args.split_whitespace()).current_dir(self.path(folder)).env_clear();
        command
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.path("home"))
            .env("DO_NOT_TRACK", "1")
            // kasetto waits for this request, and repeats it on every run until one succeeds.
            .env("KASETTO_NO_UPDATE_CHECK", "1");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// How long a command takes that must succeed.
    pub(crate) fn time(&self, folder: &str, program: &str, args: &str) -> Duration {
        time(&mut self.command(folder, program, args), &[0])
    }

    /// Waits until earlier writes are on the disk, so that they slow nobody down.
    pub(crate) fn settle(&self) {
        self.time(".", "sync", "");
        std::thread::sleep(Duration::from_millis(60));
    }
}

/// A server's process, which is ended even if a measurement fails.
pub(crate) struct Background(pub(crate) Child);

impl Drop for Background {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

pub(crate) fn time(command: &mut Command, statuses: &[i32]) -> Duration {
    let start = Instant::now();
    let status = command.status().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(status.code().is_some_and(|code| statuses.contains(&code)), "{command:?}: {status}");
    start.elapsed()
}

/// In milliseconds.
pub(crate) fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}
