//! `skillfoundry forge`, with a stand-in host. `tests/hosts/check` runs the real ones.

mod building;
mod limits;
mod planning;
pub(crate) mod stopping;

use std::fmt::Write as _;
use std::process::Command;

use crate::support::{Run, Sandbox};

const PRD: &str = "genesis/2027-01-02-calc.md";
/// Sources every file in `src/` and every test, and writes JUnit XML.
const TEST_RUNNER: &str = r#"status=0
check() {
  failure=
  [ "$2" = "$3" ] || { echo "$1: got $2, not $3"; failure='<failure/>' status=1; }
  echo "<testcase name=\"$1\">$failure</testcase>" >>results.xml
}
echo '<testsuite name="calc">' >results.xml
for file in src/*.sh tests/*_test.sh; do . "./$file"; done
echo '</testsuite>' >>results.xml
exit $status
"#;

/// A committed project with an approved PRD. Story N adds `timesN`, and has these further lines in
/// its frontmatter. `model` is the script that the stand-in host runs first.
pub(crate) fn project(stories: &[&str], settings: &str, model: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let gate = "[gate]\ntest = 'sh tests/run.sh'\nresults = 'results.xml'";
    let manifest =
        format!("platforms = ['claude']\n{gate}\n[forge]\nbackoff = '20ms'\n{settings}\n");
    sandbox.write("skillfoundry.toml", manifest);
    sandbox.write(".gitignore", "results.xml\n");
    sandbox.write("src/add.sh", "add() { echo $(($1 + $2)); }\n");
    sandbox.write("tests/run.sh", TEST_RUNNER);
    sandbox.write("tests/add_test.sh", "check adds \"$(add 1 2)\" 3\n");
    let mut requirements = String::new();
    let mut criteria = String::new();
    for number in 1..=stories.len().max(1) {
        writeln!(requirements, "- FR-{number}: Multiply by {number}.").unwrap();
        writeln!(criteria, "- AC-{number} (FR-{number}): 2 gives {}.", number * 2).unwrap();
    }
    sandbox.write(PRD, format!(
        "---\ntitle: Calculator\napproved: 2027-01-02\n---\n\n## Problem\n\nSums are done by hand.\n\n\
         ## Requirements\n\n{requirements}\n## Acceptance criteria\n\n{criteria}\n## Out of scope\n\n- Fractions.\n"
    ));
    for (lines, number) in stories.iter().zip(1..) {
        let files = if lines.contains("files:") {
            String::new()
        } else {
            format!("files: [src/times{number}.sh]")
        };
        sandbox.write(&story_path(number), format!(
            "---\nid: STORY-00{number}\ntitle: Times {number}\ncovers: [FR-{number}]\nac: [AC-{number}]\n\
             verify: [sh tests/run.sh]\n{files}\n{lines}\n---\n\n## Acceptance criteria\n\n- 2 gives {}.\n",
            number * 2
        ));
    }
    sandbox.commit(".");
    for host in ["../bin/claude", "../bin/codex"] {
        // A link, since a file that another test's fork holds open for writing cannot be run.
        sandbox.link(host, concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/forge/host.sh"));
    }
    set_model(&sandbox, model);
    sandbox
}

/// A story that needs no review.
pub(crate) const LOW: &str = "complexity: low";
const KEY: &str = "the-key-of-the-host";

fn story_path(number: u32) -> String {
    format!("docs/stories/calc/STORY-00{number}.md")
}

fn set_model(sandbox: &Sandbox, script: &str) {
    sandbox.write("../home/model.sh", script);
}

fn command(sandbox: &Sandbox, args: &str) -> Command {
    let mut command = sandbox.command(&["forge"]);
    let path = command.get_envs().find(|(name, _)| *name == "PATH").unwrap().1.unwrap();
    let path = format!("{}:{}", sandbox.path("../bin").display(), path.display());
    command.args(args.split_whitespace()).env("PATH", path);
    command.env("ANTHROPIC_API_KEY", KEY).env("OPENAI_API_KEY", KEY);
    command
}

fn forge(sandbox: &Sandbox, args: &str) -> Run {
    Run::of(&mut command(sandbox, args))
}

/// Runs it, and expects each story's status and attempts, as `done:1 failed:3`.
#[track_caller]
fn expect(sandbox: &Sandbox, args: &str, expected: &str) -> Run {
    let run = forge(sandbox, &format!("-y --json {args}"));
    let json = run.json();
    let stories = json["stories"].as_array().unwrap_or_else(|| panic!("{run:?}"));
    let shown =
        stories.iter().map(|it| format!("{}:{}", it["status"].as_str().unwrap(), it["attempts"]));
    assert_eq!(shown.collect::<Vec<_>>().join(" "), expected, "\n{}{}", run.stderr, run.stdout);
    let all_landed = !expected.is_empty() && expected.split(' ').all(|it| it.starts_with("done"));
    run.exits(i32::from(!all_landed))
}

/// The arguments and the prompt of a session, such as `build-1-2` for story 1's second attempt.
#[track_caller]
fn session(sandbox: &Sandbox, name: &str) -> String {
    sandbox.read(&format!("../home/{name}.txt"))
}

/// Every session so far, as `HOST ROLE NUMBER`.
fn calls(sandbox: &Sandbox) -> Vec<String> {
    let calls = std::fs::read_to_string(sandbox.path("../home/calls")).unwrap_or_default();
    calls.lines().map(String::from).collect()
}

/// Runs the tests in a fresh clone of the branch, and returns how many passed.
#[track_caller]
fn tests_on_branch(sandbox: &Sandbox) -> usize {
    if sandbox.exists("../clone") {
        sandbox.delete("../clone");
    }
    sandbox.git("clone -q --branch forge/calc . ../clone");
    Run::of(sandbox.program("sh").arg("tests/run.sh").current_dir(sandbox.path("../clone"))).ok();
    sandbox.read("../clone/results.xml").matches("<testcase").count()
}

/// How many work trees and branches of attempts there are, beside the user's own.
fn leftovers(sandbox: &Sandbox) -> usize {
    sandbox.git("worktree list").lines().count() - 1
        + sandbox.git("branch --list forge-work/*").lines().count()
}
