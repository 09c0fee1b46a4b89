//! `gate --contract`.

use crate::support::{Run, Sandbox, agent};

const SHAPE: &str = "output:
  verdict: pass | block
  findings:
    - line: integer
      text: what is wrong, or the a|b of it
      fixed?: boolean
  score?: number
";

fn check(output: &str, reply: &str) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write(".skillfoundry/agents/judge.md", agent("judge", output));
    sandbox.write("../reply", reply);
    let stdin = std::fs::File::open(sandbox.path("../reply")).unwrap();
    Run::of(sandbox.command(&["gate", "--contract", "judge"]).stdin(stdin))
}

#[test]
fn a_result_is_taken_bare_or_from_the_last_json_block() {
    let good = r#"{"verdict": "block", "findings": [{"line": 3, "text": "a"}], "score": null}"#;
    check(SHAPE, good).ok().says("pass:");
    check(SHAPE, &format!("\u{feff}{good}\r\n")).ok();
    check(SHAPE, &format!("```json\n{{}}\n```\nSo:\r\n```JSON\r\n{good}\r\n```\r\n```sh\nx\n```"))
        .ok();
    check(SHAPE, &format!("```json\n{good}\n```\n```json\n{{\n```")).exits(1).says("not valid");
    check(SHAPE, "All fine!").exits(1).says("no `json` code block");
    check(SHAPE, "").exits(1);
    check(SHAPE, "[]").exits(1).says("$: expected an object");
}

#[test]
fn each_misfit_is_named_by_its_place() {
    check(
        SHAPE,
        r#"{"verdict": "pass | block", "findings": [{"line": 1.5, "fixed": "no"}], "score?": 1}"#,
    )
    .exits(1)
    .says("$.verdict: expected one of `pass`, `block`")
    .says("$.findings[0].line: expected an integer, found `1.5`")
    .says("$.findings[0].text: missing")
    .says("$.findings[0].fixed: expected a boolean")
    .says("$.score?: write the key without");
}

#[test]
fn a_contract_without_a_shape_says_so() {
    check("output: A short report.\n", "a").ok().says("warn:").says("is a sentence");
    check("", "a").ok().says("declares no `output`");
    Sandbox::new().run("gate --contract reviewr").exits(2).says("did you mean `reviewer`");
    Sandbox::new().run("gate --contract ../a").exits(2);
}
