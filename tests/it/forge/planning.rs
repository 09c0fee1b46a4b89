//! What is checked and shown before a run, and a host that writes the PRD or the stories.

use super::*;

#[test]
fn nothing_is_called_or_written_before_the_user_agrees() {
    let sandbox = project(
        &["", "depends-on: [1]\ncomplexity: low"],
        "setup = 'touch ~/ran'\nsandbox = false",
        "",
    );
    let before = (sandbox.snapshot("../home"), sandbox.snapshot("."), sandbox.git("count-objects"));
    let run = forge(&sandbox, "--dry-run --max-cost 5").ok().says("does not see `implement-story`");
    let start = &sandbox.git("rev-parse HEAD")[..10];
    assert_eq!(
        run.stdout,
        format!(
            "\
Build `calc` on the branch `forge/calc`, from {start}
  STORY-001  Times 1  2 reviews
  STORY-002  Times 2  after 1; low; 0 reviews
Commands that may run, on code that a model writes, outside any sandbox
  touch ~/ran
  sh tests/run.sh
Hosts
  claude: edits its work tree, and runs only those commands; it has no sandbox here
Caps
  The run: 4h, $5.00
  Each story: 3 attempts with each host, 1 at a time
  Each session: 45m and 300 tool calls
"
        )
    );
    forge(&sandbox, "").exits(2).says("pass `--yes`");
    assert!(
        before
            == (sandbox.snapshot("../home"), sandbox.snapshot("."), sandbox.git("count-objects"))
    );

    sandbox
        .write(".skillfoundry/platforms/claude.toml", "[headless]\nextra-args = ['--surprise']\n");
    forge(&sandbox, "--dry-run").ok().says("'Bash(sh tests/run.sh:*)'").says("--surprise");
}

#[test]
fn a_run_that_cannot_work_is_refused_before_any_model_is_called() {
    let sandbox = project(&[LOW], "", "");
    forge(&sandbox, "-y --host cursor").exits(2).says("cannot be run unattended");
    forge(&sandbox, "-y --max-time 90").exits(2).says("with a unit");
    forge(&sandbox, "-y calx").exits(2).says("did you mean `calc`?");
    let mut signed_out = command(&sandbox, "-y");
    set_model(&sandbox, "rm ~/calls; exit 1");
    Run::of(signed_out.env_remove("ANTHROPIC_API_KEY")).exits(2).says("is not signed in");
    set_model(&sandbox, "");
    for (path, old, new, message) in [
        (PRD, "approved: 2027-01-02", "", "is not approved"),
        (&story_path(1), LOW, "complexity: huge", "`huge`"),
        (&story_path(1), LOW, "status: done", "no gate verified it"),
        (&story_path(1), LOW, "status: done\nverified: a1", "not where the run starts"),
        ("skillfoundry.toml", "test = ", "lint = ", "no test command"),
        ("skillfoundry.toml", "run.sh", "run.sh && false", "the gate must pass before"),
    ] {
        sandbox.edit(path, old, new);
        forge(&sandbox, "-y").exits(2).says(message);
        sandbox.git("checkout -q .");
    }
    assert_eq!(sandbox.git("branch --list forge/*"), "");
    sandbox.git("checkout -q -b forge/calc");
    forge(&sandbox, "-y").exits(2).says("is checked out");
    assert_eq!((calls(&sandbox).len(), leftovers(&sandbox)), (0, 0));
}

#[test]
fn an_idea_becomes_a_prd_that_waits_for_approval_and_then_gets_stories() {
    let model = r#"prd='"title": "Calc", "problem": "Sums are done by hand.", "requirements": ["Multiply by 1."], "out_of_scope": ["Fractions."], "questions": ["Whole numbers only?"]'
story='"title": "Times 1", "criteria": [], "files": ["src/"], "depends_on": [], "description": "", "complexity": "low"'
case $role-$call in
  draft-1) say "{$prd"', "criteria": []}' ;;
  draft-2) say "{$prd"', "criteria": ["FR-1: 2 gives 2."]}' ;;
  plan-1) say '{"questions": [], "stories": [{'"$story"', "covers": [], "ac": ["AC-1"], "verify": ["sh tests/run.sh; touch x"]}]}' ;;
  plan-2) say '{"questions": [], "stories": [{'"$story"', "covers": [], "ac": ["AC-1"], "verify": ["sh tests/run.sh"]}]}' ;;
esac"#;
    let sandbox = project(&[], "", model);
    sandbox.delete(PRD);
    sandbox.commit(".");
    let drafted = forge(&sandbox, "-y --idea multiply").ok().says("Whole numbers only?");
    let path = drafted.stdout.trim();
    forge(&sandbox, "-y").exits(2).says("is not approved");
    sandbox.edit(path, "title:", "approved: 2027-01-02\ntitle:");

    let json = expect(&sandbox, "", "done:1").json();
    assert_eq!(json["stories"][0]["id"], "STORY-001");
    assert!(session(&sandbox, "plan-0-2").contains("is not a simple command"));
    assert_eq!(tests_on_branch(&sandbox), 2);
    sandbox.run("-C ../clone prd lint").ok();
    assert_eq!(sandbox.git("status --porcelain"), "?? genesis/\n");

    forge(&sandbox, "").ok().says(&format!("`git stash -u -- '{path}'`"));
    sandbox.git(&format!("stash -q -u -- {path}"));
    sandbox.git("merge -q forge/calc");
}

#[test]
fn a_story_that_a_person_holds_is_left_alone_and_an_edit_reaches_the_branch() {
    let sandbox = project(&[LOW, LOW], "", "[ $number = 1 ] || echo '# more' >src/more.sh");
    sandbox.run("story claim 1").ok();
    expect(&sandbox, "--attempts 1", "blocked:0 failed:1")
        .says("it is claimed")
        .says("src/more.sh");
    sandbox.edit(&story_path(2), "src/times2.sh", "src/times2.sh, src/more.sh");
    expect(&sandbox, "", "blocked:0 done:1");
}

#[test]
fn the_queue_does_not_hand_out_two_stories_with_the_same_files() {
    let sandbox = project(&["files: [src/]", "", "files: [docs/]"], "", "");
    let claim =
        |args| sandbox.run(&format!("story claim --json {args}")).json()["story"]["id"].clone();
    assert_eq!([claim(""), claim("")], ["STORY-001", "STORY-003"]);
    sandbox.run("story list").says("shares files with STORY-001");
    assert_eq!(claim("2"), "STORY-002");
}

#[test]
fn a_story_that_only_the_branch_has_can_be_fetched_and_edited() {
    let sandbox = project(&[LOW, LOW], "", "[ $number = 1 ] || echo 1 >stray.conf");
    // As if the host had written them: the checkout lacks them.
    sandbox.delete("docs");
    let restore = "restore --source forge/calc docs/stories/calc";
    let run = forge(&sandbox, "-y --attempts 1").exits(1).says(restore);
    assert_eq!(run.stderr.matches("is not among those").count(), 1, "{}", run.stderr);
    sandbox.git(restore);
    sandbox.edit(&story_path(2), "files: [", "files: [stray.conf, ");
    expect(&sandbox, "", "done:1 done:1");
}
