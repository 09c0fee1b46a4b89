//! A temporary folder that is removed even if a signal ends our process.

use std::io;
use std::path::Path;
use std::process::Child;

use tempfile::TempDir;

/// For a folder that lives while another program runs. Dropping it removes the folder.
pub(crate) struct TempFolder {
    // Fields are dropped in this order, so the folder is never without its cleaner.
    folder: TempDir,
    _cleaner: Cleaner,
}

impl TempFolder {
    /// `purpose` goes into its name.
    pub(crate) fn new(purpose: &str) -> io::Result<Self> {
        let folder = TempDir::with_prefix(format!("skillfoundry-{purpose}-"))?;
        Ok(Self { _cleaner: Cleaner::start(folder.path())?, folder })
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }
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
