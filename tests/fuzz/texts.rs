//! The lock, the manifest, merges, references, git addresses, stories and PRDs.

use super::check;
use super::items::SKILLS;
use super::mutation::check_versions;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::to_lf;
use crate::manifest::{self, Manifest};
use crate::merge::{self, Chunk, Style};
use crate::model::reference::{Respelling, respell};
use crate::source::git::Address;
use crate::state::lock;
use crate::workflow::prd::Prd;
use crate::workflow::story::Story;

#[test]
fn a_lock_that_is_read_can_be_written_and_read_again() {
    let current = r#"version = 2

[places]
skill = [".agents/skills/*"]

[source.team]
exclude = ["*"]

[shared."AGENTS.md"]
created = true
containers = ["/a"]

[rule.style]
source = "team"
path = "rules/style.md"
renderer = 2
upstream = "DIGEST"
places = ["AGENTS.md#*", ".codex/config.toml#/a#*"]
file."body.md" = "DIGEST"
host."AGENTS.md#*" = "DIGEST"
"#
    .replace("DIGEST", &"0a".repeat(32));
    let clash = "<<<<<<< a\nrenderer = 2\n=======\nrenderer = 1\n>>>>>>> b\n";
    let in_conflict = current.replace("renderer = 2\n", clash);
    let archive = include_str!("../released/0.1.0.txt");
    let released = archive.split(" project/skillfoundry.lock\n").nth(1).unwrap();
    let released = released.split("\n=== ").next().unwrap();
    lock::parse(&current).and(lock::parse(released)).unwrap();
    check(&[&current, &in_conflict, released], |text| {
        let Ok(lock) = lock::parse(text) else { return };
        let written = lock.to_text();
        assert_eq!(lock::parse(&written).unwrap().to_text(), written);
    });
}

#[test]
fn a_manifest_that_is_read_can_be_edited() {
    let valid = "platforms = [\n  \"claude\", # Mine.\n]\n\n[sources.team]\ngit = \"https://a.example/o/r\"\n\
                 version = \"^1.2\"\nskills = [\"a\"]\n\n[gate]\ntest = \"make test\"\n";
    Manifest::parse(valid).unwrap();
    check(&[valid], |text| {
        if Manifest::parse(text).is_ok() {
            let hosts = serde_json::json!(["claude", "codex"]);
            let edited = manifest::edit::set(text, &["platforms"], &hosts).unwrap();
            let mut platforms = Manifest::parse(&edited).unwrap().platforms;
            platforms.dedup();
            assert_eq!(platforms, ["claude", "codex"]);
        }
    });
}

#[test]
fn a_merge_ends_and_each_clash_is_real() {
    let nested = "- One. Two, e.g. this.\n  - Three\n\n    ```\n    code\n    ```\n\n> 1. Four\n> 2. Five\n\n\
                  Title\n=====\n\n<div>\nSix\n</div>\n\n[a]: b\n";
    check_versions(&[SKILLS, &[nested]].concat(), |base, [ours, theirs]| {
        let [base, ours, theirs] = [base, ours, theirs].map(to_lf);
        assert_eq!(merge::same_meaning(&ours, &theirs), merge::same_meaning(&theirs, &ours));
        for style in [Style::Markdown, Style::Settings, Style::Lines] {
            for texts in [[&base, &ours, &theirs], [&ours, &base, &theirs]] {
                for chunk in merge::merge(texts[0], texts[1], texts[2], style) {
                    let Chunk::Clash(clash) = chunk else { continue };
                    assert_ne!(clash.ours, clash.theirs);
                }
            }
        }
    });
}

#[test]
fn respelling_a_reference_as_itself_changes_nothing() {
    let words = ["../a/b.md", "${CLAUDE_PLUGIN_ROOT}", "/kit:ship", "prd"];
    let same = words.map(|it| Respelling { from: it.into(), to: it.into(), key: None });
    let valid =
        "---\nskills: [prd]\n---\nSee [b](../a/b.md), `${CLAUDE_PLUGIN_ROOT}/x` and /kit:ship.\n";
    check(&[valid], |text| assert_eq!(respell(text, &same), text));
}

#[test]
fn no_address_reaches_git_as_an_option_or_with_a_control_character() {
    let valid = [
        "owner/repo/skills/pdf@v1.2",
        "git@a.example:owner/repo.git#main",
        "ssh://git@[::1]:22/owner/repo",
        "https://github.com/owner/repo/blob/feat/x/skills/a%20b/SKILL.md?plain=1#L3",
        "https://gitlab.com/group/sub/repo/-/tree/main/skills",
        "file:///C:/packs/team",
    ];
    check(&valid, |text| {
        let Ok(address) = Address::parse(text) else { return };
        assert!(!address.url.starts_with('-') && !address.url.contains(char::is_control));
        address.suggested_id();
    });
}

#[track_caller]
fn assert_points_into(text: &str, diagnostic: &Diagnostic) {
    assert!(text.get(diagnostic.span.clone()).is_some(), "{diagnostic:?}");
}

#[test]
fn a_story_is_read_or_its_fault_is_placed() {
    let valid = "---\nid: STORY-001\ntitle: Count\nstatus: pending\ncovers: [FR-1]\nac: [AC-1]\n\
                 depends-on: [STORY-002]\nfiles: [src/]\nverify:\n  - make test\n---\n\n# Count\n\n\
                 ## Acceptance criteria\n\n- S1-AC1: an empty text gives 0\n- [x] **S1-AC2**: it is quick \
                 (checked by `make bench`)\n1. It reads well (checked by a person)\n\n## Log\n\n- claimed\n";
    let parse = |text: &str| Story::parse("docs/stories/count/STORY-001.md", text.to_owned());
    assert!(parse(valid).is_ok());
    check(&[valid], |text| {
        if let Err(diagnostic) = parse(text) {
            assert_points_into(text, &diagnostic);
        }
    });
}

#[test]
fn a_prd_is_read_and_its_faults_are_placed() {
    let valid = "---\ntitle: Count\ndepends-on: [base]\n---\n\n# Count\n\n## 1. Problem\n\nEditors count by hand.\n\n\
                 ## Requirements\n\n- FR-1: Count words.\n  - Quickly.\n\n| ID | Text |\n|---|---|\n| FR-2 | Show it. |\n\n\
                 ## Acceptance criteria\n\n- AC-1 (FR-1, FR-2): an empty text gives 0.\n- **AC-2** (FR-1) – it works\n\n\
                 ## Out of scope\n\n- TODO\n";
    check(&[valid], |text| {
        let mut prds = [Prd::parse("genesis/2027-01-02-count.md", text.to_owned())];
        crate::workflow::prd::check_all(&mut prds);
        prds[0].diagnostics.iter().for_each(|it| assert_points_into(text, it));
    });
}
