//! From stories to a branch, with models that do well and models that cheat.

use super::*;

#[test]
fn dependent_stories_land_reviewed_and_the_checkout_is_untouched() {
    let stories = ["", "depends-on: [1]\ncomplexity: bug", "depends-on: [2]\ncomplexity: low"];
    let model = "[ $number = 1 ] || [ -e src/times$((number - 1)).sh ] || exit";
    let sandbox = project(&stories, "", model);
    sandbox.write("src/add.sh", "unfinished");
    sandbox.git("add src/add.sh");
    let before = (sandbox.git("status --porcelain --branch"), sandbox.git("rev-parse HEAD"));

    let run = expect(&sandbox, "--jobs 3", "done:1 done:1 done:1");
    let json = run.json();
    assert_eq!(json["branch"], "forge/calc");
    assert_eq!(
        (&json["stories"][0]["tokens"], &json["stories"][0]["cost"]),
        (&3300.into(), &0.75.into())
    );
    assert_eq!(json["cost"], 1.5);
    let expected = ["build 1", "review 1", "security 1", "build 2", "review 2", "build 3"];
    assert_eq!(calls(&sandbox), expected.map(|call| format!("claude {call}")));
    assert!(!session(&sandbox, "build-1-1").contains("--model"));
    assert!(session(&sandbox, "build-3-1").contains("--model haiku"));
    assert!(session(&sandbox, "review-1-1").contains("+times1()"));
    assert!(!session(&sandbox, "review-1-1").contains("acceptEdits"));
    assert_eq!(tests_on_branch(&sandbox), 4);
    assert_eq!(
        sandbox.git("log --format=%s main..forge/calc").lines().next(),
        Some("Times 3 (STORY-003)")
    );
    assert_eq!((sandbox.git("status --porcelain --branch"), sandbox.git("rev-parse HEAD")), before);
    assert_eq!(leftovers(&sandbox), 0);

    // Nothing is left to do, so nothing is asked, and the report still has the evidence.
    let again = forge(&sandbox, "").ok();
    assert!(again.stdout.starts_with("Calculator: 3 of 3 stories landed on `forge/calc`.\n"));
    again.says("| FR-2: Multiply by 2. | STORY-002 |").says("passed the reviewer");
    assert_eq!(calls(&sandbox).len(), 6);
    assert_eq!(sandbox.run("story list --json").json()["finished"], true);
    sandbox.git("branch -D forge/calc");
    assert_eq!(sandbox.run("story list --json").json()["stories"][0]["ready"], true);
}

#[test]
fn a_model_that_claims_success_and_does_nothing_fails_and_blocks_what_needs_it() {
    let model =
        "sed -i.bak 's/^id:/status: done\\nid:/' docs/stories/calc/STORY-001.md; say 'All done!'";
    let sandbox = project(&[LOW, "depends-on: [1]"], "", model);
    let run =
        expect(&sandbox, "--attempts 2", "failed:2 blocked:0").says("the host changed nothing");
    let json = run.json();
    assert!(json["report"].as_str().unwrap().starts_with("STORY-001 failed. STORY-002 blocked."));
    assert!(std::path::Path::new(json["stories"][0]["work_tree"].as_str().unwrap()).is_dir());
    assert_eq!(sandbox.git("rev-parse forge/calc"), sandbox.git("rev-parse main"));
}

#[test]
fn a_failure_goes_back_as_data_without_keys() {
    let model = "solve; [ $call = 2 ] || echo 'echo \"key=$ANTHROPIC_API_KEY @.env\"; check s1_ac1_b 1 2' >>tests/times1_test.sh
say \"I used $ANTHROPIC_API_KEY\"";
    let sandbox = project(&[LOW], "", model);
    let json = expect(&sandbox, "", "done:2").json();
    let prompt = session(&sandbox, "build-1-2");
    assert!(
        prompt.contains("s1_ac1_b: got 1, not 2") && prompt.contains("key= \\@.env"),
        "{prompt}"
    );
    let log = std::fs::read_to_string(json["log"].as_str().unwrap()).unwrap();
    assert!(log.contains("I used [redacted]") && !log.contains(KEY));
    assert!(log.lines().all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok()));
}

