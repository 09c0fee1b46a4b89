//! The gate, on a small shell project whose tests speak the Test Anything Protocol.
#![cfg(unix)]

mod changes;
mod commands;
mod contract;
mod evidence;
mod hooks;
mod settings;
mod stubs;

use crate::support::{Run, Sandbox};

pub(crate) const GATE: &str = "[gate]\ntest = \"sh tests/run.sh\"\n";
const RUNNER: &str = r#". ./src/calc.sh
n=0
check() {
    n=$((n + 1))
    if [ "$2" = "$3" ]; then echo "ok $n - $1"; else echo "not ok $n - $1"; exit 1; fi
}
for file in tests/*_test.sh; do . "./$file"; done
"#;

/// Put together here, so that no scanner finds a key in this file.
pub(crate) fn key() -> String {
    ["AKIA", "Q7ZP3M9X", "K2VD8RTB"].concat()
}

pub(crate) fn write_project(sandbox: &Sandbox, folder: &str) {
    sandbox.write(&format!("{folder}skillfoundry.toml"), GATE);
    sandbox.write(&format!("{folder}src/calc.sh"), "add() { echo $(($1 + $2)); }\n");
    sandbox.write(&format!("{folder}tests/run.sh"), RUNNER);
    sandbox.write(&format!("{folder}tests/add_test.sh"), "check adds \"$(add 1 2)\" 3\n");
}

/// Committed, and passing.
pub(crate) fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    write_project(&sandbox, "");
    sandbox.commit(".");
    sandbox
}

/// The same, with other settings under `[gate]`.
pub(crate) fn project_with(settings: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    write_project(&sandbox, "");
    sandbox.write("skillfoundry.toml", format!("[gate]\n{settings}\n"));
    sandbox.commit(".");
    sandbox
}

#[track_caller]
pub(crate) fn gate(sandbox: &Sandbox, args: &str, verdict: &str) -> Run {
    let run = sandbox.run(&format!("gate --json {args}")).exits(i32::from(verdict == "block"));
    assert_eq!(run.json()["verdict"], verdict, "{}", run.stdout);
    run
}

/// Every finding, as `rule path:line`.
pub(crate) fn findings(run: &Run) -> Vec<String> {
    let json = run.json();
    let tiers = json["tiers"].as_array().unwrap().iter().map(|tier| &tier["findings"]);
    let all = tiers.chain([&json["flags"]]).flat_map(|list| list.as_array().unwrap());
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    all.map(|it| format!("{} {}:{}", text(&it["rule"]), text(&it["path"]), it["line"])).collect()
}

/// Waits for another process to get somewhere.
#[track_caller]
pub(crate) fn eventually(mut condition: impl FnMut() -> bool) {
    let pause = || std::thread::sleep(std::time::Duration::from_millis(20));
    assert!((0..3000).any(|_| condition() || (pause(), false).1), "it never happened");
}
