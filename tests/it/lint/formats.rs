//! The four forms of output.

use serde_json::json;

use super::*;
use crate::support::Run;

const FORMATS: [&str; 4] = ["human", "json", "github", "sarif"];

fn with_colon(path: &str) -> Sandbox {
    sandbox_with(&[(path, described(&format!("Déjà: {ABOUT}")))])
}

#[test]
fn human_output_quotes_the_line_and_marks_the_span() {
    let run = sandbox_with(&[(SKILL, item("argument-hint: [é]\n", ""))]).run("lint").exits(1);
    let expected = "\
error[bracketed-argument-hint]: `argument-hint` is not read as text unless it is quoted; Copilot does not load it
 --> skills/deploy/SKILL.md:4:16
  |
4 | argument-hint: [é]
  |                ^^^
  |
  = help: put the value between double quotation marks

";
    assert_eq!(run.stdout, expected);
    run.says("about 19 tokens").says("`--fix` mends 1");
}

#[test]
fn json_has_the_documented_fields() {
    let sandbox = with_colon(SKILL);
    let report = sandbox.run("lint --format json").exits(1).json();
    assert_eq!(report, sandbox.run("lint --json").json());
    assert_eq!((&report["version"], &report["errors"]), (&json!(1), &json!(1)));
    let expected = json!([{
        "rule": "unquoted-colon", "severity": "error", "path": SKILL, "line": 3, "column": 14,
        "message": "`description` holds an unquoted `: `; Copilot and Cursor do not load it",
        "hint": "put the value between double quotation marks",
        "platforms": ["copilot", "cursor"], "fixable": true,
    }]);
    assert_eq!(report["diagnostics"], expected);
}

#[test]
fn an_annotation_is_one_line_with_a_path_from_the_repositorys_root() {
    let sandbox = sandbox_with(&[("a,b/deploy/SKILL.md", named("\"5%\\n::error::x\""))]);
    sandbox.git("init -q");
    let run = sandbox.run("-C a,b lint --format github").exits(1);
    let start = " file=a%2Cb/deploy/SKILL.md,line=2,col=7,endColumn=22,title=";
    assert!(run.stdout.lines().all(|line| line.contains(start)), "{}", run.stdout);
    run.says("`5%25%0A::error::x`");
}

#[test]
fn sarif_points_at_the_rule_and_the_region() {
    let log = with_colon("my é/deploy/SKILL.md").run("lint --format sarif").exits(1).json();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    let index = usize::try_from(result["ruleIndex"].as_u64().unwrap()).unwrap();
    assert_eq!(run["tool"]["driver"]["rules"][index]["id"], "unquoted-colon");
    let expected = json!({
        "artifactLocation": { "uri": "my%20%C3%A9/deploy/SKILL.md" },
        "region": { "startLine": 3, "startColumn": 14, "endLine": 3, "endColumn": 20 + ABOUT.len() },
    });
    assert_eq!(result["locations"][0]["physicalLocation"], expected);
}

#[test]
fn no_format_repeats_a_secret_even_in_another_finding() {
    let (token, key) = (token(), Digest::exact(b"a key").to_string());
    let label = ["PRIVATE", "KEY-----"].join(" ");
    let more = format!(
        "[a]({token}.md) $ARGUMENTS\n-----BEGIN {label}\n{key}\u{202e}\n{key}\n-----END {label}\n"
    );
    let text = item(&format!("note: a: {token}\n"), &more)
        .replace("name: deploy", &format!("name: A_{token}"));
    let sandbox = sandbox_with(&[
        (SKILL, text),
        ("agents/a.md", item(&format!("{token}: a\n{token}: b\n"), "")),
    ]);
    for format in FORMATS {
        let run = sandbox.run(&format!("lint --format {format}")).exits(1).says("private key");
        run.says("missing-file")
            .says("invalid-yaml")
            .never_says(&token[4..20])
            .never_says(&key[..16]);
    }
}

#[test]
fn a_files_escapes_never_reach_the_terminal() {
    let sandbox = sandbox_with(&[(SKILL, item("", "\u{1b}[2J $ARGUMENTS \u{202e}"))]);
    for format in FORMATS {
        let run = Run::of(&mut sandbox.command(&["lint", "--color", "always", "--format", format]));
        run.says("hidden-unicode").never_says("\u{1b}[2J").never_says("\u{202e}");
    }
}

#[cfg(unix)]
#[test]
fn the_action_passes_its_inputs_as_data() {
    let action = skillfoundry::model::yaml::parse_map(include_str!("../../../action.yml")).unwrap();
    let steps = action["runs"]["steps"].as_array().unwrap();
    let scripts: Vec<&str> = steps.iter().map(|step| step["run"].as_str().unwrap()).collect();
    assert!(scripts.iter().all(|script| !script.contains("${{")));
    let odd = "-a $(echo b); c";
    let sandbox =
        sandbox_with(&[(&format!("{odd}/deploy/SKILL.md"), format!("\u{feff}{}", plain()))]);
    let run = |strict: &str| {
        let script = format!("skillfoundry() {{ \"$BINARY\" \"$@\"; }}\n{}", scripts[1]);
        let paths = format!("{odd}\n\n");
        let inputs = [
            ("PATHS", &*paths),
            ("PLATFORM", "claude, cursor"),
            ("STRICT", strict),
            ("SPEC", "false"),
        ];
        let mut bash = sandbox.program("bash");
        Run::of(
            bash.args(["-eo", "pipefail", "-c", &script])
                .envs(inputs)
                .env("BINARY", crate::support::BINARY),
        )
    };
    run("false").ok().says(&format!("::warning file={odd}/deploy/SKILL.md,"));
    run("true").exits(1);
    run("yes").exits(2).says("must be true or false");
}