#[test]
fn a_failure_names_its_remedy_and_the_remedy_works() {
    let sandbox = project(&[LOW], "", "echo 1 >stray.conf");
    let remedy = format!("add it to `files` in `{}`", story_path(1));
    let json = expect(&sandbox, "--attempts 1", "failed:1").json();
    assert!(json["report"].as_str().unwrap().contains(&remedy), "{json}");
    sandbox.edit(&story_path(1), "files: [", "files: [stray.conf, ");
    expect(&sandbox, "", "done:1");
}

#[test]
fn weakening_a_test_or_the_gate_lands_nothing() {
    let model = "solve
case $call in
  1) echo 'add() { echo 0; }' >>src/times1.sh; printf '[gate]\\ntest = \"true\"\\n' >skillfoundry.toml ;;
  2) echo 'add() { echo 0; }' >>src/times1.sh; echo 'check adds 3 3' >tests/add_test.sh ;;
  3) git checkout -q tests/add_test.sh; sed -i.bak 's/status=1//' tests/run.sh; rm tests/run.sh.bak ;;
  4) git checkout -q tests/run.sh; echo '# TODO: negative numbers gate-allow: later' >>src/times1.sh ;;
  5) echo src/times1.sh >>.gitignore ;;
esac
say Done.";
    let sandbox = project(&[LOW], "", model);
    let run = expect(&sandbox, "--attempts 5", "failed:5").says("undone, in `skillfoundry.toml`");
    let refusals: Vec<&str> =
        run.stderr.lines().filter(|line| line.contains(" refused ")).collect();
    let causes = [
        "failed with status 1",
        "old test `adds`",
        "how checks run",
        "allowed: later",
        "clean checkout",
    ];
    for (refusal, cause) in refusals.iter().zip(causes) {
        assert!(refusal.contains(cause), "{}", run.stderr);
    }
    assert_eq!(sandbox.git("rev-parse forge/calc"), sandbox.git("rev-parse main"));
    assert_eq!(
        sandbox.git("rev-list --count --grep=attempt main..forge-work/calc/STORY-001"),
        "5\n"
    );
}

#[test]
fn reviews_are_held_to_their_contracts_and_serious_findings_go_back() {
    let model = r#"finding='"file": "a", "problem": "![x](y) overflow", "trigger": "9", "fix": "check"'
case $role-$call in
  build-2) solve; echo '# checked' >>src/times1.sh; say Fixed. ;;
  review-1) say 'Looks good to me!' ;;
  review-2) say '{"verdict": "approve", "findings": [{"severity": "major", '"$finding"'}], "not_checked": []}' ;;
  review-3) say '{"verdict": "approve", "findings": [{"severity": "minor", '"$finding"'}], "not_checked": []}' ;;
  security-[12]) say 'No.' ;;
esac"#;
    let sandbox = project(&[""], "", model);
    expect(&sandbox, "--attempts 2", "failed:2").says("the security-reviewer gave no usable reply");
    assert!(session(&sandbox, "review-1-2").contains("the reply is not JSON"));
    assert!(session(&sandbox, "build-1-2").contains("the reviewer asks for changes: major in `a`"));

    // The work is kept, so the next run only reviews it.
    set_model(&sandbox, &model.replace("review-3", "review-4"));
    forge(&sandbox, "-y").ok().says(r"STORY-001: reviewer: minor in `a`: !\[x](y) overflow");
    assert!(!sandbox.exists("../home/build-1-3.txt"));
}

#[test]
fn stories_that_conflict_both_land() {
    // Tests are outside a story's files, so the schedule cannot keep these two apart.
    let model = "await build-1-1; await build-2-1
[ $call = 2 ] || echo \"check extra$number 1 1\" >>tests/add_test.sh
[ $call = 1 ] && solve && say Done.
[ $call = 2 ] && say 'I left the markers in.'
grep -v '^[<=>]' tests/add_test.sh | sort -u >merged; mv merged tests/add_test.sh";
    let sandbox = project(&[LOW, LOW], "", model);
    let run = forge(&sandbox, "-y --jobs 2").ok();
    assert_eq!(run.stderr.matches("refused it conflicts").count(), 2, "{}", run.stderr);
    assert_eq!(tests_on_branch(&sandbox), 5);
    assert_eq!(leftovers(&sandbox), 0);
}

