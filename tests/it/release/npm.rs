//! The npm packages and the Homebrew formula, and a user who has only `npx`.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use super::machine::{CHECKOUT, Installer, Machine};
use crate::support::{Run, skill};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LAUNCHER: &str = "node_modules/.bin/skillfoundry";
const REPOSITORY: &str = "https://example.invalid/owner/name";

/// Shows what reaches it. `wait` ends with status 7 once it is sent SIGTERM.
const STAND_IN: &str = r#"case $1 in
  echo) printf '[%s]' "$@"; cat; echo problem >&2; exit 3 ;;
  die) kill -TERM $$ ;;
  wait) trap 'exit 7' TERM; echo ready; for _ in $(seq 300); do sleep 0.1; done ;;
esac"#;

/// Builds a release for all five targets in `../served/latest`.
fn release() -> Machine {
    let machine = Machine::new(Installer::Sh);
    let binary = machine.executable("../built", STAND_IN);
    for target in
        ["Linux x86_64", "Linux aarch64", "Darwin x86_64", "Darwin arm64", "MINGW64_NT x86_64"]
    {
        let (system, processor) = target.split_once(' ').unwrap();
        machine.fake_uname(system, processor);
        machine.publish_binary("latest", &binary);
    }
    machine.sandbox.delete("../fakes");
    let mut build = machine.command(format!("{CHECKOUT}/packaging/build.js"));
    build.env("SKILLFOUNDRY_DOWNLOAD_URL", format!("{REPOSITORY}/releases/latest/download"));
    Run::of(build.arg("../served/latest")).ok();
    machine
}

/// Installs the launcher as a project's dependency. Its own dependencies come from the release.
fn npm_install(machine: &Machine, flags: &[&str]) {
    let file = |name: &str| {
        let path = machine.sandbox.path(&format!("../served/latest/{name}-{VERSION}.tgz"));
        serde_json::Value::from(format!("file:{}", path.display()))
    };
    let targets =
        ["linux-aarch64", "linux-x86_64", "macos-aarch64", "macos-x86_64", "windows-x86_64"];
    let names = targets.map(|target| format!("skillfoundry-{target}"));
    let overrides: serde_json::Map<_, _> = names.iter().map(|it| (it.clone(), file(it))).collect();
    let manifest = serde_json::json!({
        "dependencies": { "skillfoundry": file("skillfoundry") },
        "overrides": overrides,
    });
    machine.sandbox.write("package.json", manifest.to_string());
    let mut npm = machine.command("npm");
    Run::of(npm.args(["install", "--offline", "--no-audit", "--ignore-scripts"]).args(flags)).ok();
}

fn launcher(machine: &Machine) -> Command {
    machine.command(machine.sandbox.path(LAUNCHER))
}

#[test]
#[ignore = "needs npm and PowerShell"]
fn the_launcher_stands_in_for_this_machines_binary() {
    let machine = release();
    npm_install(&machine, &[]);
    let installed = machine.sandbox.snapshot("node_modules");
    assert_eq!(installed.keys().filter(|path| path.ends_with("/skillfoundry.1")).count(), 1);

    let line = format!("echo input | {LAUNCHER} echo 'a b' '' '$HOME' --help");
    let run = Run::of(&mut machine.shell(&line)).exits(3);
    assert_eq!(run.stdout, "[echo][a b][][$HOME][--help]input\n");
    assert_eq!(run.stderr, "problem\n");
    assert_eq!(launcher(&machine).arg("die").status().unwrap().signal(), Some(15));

    let mut child = launcher(&machine).arg("wait").stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    Run::of(&mut machine.shell(&format!("kill -TERM {}", child.id()))).ok();
    assert_eq!(child.wait().unwrap().code(), Some(7));

    machine.sandbox.write("s390x.js", "Object.defineProperty(process, 'arch', { value: 's390x' })");
    let mut elsewhere = launcher(&machine);
    Run::of(elsewhere.env("NODE_OPTIONS", "--require ./s390x.js")).exits(2).says(
        "-s390x, only for linux-arm64, linux-x64, darwin-arm64, darwin-x64, win32-arm64, win32-x64",
    );

    machine.sandbox.delete("node_modules");
    npm_install(&machine, &["--omit=optional"]);
    Run::of(&mut launcher(&machine)).exits(2).says("is not installed").says("`--include=optional`");
}

