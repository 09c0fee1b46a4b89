use skillfoundry::model::yaml;

use crate::support::project::{CLAUDE, SHARED};
use crate::support::{Run, Sandbox, skill};

fn add(text: impl AsRef<[u8]>) -> (Sandbox, Run) {
    Sandbox::adding("skills/s/SKILL.md", text)
}

fn with_header(lines: &str) -> String {
    format!("---\nname: s\n{lines}\n---\nBody.\n")
}

#[track_caller]
fn installed_field(sandbox: &Sandbox, key: &str) -> serde_json::Value {
    let text = sandbox.read(SHARED).replace("\r\n", "\n");
    let header = text.strip_prefix("---\n").unwrap().split_once("\n---\n").unwrap().0;
    yaml::parse_map(header).unwrap()[key].clone()
}

#[test]
fn an_unquoted_colon_is_repaired_and_reported_with_its_line() {
    let (sandbox, run) =
        add(with_header("description: Use when: tests fail\n# kept\nversion: 1.10"));
    run.ok().says("skills/s/SKILL.md:3:14");
    assert_eq!(
        sandbox.read(CLAUDE),
        with_header("description: \"Use when: tests fail\"\n# kept\nversion: 1.10")
    );
}

#[test]
fn a_bracketed_hint_becomes_the_text_that_was_typed() {
    for hint in ["[file]", "[a] [b]"] {
        let (sandbox, run) =
            add(with_header(&format!("description: Use it\nargument-hint: {hint}")));
        run.ok().says("argument-hint");
        assert_eq!(installed_field(&sandbox, "argument-hint"), hint);
    }
}

#[test]
fn what_stands_before_the_fence_is_taken_away() {
    for lead in ["\u{feff}", "\n\n", "\u{feff} \n"] {
        let (sandbox, run) = add(format!("{lead}{}", skill("s")));
        run.ok().says("repaired");
        assert_eq!(sandbox.read(SHARED), skill("s"));
    }
}

#[test]
fn a_comment_above_the_frontmatter_is_reported_and_moved_below_it() {
    let (sandbox, run) = add(format!("<!-- licence -->\n{}", with_header("description: Use it")));
    run.ok().says("SKILL.md:1:1: a comment stands before");
    assert_eq!(
        sandbox.read(SHARED),
        "---\nname: s\ndescription: Use it\n---\n<!-- licence -->\nBody.\n"
    );
}

#[test]
fn crlf_gives_the_same_fields_and_keeps_its_bytes() {
    let text = skill("s").replace('\n', "\r\n");
    let (sandbox, run) = add(&text);
    run.ok().never_says("warning");
    assert_eq!(sandbox.read(CLAUDE), text);
}

#[test]
fn a_folded_description_is_written_on_one_line_for_agents() {
    let (sandbox, run) = Sandbox::adding(
        "agents/a.md",
        "---\nname: a\ndescription: >-\n  First half\n  second half\n---\nBody.\n",
    );
    run.ok();
    for file in [".claude/agents/a.md", ".cursor/agents/a.md"] {
        assert!(sandbox.read(file).contains("\ndescription: First half second half\n"));
    }
}

#[test]
fn the_folder_is_named_after_the_skill() {
    for (line, folder, name) in [
        ("name: My_Skill v2\n", "x", "my-skill-v2"),
        ("", "From Folder", "from-folder"),
        ("name: Café\n", "x", "cafe"),
    ] {
        let (sandbox, run) = Sandbox::adding(
            &format!("{folder}/SKILL.md"),
            format!("---\n{line}description: Use it\n---\nBody.\n"),
        );
        run.ok().says("repaired");
        assert_eq!(
            sandbox.read(&format!(".agents/skills/{name}/SKILL.md")),
            format!("---\nname: {name}\ndescription: Use it\n---\nBody.\n")
        );
    }
}

#[test]
fn an_unreadable_item_is_named_and_the_rest_install() {
    let utf16: Vec<u8> =
        "\u{feff}---\nname: bad\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&[u8], &str); 8] = [
        (b"# Only a body\n", "bad/SKILL.md:1:1: there is no frontmatter"),
        (b"---\nname: bad\n", "never closed"),
        (b"---\nname: bad\n---\n", "no `description`"),
        (b"---\nname: bad\ndescription: a\ndescription: b\n---\n", "bad/SKILL.md:4:"),
        (b"---\nname: bad\ndescription: caf\xe9\n---\n", "not UTF-8"),
        (&utf16, "UTF-16"),
        (
            "---\nname: bad\ndescription:\u{a0}a\n---\n".as_bytes(),
            "3:1: this key ends in a colon and",
        ),
        ("---\nname\u{ff1a}bad\ndescription: a\n---\n".as_bytes(), "a full-width colon"),
    ];
    for (content, cause) in cases {
        let sandbox = Sandbox::bare("claude");
        sandbox.write("../pack/bad/SKILL.md", content);
        sandbox.write("../pack/s/SKILL.md", skill("s"));
        sandbox.run("add ../pack").exits(1).says(cause);
        assert!(sandbox.exists(CLAUDE) && !sandbox.exists(".claude/skills/bad"));
        sandbox.run("update").ok().says("cannot read `bad`");
        sandbox.run("remove pack/bad").ok();
        sandbox.run("update").ok();
    }
}

#[test]
fn a_body_never_goes_through_the_template_engine() {
    let body = "Use {{ name }} and {% raw %} {# here #}\n\n---\n\nAfter a rule.\n";
    let (sandbox, run) = Sandbox::adding(
        "agents/a.md",
        format!("---\nname: a\ndescription: Use {{{{ it }}}}\n---\n{body}"),
    );
    run.ok();
    assert!(sandbox.read(".gemini/agents/a.md").ends_with(body));
}
