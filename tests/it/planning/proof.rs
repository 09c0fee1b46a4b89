//! What proves a criterion: a test that ran, passed, and failed without the code; a command; a person.

use super::{PRD, PRD_PATH, claim, run, story};
use crate::gate::{findings, gate, project, project_with};
use crate::support::{Run, Sandbox};

const STORY: &str = "docs/stories/calc/STORY-001-double.md";
const TEST: &str = "check S1-AC1 \"$(twice 2)\" 4\n";

/// Commits a story with these flags, and claims it.
fn start(sandbox: &Sandbox, flags: &[&str]) -> String {
    sandbox.write(PRD_PATH, PRD);
    story(sandbox, "Double", flags).ok();
    sandbox.commit(".");
    claim(sandbox, "")
}

fn build(sandbox: &Sandbox) {
    sandbox.edit("src/calc.sh", "add", "twice() { echo $(($1 * 2)); }\nadd");
    sandbox.write("tests/twice_test.sh", TEST);
}

fn done(sandbox: &Sandbox, held: &str) -> Run {
    sandbox.run(&format!("story done {held}"))
}

#[test]
fn only_a_test_that_ran_and_passed_proves_a_criterion() {
    let sandbox = project();
    let held = start(&sandbox, &[]);
    build(&sandbox);
    sandbox.delete("tests/twice_test.sh");
    for (path, text, message) in [
        ("tests/uncollected.sh", TEST, "no test that ran has S1-AC1"),
        ("tests/a_test.sh", "# S1-AC1\ncheck doubles \"$(twice 2)\" 4\n", "no test that ran has"),
        ("tests/a_test.sh", "echo 'ok 9 - S1-AC1 # SKIP'\n", "was skipped"),
    ] {
        sandbox.write(path, text);
        gate(&sandbox, "--story 1", "block").says(message);
        sandbox.delete(path);
    }
    sandbox.write("tests/table_test.sh", "for id in S1-AC1; do check $id \"$(twice 2)\" 4; done\n");
    done(&sandbox, &held).ok().says("pass:").says("1 of 1 criteria proven");
}

#[test]
fn a_test_that_passes_without_the_code_blocks_unless_the_story_keeps_behaviour() {
    for (flags, code) in [(&[][..], 1), (&["--keeps-behaviour"], 0)] {
        let sandbox = project();
        let held = start(&sandbox, flags);
        build(&sandbox);
        sandbox.write("tests/twice_test.sh", "check S1-AC1 \"$(add 2 2)\" 4\n");
        if code == 1 {
            sandbox.edit(STORY, "status:", "keeps-behaviour: true\nstatus:");
        }
        let before = sandbox.read("src/calc.sh");
        let run = done(&sandbox, &held).exits(code);
        assert_eq!(run.stdout.contains("passes without the story's code"), code == 1);
        assert_eq!(sandbox.read("src/calc.sh"), before);
    }
}

#[test]
fn a_passing_test_must_be_able_to_fail() {
    let sandbox = project();
    sandbox.write(PRD_PATH, PRD);
    let criterion = ["--criterion", "`ab` gives `abab`", "--verify", "sh tests/run.sh"];
    run(&sandbox, &[&["story", "new", "calc", "Double"][..], &criterion].concat()).ok();
    claim(&sandbox, "");
    build(&sandbox);
    // The shell stands in for pytest, and reports the test as passed.
    sandbox.write("tests/twice_test.sh", TEST.replace("S1-AC1", "test_s1_ac1"));
    sandbox.write("tests/helpers.py", "def same(a, b):\n    assert a == b\n");
    for (body, verdict) in [
        ("twice('ab')", "block"),
        ("assert twice('ab') is not None", "block"),
        ("assert twice('ab') == 'ab'", "warn"),
        ("same(twice('ab'), 'abab')", "pass"),
    ] {
        sandbox.write("tests/test_a.py", format!("def test_s1_ac1():\n    {body}\n"));
        let found = findings(&gate(&sandbox, "--story 1 --tier T0", verdict));
        assert_eq!(found.concat().contains("weak-test"), verdict == "block", "{body}");
    }
}

#[test]
fn an_old_test_that_fails_on_the_new_code_blocks_unless_the_story_said_so() {
    for (flags, edit, code) in [
        (&[][..], "", 1),
        (&[], "check adds \"$(add 1 2)\" 0\n", 1),
        (&["--changes-test", "other"], "", 1),
        (&["--changes-test", "adds"], "", 0),
    ] {
        let sandbox = project();
        let held = start(&sandbox, flags);
        build(&sandbox);
        sandbox.edit("src/calc.sh", "$1 + $2", "0");
        sandbox.write("tests/add_test.sh", edit);
        let run = done(&sandbox, &held).exits(code);
        assert_eq!(run.stdout.contains("the old test `adds` fails on the new code"), code == 1);
    }
}

