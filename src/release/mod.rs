//! Upgrading this program, by running its installer again from the address that it came from.

mod manager;

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde::Serialize;

use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::sys::env::Env;
use crate::sys::files;
pub(crate) use manager::{Manager, OnPath};

/// The installers write the address into this file, beside the binary.
const ORIGIN: &str = ".skillfoundry-origin";
const ADDRESS_VARIABLE: &str = "SKILLFOUNDRY_DOWNLOAD_URL";
const INSTALLER: &str = if cfg!(windows) { "install.ps1" } else { "install.sh" };

/// This program, where an installer put it.
pub(crate) struct Installation {
    folder: PathBuf,
    /// The URL or folder that holds the latest release.
    address: String,
}

#[derive(Debug, Serialize)]
pub(crate) struct Upgrade {
    pub path: PathBuf,
    pub before: &'static str,
    pub after: String,
    /// What the installer printed.
    #[serde(skip)]
    pub log: String,
}

impl Installation {
    /// Fails if no installer of ours put it there, and then says how else to get `version`.
    pub(crate) fn current(env: &Env, version: &str) -> Result<Self> {
        let binary = files::resolve(&std::env::current_exe()?)?;
        let folder = binary.parent().unwrap_or(&binary).to_owned();
        let origin = files::read_text(&folder.join(ORIGIN))?.unwrap_or_default();
        let origin = text::without_bom(&origin).trim();
        if origin.is_empty() {
            return Err(not_ours(&binary, version));
        }
        let address = env.var(ADDRESS_VARIABLE).unwrap_or(origin).trim_end_matches('/');
        // As in the installers, a repository's page of releases stands for its latest one.
        let is_page = address.contains("://") && address.ends_with("/releases");
        let address = format!("{address}{}", if is_page { "/latest/download" } else { "" });
        Ok(Self { folder, address })
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.address.contains("://") && !self.address.starts_with("file://")
    }

    /// The address, without any password.
    pub(crate) fn shown_address(&self) -> String {
        let Some((scheme, rest)) = self.address.split_once("://") else {
            return self.address.clone();
        };
        let authority = rest.split('/').next().unwrap_or(rest);
        format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
    }

    /// Installs `version`, which may be `latest`, over this program.
    pub(crate) fn upgrade(&self, env: &Env, version: &str) -> Result<Upgrade> {
        let scratch = tempfile::tempdir()?;
        let script = scratch.path().join(INSTALLER);
        fs_err::write(&script, self.installer(env)?)?;

        let mut installer = interpreter();
        installer.arg(&script).arg(version).env(ADDRESS_VARIABLE, &self.address);
        let output = run(installer.env("SKILLFOUNDRY_INSTALL_DIR", &self.folder))?;
        let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if !output.status.success() {
            return Err(failure_in(&log));
        }

        let path = self.folder.join(format!("skillfoundry{}", std::env::consts::EXE_SUFFIX));
        let said = run(Command::new(&path).arg("--version"))?.stdout;
        let after = text::decode(&said)?.trim().trim_start_matches("skillfoundry ").to_owned();
        Ok(Upgrade { path, before: env!("CARGO_PKG_VERSION"), after, log })
    }

    /// Verified, because a script cut off in its opening comment would succeed and do nothing.
    fn installer(&self, env: &Env) -> Result<Vec<u8>> {
        let script = self.fetch(env, INSTALLER)?;
        let checksum = self.fetch(env, &format!("{INSTALLER}.sha256"))?;
        if !checksum.starts_with(Digest::exact(&script).to_string().as_bytes()) {
            return Err(Error::new(format!("`{INSTALLER}` does not match its SHA-256 checksum"))
                .hint(
                    "the download is damaged or was altered; nothing was installed, so try again",
                ));
        }
        Ok(script)
    }

    /// One file of the release, through the user's own `curl` or `wget`.
    fn fetch(&self, env: &Env, file: &str) -> Result<Vec<u8>> {
        let cannot = |reason: &str| {
            let address = self.shown_address();
            Error::new(format!("cannot download `{address}/{file}`: {}", reason.trim()))
                .hint(format!("check your connection, or set `{ADDRESS_VARIABLE}` if it has moved"))
        };
        let Some((scheme, _)) = self.address.split_once("://") else {
            let path = Path::new(&self.address).join(file);
            return fs_err::read(path).map_err(|error| cannot(&error.to_string()));
        };
        let mut download;
        if let Some(curl) = env.find_program("curl") {
            download = Command::new(curl);
            download.args(["--fail", "--silent", "--show-error", "--location", "--globoff"]);
            download.args(["--max-time", "60", "--proto-redir", &format!("=https,{scheme}")]);
        } else if let Some(wget) = env.find_program("wget") {
            download = Command::new(wget);
            download.args(["-q", "-t", "1", "-O", "-"]);
        } else {
            return Err(
                Error::new("cannot download without `curl` or `wget`").hint("install one of them")
            );
        }
        let output = run(download.arg("--").arg(format!("{}/{file}", self.address)))?;
        if output.status.success() {
            Ok(output.stdout)
        } else if output.stderr.is_empty() {
            Err(cannot(&format!("the download ended with {}", output.status)))
        } else {
            Err(cannot(&String::from_utf8_lossy(&output.stderr)))
        }
    }
}

fn not_ours(binary: &Path, version: &str) -> Error {
    let shown = binary.display();
    match Manager::detect(binary) {
        Some(manager) => Error::new(format!("{manager} installed `{shown}`, and must update it"))
            .hint(manager.upgrade_hint(version)),
        None => Error::new(format!(
            "`{shown}` was built by cargo or copied here, so it has no address to update from"
        ))
        .hint(format!("repeat your `cargo install`, or install a release with `{INSTALLER}`")),
    }
}

fn interpreter() -> Command {
    if !cfg!(windows) {
        return Command::new("sh");
    }
    let mut powershell = Command::new("powershell");
    powershell.args(["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File"]);
    // With the value that PowerShell 7 leaves, Windows PowerShell loads the wrong modules.
    powershell.env_remove("PSModulePath");
    powershell
}

fn run(command: &mut Command) -> Result<Output> {
    command.stdin(Stdio::null()).output().map_err(|error| {
        Error::new(format!("cannot run `{}`: {error}", command.get_program().display()))
    })
}

/// The installer's own `error:` and `hint:` lines, or else all that it printed.
fn failure_in(log: &str) -> Error {
    let after = |label| log.lines().find_map(|line| line.strip_prefix(label)).map(str::to_owned);
    let message =
        after("error: ").unwrap_or_else(|| format!("the installer failed: {}", log.trim()));
    Error { hint: after("hint: "), ..Error::new(message) }
}
