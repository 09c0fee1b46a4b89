//! `self-update`, from a release served on loopback.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::machine::{Installer, Machine};
use crate::support::{BINARY, Run, Sandbox};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const FOLDER: &str = "my tools";

/// Has the real program, from `latest`.
fn installed() -> Machine {
    let machine = Machine::new(Installer::Sh);
    machine.publish_binary("latest", Path::new(BINARY));
    Run::of(machine.piped("").env("SKILLFOUNDRY_INSTALL_DIR", FOLDER)).ok();
    machine
}

fn self_update(machine: &Machine) -> Command {
    let mut command = machine.command(machine.sandbox.path(FOLDER).join("skillfoundry"));
    command.arg("self-update");
    command
}

#[test]
fn upgrades_from_the_same_address_into_the_same_folder() {
    let machine = installed();
    Run::of(&mut self_update(&machine)).ok().says(&format!("already at {VERSION}"));

    machine.publish("latest", "99.0.0");
    std::os::unix::fs::symlink("my tools/skillfoundry", machine.sandbox.path("link")).unwrap();
    let mut through_link = machine.command(machine.sandbox.path("link"));
    through_link.args(["self-update", "--json"]);
    through_link.env("SKILLFOUNDRY_INSTALL_DIR", "elsewhere").env("SKILLFOUNDRY_VERSION", "1.0.0");
    let report = Run::of(&mut through_link).ok().json();
    assert_eq!([&report["before"], &report["after"]], [VERSION, "99.0.0"]);
    machine.assert_installed_in(FOLDER, "99.0.0");
}

#[test]
fn a_failure_is_reported_and_changes_nothing() {
    let machine = installed();
    machine.publish("latest", "99.0.0");
    let fails = |command: &mut Command, message: &str| {
        Run::of(command).exits(2).says(message).says("hint: ").never_says("s3cret");
        machine.assert_installed_in(FOLDER, VERSION);
    };
    fails(self_update(&machine).arg("--offline"), "with `--offline`");
    fails(self_update(&machine).arg("98.0.0"), "holds skillfoundry 99.0.0, not 98.0.0");
    for folder in ["nowhere", "cut/latest"] {
        let address = format!("{}/{folder}", machine.url.replace("://", "://me:s3cret@"));
        fails(self_update(&machine).env("SKILLFOUNDRY_DOWNLOAD_URL", address), "cannot download");
    }
    fs::write(machine.sandbox.path("../served/latest/install.sh"), "#!/bin/sh\n# Inst").unwrap();
    fails(&mut self_update(&machine), "`install.sh` does not match its SHA-256");

    // The address has moved, here to a folder, which needs no network.
    machine.publish("mirror", "98.0.0");
    let mut moved = self_update(&machine);
    moved.args(["98.0.0", "--offline"]).env("SKILLFOUNDRY_DOWNLOAD_URL", "../served/mirror");
    Run::of(&mut moved).ok().says(&format!("Updated skillfoundry from {VERSION} to 98.0.0"));
}

#[test]
fn a_binary_that_cargo_built_is_left_to_cargo() {
    Sandbox::new().run("self-update").exits(2).says("built by cargo").says("`cargo install`");
}

#[test]
fn a_package_manager_is_left_to_update_its_own_install() {
    let machine = Machine::new(Installer::Sh);
    let record = "[v1]\n\"skillfoundry 0.1.0 (path+file:///src)\" = [\"skillfoundry\"]\n";
    machine.sandbox.write("cargo/.crates.toml", record);
    machine.sandbox.write("other/.crates.toml", record.replace("skillfoundry", "other"));
    for (folder, hint) in [
        ("lib/node_modules/skillfoundry-linux-x86_64", "`npm install --global skillfoundry@2.0.0`"),
        (".npm/_npx/1f/node_modules/skillfoundry-linux-x86_64", "`npx skillfoundry@2.0.0`"),
        ("brew/Cellar/skillfoundry/0.1.0/bin", "`brew upgrade skillfoundry`"),
        ("cargo/bin", "`cargo binstall`"),
        ("other/bin", "`install.sh`"),
    ] {
        let binary = machine.copy_binary(folder);
        Run::of(machine.command(&binary).args(["self-update", "v2.0.0"])).exits(2).says(hint);
        fs::remove_file(binary).unwrap();
    }
}