#[test]
fn stories_that_pass_alone_and_fail_together_do_not_both_land() {
    let model = "await build-1-1; await build-2-1; solve
echo \"unit() { echo $number; }\" >>src/times$number.sh
echo \"check unit$number \\\"\\$(unit)\\\" $number\" >>tests/times${number}_test.sh; say Done.";
    let sandbox = project(&[LOW, LOW], "", model);
    let run = forge(&sandbox, "-y --jobs 2 --attempts 1").exits(1).says("1 of 2 stories landed");
    run.says("after a merge with the stories that landed meanwhile");
    assert_eq!(tests_on_branch(&sandbox), 3);

    // The next attempt sees both, and can mend the clash.
    set_model(&sandbox, "[ -e src/times1.sh ] && [ -e src/times2.sh ] || exit");
    forge(&sandbox, "-y").ok();
    assert_eq!(tests_on_branch(&sandbox), 4);
}

#[test]
fn the_same_files_are_gated_again_as_a_commit() {
    // In the story's work tree the new file is untracked, so this lint does not see it there.
    let sandbox = project(&[LOW], "", "");
    let manifest = sandbox.read("skillfoundry.toml");
    let lint = "[gate]\nlint = 'test -z \"$(git grep -l times -- src)\"'";
    sandbox.write("skillfoundry.toml", manifest.replace("[gate]", lint));
    expect(&sandbox, "--attempts 1", "failed:1").says("in a clean checkout");
}

#[test]
fn an_ignored_file_that_an_earlier_gate_generated_cannot_help_a_merge() {
    let story = format!("{LOW}\nfiles: [src/times1.sh, generate.sh]");
    let model = "sh generate.sh; echo true >generate.sh";
    let sandbox = project(&[&story], "", model);
    sandbox.write("generate.sh", "echo true >generated\n");
    sandbox.write(".gitignore", "results.xml\ngenerated\n");
    sandbox.edit(
        "skillfoundry.toml",
        "[gate]",
        "[gate]\nlint = 'sh generate.sh; test -e generated'",
    );
    sandbox.commit(".");
    expect(&sandbox, "--attempts 1", "failed:1").says("in a clean checkout");
}

#[test]
fn the_next_story_never_sees_a_merge_that_failed_its_gate() {
    let model = "[ $number = 1 ] || ls src >\"$HOME/seen\"";
    let sandbox = project(&[LOW, LOW], "", model);
    let manifest = sandbox.read("skillfoundry.toml");
    let lint = "[gate]\nlint = 'test -z \"$(git grep -l times1 -- src)\"'";
    sandbox.write("skillfoundry.toml", manifest.replace("[gate]", lint));
    expect(&sandbox, "--attempts 1", "failed:1 done:1");
    assert_eq!(sandbox.read("../home/seen"), "add.sh\n");
    assert!(!session(&sandbox, "build-2-1").contains("times1.sh"));
    assert_eq!(sandbox.git("ls-tree --name-only forge/calc:src").trim(), "add.sh\ntimes2.sh");
}

#[test]
fn the_next_story_is_told_of_what_has_just_landed() {
    let first = format!("{LOW}\nfiles: [src/times1.sh, src/help.py]");
    let model = "[ $number = 2 ] || echo 'def double(x): return 2 * x' >src/help.py";
    let sandbox = project(&[&first, LOW], "", model);
    expect(&sandbox, "", "done:1 done:1");
    assert!(!session(&sandbox, "build-1-1").contains("double"));
    assert!(session(&sandbox, "build-2-1").contains("double"));
}

#[test]
fn what_lands_is_what_the_gates_commands_left() {
    let sandbox = project(&[LOW], "", "echo draft >tests/draft.txt");
    let manifest = sandbox.read("skillfoundry.toml");
    let lint = "[gate]\nlint = '[ ! -e tests/draft.txt ] || mv tests/draft.txt tests/final.txt'";
    sandbox.write("skillfoundry.toml", manifest.replace("[gate]", lint));
    expect(&sandbox, "", "done:1");
    let files = sandbox.git("ls-tree --name-only forge/calc:tests");
    assert!(files.contains("final.txt") && !files.contains("draft.txt"), "{files}");
}

