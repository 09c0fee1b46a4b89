//! What both install scripts must do, against a release served on loopback.

use std::fs;
use std::path::Path;

use super::machine::{CHECKOUT, Installer, Machine};
use crate::support::{BINARY, Run};

/// Makes each function a test of each installer.
macro_rules! for_every_installer {
    ($($test:ident,)*) => {$(
        mod $test {
            use super::Installer;

            #[test]
            fn sh() {
                super::$test(Installer::Sh);
            }

            #[test]
            #[ignore = "needs PowerShell"]
            fn powershell() {
                super::$test(Installer::PowerShell);
            }

            #[test]
            #[ignore = "needs PowerShell"]
            fn powershell_as_on_windows() {
                super::$test(Installer::PowerShellAsOnWindows);
            }
        }
    )*};
}

for_every_installer! {
    installs_the_real_program,
    upgrades_in_place,
    a_bad_release_leaves_the_old_binary,
    takes_an_awkward_folder,
    refuses_an_unknown_architecture,
    takes_a_version,
    builds_only_its_own_checkout,
}

fn installs_the_real_program(installer: Installer) {
    let machine = Machine::new(installer);
    machine.publish_binary("latest", Path::new(BINARY));
    Run::of(&mut machine.piped("")).ok().says("Installed skillfoundry").says("on your PATH");
    machine.assert_installed(env!("CARGO_PKG_VERSION"));
    for profile in [".profile", ".bashrc", ".config/powershell/profile.ps1"] {
        assert!(!machine.sandbox.exists(&format!("../home/{profile}")), "nobody asked for it");
    }
}

fn upgrades_in_place(installer: Installer) {
    let machine = Machine::new(installer);
    machine.publish("latest", "1.0.0");
    let on_path = machine.sandbox.path("../fakes");
    Run::of(machine.piped("").env("SKILLFOUNDRY_INSTALL_DIR", &on_path)).ok().never_says("PATH");

    machine.publish("latest", "2.0.0");
    let binary = on_path.join(machine.program_name());
    Run::of(&mut machine.piped("")).ok().says(&format!("2.0.0 at {}", binary.display()));
    Run::of(&mut machine.command(&binary)).says("2.0.0");
    assert!(!machine.binary().exists());
    Run::of(&mut machine.piped("")).ok().says("skillfoundry 2.0.0 is already installed");
}

fn a_bad_release_leaves_the_old_binary(installer: Installer) {
    let machine = Machine::outdated(installer);
    let refuses = |address: &str, message: &str| {
        let address = machine.url.replace("://", "://me:s3cret@") + address;
        let run = Run::of(machine.piped("").env("SKILLFOUNDRY_DOWNLOAD_URL", address));
        run.exits(1).says(message).says("hint: ").never_says("s3cret");
        machine.assert_installed("1.0.0");
    };
    refuses("/cut/latest", "error: cannot download");
    refuses("/nowhere", "error: cannot download");

    let archive = machine.publish("bad", "2.0.0");
    let (whole, checksum) = (fs::read(&archive).unwrap(), format!("{}.sha256", archive.display()));
    fs::write(&archive, &whole[..whole.len() / 2]).unwrap();
    refuses("/bad", "does not match its SHA-256");
    fs::write(&archive, whole).unwrap();
    for wrong in ["0".repeat(64), String::new()] {
        fs::write(&checksum, wrong).unwrap();
        refuses("/bad", "does not match its SHA-256");
    }

    let only_packs = machine.executable("../built", r#"[ "$1" = man ]"#);
    machine.publish_binary("bad", &only_packs);
    refuses("/bad", "does not run on this machine");

    let moved = format!("{}/moved/latest/", machine.url);
    Run::of(machine.piped("").env("SKILLFOUNDRY_DOWNLOAD_URL", moved)).ok();
    machine.assert_installed("2.0.0");
}

fn takes_an_awkward_folder(installer: Installer) {
    let machine = Machine::new(installer);
    machine.publish("latest", "1.0.0");
    let folder = "my tools/Zoë's [1] $HOME";
    Run::of(machine.piped("").env("SKILLFOUNDRY_INSTALL_DIR", folder)).ok();
    machine.assert_installed_in(folder, "1.0.0");

    // A folder also serves as the address.
    machine.publish("latest", "2.0.0");
    fs::rename(machine.sandbox.path("../served/latest"), machine.sandbox.path("my [copy]"))
        .unwrap();
    let mut install = machine.in_checkout();
    install.env("SKILLFOUNDRY_DOWNLOAD_URL", "my [copy]");
    Run::of(install.env("SKILLFOUNDRY_INSTALL_DIR", folder)).ok();
    machine.assert_installed_in(folder, "2.0.0");

    machine.sandbox.write("a file", "");
    let run = Run::of(install.env("SKILLFOUNDRY_INSTALL_DIR", "a file/bin"));
    run.exits(1).says("error: cannot write to");
}

fn refuses_an_unknown_architecture(installer: Installer) {
    let machine = Machine::outdated(installer);
    machine.fake_uname("Linux", "vax");
    let run = Run::of(machine.piped("").env("PROCESSOR_ARCHITECTURE", "vax"));
    run.exits(1).says("there is no release for the architecture `vax`");
    machine.assert_installed("1.0.0");
}

fn takes_a_version(installer: Installer) {
    let machine = Machine::outdated(installer);
    Run::of(&mut machine.piped("3.0.0")).exits(1).says("holds skillfoundry 2.0.0, not 3.0.0");
    Run::of(&mut machine.piped("../x")).exits(1).says("`../x` is not a version");
    machine.assert_installed("1.0.0");

    // As GitHub lays releases out.
    machine.publish("releases/download/v1.5.0-rc.1", "1.5.0-rc.1");
    let address = format!("{}/releases", machine.url);
    Run::of(machine.piped("v1.5.0-rc.1").env("SKILLFOUNDRY_DOWNLOAD_URL", &address)).ok();
    machine.assert_installed("1.5.0-rc.1");
    let origin = machine.sandbox.read(&format!("{}/.skillfoundry-origin", machine.folder()));
    assert_eq!(origin, format!("{address}/latest/download\n"));
}

fn builds_only_its_own_checkout(installer: Installer) {
    let machine = Machine::outdated(installer);
    let built = machine.sandbox.path("../built");
    let (built, program) = (built.display(), machine.program_name());
    machine.fake(
        "cargo",
        &format!(r#"echo "cargo $* in $(pwd -P)"; mkdir "$6/bin"; cp {built} "$6/bin/{program}""#),
    );

    // Piped, it must not build whatever the working folder holds.
    machine.sandbox.write("Cargo.toml", "[package]\nname = \"skillfoundry\"\n");
    let served = machine.sandbox.path("../served/latest").join(machine.script());
    fs::copy(Path::new(CHECKOUT).join(machine.script()), served).unwrap();
    Run::of(&mut machine.piped("")).exits(1).says("has no download address");

    let run = Run::of(&mut machine.in_checkout()).ok();
    run.says(&format!("cargo install --locked --path {CHECKOUT} --root"))
        .says(&format!(" in {CHECKOUT}\n"));
    machine.assert_installed("2.0.0");
    assert!(!machine.binary().with_file_name(".skillfoundry-origin").exists());
}
