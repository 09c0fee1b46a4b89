//! `eval` and `health`.

mod health;
mod hint;
#[cfg(unix)]
mod hosts;

use serde_json::{Value, json};

use crate::support::Sandbox;

/// Writes one of the project's own skills, with trigger cases.
fn write_skill(sandbox: &Sandbox, name: &str, description: &str, cases: &[(&str, bool)]) {
    let folder = format!(".skillfoundry/skills/{name}");
    let text =
        format!("---\nname: {name}\ndescription: {description}\n---\n\nOne.\nTwo.\nThree.\n");
    sandbox.write(&format!("{folder}/SKILL.md"), text);
    let case = |(query, wanted): &(&str, bool)| json!({ "query": query, "should_trigger": wanted });
    let cases: Value = cases.iter().map(case).collect();
    sandbox.write(&format!("{folder}/evals/eval_queries.json"), cases.to_string());
}

/// Some fields of each object in a list.
fn columns(list: &Value, keys: &[&str]) -> Value {
    let row = |object: &Value| keys.iter().map(|key| object[*key].clone()).collect::<Value>();
    list.as_array().unwrap().iter().map(row).collect()
}