#[test]
#[ignore = "needs npm and PowerShell"]
fn the_formula_names_each_archive_of_this_version_and_its_checksum() {
    let sandbox = release().sandbox;
    let formula = sandbox.read("../served/latest/skillfoundry.rb");
    for (system, block) in [("macos", "on_macos do"), ("linux", "on_linux do")] {
        let block = formula.split("\n\n").find(|it| it.trim().starts_with(block)).unwrap();
        for (processor, brand) in [("aarch64", "arm"), ("x86_64", "intel")] {
            let archive = format!("skillfoundry-{system}-{processor}.tar.gz");
            let checksum = &sandbox.read(&format!("../served/latest/{archive}.sha256"))[..64];
            let url = format!("{REPOSITORY}/releases/download/v{VERSION}/{archive}");
            let expected =
                format!("on_{brand} do\n      url \"{url}\"\n      sha256 \"{checksum}\"");
            assert!(block.contains(&expected), "no {expected} in:\n{formula}");
        }
    }
}

#[test]
#[ignore = "needs npm and PowerShell"]
fn the_templates_for_binstall_lead_to_the_binary_in_an_archive() {
    let sandbox = release().sandbox;
    let manifest: toml_edit::DocumentMut = include_str!("../../../Cargo.toml").parse().unwrap();
    let values = [
        ("repo }/releases/download/v{ version", "latest"),
        ("name", "skillfoundry"),
        ("bin", "skillfoundry"),
        ("os-name", "macos"),
        ("target-arch", "aarch64"),
        ("archive-suffix", ".tar.gz"),
        ("binary-ext", ""),
    ];
    let [url, binary] = ["pkg-url", "bin-dir"].map(|key| {
        let template =
            manifest["package"]["metadata"]["binstall"][key].as_str().unwrap().to_owned();
        values
            .iter()
            .fold(template, |text, (name, value)| text.replace(&format!("{{ {name} }}"), value))
    });
    Run::of(sandbox.program("tar").args(["-tzf", &format!("../served/{url}"), &binary])).ok();
}

/// Runs the real program as npx does: from its cache, with a folder on `PATH` for this one command.
fn npx(machine: &Machine, args: &str) -> Run {
    let folder = "../home/.npm/_npx/1f/node_modules/.bin";
    let binary = machine.sandbox.path(folder).join("skillfoundry");
    if !binary.exists() {
        machine.copy_binary(folder);
    }
    let folders = [machine.sandbox.path(folder), machine.sandbox.path("../fakes")];
    let mut command = machine.command(binary);
    command.env("PATH", std::env::join_paths(folders).unwrap());
    Run::of(command.env("npm_config_user_agent", "npm/11.0.0").args(args.split(' ')))
}

#[test]
fn under_npx_nothing_is_set_up_to_start_a_program_that_will_be_gone() {
    const REMEDY: &str = "`npm install --global skillfoundry`";
    let machine = Machine::new(Installer::Sh);
    let sandbox = &machine.sandbox;
    npx(&machine, "init --platform claude,gemini").ok().says(REMEDY);
    let before = sandbox.snapshot(".");
    npx(&machine, "hook install").exits(2).says(REMEDY);
    npx(&machine, "mcp install").exits(2).says(REMEDY);
    assert_eq!(sandbox.snapshot("."), before);

    let settings = npx(&machine, "mcp install --print").ok().json();
    let entry = &settings["mcpServers"]["skillfoundry"];
    assert_eq!([&entry["command"], &entry["args"][1]], ["npx", &format!("skillfoundry@{VERSION}")]);

    let hook = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#;
    sandbox.write("../pack/hooks/guard.json", hook);
    sandbox.write("../pack/skills/a/SKILL.md", skill("a"));
    npx(&machine, "add ../pack --skill a").ok().never_says(REMEDY);
    npx(&machine, "add ../pack --hook guard").ok().says(REMEDY);
    npx(&machine, "doctor").exits(1).says(REMEDY);

    machine.fake("skillfoundry", "");
    npx(&machine, "mcp install").ok().never_says(REMEDY);
}
