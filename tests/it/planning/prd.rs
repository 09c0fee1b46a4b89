//! `prd new`, `lint` and `list`.

use super::{PRD, PRD_PATH, run, story};
use crate::support::Sandbox;

/// Each diagnostic, as `rule:line`.
fn lint(sandbox: &Sandbox) -> Vec<String> {
    let json = sandbox.run("prd lint --json").json();
    let line = |it: &serde_json::Value| format!("{}:{}", it["rule"].as_str().unwrap(), it["line"]);
    json["diagnostics"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_new_prd_is_a_draft_until_it_is_filled_in() {
    let sandbox = Sandbox::new();
    sandbox.run("prd lint").exits(2).says("prd new");
    let path = run(&sandbox, &["prd", "new", "Calc"]).ok().says("prd lint calc").stdout;
    assert!(path.starts_with("genesis/2") && path.ends_with("-calc.md\n"), "{path}");
    assert_eq!(
        lint(&sandbox),
        ["placeholder:10", "placeholder:14", "placeholder:18", "placeholder:22"]
    );
    sandbox.run("prd list").ok().says("draft");
    story(&sandbox, "Double", &[]).exits(2).says("is not valid");

    sandbox.write(path.trim(), PRD);
    sandbox.run("prd new calc").exits(2).says("exists already");
    assert_eq!(sandbox.read(path.trim()), PRD);
    sandbox.run(&format!("prd lint {path}")).ok().says("story new calc");
    sandbox.run("prd lint clac").exits(2).says("did you mean `calc`");
}

#[test]
fn a_prd_is_made_from_flags_a_file_or_the_projects_template() {
    let sandbox = Sandbox::new();
    let flags = [
        "--problem",
        "Slow.",
        "--requirement",
        "Add\n## x",
        "--criterion",
        "FR-1: 1 and 2 give 3",
        "--out-of-scope",
        "None.",
    ];
    let json =
        run(&sandbox, &[&["prd", "new", "Счёт: \"a\" {% b %}", "--json"][..], &flags].concat())
            .ok()
            .json();
    assert_eq!((&json["id"], &json["valid"]), (&"счёт-a-b".into(), &true.into()));
    assert!(
        sandbox.read(json["path"].as_str().unwrap()).contains("- AC-1 (FR-1): 1 and 2 give 3\n")
    );

    sandbox.write("draft.md", PRD);
    sandbox.run("prd new calc --from draft.md").ok();
    assert_eq!(lint(&sandbox), [""; 0]);
    sandbox.write(".skillfoundry/templates/prd.md", "# Ours: {{ title }}\n");
    assert_eq!(sandbox.read(sandbox.run("prd new other").ok().stdout.trim()), "# Ours: other\n");
    sandbox.run("prd new ???").exits(2).says("a letter");
}

#[test]
fn each_fault_is_reported_at_its_line() {
    let sandbox = Sandbox::new();
    for (old, new, expected) in [
        ("## Problem", "## Background", &["missing-section:1"][..]),
        ("Sums are done by hand.", "<!-- Who has it? -->", &["empty-section:5"]),
        ("by hand.", "by TBD, not `TODO`.", &["placeholder:7"]),
        ("twice 2 gives 4.", "doubling is fast.", &["vague-criterion:16"]),
        ("twice 2 gives 4.", "it works", &["vague-criterion:16"]),
        ("twice 2 gives 4.", "doubling is fast: under 5 ms.", &[]),
        ("AC-2", "AC-1", &["duplicate-id:17"]),
        ("(FR-2)", "(FR-3)", &["untested-requirement:12", "dangling-id:17"]),
        ("- Fractions.", "- UTF-8, `FR-8` and other/FR-9.", &[]),
        ("- FR-1: Double", "- Negate.\n- **FR-1**: Double", &["missing-id:11"]),
        ("title:", "depends-on: [nothing]\ntitle:", &["dangling-id:2"]),
        ("title:", "depends_on: [calc]\ntitle:", &["unknown-key:2"]),
        ("title:", "depends-on: [calc]\ntitle:", &["dependency-cycle:2"]),
        (
            "## Requirements\n\n- FR-1: Double a number.\n- FR-2: Halve a number.",
            "### 2.1 Functional Requirements\n| ID | Text |\n|--|--|\n| FR-1 | Double |\n| FR-2 | Halve |",
            &[],
        ),
    ] {
        sandbox.write(PRD_PATH, PRD);
        sandbox.edit(PRD_PATH, old, new);
        assert_eq!(lint(&sandbox), expected, "{new}");
    }
    sandbox.write(PRD_PATH, PRD.replace("by hand", "TBD"));
    sandbox.run("prd lint").exits(1).says("2027-01-02-calc.md:7:15").says("Sums are done TBD");
}

#[test]
fn a_cycle_between_prds_is_an_error_in_each() {
    let sandbox = Sandbox::new();
    sandbox.write(PRD_PATH, PRD.replace("title:", "depends-on: [other]\ntitle:"));
    sandbox.write("genesis/other.md", PRD.replace("title:", "depends-on: calc\ntitle:"));
    sandbox.write("genesis/TEMPLATE.md", "TODO");
    assert_eq!(lint(&sandbox), ["dependency-cycle:2"; 2]);
    sandbox.run("prd lint").exits(1).says("calc → other → calc");
}

#[test]
fn once_there_are_stories_each_requirement_needs_one() {
    let sandbox = Sandbox::new();
    sandbox.write(PRD_PATH, PRD);
    assert_eq!(lint(&sandbox), [""; 0]);
    story(&sandbox, "Double", &["--covers", "FR-1"]).ok().says("no story covers `FR-2`");
    assert_eq!(lint(&sandbox), ["uncovered-requirement:12", "untraced-criterion:17"]);
    story(&sandbox, "Halve", &["--covers", "fr-2"]).ok();
    sandbox.run("prd lint").ok().says("story claim");
    sandbox.run("story drop 2 --reason unwanted").ok();
    sandbox.run("prd list").ok().says("0 of 1 done, 1 uncovered");
}

#[test]
fn a_prd_reads_the_same_however_it_is_saved() {
    let sandbox = Sandbox::new();
    let bare = PRD.split_once("\n\n").unwrap().1;
    for saved in [
        PRD.replace('\n', "  \r\n"),
        format!("\u{feff}\n\n{}", PRD.trim()),
        format!("\u{feff}{bare}"),
        PRD.replace("Out of scope", "Out\u{a0}of\u{a0}scope"),
    ] {
        sandbox.write(PRD_PATH, saved);
        assert_eq!(sandbox.run("prd lint --json").ok().json()["prds"][0]["requirements"], 2);
    }
    sandbox.write(PRD_PATH, b"\xff\xfe#\0");
    assert_eq!(lint(&sandbox), ["unreadable:1"]);
    sandbox.run("prd lint").exits(1).says("UTF-16");
}

#[test]
fn the_prds_criteria_are_traced_to_stories() {
    let sandbox = Sandbox::new();
    sandbox.write(PRD_PATH, PRD.replace("- AC-2", "- AC-3 (FR-2): half of 0 gives 0.\n- AC-2"));
    sandbox.run("story new calc Both --ac ac-1,AC-2 --verify make").ok().says("story claim");
    assert_eq!(lint(&sandbox), ["untraced-criterion:17"]);
    sandbox.run("prd lint").exits(1).says("--ac AC-3");
    let brief = sandbox.run("story next").ok().says("S1-AC2: half of 4 gives 2.");
    brief.says("FR-2: Halve").says("also expects: half of 0").never_says("AC-");

    sandbox.run("story new calc Zero --ac AC-3 --verify make").ok();
    sandbox.run("prd lint").ok();
    sandbox.run("prd list").ok().says("not approved").says("0 of 3 criteria delivered");
    sandbox.edit(PRD_PATH, "title:", "approved: 2027-01-03\ntitle:");
    sandbox.edit("docs/stories/calc/STORY-001-both.md", "pending", "done");
    sandbox.run("prd list").ok().says("approved 2027-01-03").says("2 of 3 criteria delivered");
    sandbox.run("story claim").ok().never_says("not approved");
}