#[test]
fn the_old_tests_run_before_a_build_can_remove_their_tools() {
    let sandbox = project();
    sandbox.write("node_modules/runner", "sh tests/run.sh\n");
    sandbox.edit("skillfoundry.toml", "sh tests/run.sh", "sh node_modules/runner");
    sandbox.edit("skillfoundry.toml", "[gate]", "[gate]\nbuild = 'rm node_modules/runner'");
    sandbox.write(".git/info/exclude", "node_modules/\n");
    start(&sandbox, &[]);
    build(&sandbox);
    sandbox.edit("src/calc.sh", "$1 + $2", "0");
    sandbox.write("tests/add_test.sh", "check adds \"$(add 1 2)\" 0\n");
    gate(&sandbox, "--story 1", "block").says("the old test `adds` fails on the new code");
}

#[test]
fn without_results_a_criterion_is_not_proven_and_old_reports_do_not_count() {
    let silent = "echo 1 passed in 0.1s";
    let sandbox = project_with(&format!("test = '{silent}'\nresults = 'out/*.xml'"));
    sandbox.write(".gitignore", "out\n");
    start(&sandbox, &["--verify", "sh report.sh"]);
    build(&sandbox);
    let report = "<testsuite><testcase name='S1-AC1'/></testsuite>";
    sandbox.write("out/old.xml", report);
    sandbox.write("report.sh", "true\n");
    gate(&sandbox, "--story 1", "warn").says("S1-AC1 is not proven").says("`results` in `[gate]`");
    sandbox.write("report.sh", format!("echo \"{report}\" > out/new.xml\n"));
    gate(&sandbox, "--story 1", "pass");
    sandbox.write("report.sh", "echo '<testsuite' > out/new.xml\n");
    gate(&sandbox, "--story 1", "block").says("out/new.xml: it is not XML");
}

#[test]
fn a_story_for_docs_is_proven_by_its_verification() {
    let sandbox = project();
    let held = start(&sandbox, &["--verify", "grep -q Doubling README.md"]);
    sandbox.git("switch -qc work");
    sandbox.write("README.md", "Doubling\n");
    done(&sandbox, &held).ok().says("pass:");
    sandbox.write("src/later.sh", "later=1\n");
    sandbox.commit(".");
    gate(&sandbox, "--since main", "pass");
    sandbox.write("README.md", "Nothing\n");
    sandbox.commit(".");
    gate(&sandbox, "--since main", "block").says("S1-AC1 is not met");

    let sandbox = project();
    let held = start(&sandbox, &[]);
    sandbox.write("README.md", "Doubling\n");
    done(&sandbox, &held).exits(1).says("also passes without the story's change");
}

#[test]
fn a_criterion_can_be_checked_by_a_command_or_a_person() {
    let sandbox = project();
    let by_command = "the notes name it (checked by `grep -q twice NOTES`)";
    let held = start(
        &sandbox,
        &["--criterion", by_command, "--criterion", "It looks good (checked by a person)"],
    );
    build(&sandbox);
    done(&sandbox, &held).exits(1).says("`grep -q twice NOTES` failed");
    sandbox.write("NOTES", "twice\n");
    done(&sandbox, &held).ok().says("warn:").says("a person must check S1-AC3");
    sandbox.run("story list").ok().says("a person has yet to check S1-AC3");
    sandbox.edit(STORY, "- S1-AC3", "- [x] S1-AC3");
    sandbox.run("story list").ok().never_says("a person");
    gate(&sandbox, "", "pass");
}

#[test]
fn a_story_can_be_planned_to_close_on_its_commands() {
    let sandbox = project();
    let verify = ". ./src/calc.sh; test \"$(twice 2)\" = 4";
    let held = start(&sandbox, &["--proof", "commands", "--verify", verify]);
    done(&sandbox, &held).exits(1);
    build(&sandbox);
    sandbox.delete("tests/twice_test.sh");
    done(&sandbox, &held).ok().says("pass:");
}

#[test]
fn what_a_teammate_committed_is_not_the_storys() {
    let sandbox = project();
    let held = start(&sandbox, &["--file", "src/calc.sh"]);
    sandbox.git("clone -q . ../theirs");
    sandbox.write("../theirs/src/other.sh", "# TODO: their own\n");
    sandbox.commit("../theirs");
    sandbox.git("remote add origin ../theirs");
    build(&sandbox);
    sandbox.commit(".");
    sandbox.git("pull -q --no-rebase --no-edit origin main");
    done(&sandbox, &held).ok().says("pass:");
}

