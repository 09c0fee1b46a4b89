//! What only `install.ps1` must do.

use super::machine::{Installer, Machine};
use crate::support::Run;

#[test]
#[ignore = "needs PowerShell"]
fn iex_leaves_the_shell_open_and_as_it_was() {
    let machine = Machine::outdated(Installer::PowerShell);
    let install = format!("irm {}/latest/install.ps1 | iex", machine.url);
    let report =
        r#""open: $Version $ErrorActionPreference [$Address] $(Test-Path Function:Stop-Install)""#;
    let fail = format!("$env:SKILLFOUNDRY_DOWNLOAD_URL = '{}/cut/latest'", machine.url);
    // Each line is one that the user enters at the prompt.
    let session = ["$Version = 'mine'", &install, report, &fail, &install, report, ""].join("\n");
    machine.sandbox.write("session", session);
    let run = Run::of(machine.command("sh").args(["-c", "pwsh -NoProfile -Command - <session"]));
    assert_eq!(run.stdout.matches("open: mine Continue [] False").count(), 2, "{run:?}");
    run.says("Installed skillfoundry 2.0.0").says("skillfoundry was not installed");
}

#[test]
#[ignore = "needs PowerShell"]
fn a_script_cut_short_runs_nothing() {
    let machine = Machine::outdated(Installer::PowerShell);
    let each = "$script = (Get-Content -Raw ../served/latest/install.ps1).TrimEnd()
        $cuts = 1..($script.Length - 1) | Where-Object { $_ % 199 -eq 0 -or $_ -gt $script.Length - 150 }
        foreach ($at in $cuts) { try { $script.Substring(0, $at) | iex } catch {} }
        \"tried $($cuts.Count -gt 150)\"";
    assert_eq!(Run::of(&mut machine.shell(each)).stdout, "tried True\n");
    machine.assert_installed("1.0.0");
}

#[test]
#[ignore = "needs PowerShell"]
fn adds_to_path_once_when_asked() {
    let machine = Machine::outdated(Installer::PowerShell);
    for _ in 0..2 {
        let mut install = machine.piped("-AddToPath");
        Run::of(install.env("SKILLFOUNDRY_INSTALL_DIR", "Zoë’s 'own' $tools")).ok().says("Added");
    }
    assert_eq!(machine.sandbox.read("../home/.config/powershell/profile.ps1").lines().count(), 2);
    let new_shell = Run::of(machine.command("pwsh").args(["-Command", "skillfoundry --version"]));
    new_shell.ok().says("skillfoundry 2.0.0");
}

#[test]
fn is_ascii_for_windows_powershell() {
    assert!(include_str!("../../../install.ps1").is_ascii());
}
