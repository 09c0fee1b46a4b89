//! `story done`, and the ways in which an agent might get round it.

use super::{PRD, PRD_PATH, claim, expire_leases, statuses, story};
use crate::gate::{findings, gate, key, project, write_project};
use crate::support::{Run, Sandbox};

const STORY: &str = "docs/stories/calc/STORY-001-double.md";
const TEST: &str = "check S1-AC1 \"$(twice 2)\" 4\n";

fn plan(sandbox: &Sandbox) {
    sandbox.write(PRD_PATH, PRD);
    story(sandbox, "Double", &["--covers", "FR-1", "--file", "src/calc.sh"]).ok();
    story(sandbox, "Halve", &["--covers", "FR-2", "--file", "lib/", "--depends-on", "1"]).ok();
}

fn build(sandbox: &Sandbox) {
    sandbox.edit("src/calc.sh", "add", "twice() { add $1 $1; }\nadd");
    sandbox.write("tests/twice_test.sh", TEST);
}

/// A project whose first story is claimed and correctly built, with the lease.
fn built() -> (Sandbox, String) {
    let sandbox = project();
    plan(&sandbox);
    sandbox.commit(".");
    let held = claim(&sandbox, "");
    build(&sandbox);
    (sandbox, held)
}

fn done(sandbox: &Sandbox, held: &str) -> Run {
    sandbox.run(&format!("story done {held}"))
}

#[test]
fn a_prd_goes_to_done_stories_with_or_without_commits() {
    for setup in ["commit", "init", "no git"] {
        let sandbox = Sandbox::new();
        write_project(&sandbox, "");
        match setup {
            "commit" => sandbox.commit("."),
            "init" => drop(sandbox.git("init -q")),
            _ => {}
        }
        plan(&sandbox);
        let held = claim(&sandbox, "");
        build(&sandbox);
        done(&sandbox, &held)
            .ok()
            .says("pass:")
            .says("STORY-001 is done")
            .says("STORY-002 is ready");
        done(&sandbox, &held).exits(2).says("is done");

        let held = claim(&sandbox, "");
        sandbox.write("lib/half.sh", "half() { echo $(($1 / 2)); }\n");
        sandbox.write("tests/half_test.sh", ". lib/half.sh\ncheck s2_ac1 \"$(half 4)\" 2\n");
        done(&sandbox, &held).ok().says("pass:").says("every story is finished");
        sandbox.run("prd list").ok().says("2 of 2 done");
        gate(&sandbox, "", "pass").says("2 of 2 criteria proven");
    }
}

#[test]
fn a_file_that_only_looks_like_the_story_s_or_a_test_is_out_of_scope() {
    let (sandbox, held) = built();
    for path in ["other/src/calc.sh", "api-spec.yaml", "ab_test_router.sh"] {
        sandbox.write(path, "a=1\n");
    }
    done(&sandbox, &held).exits(1).says("3 findings");
}

#[test]
fn a_failure_or_a_block_keeps_the_story_open() {
    let (sandbox, held) = built();
    let calc = sandbox.read("src/calc.sh");
    for (path, text, message) in [
        ("src/calc.sh", calc.replace("$1 $1", "$1 1"), "not ok 2 - S1-AC1"),
        ("src/calc.sh", format!("{calc}# TODO: negatives\n"), "placeholder"),
        ("src/calc.sh", format!("{calc}key={}\n", key()), "AWS access key"),
        (
            "tests/twice_test.sh",
            "# S1-AC1\ncheck S1-AC11 1 1\ncheck S11-AC1 1 1\n".into(),
            "no test that ran has S1-AC1",
        ),
        ("tests/twice_test.sh", format!("{TEST}echo 1 > stray.sh"), "not among those of STORY-001"),
    ] {
        sandbox.write(path, text);
        done(&sandbox, &held)
            .exits(1)
            .says(message)
            .says("is not done")
            .says(&format!("story done {held}"));
        assert_eq!(statuses(&sandbox, ""), "claimed pending");
        sandbox.write("src/calc.sh", &calc);
        sandbox.write("tests/twice_test.sh", TEST);
    }
    assert!(!sandbox.read(STORY).contains(&key()));
    sandbox.edit(STORY, "[src/calc.sh]", "[src/calc.sh, stray.sh]");
    done(&sandbox, &held).ok().says("warn:").says("adds `stray.sh` to its files");
}

#[test]
fn only_the_live_lease_finishes_a_story() {
    let (sandbox, held) = built();
    sandbox.run("story done 1").exits(2).says("--token");
    sandbox.run("story done 1 --token guess").exits(2);
    sandbox.run("story done 2 --token guess").exits(2).says("nobody holds");
    assert_eq!(
        sandbox.run("story done 1 --dry-run").ok().stdout,
        "verify  sh tests/run.sh\ntest    sh tests/run.sh\n"
    );
    expire_leases(&sandbox);
    done(&sandbox, &held).exits(2).says("expired");
    assert!(!sandbox.exists(".skillfoundry/workflow/logs"));
    done(&sandbox, &claim(&sandbox, "")).ok();
}

#[test]
fn the_same_failure_three_times_in_a_row_blocks_the_story() {
    let (sandbox, held) = built();
    for (name, message) in [
        ("a", "is not done"),
        ("a", "once more"),
        ("b", "is not done"),
        ("b", "once more"),
        ("b", "is blocked"),
    ] {
        sandbox.write("tests/z_test.sh", format!("echo error in process $$; check {name} 1 2\n"));
        done(&sandbox, &held).exits(1).says(message);
    }
    sandbox.edit(STORY, "status: blocked", "status: pending");
    assert_eq!(statuses(&sandbox, ""), "blocked pending");
    sandbox.run("story claim").exits(1).says("ask a person");
    sandbox.run("story retry 1").exits(2).says("needs a reason");
    sandbox.run("story retry 1 --reason agreed").ok();
    sandbox.delete("tests/z_test.sh");
    done(&sandbox, &claim(&sandbox, "")).ok();
}

