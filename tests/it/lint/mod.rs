//! `skillfoundry lint`.

mod command;
mod finding;
mod fix;
mod formats;
mod hosts;
mod rules;

use serde_json::Value;
use skillfoundry::base::digest::Digest;

use crate::support::Sandbox;

const SKILL: &str = "skills/deploy/SKILL.md";
const ABOUT: &str = "Deploys the service. Use when a release is due and its checks pass.";
const BODY: &str = "\nBuild it.\nShip it.\nWatch it.\n";

/// A clean item called `deploy`, with further frontmatter lines and further body.
fn item(lines: &str, more: &str) -> String {
    format!("---\nname: deploy\ndescription: {ABOUT}\n{lines}---\n{BODY}{more}")
}

fn plain() -> String {
    item("", "")
}

fn described(description: &str) -> String {
    plain().replace(ABOUT, description)
}

fn named(name: &str) -> String {
    plain().replace("name: deploy", &format!("name: {name}"))
}

fn toml_agent(lines: &str) -> String {
    format!(
        "name = \"deploy\"\ndescription = \"{ABOUT}\"\ndeveloper_instructions = '''{BODY}'''\n{lines}"
    )
}

/// Made at run time, so that the repository holds no key.
fn token() -> String {
    format!("ghp_{}", &Digest::exact(b"a test").to_string()[..36])
}

fn sandbox_with(files: &[(&str, String)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in files {
        sandbox.write(path, text);
    }
    sandbox
}

#[track_caller]
fn diagnostics(sandbox: &Sandbox, args: &str) -> Vec<Value> {
    let run = sandbox.run(&format!("lint --json {args}"));
    run.json()["diagnostics"].as_array().unwrap_or_else(|| panic!("{run:?}")).clone()
}

/// Each finding as "severity rule".
#[track_caller]
fn found(sandbox: &Sandbox, args: &str) -> Vec<String> {
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    let line = |it: &Value| format!("{} {}", word(&it["severity"]), word(&it["rule"]));
    diagnostics(sandbox, args).iter().map(line).collect()
}
