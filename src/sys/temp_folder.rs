//! A temporary folder that is removed even if a signal ends our process.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::{Mutex, PoisonError};

use tempfile::TempDir;

use super::background::Background;

/// The folders that are being removed.
static REMOVALS: Mutex<Vec<Background<()>>> = Mutex::new(Vec::new());

/// For a folder that lives while another program runs. Dropping it starts to remove the folder,
/// which for the copy of a large project takes a while.
pub(crate) struct TempFolder {
    path: PathBuf,
    /// These are dropped in this order, so the folder is never without its cleaner.
    guards: Option<(TempDir, Cleaner)>,
}

impl TempFolder {
    /// `purpose` goes into its name.
    pub(crate) fn new(purpose: &str) -> io::Result<Self> {
        let folder = TempDir::with_prefix(format!("skillfoundry-{purpose}-"))?;
        let cleaner = Cleaner::start(folder.path())?;
        Ok(Self { path: folder.path().to_owned(), guards: Some((folder, cleaner)) })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        let guards = self.guards.take();
        let mut removals = REMOVALS.lock().unwrap_or_else(PoisonError::into_inner);
        removals.retain(|removal| !removal.is_finished());
        removals.push(Background::start(move || drop(guards)));
    }
}

/// Call before the program ends.
pub(crate) fn wait_for_removals() {
    REMOVALS.lock().unwrap_or_else(PoisonError::into_inner).clear();
}

/// A shell that removes a folder when our end of its pipe closes. Windows has none.
struct Cleaner(Option<Child>);

impl Cleaner {
    #[cfg(unix)]
    fn start(folder: &Path) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::{Command, Stdio};

        // The pause lets the commands that still write there be ended first.
        let script = r#"trap '' HUP INT TERM; read -r _; sleep 1; rm -rf -- "$1""#;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script, "sh"]).arg(folder).current_dir("/").process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self(Some(shell.spawn()?)))
    }

    #[cfg(windows)]
    #[expect(clippy::unnecessary_wraps, reason = "it can fail on Unix")]
    fn start(_: &Path) -> io::Result<Self> {
        Ok(Self(None))
    }
}

impl Drop for Cleaner {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.0 {
            let _ = shell.kill();
            let _ = shell.wait();
        }
    }
}
