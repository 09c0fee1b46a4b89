//! What only `install.sh` and `.ci/package` must do.

use std::fs;

use super::machine::{CHECKOUT, Installer, Machine};
use crate::support::Run;

#[test]
fn a_script_cut_short_runs_nothing() {
    let machine = Machine::outdated(Installer::Sh);
    let script = machine.sandbox.read("../served/latest/install.sh");
    let whole = script.trim_end().len();
    // At each of its last 150 bytes, where the calls are, and here and there before them.
    let cuts: Vec<_> =
        (0..whole).step_by(199).chain(whole - 150..whole).map(|at| at.to_string()).collect();
    for shell in ["sh", "bash"] {
        let each = format!("for at; do head -c $at ../served/latest/install.sh | {shell} -x; done");
        let run = Run::of(machine.shell(&each).arg("sh").args(&cuts));
        assert!(!run.stderr.lines().any(|line| line.starts_with('+')), "{}", run.stderr);
    }
    machine.assert_installed("1.0.0");
    Run::of(&mut machine.shell(&format!("head -c {whole} ../served/latest/install.sh | bash")))
        .ok();
    machine.assert_installed("2.0.0");
}

#[test]
fn picks_the_archive_for_the_machine() {
    let machine = Machine::outdated(Installer::Sh);
    for (system, processor, on_apple_silicon, archive) in [
        ("Linux", "x86_64", 0, "linux-x86_64"),
        ("Linux", "aarch64", 0, "linux-aarch64"),
        ("Darwin", "x86_64", 0, "macos-x86_64"),
        ("Darwin", "arm64", 1, "macos-aarch64"),
        ("Darwin", "x86_64", 1, "macos-aarch64"),
    ] {
        machine.fake_uname(system, processor);
        machine.fake("sysctl", &format!("echo {on_apple_silicon}"));
        machine.publish("latest", "2.0.0");
        Run::of(&mut machine.piped("")).ok().says(&format!("/skillfoundry-{archive}.tar.gz"));
    }
    machine.fake_uname("Plan9", "x86_64");
    Run::of(&mut machine.piped("")).exits(1).says("no release for the system `Plan9`");
}

fn adds_to_path_once(shell: &str, profile: &str) {
    let machine = Machine::outdated(Installer::Sh);
    let (folder, profile) = (r"~/Zoë's \ $tools", format!("../home/{profile}"));
    machine.sandbox.write(&profile, "# no final newline");
    let install = |arguments| {
        let mut install = machine.piped(arguments);
        install.env("SHELL", format!("/bin/{shell}")).env("SKILLFOUNDRY_INSTALL_DIR", folder);
        Run::of(&mut install).ok()
    };
    install("").says("--add-to-path");
    assert_eq!(machine.sandbox.read(&profile), "# no final newline");
    install("--add-to-path").says("Added");
    install("--add-to-path").says("Open a new terminal");
    assert_eq!(machine.sandbox.read(&profile).lines().count(), 2);

    let load = if shell == "fish" { "source" } else { "." };
    let line = format!("{load} {profile}; skillfoundry --version");
    Run::of(machine.command(shell).args(["-c", &line])).ok().says("skillfoundry 2.0.0");
}

#[test]
fn adds_to_path_only_when_asked() {
    adds_to_path_once("sh", ".profile");
    adds_to_path_once("bash", if cfg!(target_os = "linux") { ".bashrc" } else { ".profile" });
}

#[test]
#[ignore = "needs zsh and fish"]
fn adds_to_path_in_zsh_and_fish() {
    adds_to_path_once("zsh", ".zshrc");
    adds_to_path_once("fish", ".config/fish/conf.d/skillfoundry.fish");
}

#[test]
fn reads_its_arguments() {
    let machine = Machine::outdated(Installer::Sh);
    Run::of(&mut machine.piped("--help")).ok().says("SKILLFOUNDRY_INSTALL_DIR");
    Run::of(&mut machine.piped("--force")).exits(1).says("there is no option `--force`");
    Run::of(&mut machine.piped("--version")).exits(1).says("needs a version");
    Run::of(&mut machine.piped("--version 3.0.0")).exits(1).says("not 3.0.0");
    machine.assert_installed("1.0.0");
    // What a caller passes for a version that was left blank.
    Run::of(&mut machine.piped("''")).ok();
    machine.assert_installed("2.0.0");
}

#[test]
fn warns_of_another_copy_that_comes_first() {
    let machine = Machine::outdated(Installer::Sh);
    machine.fake("skillfoundry", "echo from a package manager");
    Run::of(&mut machine.piped(""))
        .ok()
        .says("fakes/skillfoundry`, which comes first on your PATH");
    assert!(machine.sandbox.read("../fakes/skillfoundry").contains("from a package manager"));
}

#[test]
fn a_release_holds_the_archive_the_scripts_and_their_checksums() {
    let machine = Machine::new(Installer::Sh);
    machine.fake_uname("Linux", "aarch64");
    let archive = machine.publish("latest", "1.0.0");
    let files = machine.sandbox.snapshot("../served/latest");
    let published = ["install.ps1", "install.sh", "skillfoundry-linux-aarch64.tar.gz"];
    let published = published.iter().flat_map(|name| [name.to_string(), format!("{name}.sha256")]);
    assert_eq!(files.keys().cloned().collect::<Vec<_>>(), published.collect::<Vec<_>>());

    let listing = Run::of(machine.command("tar").arg("-tzf").arg(archive)).ok();
    listing.says("/skillfoundry\n").says("/skillfoundry.1\n").says("/LICENSE\n");
    for script in ["install.sh", "install.ps1"] {
        let stamped = String::from_utf8_lossy(&files[script]);
        let address = format!("{}/latest", machine.url);
        assert_eq!(stamped.matches(&address).count(), 1);
        let original = fs::read_to_string(format!("{CHECKOUT}/{script}")).unwrap();
        assert_eq!(stamped.replace(&address, ""), original);
    }
}

#[test]
fn a_windows_runners_folder_is_absolute() {
    let machine = Machine::outdated(Installer::Sh);
    let folder = machine.sandbox.path("../drive-d");
    machine.fake("cygpath", &format!("echo {}", folder.display()));
    Run::of(machine.piped("").env("SKILLFOUNDRY_INSTALL_DIR", r"D:\a\_temp/skillfoundry")).ok();
    assert!(folder.join("skillfoundry").is_file());
}
