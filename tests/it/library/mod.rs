//! The registry, `--all`, `--global`, `list`, `show`, `search` and `doctor`.

mod doctor;
mod everywhere;
mod global;
mod listing;
mod registry;

use serde_json::Value;

use crate::support::{Sandbox, skill};

/// Skills in a source at `../kit`.
fn kit(sandbox: &Sandbox, names: &[&str]) {
    for name in names {
        sandbox.write(&format!("../kit/skills/{name}/SKILL.md"), skill(name));
    }
}

/// A registered project for Claude and Codex, with what `add` is given.
fn project(sandbox: &Sandbox, folder: &str, add: &str) {
    sandbox.run(&format!("init {folder} --bare -p claude,codex")).ok();
    sandbox.run(&format!("-C {folder} add {add}")).ok();
}

/// One field of each object in a list, as text.
fn column(list: &Value, field: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    list.as_array().unwrap().iter().map(|object| text(&object[field])).collect()
}
