//! `eval` without a host.

use serde_json::json;

use super::{columns, write_skill};
use crate::support::Sandbox;

#[test]
fn queries_are_ranked_by_descriptions_and_rivals_are_named() {
    let sandbox = Sandbox::bare("claude");
    let cases = [("brew an espresso", true), ("steep some oolong", true), ("mow the lawn", false)];
    write_skill(&sandbox, "coffee", "Use to brew espresso or a hot drink. Not for lawns.", &cases);
    write_skill(&sandbox, "tea", "Use to steep oolong or a hot drink.", &[]);
    sandbox.run("sync").ok();

    let report = sandbox.run_changing_nothing("eval coffee --json").ok().says("only a hint").json();
    assert_eq!(
        columns(&report["results"], &["should_trigger", "triggered", "first"]),
        json!([[true, 1, "coffee"], [true, 0, "tea"], [false, 0, null]])
    );
    assert_eq!(columns(&report["competing"], &["rival", "queries"]), json!([["tea", 1]]));
    sandbox.run("eval coffee").ok().says("1/2").says("\"steep some oolong\" puts `tea` first");
}

#[test]
fn a_new_skill_starts_with_cases_in_a_project_and_in_a_pack() {
    for sandbox in [Sandbox::bare("claude"), Sandbox::new()] {
        sandbox.run("eval").exits(2).says("no skill here has cases");
        sandbox.run("new skill mow-lawn").ok();
        let results = &sandbox.run("eval --json").ok().json()["results"];
        assert_eq!(
            columns(results, &["skill", "triggered"]),
            json!([["mow-lawn", 1], ["mow-lawn", 0]])
        );
    }
}

#[test]
fn a_skill_is_found_by_its_path_or_in_the_binary() {
    let sandbox = Sandbox::new();
    sandbox.run("new skill mow-lawn").ok();
    for word in ["skills/mow-lawn", "skills/mow-lawn/SKILL.md", "."] {
        sandbox.run(&format!("eval {word}")).ok().says("mow-lawn  1/1");
    }
    let bundled = sandbox.run("eval debug-failure --json").ok().json();
    assert!(bundled["results"].as_array().unwrap().len() > 20);
    sandbox.run("eval mow-lawm").exits(2).says("did you mean `mow-lawn`");
    sandbox.run("eval ./nowhere").exits(2).says("neither a skill's name nor a folder");
}

#[test]
fn a_faulty_file_of_cases_is_named_with_its_fault() {
    let sandbox = Sandbox::new();
    sandbox.run("new skill s").ok();
    let utf16: Vec<u8> = "\u{feff}[]".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let needing =
        |file| json!({ "evals": [{ "prompt": "p", "expected_output": "o", "files": [file] }] });
    for (file, content, fault) in [
        ("evals.json", needing("evals/files/gone.csv").to_string().into(), "the skill lacks"),
        ("evals.json", needing("../../secret").to_string().into(), "../../secret"),
        ("eval_queries.json", br#"[{"query": "x"}]"#.to_vec(), "`should_trigger` at line 1"),
        ("eval_queries.json", utf16, "UTF-16"),
    ] {
        sandbox.write(&format!("skills/s/evals/{file}"), content);
        // It cannot run at all only once the trigger cases are faulty too.
        let exit = if file == "evals.json" { 1 } else { 2 };
        sandbox.run("eval").exits(exit).says(&format!("skill `s`: evals/{file}")).says(fault);
    }
}

#[test]
fn a_faulty_file_of_cases_stops_no_other() {
    let sandbox = Sandbox::new();
    sandbox.run("new skill mow-lawn").ok();
    sandbox.run("new skill s").ok();
    sandbox.write("skills/s/evals/eval_queries.json", "[");
    sandbox.write("skills/mow-lawn/evals/evals.json", "");
    let report = sandbox.run("eval --json").exits(1).says("skill `s`: evals/eval_queries").json();
    assert_eq!(columns(&report["results"], &["skill"]), json!([["mow-lawn"], ["mow-lawn"]]));
    assert_eq!(report["faults"][0], "skill `mow-lawn`: evals/evals.json: the file is empty");
}