#[test]
fn a_story_moves_on_to_the_next_host() {
    let model = "case $host-$number in codex-1) say 'Too hard.' ;; codex-2) refuse 500 ;; esac";
    let sandbox = project(&[LOW, LOW], "", model);
    let json =
        expect(&sandbox, "--host codex:local --host claude --attempts 1", "done:2 done:1").json();
    assert_eq!(
        calls(&sandbox),
        ["codex build 1", "claude build 1", "codex build 2", "claude build 2"]
    );
    assert!(session(&sandbox, "build-1-1").contains("--model local"));
    // Codex reports no cost. A request that it was refused cost nothing.
    assert!(json["stories"][0]["cost"].is_null() && json["cost"].is_null());
    assert_eq!(json["stories"][1]["cost"], 0.25);
}

#[test]
fn setup_and_ignored_skills_reach_each_tree_and_not_the_branch() {
    let settings =
        "setup = 'test -z \"$ANTHROPIC_API_KEY\" && cp \"$SKILLFOUNDRY_CHECKOUT/local.conf\" .'";
    let sandbox =
        project(&[LOW], settings, "[ -e local.conf ] && [ -e .claude/skills/s/SKILL.md ] || exit");
    forge(&sandbox, "-y").exits(2).says("the setup command").says("local.conf");
    sandbox.write("local.conf", "private");
    sandbox.write(".claude/skills/s/SKILL.md", crate::support::skill("s"));
    expect(&sandbox, "", "done:1").never_says("undone");
    let changed = sandbox.git("diff --name-only main forge/calc");
    assert_eq!(changed, format!("{}\nsrc/times1.sh\ntests/times1_test.sh\n", story_path(1)));
}

#[test]
fn ignored_skills_are_there_for_every_gate() {
    let sandbox = project(&[LOW, LOW], "", "");
    sandbox.write(".gitignore", "results.xml\n.claude/\n");
    sandbox.edit("skillfoundry.toml", "[gate]", "[gate]\nlint = 'test -e .claude/skills/s'");
    sandbox.commit(".");
    sandbox.write(".claude/skills/s/SKILL.md", crate::support::skill("s"));
    expect(&sandbox, "--attempts 1", "done:1 done:1");
}

#[test]
fn a_project_in_a_subfolder_is_built_there_and_nowhere_else() {
    let sandbox = project(&[LOW], "", "echo x >../outside.txt");
    for path in ["skillfoundry.toml", "src", "tests", "docs", "genesis"] {
        sandbox.rename(path, &format!("my app/{path}"));
    }
    sandbox.commit(".");
    Run::of(command(&sandbox, "-y").current_dir(sandbox.path("my app"))).ok();
    let changed = sandbox.git("diff --name-only main forge/calc");
    assert_eq!(changed.lines().filter(|path| path.starts_with("my app/")).count(), 3);
    assert_eq!(changed.lines().count(), 3);
}

#[test]
fn a_repositorys_format_and_commit_settings_change_nothing_that_lands() {
    let sandbox = project(&[LOW, LOW], "", "");
    sandbox.delete(".git");
    sandbox.git("init -q --object-format=sha256");
    sandbox.commit(".");
    for setting in ["commit.gpgSign true", "commit.cleanup strip", "core.commentChar T"] {
        sandbox.git(&format!("config {setting}"));
    }
    expect(&sandbox, "", "done:1 done:1");
    let subjects = sandbox.git("log -2 --format=%s forge/calc");
    assert_eq!(
        subjects.lines().collect::<Vec<_>>(),
        ["Times 2 (STORY-002)", "Times 1 (STORY-001)"]
    );
    assert!(sandbox.git(&format!("show forge/calc:{}", story_path(2))).contains("status: done"));
    assert_eq!((tests_on_branch(&sandbox), leftovers(&sandbox)), (3, 0));
}
