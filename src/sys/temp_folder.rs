//! A temporary folder that is removed even if a signal ends our process.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use tempfile::TempDir;

use super::background::Background;
use super::random::random_id;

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
        let name = format!("skillfoundry-{purpose}-{}", random_id(10));
        // The cleaner is told first, so that the folder is never without it.
        if cfg!(unix) {
            let mut cleaner = CLEANER.lock().unwrap_or_else(PoisonError::into_inner);
            // One that cannot be told has been killed.
            if cleaner.as_mut().is_none_or(|cleaner| cleaner.tell(&name).is_err()) {
                cleaner.insert(Cleaner::start()?).tell(&name)?;
            }
        }
        let folder = tempfile::Builder::new().prefix(&name).rand_bytes(0).tempdir()?;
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
    fn start() -> io::Result<Self> {
        // The pause lets the commands that still write there be ended first.
        const SCRIPT: &str = r#"trap '' HUP INT TERM; names=
while read -r name; do names="$names $name"; done
sleep 1; cd "$1" && rm -rf -- $names"#;
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", SCRIPT, "sh"])
            .arg(std::path::absolute(tempfile::env::temp_dir())?)
            .current_dir("/");
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut shell, 0);
        Ok(Self(shell.spawn()?))
    }

    /// A folder's name is ours, with only letters, digits and hyphens.
    fn tell(&mut self, name: &str) -> io::Result<()> {
        let line = format!("{name}\n");
        self.0.stdin.as_mut().expect("stdin is piped").write_all(line.as_bytes())
    }
}

impl Drop for Cleaner {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
