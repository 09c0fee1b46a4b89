//! A temporary folder that is removed even if a signal ends our process.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use tempfile::TempDir;

use super::background::Background;

/// The folders that are being removed.
static REMOVALS: Mutex<Vec<Background<()>>> = Mutex::new(Vec::new());
/// Started with the first folder.
static CLEANER: Mutex<Option<Cleaner>> = Mutex::new(None);

/// For a folder that lives while another program runs. Dropping it starts to remove the folder,
/// which for the copy of a large project takes a while.
pub(crate) struct TempFolder {
    path: PathBuf,
    folder: Option<TempDir>,
}

impl TempFolder {
    /// `purpose` goes into its name.
    pub(crate) fn new(purpose: &'static str) -> io::Result<Self> {
        let folder = TempDir::with_prefix(format!("skillfoundry-{purpose}-"))?;
        if cfg!(unix) {
            let mut cleaner = CLEANER.lock().unwrap_or_else(PoisonError::into_inner);
            // One that cannot be told has been killed.
            if cleaner.as_mut().is_none_or(|cleaner| cleaner.tell(folder.path()).is_err()) {
                cleaner.insert(Cleaner::start(folder.path())?).tell(folder.path())?;
            }
        }
        Ok(Self { path: folder.path().to_owned(), folder: Some(folder) })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        let folder = self.folder.take();
        let mut removals = REMOVALS.lock().unwrap_or_else(PoisonError::into_inner);
        removals.retain(|removal| !removal.is_finished());
        removals.push(Background::start(move || drop(folder)));
    }
}

/// Call before the program ends.
pub(crate) fn wait_for_removals() {
    REMOVALS.lock().unwrap_or_else(PoisonError::into_inner).clear();
    CLEANER.lock().unwrap_or_else(PoisonError::into_inner).take();
}

/// A shell that removes the folders that it was told of, when our end of its pipe closes. Windows
/// has none. Dropping it ends the shell, and removes nothing.
struct Cleaner(Child);

impl Cleaner {
    /// For the folders that lie beside `first`.
    fn start(first: &Path) -> io::Result<Self> {
        // The pause lets the commands that still write there be ended first.
        const SCRIPT: &str = r#"trap '' HUP INT TERM; names=
while read -r name; do names="$names $name"; done
sleep 1; cd "$1" && rm -rf -- $names"#;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "sh"]).args(first.parent()).current_dir("/");
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut shell, 0);
        Ok(Self(shell.spawn()?))
    }

    /// A folder's name is ours, with only letters, digits and hyphens.
    fn tell(&mut self, folder: &Path) -> io::Result<()> {
        let line = format!("{}\n", folder.file_name().unwrap_or_default().display());
        self.0.stdin.as_mut().expect("stdin is piped").write_all(line.as_bytes())
    }
}

impl Drop for Cleaner {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