#[test]
fn a_verification_may_run_the_gate() {
    let sandbox = project();
    let held = start(&sandbox, &["--verify", "skillfoundry gate --story 1"]);
    build(&sandbox);
    done(&sandbox, &held).ok();
}

#[test]
fn stopping_after_a_plain_gate_brings_a_reminder_of_the_story() {
    let sandbox = project();
    let held = start(&sandbox, &[]);
    let stop = || sandbox.run_with_input("hook stop", "{}").ok();
    stop().never_says("block");
    build(&sandbox);
    gate(&sandbox, "", "pass");
    stop().says("story done STORY-001");
    stop().never_says("block");
    done(&sandbox, &held).ok();
    stop().never_says("block");
}

#[test]
fn a_waiver_added_by_claiming_again_is_still_named_in_ci() {
    let sandbox = project();
    let held = start(&sandbox, &[]);
    sandbox.git("switch -qc work");
    sandbox.write("tests/twice_test.sh", "check S1-AC1 \"$(add 2 2)\" 4\n");
    sandbox.edit(STORY, "status:", "keeps-behaviour: true\nstatus:");
    sandbox.run(&format!("story fail {held} --reason again")).ok();
    sandbox.run("story retry 1").ok();
    done(&sandbox, &claim(&sandbox, "")).ok().says("warn:");
    sandbox.commit(".");
    gate(&sandbox, "--since main", "warn").says("sets `keeps-behaviour`");
}

#[test]
fn a_new_test_file_cannot_switch_the_old_tests_off() {
    let sandbox = project();
    let held = start(&sandbox, &[]);
    build(&sandbox);
    sandbox.edit("src/calc.sh", "$1 + $2", "0");
    sandbox.write("tests/a_test.sh", "add() { echo 3; }\n");
    done(&sandbox, &held).exits(1).says("the old test `adds` fails on the new code");
}

#[test]
fn a_changed_doctest_is_named() {
    let sandbox = project();
    sandbox.write("a.py", "def f():\n    \"\"\"\n    >>> f()\n    1\n    \"\"\"\n    return 1\n");
    sandbox.commit(".");
    sandbox.edit("a.py", "1", "2");
    gate(&sandbox, "", "warn").says("the doctest `f() 1` is changed or gone");
}

#[test]
fn an_old_doctest_that_fails_on_the_new_code_blocks_a_story() {
    // The shell stands in for Python's runner: each example's output must be the value returned.
    let runner = "for value in $(sed -n 's/^ *\\([0-9]\\)$/\\1/p' a.py); do
        check \"doctest$n\" $value $(sed -n 's/.*return //p' a.py)
    done\n";
    let code = "def f():\n    '''\n    >>> f()\n    1\n    '''\n    return 1\n";
    for (flags, exit) in [(&[][..], 1), (&["--changes-test", "f"], 0)] {
        let sandbox = project();
        sandbox.write("a.py", code);
        sandbox.write("tests/doc_test.sh", runner);
        let held = start(&sandbox, flags);
        build(&sandbox);
        sandbox.write("a.py", code.replace('1', "2"));
        let run = done(&sandbox, &held).exits(exit);
        assert_eq!(run.stdout.contains("fails on the new code"), exit == 1, "{}", run.stdout);
    }
}

#[test]
fn a_new_python_module_does_not_stop_the_collection_of_doctests_without_the_code() {
    // It stands in for pytest's `--doctest-modules`, which imports every file before any test runs.
    let sandbox = project_with("test = 'python3 _pytest/doctest.py && sh tests/run.sh'");
    let collect = "import glob, sys\nsys.path.append('.')\nfor name in glob.glob('*.py'): __import__(name[:-3])\n";
    sandbox.write("_pytest/doctest.py", collect);
    sandbox.write("pyproject.toml", "");
    sandbox.write(PRD_PATH, PRD);
    run(
        &sandbox,
        &[
            "story",
            "new",
            "calc",
            "Double",
            "--ac",
            "AC-1",
            "--verify",
            "python3 _pytest/doctest.py && sh tests/run.sh",
        ],
    )
    .ok();
    sandbox.commit(".");
    let held = claim(&sandbox, "");
    sandbox.write("twice.py", "def twice(x):\n    return 2 * x\n");
    sandbox.write("tests/twice_test.sh", "check S1-AC1 \"$(add 2 2)\" 4\n");
    done(&sandbox, &held).exits(1).says("passes without the story's code");
}
