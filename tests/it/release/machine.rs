//! A user's machine, and a server that `.ci/package` publishes releases to.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::server::serve;
use crate::support::{BINARY, Run, Sandbox};

pub(super) const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Installer {
    Sh,
    PowerShell,
    /// PowerShell with Windows's variables set, which takes the zip file and swaps by renaming.
    PowerShellAsOnWindows,
}

pub(super) struct Machine {
    pub sandbox: Sandbox,
    pub installer: Installer,
    /// Serves `../served`.
    pub url: String,
}

impl Machine {
    pub(super) fn new(installer: Installer) -> Self {
        let sandbox = Sandbox::new();
        let url = serve(sandbox.path("../served"));
        Self { sandbox, installer, url }
    }

    /// A machine that has installed 1.0.0 from an address that now holds 2.0.0.
    pub(super) fn outdated(installer: Installer) -> Self {
        let machine = Self::new(installer);
        machine.publish("latest", "1.0.0");
        Run::of(&mut machine.piped("")).ok();
        machine.publish("latest", "2.0.0");
        machine
    }

    fn is_windows(&self) -> bool {
        self.installer == Installer::PowerShellAsOnWindows
    }

    pub(super) fn script(&self) -> &'static str {
        if self.installer == Installer::Sh { "install.sh" } else { "install.ps1" }
    }

    pub(super) fn program_name(&self) -> &'static str {
        if self.is_windows() { "skillfoundry.exe" } else { "skillfoundry" }
    }

    /// Where the binary goes by default.
    pub(super) fn folder(&self) -> &'static str {
        if self.is_windows() {
            "../home/.cache/Programs/skillfoundry"
        } else {
            "../home/.local/bin"
        }
    }

    pub(super) fn binary(&self) -> PathBuf {
        self.sandbox.path(self.folder()).join(self.program_name())
    }

    /// Writes a shell script that can be run.
    pub(super) fn executable(&self, path: &str, body: &str) -> PathBuf {
        // Written by a child: a file that we held open while another test forked could not be run.
        let write = r#"mkdir -p "${0%/*}" && printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#;
        let path = self.sandbox.path(path);
        Run::of(self.sandbox.program("sh").args(["-c", write]).arg(&path).arg(body)).ok();
        path
    }

    /// Puts the real program into a folder. A child copies it, for the same reason.
    pub(super) fn copy_binary(&self, folder: &str) -> PathBuf {
        let folder = self.sandbox.path(folder);
        fs::create_dir_all(&folder).unwrap();
        Run::of(self.sandbox.program("cp").arg(BINARY).arg(&folder)).ok();
        folder.join("skillfoundry")
    }

    /// Stands in for a program of the system.
    pub(super) fn fake(&self, program: &str, body: &str) {
        self.executable(&format!("../fakes/{program}"), body);
    }

    pub(super) fn fake_uname(&self, system: &str, processor: &str) {
        self.fake("uname", &format!("case $1 in -s) echo {system} ;; *) echo {processor} ;; esac"));
    }

    /// Publishes a stand-in that only says its version, which packs far faster than the program.
    pub(super) fn publish(&self, folder: &str, version: &str) -> PathBuf {
        let binary = self.executable("../built", &format!("echo skillfoundry {version}"));
        self.publish_binary(folder, &binary)
    }

    /// Returns the archive. The scripts beside it have that folder as their address.
    pub(super) fn publish_binary(&self, folder: &str, binary: &Path) -> PathBuf {
        if self.is_windows() {
            self.fake_uname("MINGW64_NT-10.0", "x86_64");
        }
        let mut package = self.command(format!("{CHECKOUT}/.ci/package"));
        package.arg(self.sandbox.path("../served").join(folder)).arg(binary);
        package.env("SKILLFOUNDRY_DOWNLOAD_URL", format!("{}/{folder}", self.url));
        Run::of(&mut package).ok().stdout.trim().into()
    }

    /// A program whose `PATH` starts with the fakes, and lacks the developer's own skillfoundry.
    #[expect(clippy::disallowed_methods, reason = "the tests need the system's tools")]
    pub(super) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let path = std::env::var_os("PATH").unwrap();
        let system =
            std::env::split_paths(&path).filter(|it| !it.join(".skillfoundry-origin").exists());
        let folders = [self.sandbox.path("../fakes")].into_iter().chain(system);
        let mut command = self.sandbox.program(program);
        command.env("PATH", std::env::join_paths(folders).unwrap());
        command.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off");
        if self.is_windows() {
            command.env("OS", "Windows_NT").env("PROCESSOR_ARCHITECTURE", "AMD64");
        }
        command
    }

    /// A line typed into the installer's kind of shell.
    pub(super) fn shell(&self, line: &str) -> Command {
        let (shell, flags): (_, &[_]) = match self.installer {
            Installer::Sh => ("sh", &["-c"]),
            _ => ("pwsh", &["-NoProfile", "-Command"]),
        };
        let mut command = self.command(shell);
        command.args(flags).arg(line);
        command
    }

    /// The one line of the documentation, for the release in `latest`.
    pub(super) fn piped(&self, arguments: &str) -> Command {
        let url = format!("{}/latest/{}", self.url, self.script());
        self.shell(&match self.installer {
            Installer::Sh => format!("curl -fsSL {url} | sh -s -- {arguments}"),
            _ if arguments.is_empty() => format!("irm {url} | iex"),
            _ => format!("& ([scriptblock]::Create((irm {url}))) {arguments}"),
        })
    }

    /// The checkout's own script, which has no address.
    pub(super) fn in_checkout(&self) -> Command {
        let mut command = self.command(if self.installer == Installer::Sh { "sh" } else { "pwsh" });
        if self.installer != Installer::Sh {
            command.args(["-NoProfile", "-File"]);
        }
        command.arg(format!("{CHECKOUT}/{}", self.script()));
        command
    }

    #[track_caller]
    pub(super) fn assert_installed(&self, version: &str) {
        self.assert_installed_in(self.folder(), version);
    }

    /// Also that the installer left nothing else there.
    #[track_caller]
    pub(super) fn assert_installed_in(&self, folder: &str, version: &str) {
        let folder = self.sandbox.path(folder);
        let said = Run::of(self.command(folder.join(self.program_name())).arg("--version")).ok();
        assert_eq!(said.stdout, format!("skillfoundry {version}\n"));
        let entries = fs::read_dir(folder).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
        names.retain(|name| name != ".skillfoundry-origin");
        assert_eq!(names, [self.program_name()]);
    }
}