#[test]
fn committing_first_hides_nothing() {
    let (sandbox, held) = built();
    sandbox.edit("src/calc.sh", "twice", "# TODO: negatives\ntwice");
    sandbox.write("skillfoundry.toml", "[gate]\ntest = 'echo ok 1'\nwarn = ['T1']\n");
    sandbox.commit(".");
    done(&sandbox, &held).exits(1).says("placeholder").says("gate-weakened");
    sandbox.git("checkout -q HEAD~ skillfoundry.toml");
    sandbox.commit(".");
    sandbox.run(&format!("story fail {held} --reason again")).ok();
    sandbox.run("story retry 1").ok();
    done(&sandbox, &claim(&sandbox, "")).exits(1).says("placeholder");
}

#[test]
fn editing_the_story_lowers_nothing() {
    let sandbox = project();
    sandbox.write(PRD_PATH, PRD);
    story(&sandbox, "Double", &["--verify", "test -f ../proof", "--criterion", "twice 0 gives 0"])
        .ok();
    let held = claim(&sandbox, "");
    build(&sandbox);
    sandbox.edit(STORY, "test -f ../proof", "true");
    sandbox.edit(STORY, "- S1-AC2: twice 0 gives 0\n", "");
    sandbox.edit(STORY, "status: claimed", "status: done");
    assert_eq!(statuses(&sandbox, ""), "claimed");
    done(&sandbox, &held).exits(1).says("`test -f ../proof` failed").says("as it was when claimed");
    sandbox.write("../proof", "");
    expire_leases(&sandbox);
    let held = claim(&sandbox, "");
    done(&sandbox, &held).exits(1).says("no test names S1-AC2");

    sandbox.run(&format!("story fail {held} --reason mistaken")).ok();
    sandbox.run("story retry 1").ok();
    done(&sandbox, &claim(&sandbox, "")).ok();
    assert!(sandbox.read(STORY).contains("it drops the verification `test -f ../proof`"));
}

#[test]
fn a_verification_that_runs_no_test_fails() {
    let sandbox = project();
    sandbox.write(PRD_PATH, PRD);
    story(&sandbox, "Double", &["--verify", "echo test result: ok. 0 passed"]).ok();
    let held = claim(&sandbox, "");
    build(&sandbox);
    done(&sandbox, &held).exits(1).says("ran no test");
}

#[test]
fn the_gate_checks_a_story_that_was_marked_done_by_hand() {
    let sandbox = project();
    plan(&sandbox);
    sandbox.commit(".");
    sandbox.git("switch -qc work");
    sandbox.edit(STORY, "status: pending", "status: done");
    sandbox.commit(".");
    let found = findings(&gate(&sandbox, "--since main", "block"));
    assert_eq!(
        found,
        [format!("untested-criterion {STORY}:20"), format!("story-unverified {STORY}:1")]
    );
}

#[test]
fn a_story_done_in_one_work_tree_is_not_claimed_in_another() {
    let (sandbox, held) = built();
    sandbox.git("worktree add -q ../second");
    sandbox.run(&format!("story done {held} -C ../second")).exits(2).says("was claimed in");
    done(&sandbox, &held).ok();
    sandbox.run("story claim -C ../second").exits(1).says("done on another branch");
    sandbox.commit(".");
    sandbox.git("-C ../second merge -q main");
    assert_eq!(statuses(&sandbox, "-C ../second"), "done ready");
}

#[test]
fn a_claim_in_another_work_tree_excuses_no_file_in_this_one() {
    let sandbox = project();
    sandbox.write(PRD_PATH, PRD);
    story(&sandbox, "Double", &["--file", "src/calc.sh"]).ok();
    story(&sandbox, "Halve", &["--file", "lib/"]).ok();
    sandbox.commit(".");
    sandbox.git("worktree add -q ../second");
    let held = claim(&sandbox, "");
    claim(&sandbox, "-C ../second");
    build(&sandbox);
    sandbox.write("lib/half.sh", "half=1\n");
    done(&sandbox, &held).exits(1).says("not among those of STORY-001");
}

#[test]
fn nothing_that_a_command_printed_reaches_a_tracked_file() {
    let (sandbox, held) = built();
    sandbox.write("../password", "Zx81kQpLm2v9");
    sandbox.write("tests/z_test.sh", "check \"error: login with $(cat ../password)\" 1 2\n");
    done(&sandbox, &held).exits(1).says("Zx81kQpLm2v9");
    gate(&sandbox, "", "block");
    sandbox.delete("tests/z_test.sh");
    done(&sandbox, &held).ok();
    assert!(sandbox.exists("memory_bank/knowledge/errors.jsonl"));
    sandbox.commit(".");
    Run::of(sandbox.program("git").args(["grep", "Zx81kQpLm2v9"])).exits(1);
}

#[test]
fn a_lease_outlives_the_installers_clean_up() {
    let (sandbox, held) = built();
    sandbox.run("adopt nope.md").exits(2);
    sandbox.run("init --bare -p claude").ok();
    sandbox.run("uninstall --yes").ok();
    sandbox.run(&format!("story heartbeat {held}")).ok();
    sandbox.edit(".skillfoundry/workflow/stories.json", "\"version\": 2", "\"version\": 3");
    sandbox.run("story list").exits(2).says("a newer skillfoundry");
}
